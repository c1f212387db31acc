/* What a file's samples mean: a photograph, labels, a mask or disparities. */
#include "core/base/numbers.h"
#include "proto/image/raster.h"

#include <math.h>
#include <string.h>

static int sample_at(const smrf_raster_t *raster, const uint8_t *row, int index)
{
    const uint8_t *sample = row + (ptrdiff_t)index * raster->sample_bytes;
    return raster->sample_bytes == 2 ? sample[0] << 8 | sample[1] : sample[0];
}

static int colour_count(const smrf_raster_t *raster)
{
    return raster->has_palette || raster->channels >= 3 ? 3 : 1;
}

static uint8_t alpha_at(const smrf_raster_t *raster, const uint8_t *row, int x)
{
    if (raster->has_palette)
        return raster->palette[row[x]][3];
    if (raster->channels % 2 == 0)
        return row[(ptrdiff_t)((x + 1) * raster->channels - 1) * raster->sample_bytes];
    bool keyed = raster->has_key;
    for (int c = 0; c < raster->channels && keyed; c++)
        keyed = sample_at(raster, row, x * raster->channels + c) == raster->key[c];
    return keyed ? 0 : 255;
}

/* No data for a file with no transparency. */
static smrf_map_u8_t make_alpha(smrf_arena_t *arena, const smrf_raster_t *raster)
{
    if (!raster->has_alpha)
        return (smrf_map_u8_t){0};
    const smrf_map_u8_t alpha = smrf_arena_map_u8(arena, raster->width, raster->height);
    for (int y = 0; y < alpha.height && alpha.data; y++)
        for (int x = 0; x < alpha.width; x++)
            SMRF_ROW(alpha, y)[x] = alpha_at(raster, SMRF_ROW(*raster, y), x);
    return alpha;
}

/* Sensors of 10, 12 or 14 bits are often stored unscaled in 16, with nothing to say so: the white
 * of such a file is the least of those ranges that holds every sample. Samples that were scaled up
 * to 16 bits end in zeros or repeat their high byte, so a dark picture of that kind stays dark. */
static int find_white(const smrf_raster_t *raster)
{
    if (raster->max_value != UINT16_MAX)
        return raster->max_value;
    /* A pixel at a time, as a word whose bytes past the colours are masked off at the end. */
    const ptrdiff_t step = 2 * (ptrdiff_t)raster->channels;
    uint64_t all = 0, differences = 0;
    for (int y = 0; y < raster->height; y++) {
        const uint8_t *pixel = SMRF_ROW(*raster, y);
        for (int x = 0; x < raster->width; x++, pixel += step) {
            uint64_t word = 0;
            memcpy(&word, pixel, sizeof word);
            all |= word;
            differences |= word ^ word >> 8;
        }
    }
    int used = 0, unlike = 0;
    for (int c = 0; c < colour_count(raster); c++) {
        used |= __builtin_bswap16((uint16_t)(all >> 16 * c));
        unlike |= (uint8_t)(differences >> 16 * c);
    }
    if (used && (!unlike || !(used & 255) || (!(used & 15) && used > 4095)))
        return UINT16_MAX;
    int white = 255;
    while (white < used)
        white = white * 4 + 3;
    return white;
}

/* Inlined for each count of colours. to may lie on the row, if it starts no later. */
static inline __attribute__((always_inline)) void
convert_row(uint8_t *to, const smrf_raster_t *raster, int y, int colours, const uint8_t *levels)
{
    const int width = raster->width, step = raster->channels * raster->sample_bytes;
    const uint8_t *from = SMRF_ROW(*raster, y);
    if (raster->has_palette)
        for (int x = 0; x < width; x++, to += 3)
            memcpy(to, raster->palette[from[x]], 3);
    else if (raster->sample_bytes == 2)
        for (int x = 0; x < width; x++, from += step)
#pragma GCC unroll 3
            for (ptrdiff_t c = 0; c < colours; c++)
                *to++ = levels[from[2 * c] << 8 | from[2 * c + 1]];
    else
        for (int x = 0; x < width; x++, from += step)
#pragma GCC unroll 3
            for (int c = 0; c < colours; c++)
                *to++ = levels[from[c]];
}

