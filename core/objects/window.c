/* Each channel's constants only spread its usual values over the range of a byte. Trained nets rely
 * on them, so they never change. */
#include "core/objects/window.h"

#include "core/base/exp_log.h"

#include <math.h>
#include <stdlib.h>

#define SIDE SMRF_WINDOW_SIDE
#define MARGIN 0.2f /* on each side, as a share of the bounds */
#define MARGIN_PX 4
#define NARROWEST 0.55f /* a window's shorter side, as a share of the longer */
#define LEAST_ODDS 1e-3f

bool smrf_window_source_make(smrf_window_source_t *source, const smrf_clusters_t *clusters)
{
    const smrf_frame_t *frame = clusters->frame;
    uint8_t *odds = SMRF_NEW(&frame->context->scratch, uint8_t, frame->segments.count);
    for (int i = 0; odds && i < frame->segments.count; i++) {
        const float belief = clusters->belief[i];
        odds[i] = belief < LEAST_ODDS
                      ? smrf_nn_input_byte(-1)
                      : smrf_nn_input_byte(SMRF_ODDS_ONE / 63.0f *
                                           smrf_log(belief / smrf_maxf(1 - belief, LEAST_ODDS)));
    }
    *source = (smrf_window_source_t){
        .grey = frame->grey[0],
        .chroma = {frame->luv[1], frame->luv[2]},
        .segments = frame->segments.cells,
        .odds = odds,
        .kinds = clusters->kind,
        .disparity = frame->result->disparity,
        .camera = frame->camera,
        .ground = frame->result->ground,
    };
    return odds != NULL;
}

smrf_bounds_t smrf_window_round(smrf_bounds_t bounds)
{
    const float x = (bounds.left + bounds.right) / 2, y = (bounds.top + bounds.bottom) / 2;
    const float across = (0.5f + MARGIN) * (bounds.right - bounds.left) + MARGIN_PX;
    const float down = (0.5f + MARGIN) * (bounds.bottom - bounds.top) + MARGIN_PX;
    const float half_x = smrf_maxf(across, NARROWEST * down);
    const float half_y = smrf_maxf(down, NARROWEST * NARROWEST * across);
    return (smrf_bounds_t){x - half_x, y - half_y, x + half_x, y + half_y};
}

smrf_window_t smrf_window_of_cluster(const smrf_clusters_t *clusters, int cluster)
{
    const smrf_frame_t *frame = clusters->frame;
    const smrf_moments_t *seed = &frame->segments.items[clusters->items[cluster].seed].cells;
    return (smrf_window_t){smrf_window_round(clusters->items[cluster].bounds),
                           smrf_min((int)seed->x, frame->width - 1),
                           smrf_min((int)seed->y, frame->height - 1)};
}

void smrf_window_places(int *places, int count, smrf_bounds_t bounds, int axis, int limit)
{
    const float first = axis ? bounds.top : bounds.left;
    const float step = ((axis ? bounds.bottom : bounds.right) - first) / (float)count;
    for (int i = 0; i < count; i++) {
        const float place = first + ((float)i + 0.5f) * step;
        places[i] = place >= 0 && place < (float)limit ? (int)place : -1;
    }
}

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
    uint8_t tones[256], kind, aspect;
    float peak[2][SIDE];
    float seed_disparity, seed_depth, seed_x_m;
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
    job->seed_disparity = smrf_maxf(disparity_at(source, x, y) + (float)camera->doffs, 1);
    job->seed_depth = (float)(camera->fx * camera->baseline_m) / job->seed_disparity;
    job->seed_x_m = (float)((x - camera->cx) / camera->fx) * job->seed_depth;
}

