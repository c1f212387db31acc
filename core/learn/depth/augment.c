/* The changes come before matching, so that the nets see the mistakes that they cause: another
 * scale and crop, the views mirrored and swapped, a shifted, sheared and rippled right view, rows
 * slightly out of line, other exposure, vignetting, noise that is fine or blotchy, and JPEG's
 * blocks. */
#include "core/learn/depth/augment.h"

#include "core/base/draw.h"
#include "core/frame/frame.h"

#include <string.h>

enum {
    MOST_WIDTH = 896,
    MOST_HEIGHT = 448,
    NOISE_SIZE = 4096,
    MOST_RIPPLE_PX = 6,
    SKY_SHIFT_PX = 24, /* how far a skyline may move between the views */
    UNSEEN_WEIGHT_DIVISOR = 2,
};

/* Pixel (x, y) of a view shows the source at origin + step * (x, y), where in the right view x is
 * first moved by shift + shear * (y - knee), below the knee, + ripples[0][x] * ripples[1][y]. */
typedef struct {
    int width, height;
    float origin[2], step[2];
    float shift, shear, knee, drop;
    float ripples[2][MOST_WIDTH + SMRF_CELL]; /* which bend the surfaces that are rendered flat */
    bool swapped;
} warp_t;

typedef struct {
    uint8_t tone[3][256];
    float vignette, noise;
    int blotch; /* the noise's grain is 2 to this power, in pixels */
} sensor_t;

static float shift_at(const warp_t *warp, float y)
{
    return warp->shift + warp->shear * smrf_maxf(y - warp->knee, 0);
}

/* A smooth curve through random values from -height to height, a spacing apart. */
static void draw_ripple(float *curve, int count, smrf_random_t *random, int spacing, float height)
{
    float from = 0, to = smrf_draw(random, -height, height);
    for (int i = 0; i < count; i++) {
        if (i % spacing == 0) {
            from = to;
            to = smrf_draw(random, -height, height);
        }
        const float t = (float)(i % spacing) / (float)spacing;
        curve[i] = from + (to - from) * t * t * (3 - 2 * t);
    }
}

static warp_t draw_warp(smrf_random_t *random, const smrf_depth_pair_t *pair, bool clean)
{
    const int sides[2] = {pair->truth.width, pair->truth.height};
    const int most[2] = {MOST_WIDTH, MOST_HEIGHT};
    const bool sharp = smrf_one_in(random, 3), upright = pair->sky.data || !smrf_one_in(random, 4);
    const bool large = !pair->sky.data && smrf_one_in(random, 3); /* as from a larger sensor */
    const float zoom = smrf_draw_scale(random, large ? 1.45f : 0.7f, large ? 3.0f : 1.45f);
    warp_t warp = {.swapped = smrf_one_in(random, 3)};
    int sizes[2];
    for (int k = 0; k < 2; k++) {
        const float step = sharp ? 1 : smrf_draw(random, 0.92f, 1.08f) / zoom;
        sizes[k] = smrf_clamp((int)((float)sides[k] / step), SMRF_MIN_SIDE, most[k]);
        const float spare = smrf_maxf((float)sides[k] - step * (float)sizes[k], 0);
        const float start = (float)(int)(spare * smrf_clampf(smrf_draw(random, -0.2f, 1.2f), 0, 1));
        const bool reversed = k ? !upright : warp.swapped;
        warp.origin[k] = reversed ? (float)sides[k] - 1 - start : start;
        warp.step[k] = reversed ? -step : step;
    }
    warp.width = sizes[0];
    warp.height = sizes[1];
    if (smrf_one_in(random, 3)) /* sky must stay far */
        warp.shift = (float)smrf_random_below(random, pair->sky.data ? 4 : warp.width / 12);
    if (!sharp && smrf_one_in(random, 3))
        warp.shear = smrf_draw(random, 0, 0.06f);
    if (!pair->sky.data && smrf_one_in(random, 6)) { /* a steep floor, as a low camera sees it */
        warp.shear = smrf_draw(random, 0.25f, 0.8f);
        warp.knee =
            (float)warp.height - smrf_draw(random, 0.04f, 0.09f) * (float)warp.width / warp.shear;
    }
    if (!clean && smrf_one_in(random, 2))
        warp.drop = 0.35f * smrf_random_normal(random);
    if (!sharp && !pair->sparse && smrf_one_in(random, 2)) {
        const float spacing = smrf_draw_scale(random, 20, 150);
        const float height = smrf_minf(spacing * smrf_draw(random, 0.02f, 0.12f), MOST_RIPPLE_PX);
        draw_ripple(warp.ripples[0], MOST_WIDTH + SMRF_CELL, random, (int)(1.5f * spacing), height);
        draw_ripple(warp.ripples[1], MOST_HEIGHT + SMRF_CELL, random, (int)spacing, 1);
        for (int y = 0; y < warp.height + SMRF_CELL && pair->sky.data; y++) { /* only the ground */
            const float down = warp.origin[1] + warp.step[1] * (float)y;
            warp.ripples[1][y] *= smrf_clampf(5 * down / (float)sides[1] - 2.7f, 0, 1);
        }
    }
    return warp;
}

