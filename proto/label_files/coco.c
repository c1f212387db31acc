/* COCO's JSON. A real file has millions of numbers, so it is never parsed whole: its lists are
 * walked as text, and one item at a time goes to the parser. */
#include "proto/bytes/json_span.h"
#include "proto/bytes/limits.h"
#include "proto/label_files/formats.h"
#include "proto/masks/coco_rle.h"

#include <stdio.h>
#include <string.h>

#define MAX_CATEGORIES 100000

typedef char id_text_t[96];

typedef struct {
    smrf_label_file_t *file;
    json_t *frames, *classes; /* by id: the frame's index, and the index of a name */
    smrf_buffer_t names;      /* pointers into the file's arena */
} reader_t;

/* An id is compared as text, since tools write it as a number or as a string. */
static const char *key_of(id_text_t key, smrf_bytes_t object, const char *name)
{
    const smrf_bytes_t id = smrf_json_member(object, name);
    const bool quoted = id.size >= 2 && id.data[0] == '"';
    snprintf(key, sizeof(id_text_t), "%.*s", (int)(id.size - 2 * quoted),
             id.size ? (const char *)id.data + quoted : "");
    return key;
}

static smrf_status_t add_id(json_t *table, smrf_error_t *error, smrf_bytes_t item, const char *kind,
                            size_t index)
{
    id_text_t key;
    if (!*key_of(key, item, "id"))
        return smrf_bad_label_file(error, "an item of \"%s\" has no id", kind);
    if (json_object_get(table, key))
        return smrf_bad_label_file(error, "two %s have the id %s", kind, key);
    if (json_object_size(table) == MAX_CATEGORIES)
        return smrf_bad_label_file(error, "there are more than %d %s", MAX_CATEGORIES, kind);
    return json_object_set_new_nocheck(table, key, json_integer((json_int_t)index)) == 0
               ? SMRF_OK
               : smrf_fail_memory(error);
}

static int side_of(const json_t *image, const char *name)
{
    const double side = json_number_value(json_object_get(image, name));
    return side > 0 && side < SMRF_MAX_PIXELS ? (int)side : 0;
}

static smrf_status_t read_image(reader_t *reader, smrf_error_t *error, smrf_bytes_t item)
{
    json_t *image = NULL;
    smrf_label_frame_t *frame = NULL;
    smrf_status_t status = smrf_json_parse(&image, error, "an item of \"images\"", item);
    const char *name = json_string_value(json_object_get(image, "file_name"));
    if (status == SMRF_OK)
        status = name ? smrf_label_file_frame(&frame, error, reader->file, name)
                      : smrf_bad_label_file(error, "an item of \"images\" has no file_name");
    if (status == SMRF_OK) {
        frame->width = side_of(image, "width");
        frame->height = side_of(image, "height");
        status =
            add_id(reader->frames, error, item, "images", (size_t)(frame - reader->file->frames));
    }
    json_decref(image);
    return status;
}

static smrf_status_t read_category(reader_t *reader, smrf_error_t *error, smrf_bytes_t item)
{
    json_t *category = NULL;
    smrf_status_t status = smrf_json_parse(&category, error, "an item of \"categories\"", item);
    const char *name = json_string_value(json_object_get(category, "name"));
    if (status == SMRF_OK)
        status = name ? add_id(reader->classes, error, item, "categories",
                               reader->names.size / sizeof name)
                      : smrf_bad_label_file(error, "an item of \"categories\" has no name");
    if (status == SMRF_OK) {
        name = smrf_label_file_keep(reader->file, smrf_bytes_trim(smrf_bytes_of(name)));
        smrf_buffer_append(&reader->names, (const void *)&name, sizeof name);
        status = name && !reader->names.failed ? SMRF_OK : smrf_fail_memory(error);
    }
    json_decref(category);
    return status;
}

static smrf_status_t trace_polygon(smrf_painter_t *painter, smrf_error_t *error, const json_t *list)
{
    smrf_buffer_t points = {0};
    bool good = json_is_array(list) && json_array_size(list) % 2 == 0;
    for (size_t i = 0; i < json_array_size(list); i++) {
        good &= json_is_number(json_array_get(list, i));
        smrf_buffer_append(&points, &(double){json_number_value(json_array_get(list, i))},
                           sizeof(double));
    }
    if (good)
        smrf_painter_add_polygon(painter, &points);
    smrf_buffer_release(&points);
    return good ? SMRF_OK : smrf_bad_label_file(error, "a polygon must be a list of x, y, x, y...");
}

/* Runs go down the columns, and every second one is of the mask. False past the last pixel. */
static bool add_run(smrf_painter_t *painter, int64_t *position, int64_t length, bool set)
{
    const int height = painter->labels.height;
    if (length < 0 || length > (int64_t)painter->labels.width * height - *position)
        return false;
    const int64_t end = *position + length;
    for (int64_t at = *position; set && at < end; at += height - at % height)
        smrf_painter_add_run(painter, at / height, at % height, end - at, true);
    *position = end;
    return true;
}

