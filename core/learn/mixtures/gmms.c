#include "core/learn/mixtures/gmms.h"

#include "core/base/exp_log.h"
#include "core/label/yu.h"
#include "core/learn/mixtures/em.h"

#define MAX_POINTS 12000

/* About the square of each observation's error: in Luv, in image sides, in metres. */
static const float blurs[SMRF_OBSERVATIONS] = {1.0f, 1e-4f, 3e-3f};

static bool add_point(smrf_reservoir_t *reservoir, smrf_arena_t *arena, smrf_random_t *random,
                      smrf_vec3_t point)
{
    if (!reservoir->points)
        reservoir->points = SMRF_NEW(arena, smrf_vec3_t, MAX_POINTS);
    if (!reservoir->points)
        return false;
    const uint64_t seen = (uint64_t)reservoir->seen++;
    const uint64_t slot = seen < MAX_POINTS ? seen : smrf_random_next(random) % (seen + 1);
    if (slot < MAX_POINTS)
        reservoir->points[slot] = point;
    return true;
}

bool smrf_observations_add(smrf_observations_t *observations, smrf_arena_t *arena,
                           const smrf_frame_t *frame, const smrf_surface_t *surfaces,
                           const smrf_truth_t *truths)
{
    const int kinds = surfaces ? SMRF_OBSERVATIONS : SMRF_OBSERVE_PLACE_3D;
    for (int i = 0; i < frame->segments.count; i++) {
        const smrf_truth_t *truth = &truths[i];
        if (truth->shares[0] <= truth->shares[1] + truth->shares[2])
            continue; /* like the paper, leave out what is unlabelled or ambiguous */
        for (int o = 0; o < kinds; o++)
            if (!add_point(&observations->of[truth->labels[0]][o], arena, &observations->random,
                           smrf_yu_observe(frame, surfaces, i, o)))
                return false;
    }
    return true;
}

typedef struct {
    smrf_model_t *model;
    const smrf_observations_t *observations;
} job_t;

static void fit_one(void *opaque, int task, int thread)
{
    (void)thread;
    const job_t *job = opaque;
    const int c = task / SMRF_OBSERVATIONS, o = task % SMRF_OBSERVATIONS;
    const smrf_reservoir_t *reservoir = &job->observations->of[c][o];
    const int count = reservoir->seen < MAX_POINTS ? (int)reservoir->seen : MAX_POINTS;
    smrf_gmm_fit(&job->model->gmms[c][o], reservoir->points, count, blurs[o],
                 job->observations->random.state + (uint64_t)task);
}

/* Every variant reads the colour mixtures, so they carry each class's prior. */
static void weigh_by_priors(smrf_model_t *model, const smrf_observations_t *observations)
{
    float total = 0;
    for (int c = 0; c < model->class_count; c++)
        total += (float)observations->of[c][SMRF_OBSERVE_COLOUR].seen;
    for (int c = 0; c < model->class_count; c++) {
        const float seen = (float)observations->of[c][SMRF_OBSERVE_COLOUR].seen;
        for (int k = 0; seen > 0 && k < SMRF_GMM_COMPONENTS; k++)
            model->gmms[c][SMRF_OBSERVE_COLOUR].log_peak[k] += smrf_log(seen / total);
    }
}

void smrf_gmms_learn(smrf_model_t *model, smrf_pool_t *pool,
                     const smrf_observations_t *observations)
{
    job_t job = {model, observations};
    smrf_pool_run(pool, model->class_count * SMRF_OBSERVATIONS, fit_one, &job);
    weigh_by_priors(model, observations);
    model->variants = 0;
    for (int c = 0; c < model->class_count; c++) {
        if (observations->of[c][SMRF_OBSERVE_COLOUR].seen > 0)
            model->variants |= 1u << SMRF_VARIANT_NW_EP | 1u << SMRF_VARIANT_NW2D_EP;
        if (observations->of[c][SMRF_OBSERVE_PLACE_3D].seen > 0)
            model->variants |= 1u << SMRF_VARIANT_NW3D_EP | 1u << SMRF_VARIANT_NW_E3D |
                               1u << SMRF_VARIANT_NW3D_E3D;
    }
}