static void draw_sensors(sensor_t sensors[2], smrf_random_t *random, bool clean)
{
    const float gamma = clean ? 1 : smrf_draw_scale(random, 0.7f, 1.4f);
    const float gain = !clean && smrf_one_in(random, 4) ? smrf_draw(random, 0.3f, 0.8f)
                                                        : smrf_draw_scale(random, 0.8f, 1.25f);
    const float haze = !clean && smrf_one_in(random, 3) ? smrf_draw(random, 0, 40) : 0;
    const float noise = clean || smrf_one_in(random, 3) ? 0 : smrf_draw_scale(random, 0.4f, 3);
    const float vignette = clean || smrf_one_in(random, 3) ? 0 : smrf_draw(random, 0, 0.35f);
    const int blotch = smrf_random_below(random, 4);
    float cast[3] = {1, 1, 1};
    for (int c = 0, tinted = smrf_one_in(random, 4); c < 3 && tinted; c++)
        cast[c] = smrf_draw(random, 0.75f, 1.05f);
    for (int side = 0; side < 2; side++) {
        sensors[side] = (sensor_t){.vignette = vignette, .noise = noise, .blotch = blotch};
        for (int c = 0; c < 3; c++) {
            const float balance =
                clean ? 255 : 255 * gain * cast[c] * smrf_draw(random, 0.9f, 1.1f);
            for (int level = 0; level < 256; level++) {
                const float lit = smrf_exp(gamma * smrf_log(((float)level + 0.5f) / 255));
                sensors[side].tone[c][level] = (uint8_t)smrf_minf(haze + balance * lit, 255);
            }
        }
    }
}

/* One row of a view, before the sensor, in 256ths of a grey level. */
static void resample_row(int *restrict values, int channels, const smrf_image_t *source,
                         const warp_t *warp, float first_x, float y, float ripple)
{
    y = smrf_clampf(y, 0, (float)source->height - 1.001f);
    const uint8_t *upper = SMRF_ROW(*source, (int)y), *lower = upper + source->stride;
    const int down = (int)(16 * (y - (float)(int)y) + 0.5f), size = source->channels;
    const int step = (int)(65536 * warp->step[0]), last = ((source->width - 1) << 16) - 1;
    for (int x = 0, place = (int)(65536 * first_x); x < warp->width; x++, place += step) {
        const int inside = smrf_clamp(place + (int)(ripple * warp->ripples[0][x]), 0, last);
        const int across = ((inside & 65535) + 2048) >> 12;
        for (int c = 0; c < channels; c++) {
            const int at = (inside >> 16) * size + (channels == size ? c : size / 2);
            *values++ = (16 - down) * ((16 - across) * upper[at] + across * upper[at + size]) +
                        down * ((16 - across) * lower[at] + across * lower[at + size]);
        }
    }
}

