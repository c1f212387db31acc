/* The net's input. Tone is stretched between the scene's own black and white, and chroma is
 * measured from its median and in proportion to tone, so that exposure, contrast and a colour cast
 * change the input little. */
#include "core/label/net/scene.h"

#include <math.h>
#include <stdlib.h>

#define LEAST_RANGE 48 /* of luma: a flatter scene's noise is not stretched further */
#define MAX_DETAIL 510
#define MAX_CHROMA 255

typedef struct {
    const smrf_nn_tensor_t *input;
    const smrf_scene_t *scene;
    uint8_t tone[256];
    int chroma_gain_q8[256]; /* by tone */
    uint8_t detail[2 * MAX_DETAIL + 1], chroma[2 * MAX_CHROMA + 1];
} job_t;

typedef struct {
    int counts[256], total;
} histogram_t;

static histogram_t histogram_of(smrf_map_u8_t map, int step)
{
    histogram_t histogram = {0};
    for (int y = 0; y < map.height; y += step)
        for (int x = 0; x < map.width; x += step)
            histogram.counts[SMRF_ROW(map, y)[x]]++;
    histogram.total = smrf_div_up(map.width, step) * smrf_div_up(map.height, step);
    return histogram;
}

static int percentile(const histogram_t *histogram, int percent)
{
    int value = 0;
    for (int seen = histogram->counts[0]; 100 * seen < percent * histogram->total;)
        seen += histogram->counts[++value];
    return value;
}

/* Odd, steep near 0, and a half at knee. */
static float squash(float value, float knee)
{
    return value / (fabsf(value) + knee);
}

smrf_levels_t smrf_scene_levels(const smrf_scene_t *scene)
{
    const histogram_t luma = histogram_of(scene->luma, 6);
    smrf_levels_t levels = {.black = percentile(&luma, 1), .white = percentile(&luma, 99)};
    for (int k = 0; k < 2; k++) {
        const histogram_t chroma = histogram_of(scene->chroma[k], 3);
        levels.grey[k] = percentile(&chroma, 50);
    }
    return levels;
}

/* Trained nets rely on these constants, so they never change. Each curve's gain makes its largest
 * input about fill a byte. */
static void make_tables(job_t *job)
{
    const int black = job->scene->levels.black;
    const float range = (float)smrf_max(job->scene->levels.white - black, LEAST_RANGE);
    for (int value = 0; value < 256; value++) {
        /* Tone runs on to a quarter past white. Its curve lifts shadows, where texture is faint. */
        const float level = smrf_clampf((float)(value - black) / range, 0, 1.25f);
        job->tone[value] = (uint8_t)(255 * 1.39f * squash(level, 0.5f));
        /* Chroma is taken 4 times at a luma of 120 in a scene of full range, and more in the dark.
         */
        job->chroma_gain_q8[value] = (int)(256 * 4 * (255 / range) * 200 / (float)(value + 80));
    }
    for (int d = -MAX_DETAIL; d <= MAX_DETAIL; d++)
        job->detail[d + MAX_DETAIL] = smrf_nn_input_byte(1.1f * squash((float)d, 24));
    for (int c = -MAX_CHROMA; c <= MAX_CHROMA; c++)
        job->chroma[c + MAX_CHROMA] = smrf_nn_input_byte(1.2f * squash((float)c, 50));
}

static inline uint8_t chroma_byte(const job_t *job, int from_grey, int tone)
{
    const int scaled = from_grey * job->chroma_gain_q8[tone] / 256;
    return job->chroma[smrf_clamp(scaled, -MAX_CHROMA, MAX_CHROMA) + MAX_CHROMA];
}

static void encode_rows(void *opaque, int first, int end, int thread)
{
    (void)thread;
    const job_t *job = opaque;
    const smrf_scene_t scene = *job->scene;
    const uint8_t *detail = job->detail + MAX_DETAIL;
    for (int y = first; y < end; y++) {
        const uint8_t *upper = SMRF_ROW(scene.luma, 2 * y), *lower = upper + scene.luma.stride;
        const uint8_t *u = SMRF_ROW(scene.chroma[0], y), *v = SMRF_ROW(scene.chroma[1], y);
        /* Half of the range lies within 0.2 radians of the horizon. */
        const uint8_t elevation =
            smrf_nn_input_byte(1.5f * squash((scene.horizon_y - (float)y) / scene.focal_y, 0.2f));
        uint8_t *restrict pixel = job->input->bytes + smrf_nn_at(job->input, 0, y);
        for (ptrdiff_t x = 0; x < scene.width; x++, pixel += SMRF_IN_CHANNELS) {
            const int a = job->tone[upper[2 * x]], b = job->tone[upper[2 * x + 1]];
            const int c = job->tone[lower[2 * x]], d = job->tone[lower[2 * x + 1]];
            const int tone = (a + b + c + d) >> 2;
            const int dx = b + d - a - c, dy = c + d - a - b, dxy = a + d - b - c;
            pixel[SMRF_IN_TONE] = (uint8_t)(tone >> 1);
            pixel[SMRF_IN_DETAIL_X] = detail[dx];
            pixel[SMRF_IN_DETAIL_Y] = detail[dy];
            pixel[SMRF_IN_DETAIL_XY] = detail[dxy];
            pixel[SMRF_IN_TEXTURE] =
                (uint8_t)(2 * (detail[(abs(dx) + abs(dy) + abs(dxy)) / 2] - SMRF_NN_ZERO));
            pixel[SMRF_IN_CHROMA_U] = chroma_byte(job, u[x] - scene.levels.grey[0], tone);
            pixel[SMRF_IN_CHROMA_V] = chroma_byte(job, v[x] - scene.levels.grey[1], tone);
            pixel[SMRF_IN_ELEVATION] = elevation;
        }
    }
}

void smrf_scene_encode(const smrf_nn_tensor_t *input, smrf_pool_t *pool, const smrf_scene_t *scene)
{
    job_t job = {.input = input, .scene = scene};
    make_tables(&job);
    smrf_pool_spans(pool, scene->height, 8, encode_rows, &job);
}
