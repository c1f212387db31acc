/* Each channel's constants only spread its usual values over the range of a byte. Trained nets rely
 * on them, so they never change. */
#include "core/objects/window_kernel.h"

#include "core/base/exp_log.h"

#include <math.h>

#define SIDE SMRF_WINDOW_SIDE

/* Odd, steep near 0, and a half at knee. */
static inline float squash(float value, float knee)
{
    return value / (fabsf(value) + knee);
}

typedef struct {
    const smrf_window_source_t *source;
    const smrf_window_t *window;
    int xs[SIDE], ys[SIDE], fine_xs[2 * SIDE], fine_ys[2 * SIDE];
    int first, end; /* the columns in the frame */
    uint8_t tones[256], kind, aspect, disparity;
    float peak[2][SIDE];
    float seed_depth, seed_x_m;
} filling_t;

/* Luma goes by the window's own mean and spread, which exposure then changes little. */
static void make_tones(filling_t *job)
{
    int sum = 0, squares = 0, count = 0;
    for (int j = 1; j < SIDE; j += 3)
        for (int i = job->first; i < job->end && job->ys[j] >= 0; i += 3, count++) {
            const int luma = SMRF_ROW(job->source->grey, job->ys[j])[job->xs[i]];
            sum += luma;
            squares += luma * luma;
        }
    const float mean = (float)sum / (float)smrf_max(count, 1);
    const float knee =
        sqrtf(smrf_maxf((float)squares / (float)smrf_max(count, 1) - mean * mean, 0)) + 8;
    for (int luma = 0; luma < 256; luma++)
        job->tones[luma] = smrf_nn_input_byte(1.3f * squash((float)luma - mean, knee));
}

static float disparity_at(const smrf_window_source_t *source, int x, int y)
{
    return SMRF_ROW(source->disparity, y >> source->disparity_shift)[x >> source->disparity_shift];
}

static void find_seed(filling_t *job)
{
    const smrf_window_source_t *source = job->source;
    const smrf_window_t *window = job->window;
    const smrf_bounds_t bounds = window->bounds;
    const int x = window->seed_x, y = window->seed_y;
    job->kind = source->kinds[SMRF_ROW(source->segments, y / SMRF_CELL)[x / SMRF_CELL]];
    const float width = bounds.right - bounds.left, height = bounds.bottom - bounds.top;
    job->aspect = smrf_nn_input_byte(0.8f * smrf_log(fabsf(width) / height));
    const float seed[2] = {SIDE * ((float)x + 0.5f - bounds.left) / width,
                           SIDE * ((float)y + 0.5f - bounds.top) / height};
    for (int axis = 0; axis < 2; axis++)
        for (int i = 0; i < SIDE; i++)
            job->peak[axis][i] = 1 - fabsf(squash((float)i + 0.5f - seed[axis], 5));
    const smrf_camera_t *camera = &source->camera;
    if (!(camera->baseline_m > 0))
        return;
    const float disparity = smrf_maxf(disparity_at(source, x, y) + (float)camera->doffs, 1);
    job->seed_depth = (float)(camera->fx * camera->baseline_m) / disparity;
    job->disparity = smrf_nn_input_byte(0.35f * smrf_log(disparity) - 0.6f);
    job->seed_x_m = (float)((x - camera->cx) / camera->fx) * job->seed_depth;
}

/* A row's channels, four to a word with the first in the lowest byte. */
typedef uint32_t words_t[SMRF_WINDOW_CHANNELS / 4][SIDE];

static inline uint32_t pack(int first, int second, int third, int fourth)
{
    return (uint32_t)(first | second << 8 | third << 16 | fourth << 24);
}

static void read_picture(words_t words, const filling_t *job, int j)
{
    const smrf_window_source_t *source = job->source;
    const int y = job->ys[j];
    const uint8_t *upper =
        SMRF_ROW(source->grey, job->fine_ys[2 * j] < 0 ? y : job->fine_ys[2 * j]);
    const uint8_t *lower =
        SMRF_ROW(source->grey, job->fine_ys[2 * j + 1] < 0 ? y : job->fine_ys[2 * j + 1]);
    const uint8_t *u = SMRF_ROW(source->chroma[0], y / SMRF_CELL);
    const uint8_t *v = SMRF_ROW(source->chroma[1], y / SMRF_CELL);
    const uint16_t *segments = SMRF_ROW(source->segments, y / SMRF_CELL);
    const uint8_t *tones = job->tones, *odds = source->odds, *kinds = source->kinds;
    uint32_t raw[SIDE] = {0};
    for (ptrdiff_t i = job->first; i < job->end; i++) {
        const int left = job->fine_xs[2 * i], right = job->fine_xs[2 * i + 1];
        const unsigned cell = (unsigned)job->xs[i] / SMRF_CELL;
        words[0][i] =
            pack(tones[upper[left]], tones[upper[right]], tones[lower[left]], tones[lower[right]]);
        raw[i] = pack(u[cell], v[cell], odds[segments[cell]], kinds[segments[cell]]);
    }
    for (int i = 0; i < SIDE; i++) {
        const int own = raw[i] >> 16 & 255, same = raw[i] >> 24 == job->kind;
        words[1][i] =
            pack(smrf_clamp((int)(raw[i] & 255) - 128 + SMRF_NN_ZERO, 0, SMRF_NN_TOP),
                 smrf_clamp((int)(raw[i] >> 8 & 255) - 128 + SMRF_NN_ZERO, 0, SMRF_NN_TOP),
                 same ? own : 1, same ? 1 : own);
        words[2][i] =
            pack((int)(SMRF_NN_TOP * job->peak[0][i] * job->peak[1][j]), job->aspect, 0, 0);
    }
}

