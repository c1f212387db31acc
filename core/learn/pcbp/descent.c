#include "core/learn/pcbp/descent.h"

#include "core/base/numbers.h"
#include "core/learn/pcbp/descent_kernel.h"

#include <string.h>

#define RATE 0.004f
#define WARM_UP_STEPS 100
#define FIRST_SPREAD 0.1f

enum {
    SHARES = SMRF_DESCENT_BATCH / SMRF_SHARE_ROWS
};

typedef struct {
    const smrf_descent_kernels_t *kernels;
    const smrf_choice_examples_t *examples;
    smrf_descent_t descent;
    smrf_share_t shares[SHARES];
    uint64_t seed; /* of the step */
} job_t;

static void find_gradient(void *argument, int task, int thread)
{
    (void)thread;
    job_t *job = argument;
    smrf_random_t random = {job->seed + (uint64_t)task};
    const smrf_choice_example_t *drawn[SMRF_SHARE_ROWS];
    for (int i = 0; i < SMRF_SHARE_ROWS; i++)
        drawn[i] = &job->examples->items[smrf_random_below(&random, job->examples->count)];
    job->kernels->find_gradient(&job->shares[task], &job->descent, drawn);
}

bool smrf_choice_descend(float parameters[SMRF_CHOICE_PARAMETERS], smrf_context_t *context,
                         smrf_choice_examples_t *examples, int steps, smrf_ticker_t *ticker)
{
    job_t *job = SMRF_ZERO(&context->scratch, job_t, 1);
    if (!job)
        return false;
    job->kernels = smrf_descent_kernels(context->isa);
    job->examples = examples;
    job->descent.isa = context->isa;
    for (int i = 0; i < SMRF_CHOICE_PARAMETERS; i++)
        job->descent.net.all[i] = parameters[i] != 0
                                      ? parameters[i]
                                      : FIRST_SPREAD * smrf_random_normal(&examples->random);
    for (int step = 0; step < steps; step++) {
        job->seed = smrf_random_next(&examples->random);
        if (examples->count > 0)
            smrf_pool_run(context->pool, SHARES, find_gradient, job);
        const float warmth = smrf_minf((float)step / WARM_UP_STEPS, 1);
        job->kernels->take_step(&job->descent, job->shares, SHARES,
                                RATE * warmth * (1 - (float)step / (float)steps));
        if (step % SMRF_STEPS_A_TICK == 0)
            smrf_tick(ticker);
    }
    memcpy(parameters, job->descent.net.all, sizeof job->descent.net.all);
    return true;
}
