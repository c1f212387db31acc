#include "clients/cli/eval/pictures.h"

#include "clients/cli/eval/scores.h"
#include "host/file.h"
#include "proto/image/write.h"

#include <string.h>

static const uint8_t RED[3] = {255, 40, 40}, GREEN[3] = {40, 170, 90}, WHITE[3] = {255, 255, 255};

static uint8_t *pixel_at(const smrf_image_t *image, int x, int y)
{
    return SMRF_ROW(*image, y) + (ptrdiff_t)x * image->channels;
}

static void draw_background(const smrf_image_t *picture, const smrf_image_t *left)
{
    for (int y = 0; y < left->height; y++)
        for (int x = 0; x < left->width; x++)
            memset(pixel_at(picture, x, y), pixel_at(left, x, y)[left->channels / 2] / 2, 3);
}

/* A wrong pixel has the colour of the label that it was given. Red stripes set it off from the
 * photograph, since that colour may be grey. */
static void draw_labels(const smrf_image_t *picture, const smrf_result_t *result,
                        smrf_map_u8_t truth, const smrf_model_t *model)
{
    for (int y = 0; y < truth.height; y++)
        for (int x = 0; x < truth.width; x++) {
            const int actual = SMRF_ROW(truth, y)[x], label = SMRF_ROW(result->labels, y)[x];
            const uint8_t *colour = label == SMRF_NO_LABEL ? WHITE : model->class_colours[label];
            if (actual != SMRF_NO_LABEL && label != actual)
                memcpy(pixel_at(picture, x, y), (x + y) % 4 ? colour : RED, 3);
        }
}

static void draw_disparity(const smrf_image_t *picture, const smrf_result_t *result,
                           smrf_map_f32_t truth)
{
    for (int y = 0; y < truth.height; y++)
        for (int x = 0; x < truth.width; x++) {
            const float actual = SMRF_ROW(truth, y)[x];
            if (actual > 0)
                memcpy(pixel_at(picture, x, y),
                       smrf_is_outlier(SMRF_ROW(result->disparity, y)[x], actual) ? RED : GREEN, 3);
        }
}

static smrf_status_t save(smrf_error_t *error, const smrf_image_t *picture, const char *folder,
                          const char *name, const char *kind)
{
    char path[PATH_MAX];
    smrf_status_t status = smrf_path_format(path, error, "%s/%s-%s.png", folder, name, kind);
    if (status != SMRF_OK)
        return status;
    char *slash = strrchr(path, '/');
    *slash = 0;
    status = smrf_folder_create(error, path, 0);
    *slash = '/';
    smrf_buffer_t png = {0};
    smrf_png_write_image(&png, *picture);
    if (status == SMRF_OK)
        status = smrf_buffer_check(&png, error);
    if (status == SMRF_OK)
        status = smrf_file_write(error, path, smrf_buffer_bytes(&png), 0);
    smrf_buffer_release(&png);
    return status;
}

smrf_status_t smrf_write_error_pictures(smrf_error_t *error, smrf_sample_t *sample,
                                        const smrf_result_t *result, const smrf_model_t *model,
                                        const char *folder, const char *name)
{
    const smrf_image_t *left = &sample->input.left;
    const smrf_map_u8_t bytes = smrf_arena_map_u8(&sample->memory, 3 * left->width, left->height);
    if (!bytes.data)
        return smrf_fail_memory(error);
    const smrf_image_t picture = {bytes.data, left->width, left->height, 3, bytes.stride};
    smrf_status_t status = SMRF_OK;
    if (result->labels.data) {
        draw_background(&picture, left);
        draw_labels(&picture, result, sample->labels, model);
        status = save(error, &picture, folder, name, "labels");
    }
    if (result->disparity.data && status == SMRF_OK) {
        draw_background(&picture, left);
        draw_disparity(&picture, result, sample->disparity);
        status = save(error, &picture, folder, name, "disparity");
    }
    return status;
}
