/* The forms of the pair that later stages read: grey by pixel, and Luv by cell. */
#include "core/image/colour.h"

#include "core/base/numbers.h"
#include "core/frame/stages.h"
#include "core/image/colour_kernel.h"

#include <math.h>
#include <string.h>

enum {
    ROWS_A_TASK = 16,
    HALVED_A_TASK = 32768, /* pixels */
};

typedef struct {
    smrf_map_u8_t half, map;
    smrf_isa_t isa;
} halving_t;

static void halve_rows(void *argument, int first, int end, int thread)
{
    (void)thread;
    const halving_t *job = argument;
    for (int y = first; y < end; y++)
        smrf_colour_kernels(job->isa)->halve(
            SMRF_ROW(job->half, y), SMRF_ROW(job->map, 2 * y),
            SMRF_ROW(job->map, smrf_min(2 * y + 1, job->map.height - 1)), job->map.width);
}

/* first is even. */
static void grey_rows(void *job, int first, int end, int thread)
{
    smrf_frame_t *frame = job;
    const smrf_colour_kernels_t *kernels = smrf_colour_kernels(frame->context->isa);
    for (int side = 0; side < 2; side++) {
        const smrf_image_t *image = side ? &frame->right : &frame->left;
        for (int y = first; y < end; y++) {
            uint8_t *grey = SMRF_ROW(frame->grey[side], y);
            if (image->channels == 3)
                kernels->grey(grey, SMRF_ROW(*image, y), image->width);
            else
                memcpy(grey, SMRF_ROW(*image, y), (size_t)image->width);
        }
    }
    halve_rows(&(halving_t){frame->cell_grey, frame->grey[0], frame->context->isa}, first / 2,
               smrf_div_up(end, 2), thread);
}

smrf_status_t smrf_make_grey(smrf_frame_t *frame)
{
    smrf_context_t *context = frame->context;
    for (int side = 0; side < 2; side++)
        frame->grey[side] = smrf_arena_map_u8(&context->kept, frame->width, frame->height);
    frame->cell_grey = smrf_arena_map_u8(&context->kept, smrf_div_up(frame->width, SMRF_CELL),
                                         smrf_div_up(frame->height, SMRF_CELL));
    if (smrf_context_failed(context))
        return smrf_fail_memory(frame->error);
    smrf_pool_spans(context->pool, frame->height, ROWS_A_TASK, grey_rows, frame);
    return SMRF_OK;
}

typedef struct {
    smrf_frame_t *frame;
    float linear[256];
} luv_job_t;

static void luv_rows(void *argument, int first, int end, int thread)
{
    (void)thread;
    const luv_job_t *job = argument;
    const smrf_map_u8_t *luv = job->frame->luv;
    for (int y = first; y < end; y++) {
        uint8_t *const rows[3] = {SMRF_ROW(luv[0], y), SMRF_ROW(luv[1], y), SMRF_ROW(luv[2], y)};
        smrf_colour_kernels(job->frame->context->isa)->luv(rows, &job->frame->left, y, job->linear);
    }
}

smrf_status_t smrf_make_luv(smrf_frame_t *frame)
{
    smrf_context_t *context = frame->context;
    for (int c = 0; c < 3; c++)
        frame->luv[c] = smrf_arena_map_u8(&context->kept, smrf_div_up(frame->width, SMRF_CELL),
                                          smrf_div_up(frame->height, SMRF_CELL));
    if (smrf_context_failed(context))
        return smrf_fail_memory(frame->error);
    luv_job_t job = {.frame = frame};
    for (int i = 0; i < 256; i++) {
        const double value = i / 255.0;
        job.linear[i] =
            (float)(value <= 0.04045 ? value / 12.92 : pow((value + 0.055) / 1.055, 2.4));
    }
    smrf_pool_spans(context->pool, frame->luv[0].height, ROWS_A_TASK, luv_rows, &job);
    return SMRF_OK;
}

smrf_map_u8_t smrf_halve(smrf_arena_t *arena, const smrf_context_t *context,
                         const smrf_map_u8_t *map)
{
    const smrf_map_u8_t half =
        smrf_arena_map_u8(arena, smrf_div_up(map->width, 2), smrf_div_up(map->height, 2));
    if (half.data && map->data)
        smrf_pool_spans(context->pool, half.height, HALVED_A_TASK / half.width + 1, halve_rows,
                        &(halving_t){half, *map, context->isa});
    return half;
}
