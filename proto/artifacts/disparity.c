/* Disparity as files. No value is ever wrapped or clipped to fit one. */
#include "core/base/numbers.h"
#include "proto/artifacts/encoders.h"

#include <math.h>

#define KITTI_SCALE 256

smrf_quantised_t smrf_quantise_disparity(const smrf_encoding_t *encoding)
{
    const smrf_map_f32_t *map = &encoding->result->disparity;
    const smrf_png_kernels_t *kernels = smrf_png_kernels(encoding->workspace->context->isa);
    const bool may_be_negative = encoding->result->min_disparity < 0;
    float largest = 0, least = 0;
    for (int y = 0; y < map->height; y++) {
        const float *row = SMRF_ROW(*map, y);
        largest = smrf_maxf(largest, kernels->largest(row, map->width));
        for (int x = 0; may_be_negative && x < map->width; x++)
            least = smrf_minf(least, row[x]);
    }
    /* The offset lies below every value, since a stored 0 means unknown. */
    smrf_quantised_t form = {map, KITTI_SCALE, least < 0 ? (int)ceilf(least) - 1 : 0};
    while (form.scale > 1 && (largest - (float)form.offset) * (float)form.scale > UINT16_MAX)
        form.scale /= 2;
    return form;
}

static void fetch_offset(uint8_t *restrict row, const smrf_rows_t *rows, int y)
{
    const smrf_quantised_t *form = rows->source;
    const float *from = SMRF_ROW(*form->map, y);
    float raised[SMRF_MAX_SIDE];
    for (int x = 0; x < rows->width; x++)
        raised[x] = from[x] != 0 ? from[x] - (float)form->offset : 0;
    rows->kernels->quantise(row, raised, rows->width, (float)form->scale);
}

smrf_rows_t smrf_rows_of_disparity(const smrf_quantised_t *form)
{
    const smrf_map_f32_t *map = form->map;
    return form->offset
               ? (smrf_rows_t){map->width, map->height, 1, 16, fetch_offset, .source = form}
               : smrf_rows_of_scaled(map, (float)form->scale);
}

smrf_status_t smrf_encode_disparity_png(const smrf_encoding_t *encoding)
{
    const smrf_quantised_t form = smrf_quantise_disparity(encoding);
    if (form.offset)
        return smrf_fail(encoding->error, SMRF_UNUSABLE, "disparity_overflow",
                         "this pair has negative disparities, which disparity.png (16 bits, x256) "
                         "cannot hold; ask for disparity.pfm, or leave them out of the search "
                         "with min_disparity=0");
    if (form.scale < KITTI_SCALE)
        return smrf_fail(encoding->error, SMRF_UNUSABLE, "disparity_overflow",
                         "this pair has disparities of 256 pixels or more, which disparity.png "
                         "(16 bits, x256) cannot hold; ask for disparity.pfm");
    return smrf_encode_png(encoding, smrf_rows_of_disparity(&form));
}

smrf_status_t smrf_encode_disparity_pfm(const smrf_encoding_t *encoding)
{
    smrf_pfm_write(encoding->out, encoding->result->disparity);
    return SMRF_OK;
}
