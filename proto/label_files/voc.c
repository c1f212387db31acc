/* PASCAL VOC's class pictures. Each line of labelmap.txt is "name:r,g,b:parts:actions"; with no
 * colour it has that of its place in VOC's palette. */
#include "proto/image/image.h"
#include "proto/label_files/formats.h"
#include "proto/masks/voc_palette.h"

#include <stdlib.h>
#include <string.h>

#define UNLISTED (-1)

static bool read_colour(uint32_t *colour, const char *text)
{
    *colour = 0;
    for (int channel = 0; channel < 3; channel++) {
        char *end;
        const long value = strtol(text, &end, 10);
        if (end == text || value < 0 || value > UINT8_MAX || (channel < 2 && *end != ','))
            return false;
        *colour = *colour << 8 | (uint32_t)value;
        text = end + 1;
    }
    return true;
}

smrf_status_t smrf_voc_read_colours(smrf_label_file_t *file, smrf_error_t *error, smrf_bytes_t text)
{
    file->colour_count = 0;
    for (smrf_bytes_t rest = smrf_bytes_text(text); rest.size;) {
        smrf_bytes_t line = smrf_bytes_trim(smrf_bytes_split(&rest, '\n'));
        if (!line.size || line.data[0] == '#')
            continue;
        if (file->colour_count > UINT8_MAX)
            return smrf_bad_label_file(error, "labelmap.txt has more than 256 labels");
        const char *name =
            smrf_label_file_keep(file, smrf_bytes_trim(smrf_bytes_split(&line, ':')));
        const char *colour = smrf_label_file_keep(file, line);
        if (file->arena.failed)
            return smrf_fail_memory(error);
        file->colours[file->colour_count] = smrf_voc_colour(file->colour_count);
        if (*colour && *colour != ':' && !read_colour(&file->colours[file->colour_count], colour))
            return smrf_bad_label_file(error, "labelmap.txt gives \"%.80s\" no colour as r,g,b",
                                       name);
        file->colour_names[file->colour_count++] = name;
    }
    return SMRF_OK;
}

/* 0xRRGGBB, or in a grey picture an index. */
static uint32_t value_at(const smrf_label_image_t *image, int x, int y)
{
    if (!image->colours.data)
        return SMRF_ROW(image->ids, y)[x];
    const uint8_t *rgb = SMRF_ROW(image->colours, y) + (ptrdiff_t)3 * x;
    return (uint32_t)(rgb[0] << 16 | rgb[1] << 8 | rgb[2]);
}

typedef struct {
    const smrf_label_file_t *file;
    const smrf_model_t *model;
    bool is_grey;
    bool known[UINT8_MAX + 1]; /* by line of labelmap.txt, as are these: */
    uint8_t labels[UINT8_MAX + 1];
} palette_t;

/* CVAT lets two labels have one colour, and a picture then cannot tell them apart. */
static smrf_status_t find_line(int *line, smrf_error_t *error, const smrf_label_file_t *file,
                               uint32_t colour)
{
    *line = UNLISTED;
    for (int i = 0; i < file->colour_count; i++) {
        if (file->colours[i] == colour && *line != UNLISTED)
            return smrf_fail(error, SMRF_UNUSABLE, "bad_labels",
                             "\"%.80s\" and \"%.80s\" both have the colour #%06x in labelmap.txt",
                             file->colour_names[*line], file->colour_names[i], colour);
        *line = file->colours[i] == colour ? i : *line;
    }
    return SMRF_OK;
}

/* Only the labels that a picture uses need to be classes. */
static smrf_status_t look_up(uint8_t *label, smrf_error_t *error, palette_t *palette,
                             uint32_t value)
{
    const smrf_label_file_t *file = palette->file;
    int line = (int)value < file->colour_count ? (int)value : UNLISTED;
    smrf_status_t status = palette->is_grey ? SMRF_OK : find_line(&line, error, file, value);
    *label = SMRF_NO_LABEL;
    if (status != SMRF_OK || (line == UNLISTED && value == (palette->is_grey ? SMRF_NO_LABEL : 0)))
        return status;
    if (line == UNLISTED)
        return smrf_fail(error, SMRF_UNUSABLE, "bad_labels",
                         palette->is_grey ? "the picture has the value %u, which is no line of "
                                            "labelmap.txt"
                                          : "the picture has the colour #%06x, which is not in "
                                            "labelmap.txt",
                         value);
    if (!palette->known[line])
        status = smrf_class_of_name(&palette->labels[line], error, palette->model,
                                    file->colour_names[line]);
    palette->known[line] = true;
    *label = palette->labels[line];
    return status;
}

static smrf_status_t copy(smrf_painter_t *painter, smrf_error_t *error,
                          const smrf_label_image_t *image, palette_t *palette)
{
    uint32_t last = UINT32_MAX;
    uint8_t label = SMRF_NO_LABEL;
    for (int y = 0; y < painter->labels.height; y++)
        for (int x = 0; x < painter->labels.width; x++) {
            const uint32_t value = value_at(image, x, y);
            const smrf_status_t status =
                value == last ? SMRF_OK : look_up(&label, error, palette, value);
            if (status != SMRF_OK)
                return status;
            last = value;
            SMRF_ROW(painter->labels, y)[x] = label;
            painter->shape_count |= label != SMRF_NO_LABEL;
        }
    return SMRF_OK;
}

smrf_status_t smrf_voc_paint(smrf_painter_t *painter, smrf_error_t *error,
                             const smrf_label_file_t *file, smrf_bytes_t picture,
                             const smrf_model_t *model)
{
    if (file->colour_count == 0)
        return smrf_bad_label_file(error, "the zip has no labelmap.txt to name its colours");
    const smrf_image_file_t png = {"the picture", picture};
    smrf_image_header_t header;
    smrf_status_t status = smrf_image_probe(&header, error, png);
    const int width = painter->labels.width, height = painter->labels.height;
    if (status == SMRF_OK && (header.width != width || header.height != height))
        return smrf_fail(error, SMRF_UNUSABLE, "bad_labels",
                         "the picture is %dx%d, and the frame %dx%d", header.width, header.height,
                         width, height);
    smrf_arena_t scratch = {0};
    smrf_label_image_t image;
    if (status == SMRF_OK)
        status = smrf_label_image_decode(&image, error, &scratch, png);
    if (status == SMRF_OK)
        status =
            copy(painter, error, &image, &(palette_t){file, model, .is_grey = !image.colours.data});
    smrf_arena_release(&scratch);
    return status;
}