/* The photograph takes the place of the raster's samples, unless those are indices. */
static bool make_photo(smrf_image_t *image, smrf_arena_t *arena, const smrf_raster_t *raster,
                       int white)
{
    const int channels = colour_count(raster);
    *image = (smrf_image_t){raster->data, raster->width, raster->height, channels, raster->stride};
    if (raster->sample_bytes == 1 && raster->channels == channels && white == 255)
        return true;

    image->stride = (ptrdiff_t)image->width * channels;
    if (raster->has_palette)
        image->data = SMRF_NEW(arena, uint8_t, image->stride * image->height);
    const int level_count = 1 << 8 * raster->sample_bytes;
    uint8_t *levels = SMRF_NEW(arena, uint8_t, level_count);
    if (!image->data || !levels)
        return false;
    for (int value = 0; value < level_count; value++)
        levels[value] = (uint8_t)smrf_min(
            white > 255 ? value * 256 / (white + 1) : (value * 255 + white / 2) / white, 255);
    for (int y = 0; y < image->height; y++)
        if (channels == 3)
            convert_row(SMRF_ROW(*image, y), raster, y, 3, levels);
        else
            convert_row(SMRF_ROW(*image, y), raster, y, 1, levels);
    return true;
}

static smrf_status_t read_whole_numbers(smrf_raster_t *raster, smrf_error_t *error,
                                        smrf_arena_t *arena, smrf_image_file_t file)
{
    const smrf_status_t status = smrf_raster_read(raster, error, arena, file);
    if (status == SMRF_OK && raster->sample_bytes == 4)
        return smrf_fail(error, SMRF_UNSUPPORTED, "unsupported_image",
                         "%s is a PFM or a TIFF of floats, which is read only as disparity",
                         file.name);
    return status;
}

smrf_status_t smrf_image_decode(smrf_image_t *image, smrf_error_t *error, smrf_arena_t *arena,
                                smrf_image_file_t file)
{
    smrf_raster_t raster;
    const smrf_status_t status = read_whole_numbers(&raster, error, arena, file);
    if (status != SMRF_OK)
        return status;
    return make_photo(image, arena, &raster, find_white(&raster)) ? SMRF_OK
                                                                  : smrf_fail_memory(error);
}

typedef struct {
    smrf_image_file_t file;
    smrf_arena_t *arena;
    smrf_raster_t raster;
    int white;
    smrf_image_t image;
    smrf_error_t error;
} view_t;

static void read_view(void *views, int index, int thread)
{
    (void)thread;
    view_t *view = (view_t *)views + index;
    if (read_whole_numbers(&view->raster, &view->error, view->arena, view->file) == SMRF_OK)
        view->white = find_white(&view->raster);
}

static void convert_view(void *views, int index, int thread)
{
    (void)thread;
    view_t *view = (view_t *)views + index;
    if (!make_photo(&view->image, view->arena, &view->raster, view->white))
        smrf_fail_memory(&view->error);
}

static smrf_status_t run_on_both(view_t views[2], smrf_error_t *error, smrf_pool_t *pool,
                                 smrf_task_fn *task)
{
    if (pool)
        smrf_pool_run(pool, 2, task, views);
    for (int i = 0; i < 2; i++) {
        if (!pool)
            task(views, i, 0);
        if (views[i].error.status != SMRF_OK) {
            *error = views[i].error;
            return views[i].error.status;
        }
    }
    return SMRF_OK;
}

smrf_status_t smrf_image_decode_pair(smrf_image_t images[2], smrf_error_t *error,
                                     smrf_arena_t *const arenas[2], smrf_pool_t *pool,
                                     const smrf_image_file_t files[2])
{
    view_t views[2] = {{.file = files[0], .arena = arenas[0]},
                       {.file = files[1], .arena = arenas[1]}};
    smrf_status_t status = run_on_both(views, error, pool, read_view);
    if (views[0].raster.max_value == views[1].raster.max_value)
        views[0].white = views[1].white = smrf_max(views[0].white, views[1].white);
    if (status == SMRF_OK)
        status = run_on_both(views, error, pool, convert_view);
    images[0] = views[0].image;
    images[1] = views[1].image;
    return status;
}

