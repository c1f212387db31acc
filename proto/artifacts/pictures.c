/* Pictures for the eye. */
#include "core/base/numbers.h"
#include "core/model.h"
#include "proto/artifacts/encoders.h"
#include "proto/image/write.h"

#include <stdlib.h>
#include <string.h>

#define SHADES 256

static smrf_image_t new_picture(const smrf_encoding_t *encoding)
{
    const smrf_result_t *result = encoding->result;
    const smrf_map_u8_t map =
        smrf_arena_map_u8(encoding->scratch, 3 * result->width, result->height);
    return (smrf_image_t){map.data, result->width, result->height, 3, map.stride};
}

smrf_status_t smrf_encode_overlay(const smrf_encoding_t *encoding)
{
    const smrf_image_t picture = new_picture(encoding), left = encoding->answer->left;
    if (!picture.data)
        return smrf_fail_memory(encoding->error);
    const smrf_model_t *model = encoding->answer->model;
    const int channel_step = left.channels == 3;
    for (int y = 0; y < picture.height; y++) {
        const uint8_t *labels = SMRF_ROW(encoding->result->labels, y), *from = SMRF_ROW(left, y);
        uint8_t *to = SMRF_ROW(picture, y);
        for (int x = 0; x < picture.width; x++, from += left.channels)
            for (int c = 0; c < 3; c++) {
                const int seen = from[(ptrdiff_t)c * channel_step];
                const int tint =
                    labels[x] < model->class_count ? model->class_colours[labels[x]][c] : seen;
                *to++ = (uint8_t)((seen + tint) / 2);
            }
    }
    smrf_png_write_image(encoding->out, picture);
    return SMRF_OK;
}

static void make_ramp(uint8_t ramp[SHADES][3])
{
    static const uint8_t stops[][3] = {{40, 20, 90},   {50, 110, 235}, {30, 205, 205},
                                       {120, 245, 90}, {245, 215, 50}, {245, 115, 25},
                                       {175, 20, 10}};
    for (int shade = 0; shade < SHADES; shade++) {
        const int place = shade * (SMRF_COUNT(stops) - 1);
        const int stop = place / SHADES, past = place % SHADES;
        for (int c = 0; c < 3; c++)
            ramp[shade][c] =
                (uint8_t)((stops[stop][c] * (SHADES - past) + stops[stop + 1][c] * past) / SHADES);
    }
}

/* The disparity that all but one pixel in 200 stay under: a few strays must not set the scale. */
static float find_nearest(const smrf_map_f32_t *disparity)
{
    int counts[SMRF_MAX_DISPARITY + 1] = {0}, total = 0;
    for (int y = 0; y < disparity->height; y += 4)
        for (int x = 0; x < disparity->width; x += 4, total++)
            counts[smrf_min((int)SMRF_ROW(*disparity, y)[x], SMRF_MAX_DISPARITY)]++;
    int nearest = SMRF_MAX_DISPARITY;
    for (int above = counts[nearest]; nearest > 0 && above <= total / 200;)
        above += counts[--nearest];
    return (float)(nearest + 1);
}

smrf_status_t smrf_encode_disparity_colours(const smrf_encoding_t *encoding)
{
    const smrf_map_f32_t *disparity = &encoding->result->disparity;
    const smrf_image_t picture = new_picture(encoding);
    if (!picture.data)
        return smrf_fail_memory(encoding->error);
    uint8_t ramp[SHADES + 1][3] = {{0}}; /* the last is black */
    make_ramp(ramp);
    const float scale = SHADES / find_nearest(disparity);
    for (int y = 0; y < picture.height; y++) {
        const float *from = SMRF_ROW(*disparity, y);
        uint8_t *to = SMRF_ROW(picture, y);
        for (ptrdiff_t x = 0; x < picture.width; x++)
            memcpy(to + 3 * x,
                   ramp[from[x] > 0 ? smrf_min((int)(from[x] * scale), SHADES - 1) : SHADES], 3);
    }
    smrf_png_write_image(encoding->out, picture);
    return SMRF_OK;
}

static int compare_keys(const void *a, const void *b)
{
    const uint64_t first = *(const uint64_t *)a >> 8, second = *(const uint64_t *)b >> 8;
    return (first > second) - (first < second);
}

/* An edge's two segments above its boundary type, so that sorted keys can be searched. */
static uint64_t key_of(int a, int b, int type)
{
    return (uint64_t)smrf_min(a, b) << 24 | (uint64_t)smrf_max(a, b) << 8 | (uint64_t)type;
}

/* Colours two neighbouring pixels of the segments a and b. */
static void draw_boundary(uint8_t *pixel_a, uint8_t *pixel_b, int a, int b, const uint64_t *keys,
                          int count)
{
    static const uint8_t grey[3] = {150, 150, 150}, green[3] = {40, 220, 70},
                         red[3] = {255, 50, 40}, blue[3] = {50, 110, 255};
    const uint64_t wanted = key_of(a, b, 0);
    const uint64_t *key = bsearch(&wanted, keys, (size_t)count, sizeof *keys, compare_keys);
    if (!key)
        return;
    const smrf_boundary_t type = *key & 255;
    if (type == SMRF_COPLANAR || type == SMRF_HINGE) {
        memcpy(pixel_b, type == SMRF_HINGE ? green : grey, 3);
        return;
    }
    const bool a_in_front = (type == SMRF_FIRST_IN_FRONT) == (a < b);
    memcpy(pixel_a, a_in_front ? red : blue, 3);
    memcpy(pixel_b, a_in_front ? blue : red, 3);
}

smrf_status_t smrf_encode_boundaries(const smrf_encoding_t *encoding)
{
    const smrf_result_t *result = encoding->result;
    const smrf_image_t picture = new_picture(encoding), left = encoding->answer->left;
    const int count = result->edge_count;
    uint64_t *keys = SMRF_NEW(encoding->scratch, uint64_t, count);
    if (encoding->scratch->failed)
        return smrf_fail_memory(encoding->error);
    for (int i = 0; i < count; i++)
        keys[i] = key_of(result->edges[i].first, result->edges[i].second, result->boundaries[i]);
    qsort(keys, (size_t)count, sizeof *keys, compare_keys);

    for (int y = 0; y < picture.height; y++) {
        const uint16_t *segment = SMRF_ROW(result->segments, y);
        const uint8_t *green = SMRF_ROW(left, y) + left.channels / 2;
        uint8_t *to = SMRF_ROW(picture, y);
        for (int x = 0; x < picture.width; x++, to += 3, segment++, green += left.channels) {
            memset(to, *green / 2, 3);
            if (x > 0 && segment[-1] != *segment)
                draw_boundary(to - 3, to, segment[-1], *segment, keys, count);
            if (y > 0 && segment[-result->segments.stride] != *segment)
                draw_boundary(to - picture.stride, to, segment[-result->segments.stride], *segment,
                              keys, count);
        }
    }
    smrf_png_write_image(encoding->out, picture);
    return SMRF_OK;
}
