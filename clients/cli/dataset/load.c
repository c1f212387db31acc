/* One frame's files to pixels. */
#include "clients/cli/dataset/folder.h"
#include "core/base/numbers.h"
#include "host/file.h"
#include "proto/bytes/limits.h"
#include "proto/image/pair.h"

#include <string.h>

typedef struct {
    smrf_sample_t *sample;
    smrf_error_t *error;
    const smrf_dataset_t *dataset;
    const smrf_dataset_item_t *item;
    smrf_buffer_t buffers[SMRF_CALIB_MAX_FILES];
    smrf_image_file_t files[SMRF_CALIB_MAX_FILES]; /* the last read into each buffer */
} loader_t;

static smrf_status_t read_file(loader_t *loader, int slot, const char *path, size_t max_bytes)
{
    smrf_buffer_t *buffer = &loader->buffers[slot];
    smrf_buffer_clear(buffer);
    const smrf_status_t status = smrf_file_read(buffer, loader->error, path, max_bytes);
    loader->files[slot] = (smrf_image_file_t){path, smrf_buffer_bytes(buffer)};
    return status;
}

static smrf_status_t check_size(const loader_t *loader, const char *path, int width, int height)
{
    const smrf_image_t *left = &loader->sample->input.left;
    if (width == left->width && height == left->height)
        return SMRF_OK;
    return smrf_fail(loader->error, SMRF_UNUSABLE, "size_mismatch", "%s is %dx%d but %s is %dx%d",
                     path, width, height, loader->item->left, left->width, left->height);
}

static smrf_status_t load_views(loader_t *loader)
{
    const smrf_dataset_item_t *item = loader->item;
    smrf_input_t *input = &loader->sample->input;
    smrf_arena_t *arena = &loader->sample->memory;
    smrf_status_t status = read_file(loader, 0, item->left, SMRF_MAX_IMAGE_BYTES);
    if (status == SMRF_OK && !smrf_dataset_is_pair(item))
        return smrf_image_decode(&input->left, loader->error, arena, loader->files[0]);
    if (status == SMRF_OK && item->right)
        status = read_file(loader, 1, item->right, SMRF_MAX_IMAGE_BYTES);
    smrf_image_t views[2];
    smrf_arena_t *const arenas[] = {arena, arena};
    if (status == SMRF_OK)
        status = item->right
                     ? smrf_image_decode_pair(views, loader->error, arenas, NULL, loader->files)
                     : smrf_pair_decode(views, loader->error, arenas, NULL, loader->files[0]);
    if (status != SMRF_OK)
        return status;
    input->left = views[0];
    input->right = views[1];
    return check_size(loader, item->right ? item->right : item->left, views[1].width,
                      views[1].height);
}

static smrf_status_t demosaic(const loader_t *loader, smrf_image_t *view, const char *path)
{
    if (!view->data)
        return SMRF_OK;
    return smrf_demosaic(view, loader->error, &loader->sample->memory, loader->dataset->bayer,
                         path ? path : loader->item->left);
}

static smrf_status_t load_mask(smrf_calibration_t *calibration, loader_t *loader)
{
    smrf_image_t mask;
    smrf_status_t status = read_file(loader, 0, loader->item->mask, SMRF_MAX_IMAGE_BYTES);
    if (status == SMRF_OK)
        status = smrf_mask_decode(&mask, loader->error, &loader->sample->memory, loader->files[0]);
    if (status != SMRF_OK)
        return status;
    status = smrf_calibration_set_mask(calibration, loader->error, &mask);
    return smrf_dataset_blame(loader->error, status, loader->item->mask);
}

static smrf_status_t fit_camera(loader_t *loader, const smrf_calibration_t *calibration)
{
    smrf_input_t *input = &loader->sample->input;
    smrf_fitted_camera_t *fitted = &loader->sample->fitted;
    const smrf_status_t status =
        smrf_calibration_fit(fitted, loader->error, calibration, input->left.width,
                             input->left.height, loader->dataset->rectifiers);
    input->camera = fitted->camera;
    input->layout = fitted->layout;
    input->rectifier = fitted->rectifier;
    input->mask = fitted->mask;
    return smrf_dataset_blame(loader->error, status, loader->item->left);
}

static smrf_status_t load_camera(loader_t *loader)
{
    const smrf_dataset_item_t *item = loader->item;
    smrf_calib_source_t source = loader->dataset->calibration;
    const bool own = source.file_count == 0 && item->calib_count > 0;
    for (int i = 0; own && i < item->calib_count; i++) {
        const smrf_status_t status = read_file(loader, i, item->calib[i], SMRF_CALIB_MAX_BYTES);
        if (status != SMRF_OK)
            return status;
        source.names[source.file_count] = basename(item->calib[i]);
        source.files[source.file_count++] =
            (smrf_calib_file_t){loader->buffers[i].data, loader->buffers[i].size};
    }
    smrf_calibration_t calibration;
    smrf_status_t status = smrf_calibration_read(&calibration, loader->error, &source);
    if (status != SMRF_OK)
        return smrf_dataset_blame(loader->error, status, own ? item->calib[0] : "the calibration");
    if (item->mask)
        status = load_mask(&calibration, loader);
    if (status == SMRF_OK)
        status = fit_camera(loader, &calibration);
    smrf_calibration_release(&calibration);
    return status;
}

