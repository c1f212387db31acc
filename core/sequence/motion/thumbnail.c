#include "core/sequence/motion/thumbnail.h"

#include "core/base/numbers.h"
#include "core/sequence/motion/flow_kernel.h"

#include <math.h>
#include <string.h>

#define MOST_PIXELS 60000
#define LEAST_SIDE 16
#define DEPTH_STEP 0.1f /* depths that differ by a larger share belong to two surfaces */
#define ROWS_A_TASK 16

int smrf_thumbnail_scale(int width, int height)
{
    int scale = 1;
    while ((width / scale) * (height / scale) > MOST_PIXELS &&
           smrf_min(width, height) / scale >= 2 * LEAST_SIDE)
        scale *= 2;
    return scale;
}

bool smrf_thumbnail_allocate(smrf_thumbnail_t *thumbnail, smrf_arena_t *arena, int width,
                             int height, const smrf_camera_t *camera)
{
    *thumbnail = (smrf_thumbnail_t){.scale = smrf_thumbnail_scale(width, height)};
    thumbnail->trust =
        smrf_arena_map_u8(arena, width / thumbnail->scale, height / thumbnail->scale);
    for (int scale = thumbnail->scale; thumbnail->level_count < SMRF_PYRAMID_LEVELS &&
                                       smrf_min(width, height) / scale >= LEAST_SIDE;
         scale *= 2)
        thumbnail->levels[thumbnail->level_count++] = (smrf_pyramid_level_t){
            {(float)(camera->fx / scale), (float)(camera->fy / scale),
             (float)((camera->cx + 0.5) / scale - 0.5), (float)((camera->cy + 0.5) / scale - 0.5)},
            smrf_arena_map_u8(arena, width / scale, height / scale),
            smrf_arena_map_f32(arena, width / scale, height / scale),
        };
    return !arena->failed;
}

bool smrf_thumbnail_shrink(const smrf_thumbnail_t *thumbnail, smrf_context_t *context,
                           smrf_map_u8_t grey)
{
    const smrf_map_u8_t first = thumbnail->levels[0].grey;
    for (int y = 0; thumbnail->scale == 1 && y < grey.height; y++)
        memcpy(SMRF_ROW(first, y), SMRF_ROW(grey, y), (size_t)grey.width);
    for (int scale = 2; scale <= thumbnail->scale; scale *= 2) {
        const smrf_map_u8_t half =
            scale == thumbnail->scale
                ? first
                : smrf_arena_map_u8(&context->scratch, grey.width / 2, grey.height / 2);
        if (!half.data)
            return false;
        smrf_flow_kernels(context->isa)->halve(&half, &grey);
        grey = half;
    }
    return true;
}

void smrf_shrink_depth(smrf_map_f32_t to, smrf_map_f32_t from, int scale)
{
    const int before = (scale - 1) / 2, after = scale / 2;
    for (int y = 0; y < to.height; y++) {
        const float *upper = SMRF_ROW(from, y * scale + before) + before;
        const float *lower = SMRF_ROW(from, y * scale + after) + after;
        float *row = SMRF_ROW(to, y);
        for (int x = 0; x < to.width; x++, upper += scale, lower += scale)
            row[x] = *upper + 0.5f * (*lower - *upper) *
                                  (float)(fabsf(*upper - *lower) < DEPTH_STEP * *upper);
    }
}

void smrf_thumbnail_halve_grey(const smrf_thumbnail_t *thumbnail, smrf_isa_t isa)
{
    for (int i = 1; i < thumbnail->level_count; i++)
        smrf_flow_kernels(isa)->halve(&thumbnail->levels[i].grey, &thumbnail->levels[i - 1].grey);
}

void smrf_thumbnail_halve_depth(const smrf_thumbnail_t *thumbnail)
{
    for (int i = 1; i < thumbnail->level_count; i++)
        smrf_shrink_depth(thumbnail->levels[i].inverse_depth,
                          thumbnail->levels[i - 1].inverse_depth, 2);
}

bool smrf_warped_allocate(smrf_warped_t *warped, smrf_arena_t *arena,
                          const smrf_thumbnail_t *thumbnail)
{
    const int width = thumbnail->trust.width, height = thumbnail->trust.height;
    *warped = (smrf_warped_t){
        smrf_arena_map_f32(arena, width, height), smrf_arena_map_f32(arena, width, height),
        smrf_arena_map_f32(arena, width, height), smrf_arena_map_u8(arena, width, height)};
    return !arena->failed;
}

typedef struct {
    const smrf_flow_kernels_t *kernels;
    const smrf_warped_t *warped;
    const smrf_pyramid_level_t *level;
    const smrf_rigid_t *motion;
    smrf_map_u8_t other;
} warp_job_t;

static void warp_rows(void *argument, int first, int end, int thread)
{
    (void)thread;
    const warp_job_t *job = argument;
    const smrf_warped_t *warped = job->warped;
    for (int y = first; y < end; y++) {
        job->kernels->project(warped, job->level, job->motion, y);
        job->kernels->sample(SMRF_ROW(warped->grey, y), &job->other, SMRF_ROW(warped->x, y),
                             SMRF_ROW(warped->y, y), warped->grey.width);
    }
}

void smrf_warp_rigidly(smrf_warped_t *warped, smrf_context_t *context,
                       const smrf_pyramid_level_t *level, const smrf_rigid_t *motion,
                       smrf_map_u8_t other)
{
    warped->x.width = warped->y.width = warped->inverse_depth.width = warped->grey.width =
        other.width;
    warped->x.height = warped->y.height = warped->inverse_depth.height = warped->grey.height =
        other.height;
    warp_job_t job = {smrf_flow_kernels(context->isa), warped, level, motion, other};
    smrf_pool_spans(context->pool, other.height, ROWS_A_TASK, warp_rows, &job);
}