static inline int squashed_byte(float value, float knee)
{
    return smrf_clamp((int)(SMRF_NN_ZERO + 0.5f + 63 * squash(value, knee)), 0, SMRF_NN_TOP);
}

static void read_depth(words_t words, const filling_t *job, int j)
{
    const smrf_window_source_t *source = job->source;
    const smrf_camera_t *camera = &source->camera;
    const float *normal = source->ground.normal;
    const float scale = (float)(camera->fx * camera->baseline_m), doffs = (float)camera->doffs;
    const float cx = (float)camera->cx, per_fx = 1 / (float)camera->fx;
    const float rise = normal[1] * (float)((job->ys[j] - camera->cy) / camera->fy) + normal[2];
    const float side = job->window->bounds.right < job->window->bounds.left ? -1 : 1;
    float disparities[SIDE];
    for (int i = 0; i < SIDE; i++)
        disparities[i] =
            smrf_maxf(disparity_at(source, smrf_max(job->xs[i], 0), job->ys[j]) + doffs, 0.5f);
    for (int i = 0; i < SIDE; i++) {
        const float depth = scale / disparities[i], slope = ((float)job->xs[i] - cx) * per_fx;
        const float behind = depth - job->seed_depth;
        const float height = depth * (normal[0] * slope + rise) + source->ground.height_m;
        words[2][i] |= pack(0, 0, job->disparity, squashed_byte(behind, 2.5f));
        words[3][i] = pack(squashed_byte(behind, 0.05f * job->seed_depth),
                           squashed_byte(side * (slope * depth - job->seed_x_m), 1.5f),
                           squashed_byte(height - 1.3f, 1), squashed_byte(height - 0.15f, 0.3f));
    }
}

/* What is outside the frame is all 0. */
static void fill_row(uint8_t *row, const filling_t *job, int j)
{
    words_t words = {0};
    uint32_t pixels[SIDE][SMRF_WINDOW_CHANNELS / 4];
    const bool inside = job->ys[j] >= 0, has_depth = job->source->camera.baseline_m > 0;
    if (inside)
        read_picture(words, job, j);
    if (inside && has_depth)
        read_depth(words, job, j);
    for (int i = 0; inside && !has_depth && i < SIDE; i++) {
        words[2][i] |= pack(0, 0, 0, SMRF_NN_ZERO);
        words[3][i] = pack(SMRF_NN_ZERO, SMRF_NN_ZERO, SMRF_NN_ZERO, SMRF_NN_ZERO);
    }
    for (int i = 0; i < SIDE; i++)
        for (int k = 0; k < SMRF_WINDOW_CHANNELS / 4; k++)
            pixels[i][k] = words[k][i] & -(uint32_t)(job->xs[i] >= 0);
    memcpy(row, pixels, sizeof pixels);
}

static void fill(const smrf_nn_tensor_t *input, const smrf_window_source_t *source,
                 const smrf_window_t *window)
{
    filling_t job = {.source = source, .window = window, .end = SIDE};
    smrf_window_places(job.xs, SIDE, window->bounds, 0, source->grey.width);
    smrf_window_places(job.ys, SIDE, window->bounds, 1, source->grey.height);
    smrf_window_places(job.fine_xs, 2 * SIDE, window->bounds, 0, source->grey.width);
    smrf_window_places(job.fine_ys, 2 * SIDE, window->bounds, 1, source->grey.height);
    while (job.first < job.end && job.xs[job.first] < 0)
        job.first++;
    while (job.first < job.end && job.xs[job.end - 1] < 0)
        job.end--;
    for (int i = 0; i < 2 * SIDE; i++)
        job.fine_xs[i] = job.fine_xs[i] < 0 ? job.xs[i / 2] : job.fine_xs[i];
    make_tones(&job);
    find_seed(&job);
    for (int j = 0; j < SIDE; j++)
        fill_row(input->bytes + smrf_nn_at(input, 0, j), &job, j);
}

const smrf_object_window_kernels_t SMRF_TIER(smrf_object_window_kernels) = {fill};
