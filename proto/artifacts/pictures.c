/* Pictures for the eye. */
#include "core/base/numbers.h"
#include "core/model/model.h"
#include "proto/artifacts/encoders.h"

#include <math.h>
#include <string.h>

#define SHADES 256
#define REDDEST_BASELINES 4 /* the distance at which the fixed scale of disparity colours ends */

static smrf_status_t draw(const smrf_encoding_t *encoding, smrf_row_fn *fetch, const void *source)
{
    const smrf_result_t *result = encoding->result;
    return smrf_encode_png(encoding, smrf_rgb_rows(result->width, result->height, fetch, source));
}

static void fetch_overlay(uint8_t *restrict row, const smrf_rows_t *rows, int y)
{
    const smrf_answer_t *answer = rows->source;
    const smrf_model_t *model = answer->model;
    const uint8_t *labels = SMRF_ROW(answer->result.labels, y), *seen = SMRF_ROW(answer->left, y);
    uint8_t greys[3 * SMRF_MAX_SIDE];
    if (answer->left.channels == 1) {
        for (ptrdiff_t x = 0; x < rows->width; x++)
            memset(greys + 3 * x, seen[x], 3);
        seen = greys;
    }
    for (ptrdiff_t x = 0; x < rows->width; x++)
        memcpy(row + 3 * x,
               labels[x] < model->class_count ? model->class_colours[labels[x]] : seen + 3 * x, 3);
    rows->kernels->blend(row, seen, 3 * rows->width);
}

smrf_status_t smrf_encode_overlay(const smrf_encoding_t *encoding)
{
    return draw(encoding, fetch_overlay, encoding->answer);
}

static void make_ramp(uint8_t ramp[SHADES][4])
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

/* The pixels above farthest that all but one pixel in 200 stay under: a few strays must not set the
 * scale. */
static float find_span(const smrf_map_f32_t *disparity, int farthest)
{
    int counts[SMRF_MAX_DISPARITY + 1] = {0}, total = 0;
    for (int y = 0; y < disparity->height; y += 4) {
        for (int x = 0; x < disparity->width; x += 4, total++) {
            const float value = SMRF_ROW(*disparity, y)[x];
            counts[value != 0 ? smrf_clamp((int)(value - (float)farthest), 0, SMRF_MAX_DISPARITY)
                              : 0]++;
        }
    }
    int nearest = SMRF_MAX_DISPARITY;
    for (int above = counts[nearest]; nearest > 0 && above <= total / 200;)
        above += counts[--nearest];
    return (float)(nearest + 1);
}

/* nearness = (disparity - farthest) / span runs from 0 to 1. */
typedef struct {
    smrf_map_f32_t disparity;
    float farthest, span;
    bool square_root; /* of nearness: spreads the far half of a scene over more colours */
    uint8_t ramp[SHADES + 1][4]; /* the last is black */
} shading_t;

static void fetch_shades(uint8_t *restrict row, const smrf_rows_t *rows, int y)
{
    const shading_t *shading = rows->source;
    const float *from = SMRF_ROW(shading->disparity, y), scale = 1 / shading->span;
    for (ptrdiff_t x = 0; x < rows->width; x++) {
        const float nearness = smrf_clampf((from[x] - shading->farthest) * scale, 0, 1);
        const int shade = (int)(SHADES * (shading->square_root ? sqrtf(nearness) : nearness));
        memcpy(row + 3 * x, shading->ramp[from[x] != 0 ? smrf_min(shade, SHADES - 1) : SHADES], 4);
    }
}

/* With a calibration a colour stands for one distance in every frame. Without one, the colours span
 * this frame's range. */
smrf_status_t smrf_encode_disparity_colours(const smrf_encoding_t *encoding)
{
    const smrf_result_t *result = encoding->result;
    shading_t shading = {.disparity = result->disparity};
    if (result->camera.baseline_m > 0) {
        shading.farthest = (float)-result->camera.doffs;
        shading.span = (float)(result->camera.fx / REDDEST_BASELINES);
        shading.square_root = true;
    } else {
        shading.farthest = (float)result->min_disparity;
        shading.span = find_span(&result->disparity, result->min_disparity);
    }
    make_ramp(shading.ramp);
    return draw(encoding, fetch_shades, &shading);
}

/* For each segment, a list of the edges in which it is the first. Indices are stored plus 1. */
typedef struct {
    const smrf_answer_t *answer;
    int *heads, *nexts;
} edge_lists_t;

/* Colours a pixel of the segment own that touches other. A line one pixel wide goes on the later
 * of the two pixels. */
static void draw_boundary(uint8_t *pixel, const edge_lists_t *lists, int own, int other, bool later)
{
    static const uint8_t grey[3] = {150, 150, 150}, green[3] = {40, 220, 70},
                         red[3] = {255, 50, 40}, blue[3] = {50, 110, 255};
    const smrf_result_t *result = &lists->answer->result;
    int link = lists->heads[smrf_min(own, other)];
    while (link && result->edges[link - 1].second != smrf_max(own, other))
        link = lists->nexts[link - 1];
    if (!link)
        return;
    const smrf_boundary_t type = result->boundaries[link - 1];
    if (type == SMRF_FIRST_IN_FRONT || type == SMRF_SECOND_IN_FRONT)
        memcpy(pixel, (type == SMRF_FIRST_IN_FRONT) == (own < other) ? red : blue, 3);
    else if (later)
        memcpy(pixel, type == SMRF_HINGE ? green : grey, 3);
}

static void fetch_boundaries(uint8_t *restrict row, const smrf_rows_t *rows, int y)
{
    const edge_lists_t *lists = rows->source;
    const smrf_image_t left = lists->answer->left;
    const smrf_map_u16_t segments = lists->answer->result.segments;
    const uint8_t *green = SMRF_ROW(left, y) + left.channels / 2;
    const uint16_t *own = SMRF_ROW(segments, y), *above = SMRF_ROW(segments, smrf_max(y - 1, 0)),
                   *below = SMRF_ROW(segments, smrf_min(y + 1, rows->height - 1));
    for (int x = 0; x < rows->width; x++, row += 3, green += left.channels) {
        memset(row, *green / 2, 3);
        const int others[] = {own[x - (x > 0)], above[x], own[x + (x + 1 < rows->width)], below[x]};
#pragma GCC unroll 4
        for (int i = 0; i < 4; i++)
            if (others[i] != own[x])
                draw_boundary(row, lists, own[x], others[i], i < 2);
    }
}

smrf_status_t smrf_encode_boundaries(const smrf_encoding_t *encoding)
{
    const smrf_result_t *result = encoding->result;
    const edge_lists_t lists = {encoding->answer,
                                SMRF_ZERO(encoding->scratch, int, result->segment_count),
                                SMRF_NEW(encoding->scratch, int, result->edge_count)};
    if (encoding->scratch->failed)
        return smrf_fail_memory(encoding->error);
    for (int i = 0; i < result->edge_count; i++) {
        lists.nexts[i] = lists.heads[result->edges[i].first];
        lists.heads[result->edges[i].first] = i + 1;
    }
    return draw(encoding, fetch_boundaries, &lists);
}