static void fill_picture(uint8_t *restrict row, const filling_t *job, int j)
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
    for (ptrdiff_t i = job->first; i < job->end; i++) {
        uint8_t *pixel = row + i * SMRF_WINDOW_CHANNELS;
        for (int k = 0; k < 2; k++) {
            const int x = job->fine_xs[2 * i + k];
            pixel[SMRF_WINDOW_LUMA + k] = job->tones[upper[x]];
            pixel[SMRF_WINDOW_LUMA + 2 + k] = job->tones[lower[x]];
        }
        const int cell = job->xs[i] / SMRF_CELL, segment = segments[cell];
        pixel[SMRF_WINDOW_U] = (uint8_t)smrf_clamp(u[cell] - 128 + SMRF_NN_ZERO, 0, SMRF_NN_TOP);
        pixel[SMRF_WINDOW_V] = (uint8_t)smrf_clamp(v[cell] - 128 + SMRF_NN_ZERO, 0, SMRF_NN_TOP);
        const bool same = source->kinds[segment] == job->kind;
        pixel[SMRF_WINDOW_ODDS] = same ? source->odds[segment] : 1;
        pixel[SMRF_WINDOW_OTHER_ODDS] = same ? 1 : source->odds[segment];
        pixel[SMRF_WINDOW_SEED] = (uint8_t)(SMRF_NN_TOP * job->peak[0][i] * job->peak[1][j]);
        pixel[SMRF_WINDOW_ASPECT] = job->aspect;
        pixel[SMRF_WINDOW_DISPARITY] = 0;
        memset(pixel + SMRF_WINDOW_BEHIND, SMRF_NN_ZERO, SMRF_WINDOW_CHANNELS - SMRF_WINDOW_BEHIND);
    }
}

/* The middle loop has no branch and a fixed length, so compilers vectorise it. */
static void fill_depth(uint8_t *restrict row, const filling_t *job, int j)
{
    const smrf_window_source_t *source = job->source;
    const smrf_camera_t *camera = &source->camera;
    const float *normal = source->ground.normal;
    const float scale = (float)(camera->fx * camera->baseline_m), doffs = (float)camera->doffs;
    const float cx = (float)camera->cx, per_fx = 1 / (float)camera->fx;
    const float rise = normal[1] * (float)((job->ys[j] - camera->cy) / camera->fy) + normal[2];
    const float side = job->window->bounds.right < job->window->bounds.left ? -1 : 1;
    float disparities[SIDE];
    int bytes[SMRF_WINDOW_CHANNELS - SMRF_WINDOW_BEHIND][SIDE];
    for (int i = 0; i < SIDE; i++)
        disparities[i] =
            smrf_maxf(disparity_at(source, smrf_max(job->xs[i], 0), job->ys[j]) + doffs, 0.5f);
    for (int i = 0; i < SIDE; i++) {
        const float depth = scale / disparities[i], slope = ((float)job->xs[i] - cx) * per_fx;
        const float behind = depth - job->seed_depth;
        const float height = depth * (normal[0] * slope + rise) + source->ground.height_m;
        bytes[0][i] = (int)(64.5f + 63 * squash(behind, 2.5f));
        bytes[1][i] = (int)(64.5f + 63 * squash(behind, 0.05f * job->seed_depth));
        bytes[2][i] = (int)(64.5f + 63 * squash(side * (slope * depth - job->seed_x_m), 1.5f));
        bytes[3][i] = (int)(64.5f + 63 * squash(height - 1.3f, 1));
        bytes[4][i] = (int)(64.5f + 63 * squash(height - 0.15f, 0.3f));
    }
    const uint8_t disparity = smrf_nn_input_byte(0.35f * smrf_log(job->seed_disparity) - 0.6f);
    for (ptrdiff_t i = job->first; i < job->end; i++) {
        uint8_t *pixel = row + i * SMRF_WINDOW_CHANNELS;
        pixel[SMRF_WINDOW_DISPARITY] = disparity;
        for (int k = 0; k < SMRF_COUNT(bytes); k++)
            pixel[SMRF_WINDOW_BEHIND + k] = (uint8_t)smrf_clamp(bytes[k][i], 0, SMRF_NN_TOP);
    }
}

void smrf_window_fill(const smrf_nn_tensor_t *input, const smrf_window_source_t *source,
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
    for (int j = 0; j < SIDE; j++) {
        uint8_t *row = input->bytes + smrf_nn_at(input, 0, j);
        memset(row, 0, (size_t)SIDE * SMRF_WINDOW_CHANNELS); /* what is outside the frame */
        if (job.ys[j] >= 0)
            fill_picture(row, &job, j);
        if (job.ys[j] >= 0 && source->camera.baseline_m > 0)
            fill_depth(row, &job, j);
    }
}
