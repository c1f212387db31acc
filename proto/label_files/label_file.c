#include "proto/bytes/archive.h"
#include "proto/bytes/text.h"
#include "proto/label_files/formats.h"
#include "proto/masks/frame_name.h"

#include <string.h>
#include <strings.h>

#define PICTURES "SegmentationClass/"

char *smrf_label_file_keep(smrf_label_file_t *file, smrf_bytes_t bytes)
{
    char *copy = smrf_arena_zero(&file->arena, bytes.size + 1, 1);
    return copy && bytes.size ? memcpy(copy, bytes.data, bytes.size) : copy;
}

smrf_status_t smrf_label_file_frame(smrf_label_frame_t **frame, smrf_error_t *error,
                                    smrf_label_file_t *file, const char *name)
{
    const json_t *known = json_object_get(file->by_name, name);
    *frame = &file->frames[known ? json_integer_value(known) : file->frame_count];
    if (known)
        return SMRF_OK;
    if (file->frame_count == SMRF_MAX_LABEL_FRAMES)
        return smrf_fail(error, SMRF_TOO_LARGE, "too_many_frames",
                         "the file has more than %d frames; export it in parts",
                         SMRF_MAX_LABEL_FRAMES);
    char stem[SMRF_FRAME_NAME_BYTES];
    smrf_frame_name_make_safe(stem, name);
    char *valid = smrf_label_file_keep(file, smrf_bytes_of(name));
    **frame = (smrf_label_frame_t){
        .name = valid,
        .stem = smrf_label_file_keep(
            file, (smrf_bytes_t){(const uint8_t *)stem, smrf_frame_name_stem(stem)})};
    if (file->arena.failed ||
        json_object_set_new_nocheck(file->by_name, name, json_integer(file->frame_count)) != 0)
        return smrf_fail_memory(error);
    smrf_text_make_valid(valid);
    file->frame_count++;
    return SMRF_OK;
}

smrf_status_t smrf_label_file_add_shape(smrf_label_file_t *file, smrf_error_t *error,
                                        smrf_label_frame_t *frame, smrf_label_shape_t shape)
{
    smrf_label_shape_t *kept = smrf_arena_copy(&file->arena, &shape, 1, sizeof shape);
    if (file->arena.failed)
        return smrf_fail_memory(error);
    if (file->arena.used > file->max_bytes)
        return smrf_fail(error, SMRF_TOO_LARGE, "too_many_shapes",
                         "the file's shapes take more than %zu MB; export it in parts",
                         file->max_bytes >> 20);
    *(frame->shapes ? &frame->last_shape->next : &frame->shapes) = kept;
    frame->last_shape = kept;
    return SMRF_OK;
}

static bool ends_with(const char *path, const char *ending)
{
    const size_t length = strlen(path), size = strlen(ending);
    return length >= size && strcasecmp(path + length - size, ending) == 0;
}

/* macOS adds a twin of each file, whose name starts with a dot. */
static bool is_wanted(const char *path)
{
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
    return strncmp(name, "._", 2) != 0 && (ends_with(name, ".json") || ends_with(name, ".xml") ||
                                           strcmp(name, "labelmap.txt") == 0 ||
                                           (strstr(path, PICTURES) && ends_with(name, ".png")));
}

static smrf_status_t read_member(smrf_label_file_t *file, smrf_error_t *error, const char *path,
                                 smrf_bytes_t bytes)
{
    if (ends_with(path, ".xml"))
        return smrf_cvat_read(file, error, bytes);
    if (ends_with(path, ".txt"))
        return smrf_voc_read_colours(file, error, bytes);
    if (ends_with(path, ".json") && !smrf_is_coco(smrf_bytes_text(bytes)))
        return SMRF_OK;
    const smrf_bytes_t kept = {(const uint8_t *)smrf_label_file_keep(file, bytes), bytes.size};
    if (!kept.data)
        return smrf_fail_memory(error);
    if (ends_with(path, ".json"))
        return smrf_coco_read(file, error, smrf_bytes_text(kept));
    smrf_label_frame_t *frame;
    const smrf_status_t status =
        smrf_label_file_frame(&frame, error, file, strstr(path, PICTURES) + strlen(PICTURES));
    if (status == SMRF_OK)
        frame->picture = kept;
    return status;
}