smrf_status_t smrf_label_image_decode(smrf_label_image_t *labels, smrf_error_t *error,
                                      smrf_arena_t *arena, smrf_image_file_t file)
{
    *labels = (smrf_label_image_t){0};
    smrf_image_header_t header;
    if (smrf_image_probe(&header, error, file) == SMRF_OK && header.lossy)
        return smrf_fail(error, SMRF_UNSUPPORTED, "unsupported_image",
                         "%s is a JPEG or another lossy file, which does not keep exact values; "
                         "save labels as PNG",
                         file.name);
    smrf_raster_t raster;
    const smrf_status_t status = read_whole_numbers(&raster, error, arena, file);
    if (status != SMRF_OK)
        return status;
    if (raster.channels < 3)
        labels->ids = smrf_arena_map_u16(arena, raster.width, raster.height);
    labels->alpha = make_alpha(arena, &raster);
    if (colour_count(&raster) == 3)
        make_photo(&labels->colours, arena, &raster, raster.max_value);
    if (arena->failed)
        return smrf_fail_memory(error);
    for (int y = 0; y < raster.height && labels->ids.data; y++) {
        uint16_t *ids = SMRF_ROW(labels->ids, y);
        for (int x = 0; x < raster.width; x++)
            ids[x] = (uint16_t)sample_at(&raster, SMRF_ROW(raster, y), x * raster.channels);
    }
    return SMRF_OK;
}

smrf_status_t smrf_mask_decode(smrf_image_t *mask, smrf_error_t *error, smrf_arena_t *arena,
                               smrf_image_file_t file)
{
    smrf_raster_t raster;
    const smrf_status_t status = read_whole_numbers(&raster, error, arena, file);
    if (status != SMRF_OK)
        return status;
    const smrf_map_u8_t alpha = make_alpha(arena, &raster);
    for (int y = 0; y < alpha.height && alpha.data; y++)
        if (memchr(SMRF_ROW(alpha, y), 0, (size_t)alpha.width)) {
            *mask = (smrf_image_t){alpha.data, alpha.width, alpha.height, 1, alpha.stride};
            return SMRF_OK;
        }
    make_photo(mask, arena, &raster, find_white(&raster));
    return arena->failed ? smrf_fail_memory(error) : SMRF_OK;
}

static smrf_status_t check_disparity_file(smrf_error_t *error, const smrf_raster_t *raster,
                                          const char *name)
{
    if (raster->channels != 1 || raster->sample_bytes == 1)
        return smrf_fail(error, SMRF_UNUSABLE, "bad_disparity",
                         "%s has %d channel(s) of %d bits, so its scale cannot be known; disparity "
                         "must be a 16-bit grey PNG of pixels x 256, or a grey PFM",
                         name, colour_count(raster), 8 * raster->sample_bytes);
    return SMRF_OK;
}

smrf_status_t smrf_disparity_decode(smrf_map_f32_t *disparity, smrf_error_t *error,
                                    smrf_arena_t *arena, smrf_image_file_t file)
{
    smrf_raster_t raster;
    smrf_status_t status = smrf_raster_read(&raster, error, arena, file);
    if (status == SMRF_OK)
        status = check_disparity_file(error, &raster, file.name);
    if (status != SMRF_OK)
        return status;
    *disparity = smrf_arena_map_f32(arena, raster.width, raster.height);
    if (!disparity->data)
        return smrf_fail_memory(error);
    for (int y = 0; y < raster.height; y++) {
        float *to = SMRF_ROW(*disparity, y);
        if (raster.sample_bytes == 4)
            memcpy(to, SMRF_ROW(raster, y), (size_t)raster.stride);
        for (int x = 0; x < raster.width; x++) {
            const float value = raster.sample_bytes == 4
                                    ? to[x]
                                    : (float)sample_at(&raster, SMRF_ROW(raster, y), x) / 256;
            if (isfinite(value) && value > SMRF_MAX_DISPARITY)
                return smrf_fail(error, SMRF_UNUSABLE, "bad_disparity",
                                 "%s holds %g at (%d, %d); the limit is %d pixels", file.name,
                                 (double)value, x, y, SMRF_MAX_DISPARITY);
            to[x] = isfinite(value) && value != 0
                        ? copysignf(smrf_maxf(fabsf(value), SMRF_MIN_DISPARITY), value)
                        : 0;
        }
    }
    return SMRF_OK;
}
