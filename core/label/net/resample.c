#include "core/label/net/resample.h"

#include "core/label/net/net_kernel.h"

/* Along one axis, output i is the sum of weights[i * taps + k] * input[first[i] + k] / 256. */
typedef struct {
    int taps;
    int *first;
    uint16_t *weights;
} axis_t;

typedef struct {
    const smrf_net_kernels_t *kernels;
    smrf_map_u8_t to, from;
    smrf_map_u8_t rows; /* a thread each */
    axis_t across, down;
} job_t;

static bool plan_axis(axis_t *axis, smrf_arena_t *scratch, int to, int from)
{
    const float ratio = (float)from / (float)to, box = smrf_maxf(ratio, 1);
    axis->taps = smrf_min(smrf_div_up(from, to) + 1, from);
    axis->first = SMRF_NEW(scratch, int, to);
    axis->weights = SMRF_NEW(scratch, uint16_t, to * axis->taps);
    if (scratch->failed)
        return false;
    for (int i = 0; i < to; i++) {
        const float start = smrf_clampf(((float)i + 0.5f) * ratio - box / 2, 0, (float)from - box);
        axis->first[i] = smrf_min((int)start, from - axis->taps);
        for (int k = 0, given = 0; k < axis->taps; k++) {
            const float covered =
                smrf_clampf(((float)(axis->first[i] + k + 1) - start) / box, 0, 1);
            const int due = k == axis->taps - 1 ? 256 : (int)(256 * covered + 0.5f);
            axis->weights[i * axis->taps + k] = (uint16_t)(due - given);
            given = due;
        }
    }
    return true;
}

static inline __attribute__((always_inline)) void
blend_columns(uint8_t *restrict to, const uint8_t *from, const axis_t *axis, int taps, int width)
{
    const uint16_t *weights = axis->weights;
    const int *first = axis->first;
    for (int x = 0; x < width; x++, weights += taps) {
        int sum = 128;
#pragma GCC unroll 4
        for (int k = 0; k < taps; k++)
            sum += weights[k] * from[first[x] + k];
        to[x] = (uint8_t)(sum >> 8);
    }
}

static void resample_rows(void *opaque, int first, int end, int thread)
{
    const job_t *job = opaque;
    uint8_t *row = SMRF_ROW(job->rows, thread);
    for (int y = first; y < end; y++) {
        job->kernels->blend_rows(row, SMRF_ROW(job->from, job->down.first[y]), job->from.stride,
                                 job->down.weights + (ptrdiff_t)y * job->down.taps, job->down.taps,
                                 job->from.width);
        blend_columns(SMRF_ROW(job->to, y), row, &job->across, job->across.taps, job->to.width);
    }
}

bool smrf_resample(smrf_map_u8_t to, smrf_context_t *context, smrf_map_u8_t from)
{
    job_t job = {
        .kernels = smrf_net_kernels(context->isa),
        .to = to,
        .from = from,
        .rows = smrf_arena_map_u8(&context->scratch, from.width, smrf_pool_threads(context->pool)),
    };
    if (!plan_axis(&job.across, &context->scratch, to.width, from.width) ||
        !plan_axis(&job.down, &context->scratch, to.height, from.height))
        return false;
    smrf_pool_spans(context->pool, to.height, 16, resample_rows, &job);
    return true;
}