static smrf_status_t read_zip(smrf_label_file_t *file, smrf_error_t *error, smrf_bytes_t bytes,
                              size_t room)
{
    smrf_archive_t archive;
    smrf_buffer_t member = {0};
    smrf_status_t status = smrf_archive_open(&archive, error, "the file", bytes);
    while (status == SMRF_OK && archive.path) {
        smrf_buffer_clear(&member);
        if (is_wanted(archive.path))
            status = smrf_archive_read(&member, error, &archive, room);
        if (status == SMRF_OK && member.size)
            status = read_member(file, error, archive.path, smrf_buffer_bytes(&member));
        room -= member.size;
        if (status == SMRF_OK)
            status = smrf_archive_next(&archive, error);
    }
    smrf_buffer_release(&member);
    smrf_archive_close(&archive);
    return status;
}

smrf_status_t smrf_label_file_read(smrf_label_file_t *file, smrf_error_t *error, smrf_bytes_t bytes,
                                   size_t max_bytes)
{
    *file = (smrf_label_file_t){.by_name = json_object(), .max_bytes = max_bytes};
    file->frames = SMRF_NEW(&file->arena, smrf_label_frame_t, SMRF_MAX_LABEL_FRAMES);
    if (!file->by_name || !file->frames)
        return smrf_fail_memory(error);
    const smrf_bytes_t text = smrf_bytes_text(bytes);
    smrf_status_t status = SMRF_OK;
    if (smrf_bytes_start_with(bytes, "PK"))
        status = read_zip(file, error, bytes, max_bytes);
    else if (smrf_bytes_start_with(text, "{"))
        status = smrf_coco_read(file, error, text);
    else if (smrf_bytes_start_with(text, "<"))
        status = smrf_cvat_read(file, error, text);
    if (status == SMRF_OK && file->frame_count == 0)
        return smrf_bad_label_file(error,
                                   "the file has no labelled images. It must be COCO JSON, or an "
                                   "export of CVAT in the format COCO 1.0, CVAT for images 1.1 or "
                                   "Segmentation mask 1.1, sent as the whole body");
    return status;
}

void smrf_label_file_release(smrf_label_file_t *file)
{
    json_decref(file->by_name);
    smrf_arena_release(&file->arena);
    *file = (smrf_label_file_t){0};
}

smrf_status_t smrf_label_file_paint(smrf_painter_t *painter, smrf_error_t *error,
                                    const smrf_label_file_t *file, const smrf_label_frame_t *frame,
                                    const smrf_model_t *model)
{
    const smrf_map_u8_t labels = painter->labels;
    if (frame->width && (frame->width != labels.width || frame->height != labels.height))
        return smrf_fail(error, SMRF_UNUSABLE, "bad_labels",
                         "the labels are for an image of %dx%d, and the frame is %dx%d",
                         frame->width, frame->height, labels.width, labels.height);
    smrf_status_t status =
        frame->picture.size ? smrf_voc_paint(painter, error, file, frame->picture, model) : SMRF_OK;
    for (const smrf_label_shape_t *shape = frame->shapes; shape && status == SMRF_OK;
         shape = shape->next) {
        status = shape->trace(painter, error, shape);
        if (status == SMRF_OK)
            status = smrf_painter_end_shape(painter, error, model, shape->class_name, shape->layer);
    }
    if (status == SMRF_OK && painter->shape_count == 0)
        return smrf_fail(error, SMRF_UNUSABLE, "no_masks", "the frame has no mask or polygon%s",
                         frame->other_shapes ? "; boxes, points and lines are not labels" : "");
    return status;
}
