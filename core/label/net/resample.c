#include "core/label/net/resample.h"

#include "core/base/numbers.h"
#include "core/label/net/resample_kernel.h"

typedef struct {
    const smrf_resample_kernels_t *kernels;
    smrf_resample_t resample;
    smrf_map_u8_t work; /* a row a thread */
} job_t;

static bool plan_axis(smrf_resample_axis_t *axis, smrf_arena_t *scratch, int to, int from)
{
    const float ratio = (float)from / (float)to, box = smrf_maxf(ratio, 1);
    axis->taps = smrf_min(smrf_div_up(from, to) + (from % to != 0), from);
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

static void resample_strip(void *opaque, int first, int end, int thread)
{
    const job_t *job = opaque;
    job->kernels->strip(&job->resample, SMRF_ROW(job->work, thread), first, end);
}

bool smrf_resample(smrf_map_u8_t to, smrf_context_t *context, smrf_map_u8_t from)
{
    const int span = smrf_round_up(smrf_max(to.width, from.width), SMRF_ALIGN);
    job_t job = {
        .kernels = smrf_resample_kernels(context->isa),
        .resample = {.to = to, .from = from, .span = span},
        .work = smrf_arena_map_u8(&context->scratch, SMRF_RESAMPLE_WORK * span,
                                  smrf_pool_threads(context->pool)),
    };
    if (!plan_axis(&job.resample.across, &context->scratch, to.width, from.width) ||
        !plan_axis(&job.resample.down, &context->scratch, to.height, from.height))
        return false;
    smrf_pool_spans(context->pool, to.height, SMRF_RESAMPLE_STRIP, resample_strip, &job);
    return true;
}