static void photograph(const smrf_image_t *view, int side, const smrf_image_t *source,
                       const warp_t *warp, const sensor_t *sensor, smrf_random_t *random)
{
    int values[3 * MOST_WIDTH], falloff[MOST_WIDTH], noise[NOISE_SIZE + MOST_WIDTH], blotches = 0;
    for (int i = 0; i < SMRF_COUNT(noise); i++)
        noise[i] = (int)(180 * sensor->noise * smrf_random_normal(random));
    for (int x = 0; x < view->width; x++) {
        const float u = 2 * (float)x / (float)view->width - 1;
        falloff[x] = (int)(4096 * (1 - sensor->vignette * u * u));
    }
    for (int y = 0; y < view->height; y++) {
        const float shift = side ? shift_at(warp, (float)y) : 0;
        resample_row(values, view->channels, source, warp, warp->origin[0] + warp->step[0] * shift,
                     warp->origin[1] + warp->step[1] * (float)y + (side ? warp->drop : 0),
                     side ? 65536 * warp->step[0] * warp->ripples[1][y] : 0);
        const int *grain = noise + smrf_random_below(random, NOISE_SIZE);
        if (y % (1 << sensor->blotch) == 0)
            blotches = smrf_random_below(random, NOISE_SIZE);
        uint8_t *row = SMRF_ROW(*view, y);
        for (int x = 0, at = 0; x < view->width; x++) {
            const int added = grain[x] + noise[blotches + (x >> sensor->blotch)] + 128;
            for (int c = 0; c < view->channels; c++, at++)
                row[at] = sensor->tone[c][smrf_clamp(((values[at] * falloff[x] >> 12) + added) >> 8,
                                                     0, 255)];
        }
    }
}

/* As JPEG does, makes a block of 8x8 pixels flat where its detail is faint. */
static void flatten_block(uint8_t *block, const smrf_image_t *view, int faint)
{
    int sum = 0, squares = 0;
    for (ptrdiff_t i = 0; i < 64; i++) {
        const int value = block[i / 8 * view->stride + i % 8 * view->channels];
        sum += value;
        squares += value * value;
    }
    const int scatter = squares - sum * sum / 64, kept = scatter < 32 * faint ? 0 : 1;
    for (ptrdiff_t i = 0; i < 64 && scatter < 64 * faint; i++) {
        uint8_t *value = &block[i / 8 * view->stride + i % 8 * view->channels];
        *value = (uint8_t)(kept ? (sum + 64 * *value + 64) / 128 : (sum + 32) / 64);
    }
}

static void compress(const smrf_image_t *view, int faint)
{
    for (int y = 0; y + 8 <= view->height; y += 8)
        for (ptrdiff_t x = 0; x + 8 <= view->width; x += 8)
            for (int c = 0; c < view->channels; c++)
                flatten_block(SMRF_ROW(*view, y) + x * view->channels + c, view, faint);
}

/* A row's truth, by pixel of the right image. */
static void move_to_right_view(float *moved, const float *truth, int width)
{
    memset(moved, 0, (size_t)width * sizeof *moved);
    for (int x = 0; x < width; x++) {
        if (!(truth[x] > 0 && truth[x] < (float)x))
            continue;
        const int place = (int)((float)x - truth[x] + 0.5f);
        moved[place] = smrf_maxf(moved[place], truth[x]);
        /* A surface that widens would leave a crack, through which the background shows. */
        if (place > 0 && truth[x - 1] > truth[x] && truth[x - 1] < truth[x] + 1)
            moved[place - 1] = smrf_maxf(moved[place - 1], truth[x]);
    }
}

static int source_index(const warp_t *warp, int axis, int index, int count)
{
    return smrf_clamp((int)(warp->origin[axis] + warp->step[axis] * (float)index + 0.5f), 0,
                      count - 1);
}

static uint8_t sky_at(const uint8_t *sky, int x, int width, bool swapped)
{
    for (int i = x + 4; swapped && i <= x + SKY_SHIFT_PX; i += 4)
        if (sky[smrf_min(i, width - 1)] != sky[x])
            return SMRF_SKY_UNKNOWN;
    return sky[x];
}

/* The ripple that counts is the one where the cell lands. */
static float rippled(const warp_t *warp, float disparity, int x, int y)
{
    float moved = disparity;
    for (int round = 0; round < 2 && warp->ripples[1][2 * y] != 0; round++) {
        const int place = smrf_clamp((int)((float)(2 * x + 1) - moved), 0, warp->width - 1);
        moved = disparity + warp->ripples[0][place] * warp->ripples[1][2 * y];
    }
    return smrf_maxf(moved, 0.1f);
}