static smrf_status_t load_labels(loader_t *loader)
{
    const smrf_dataset_item_t *item = loader->item;
    smrf_sample_t *sample = loader->sample;
    smrf_status_t status = read_file(loader, 0, item->labels, SMRF_MAX_IMAGE_BYTES);
    if (status == SMRF_OK)
        status = smrf_label_reader_read(
            &sample->labels, &sample->unlisted, loader->error, &sample->memory,
            &loader->dataset->folders[item->folder].reader, loader->files[0]);
    return status == SMRF_OK
               ? check_size(loader, item->labels, sample->labels.width, sample->labels.height)
               : status;
}

static smrf_status_t load_disparity(loader_t *loader)
{
    const smrf_dataset_item_t *item = loader->item;
    smrf_map_f32_t *truth = &loader->sample->disparity;
    smrf_status_t status = read_file(loader, 0, item->disparity, SMRF_MAX_IMAGE_BYTES);
    if (status == SMRF_OK)
        status =
            smrf_disparity_decode(truth, loader->error, &loader->sample->memory, loader->files[0]);
    if (status != SMRF_OK)
        return status;
    if (loader->dataset->folders[item->folder].listing.cityscapes_disparity)
        for (int y = 0; y < truth->height; y++)
            for (int x = 0; x < truth->width; x++)
                SMRF_ROW(*truth, y)[x] = smrf_maxf(SMRF_ROW(*truth, y)[x] - 1.0f / 256, 0);
    return check_size(loader, item->disparity, truth->width, truth->height);
}

/* What is no single object becomes 0: in Cityscapes' files the values under 1000, and in KITTI's,
 * which hold class id x 256 + instance, those with an instance of 0. */
static smrf_status_t load_instances(loader_t *loader)
{
    const smrf_dataset_item_t *item = loader->item;
    const smrf_listing_t *listing = &loader->dataset->folders[item->folder].listing;
    smrf_label_image_t image;
    smrf_status_t status = read_file(loader, 0, item->instances, SMRF_MAX_IMAGE_BYTES);
    if (status == SMRF_OK)
        status = smrf_label_image_decode(&image, loader->error, &loader->sample->memory,
                                         loader->files[0]);
    if (status != SMRF_OK)
        return status;
    const smrf_map_u16_t ids = loader->sample->instances = image.ids;
    if (!ids.data)
        return smrf_fail(loader->error, SMRF_UNUSABLE, "bad_instances",
                         "%s is in colour; instances must be grey, with a number for each object",
                         item->instances);
    for (int y = 0; listing->cityscapes_ids && y < ids.height; y++)
        for (uint16_t *id = SMRF_ROW(ids, y); id < SMRF_ROW(ids, y) + ids.width; id++)
            *id = (listing->cityscapes_disparity ? *id >= 1000 : *id % 256 > 0) ? *id : 0;
    return check_size(loader, item->instances, ids.width, ids.height);
}

smrf_status_t smrf_dataset_load(smrf_sample_t *sample, smrf_error_t *error,
                                const smrf_dataset_t *dataset, int index)
{
    smrf_fitted_camera_release(&sample->fitted);
    smrf_arena_reset(&sample->memory);
    *sample = (smrf_sample_t){.memory = sample->memory};

    const smrf_dataset_item_t *item = &dataset->items[index];
    loader_t loader = {.sample = sample, .error = error, .dataset = dataset, .item = item};
    smrf_status_t status = load_views(&loader);
    if (status == SMRF_OK)
        status = demosaic(&loader, &sample->input.left, item->left);
    if (status == SMRF_OK)
        status = demosaic(&loader, &sample->input.right, item->right);
    if (status == SMRF_OK)
        status = load_camera(&loader);
    if (status == SMRF_OK && item->labels)
        status = load_labels(&loader);
    if (status == SMRF_OK && item->disparity)
        status = load_disparity(&loader);
    if (status == SMRF_OK && item->instances)
        status = load_instances(&loader);
    for (int i = 0; i < SMRF_COUNT(loader.buffers); i++)
        smrf_buffer_release(&loader.buffers[i]);
    return status;
}

void smrf_sample_release(smrf_sample_t *sample)
{
    smrf_fitted_camera_release(&sample->fitted);
    smrf_arena_release(&sample->memory);
    *sample = (smrf_sample_t){0};
}