static smrf_status_t trace_runs(smrf_painter_t *painter, smrf_error_t *error, json_t *mask)
{
    int width, height;
    json_t *counts;
    if (json_unpack(mask, "{s[ii] so}", "size", &height, &width, "counts", &counts) != 0)
        return smrf_bad_label_file(error, "a mask needs \"size\": [height, width], and \"counts\"");
    if (width != painter->labels.width || height != painter->labels.height)
        return smrf_fail(error, SMRF_UNUSABLE, "bad_labels", "a mask is %dx%d, and the frame %dx%d",
                         width, height, painter->labels.width, painter->labels.height);
    int64_t position = 0;
    bool good = true;
    for (size_t i = 0; good && i < json_array_size(counts); i++)
        good = json_is_integer(json_array_get(counts, i)) &&
               add_run(painter, &position, json_integer_value(json_array_get(counts, i)), i % 2);
    smrf_coco_runs_t runs = {.text = json_string_value(counts)};
    while (good && runs.text && *runs.text) {
        const int64_t length = smrf_coco_next_run(&runs);
        good = add_run(painter, &position, length, runs.count % 2 == 0);
    }
    return good && position == (int64_t)width * height
               ? SMRF_OK
               : smrf_bad_label_file(error, "a mask's counts do not add up to its size");
}

static smrf_status_t trace(smrf_painter_t *painter, smrf_error_t *error,
                           const smrf_label_shape_t *shape)
{
    json_t *value = NULL;
    smrf_status_t status = smrf_json_parse(&value, error, "a segmentation", shape->text);
    if (status == SMRF_OK && !json_is_array(value))
        status = trace_runs(painter, error, value);
    else if (json_is_number(json_array_get(value, 0))) /* some tools leave out the outer list */
        status = trace_polygon(painter, error, value);
    else
        for (size_t i = 0; i < json_array_size(value) && status == SMRF_OK; i++)
            status = trace_polygon(painter, error, json_array_get(value, i));
    json_decref(value);
    return status;
}

static bool has_digit(smrf_bytes_t text)
{
    for (size_t i = 0; i < text.size; i++)
        if (text.data[i] >= '0' && text.data[i] <= '9')
            return true;
    return false;
}

static smrf_status_t read_annotation(reader_t *reader, smrf_error_t *error, smrf_bytes_t item)
{
    id_text_t key;
    const json_t *index = json_object_get(reader->frames, key_of(key, item, "image_id"));
    if (!index)
        return smrf_bad_label_file(error, "an annotation has the image_id \"%s\", of no image",
                                   key);
    smrf_label_frame_t *frame = &reader->file->frames[json_integer_value(index)];
    const smrf_bytes_t segmentation = smrf_json_member(item, "segmentation");
    if (!has_digit(segmentation)) { /* a box has none, or null, [] or [[]] */
        frame->other_shapes++;
        return SMRF_OK;
    }
    index = json_object_get(reader->classes, key_of(key, item, "category_id"));
    const char *const *names = (const char *const *)(void *)reader->names.data;
    if (!index || !names)
        return smrf_bad_label_file(error,
                                   "an annotation has the category_id \"%s\", of no category", key);
    return smrf_label_file_add_shape(
        reader->file, error, frame,
        (smrf_label_shape_t){trace, names[json_integer_value(index)], .text = segmentation});
}

static smrf_status_t read_list(reader_t *reader, smrf_error_t *error, smrf_bytes_t list,
                               smrf_status_t (*read)(reader_t *, smrf_error_t *, smrf_bytes_t))
{
    smrf_status_t status = SMRF_OK;
    smrf_bytes_t rest = smrf_json_enter_array(list), item;
    while (status == SMRF_OK && smrf_json_next_item(&item, &rest))
        status = read(reader, error, item);
    return status;
}

bool smrf_is_coco(smrf_bytes_t text)
{
    return smrf_json_member(text, "images").size && smrf_json_member(text, "annotations").size;
}

smrf_status_t smrf_coco_read(smrf_label_file_t *file, smrf_error_t *error, smrf_bytes_t text)
{
    if (!smrf_json_object_is_whole(text))
        return smrf_bad_label_file(error, "the COCO file is cut short, or is not one JSON object");
    reader_t reader = {file, json_object(), json_object(), {0}};
    smrf_status_t status = reader.frames && reader.classes ? SMRF_OK : smrf_fail_memory(error);
    if (status == SMRF_OK)
        status = read_list(&reader, error, smrf_json_member(text, "images"), read_image);
    if (status == SMRF_OK)
        status = read_list(&reader, error, smrf_json_member(text, "categories"), read_category);
    if (status == SMRF_OK)
        status = read_list(&reader, error, smrf_json_member(text, "annotations"), read_annotation);
    json_decref(reader.frames);
    json_decref(reader.classes);
    smrf_buffer_release(&reader.names);
    return status;
}