static void target_row(const smrf_augmented_pair_t *augmented, const smrf_depth_pair_t *pair,
                       const warp_t *warp, int y)
{
    const int columns = smrf_div_up(warp->width, SMRF_CELL);
    const int width = pair->truth.width;
    const float zoom = 1 / (warp->swapped ? -warp->step[0] : warp->step[0]);
    float moved[SMRF_CELL][SMRF_MAX_SIDE];
    const float *rows[SMRF_CELL];
    int source_y = 0;
    for (int j = 0; j < SMRF_CELL; j++) {
        source_y = source_index(warp, 1, SMRF_CELL * y + j, pair->truth.height);
        rows[j] = SMRF_ROW(pair->truth, source_y);
        if (warp->swapped) {
            move_to_right_view(moved[j], rows[j], width);
            rows[j] = moved[j];
        }
    }
    for (int x = 0; x < columns; x++) {
        const int a = source_index(warp, 0, 2 * x, width),
                  b = source_index(warp, 0, 2 * x + 1, width);
        const float pixels[4] = {rows[0][a], rows[0][b], rows[1][a], rows[1][b]};
        const float truth = smrf_cell_truth(pixels, x, y);
        const float even = shift_at(warp, smrf_cell_centre(y));
        for (int i = 0; i < 4; i++)
            SMRF_ROW(augmented->truth, 2 * y + i / 2)
        [2 * x + i % 2] = pixels[i] > 0 ? rippled(warp, zoom * pixels[i] + even, x, y) : 0;
        smrf_cell_target_t target = {.sky = truth > 1 ? SMRF_SKY_NO : SMRF_SKY_UNKNOWN};
        if (pair->sky.data && truth <= 1)
            target.sky = sky_at(SMRF_ROW(pair->sky, source_y), a, width, warp->swapped);
        if (truth > 0 && target.sky != SMRF_SKY_YES) {
            target.disparity = rippled(warp, zoom * truth + even, x, y);
            const bool seen = target.disparity < smrf_cell_centre(x);
            target.weight =
                (uint8_t)((int)(64 * pair->weight) / (seen ? 1 : UNSEEN_WEIGHT_DIVISOR));
        }
        augmented->targets[y * columns + x] = target;
    }
}

bool smrf_augment_pair(smrf_augmented_pair_t *augmented, smrf_arena_t *arena, smrf_random_t *random,
                       const smrf_depth_pair_t *pair)
{
    const bool clean = smrf_one_in(random, 3); /* a good camera matches the faintest texture */
    const warp_t warp = draw_warp(random, pair, clean);
    sensor_t sensors[2];
    draw_sensors(sensors, random, clean);
    const int columns = smrf_div_up(warp.width, SMRF_CELL);
    const int rows = smrf_div_up(warp.height, SMRF_CELL);
    *augmented = (smrf_augmented_pair_t){
        .targets = SMRF_NEW(arena, smrf_cell_target_t, columns * rows),
        .truth = smrf_arena_map_f32(arena, SMRF_CELL * columns, SMRF_CELL * rows)};
    const int faint =
        !clean && smrf_one_in(random, 3) ? 1 + smrf_random_below(random, 8) : 0; /* a variance */
    smrf_image_t *views[2] = {&augmented->input.left, &augmented->input.right};
    for (int side = 0; side < 2; side++) {
        const smrf_image_t *source = &pair->views[side != warp.swapped];
        const int channels = side || smrf_one_in(random, 8) ? 1 : source->channels;
        const int stride = channels * warp.width;
        *views[side] = (smrf_image_t){SMRF_NEW(arena, uint8_t, stride * warp.height), warp.width,
                                      warp.height, channels, stride};
        if (arena->failed)
            return false;
        photograph(views[side], side, source, &warp, &sensors[side], random);
        if (faint)
            compress(views[side], faint);
    }
    for (int y = 0; y < rows; y++)
        target_row(augmented, pair, &warp, y);
    if (!smrf_one_in(random, 3)) /* the focal length sets the size of segments */
        augmented->input.camera.fx = augmented->input.camera.fy =
            pair->focal_px / (warp.swapped ? -warp.step[0] : warp.step[0]);
    return true;
}
