#include "proto/masks/label_map.h"

#define NOT_GREY (-1)

static int grey_at(const smrf_image_t *colours, int x, int y)
{
    const uint8_t *rgb = SMRF_ROW(*colours, y) + (ptrdiff_t)3 * x;
    return rgb[0] == rgb[1] && rgb[1] == rgb[2] ? rgb[0] : NOT_GREY;
}

/* From the picture's colours, or else its ids. */
static smrf_status_t copy(smrf_map_u8_t labels, smrf_error_t *error, const char *name,
                          const smrf_label_image_t *image, int class_count)
{
    for (int y = 0; y < labels.height; y++)
        for (int x = 0; x < labels.width; x++) {
            const int value = image->alpha.data && !SMRF_ROW(image->alpha, y)[x] ? SMRF_NO_LABEL
                              : image->colours.data ? grey_at(&image->colours, x, y)
                                                    : SMRF_ROW(image->ids, y)[x];
            if (value == NOT_GREY)
                return smrf_fail(error, SMRF_UNUSABLE, "bad_labels",
                                 "%s has a colour at x=%d y=%d; it must be grey, with each pixel "
                                 "the index of its class",
                                 name, x, y);
            if (value >= class_count && value != SMRF_NO_LABEL)
                return smrf_fail(error, SMRF_UNUSABLE, "bad_labels",
                                 "%s has the value %d at x=%d y=%d; the classes are 0 to %d, and "
                                 "%d is unlabelled",
                                 name, value, x, y, class_count - 1, SMRF_NO_LABEL);
            SMRF_ROW(labels, y)[x] = (uint8_t)value;
        }
    return SMRF_OK;
}

smrf_status_t smrf_label_map_decode(smrf_map_u8_t labels, smrf_error_t *error,
                                    smrf_arena_t *scratch, smrf_image_file_t file, int class_count)
{
    if (!labels.data)
        return smrf_fail_memory(error);
    smrf_image_header_t header;
    smrf_status_t status = smrf_image_probe(&header, error, file);
    if (status == SMRF_OK && (header.width != labels.width || header.height != labels.height))
        return smrf_fail(error, SMRF_UNUSABLE, "bad_labels", "%s is %dx%d, and the frame is %dx%d",
                         file.name, header.width, header.height, labels.width, labels.height);
    smrf_label_image_t image;
    if (status == SMRF_OK)
        status = smrf_label_image_decode(&image, error, scratch, file);
    if (status != SMRF_OK)
        return status;
    status = copy(labels, error, file.name, &image, class_count);
    if (status == SMRF_OK || !image.colours.data || !image.ids.data)
        return status;
    image.colours.data = NULL;
    return copy(labels, error, file.name, &image, class_count);
}
