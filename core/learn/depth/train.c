/* What a net sees depends on the nets before it, and a large choice net also sees its own work. So
 * the refiner keeps running on newly altered pairs with the nets as they stand, and each net learns
 * from crops of what it was given lately. */
#include "core/learn/depth/train.h"

#include "core/base/draw.h"
#include "core/learn/depth/augment.h"
#include "core/learn/depth/edge_learner.h"
#include "core/learn/depth/learner.h"
#include "core/learn/depth/pairs.h"

/* Two nets that learn together. */
typedef struct {
    const char *task;
    smrf_refiner_net_t choice, surface;
    int passes;
    int period; /* steps of the choice net for each new frame and each step of the surface net */
    bool taught_too;
} stage_t;

static const stage_t fast_stage = {"learning stereo=fast",
                                   SMRF_SMALL_CHOICE_NET,
                                   SMRF_FIRST_SURFACE_NET,
                                   SMRF_FAST_PASSES,
                                   2,
                                   true};
static const stage_t best_stage = {"learning stereo=best",
                                   SMRF_LARGE_CHOICE_NET,
                                   SMRF_SECOND_SURFACE_NET,
                                   SMRF_BEST_PASSES,
                                   3,
                                   false};

#define FIRST_FRAMES 40 /* before the first step */
#define EDGE_STEPS_A_FRAME 12

typedef struct {
    const smrf_depth_training_t *training;
    smrf_context_t *context;
    smrf_nn_t **nets;
    smrf_depth_pairs_t pairs;
    smrf_random_t random;
    smrf_arena_t stage_memory, frame_memory;
    smrf_depth_learner_t *learners[SMRF_REFINER_NETS]; /* NULL for a net that stays as it is */
    smrf_augmented_pair_t frame;
} job_t;

static void watch(void *user, const smrf_refiner_t *refiner, smrf_refiner_net_t which,
                  const smrf_nn_tensor_t *input)
{
    const job_t *job = user;
    if (job->learners[which])
        smrf_depth_learner_add(job->learners[which], refiner, input, job->frame.targets);
}

static smrf_status_t see_frame(job_t *job, smrf_error_t *error, const stage_t *stage)
{
    smrf_arena_reset(&job->frame_memory);
    const smrf_depth_pair_t *pair =
        smrf_depth_pairs_draw(&job->pairs, job->context->pool, &job->random, stage->taught_too);
    if (!pair || !smrf_augment_pair(&job->frame, &job->frame_memory, &job->random, pair))
        return smrf_fail_memory(error);
    const smrf_refiner_plan_t plan = {.nets = (const smrf_nn_t *const *)job->nets,
                                      .passes = stage->passes,
                                      .watch = watch,
                                      .user = job,
                                      .only_watch_last = true};
    /* A range that is too long scatters wrong matches further. */
    const int range = smrf_one_in(&job->random, 5) ? job->frame.input.left.width / 3 : 0;
    smrf_refiner_t refiner;
    smrf_result_t result;
    return smrf_depth_refine(&refiner, &result, error, job->context, &job->frame.input, range,
                             &plan);
}

static bool make_learners(job_t *job, const stage_t *stage)
{
    smrf_arena_release(&job->stage_memory);
    for (smrf_refiner_net_t which = 0; which < SMRF_REFINER_NETS; which++)
        job->learners[which] =
            which == stage->choice || which == stage->surface
                ? smrf_depth_learner_make(&job->stage_memory, job->context, job->nets[which], which,
                                          smrf_random_next(&job->random))
                : NULL;
    return job->learners[stage->choice] && job->learners[stage->surface];
}

static smrf_status_t run_stage(job_t *job, smrf_error_t *error, const stage_t *stage, int steps)
{
    const smrf_depth_training_t *training = job->training;
    const int rounds = smrf_div_up(steps, stage->period);
    if (!make_learners(job, stage))
        return smrf_fail_memory(error);
    for (int round = -smrf_min(FIRST_FRAMES, rounds); round < rounds; round++) {
        const smrf_status_t status = see_frame(job, error, stage);
        if (status != SMRF_OK)
            return status;
        if (round < 0)
            continue;
        smrf_depth_learner_step(job->learners[stage->surface], round, rounds,
                                training->learning_rate);
        for (int i = 0; i < stage->period; i++)
            smrf_depth_learner_step(job->learners[stage->choice], round * stage->period + i,
                                    rounds * stage->period, training->learning_rate);
        if (training->progress)
            training->progress(training->user, stage->task, round + 1, rounds);
    }
    return SMRF_OK;
}

static smrf_status_t show_edges(job_t *job, smrf_error_t *error, smrf_edge_learner_t *learner)
{
    const smrf_depth_pair_t *pair =
        smrf_depth_pairs_draw(&job->pairs, job->context->pool, &job->random, false);
    if (pair && pair->sparse)
        pair = smrf_depth_pairs_render(&job->pairs, job->context->pool, &job->random);
    smrf_arena_reset(&job->frame_memory);
    if (!pair || !smrf_augment_pair(&job->frame, &job->frame_memory, &job->random, pair))
        return smrf_fail_memory(error);
    const smrf_refiner_plan_t plan = {.nets = (const smrf_nn_t *const *)job->nets,
                                      .passes = SMRF_BEST_PASSES};
    smrf_refiner_t refiner;
    smrf_result_t result;
    const smrf_status_t status =
        smrf_depth_refine(&refiner, &result, error, job->context, &job->frame.input, 0, &plan);
    if (status == SMRF_OK)
        smrf_edge_learner_add(learner, &refiner, &job->frame.truth);
    return status;
}

static smrf_status_t learn_edges(job_t *job, smrf_error_t *error)
{
    const smrf_depth_training_t *training = job->training;
    const int steps = training->edge_steps;
    smrf_arena_release(&job->stage_memory);
    smrf_edge_learner_t *learner = smrf_edge_learner_make(
        &job->stage_memory, job->context, job->nets[SMRF_EDGE_NET], smrf_random_next(&job->random));
    smrf_status_t status = learner ? SMRF_OK : smrf_fail_memory(error);
    for (int step = -smrf_min(FIRST_FRAMES, steps); step < steps && status == SMRF_OK; step++) {
        if (step < 0 || step % EDGE_STEPS_A_FRAME == 0)
            status = show_edges(job, error, learner);
        if (step < 0)
            continue;
        smrf_edge_learner_step(learner, step, steps, training->learning_rate);
        if (training->progress)
            training->progress(training->user, "learning edges", step + 1, steps);
    }
    return status;
}

static smrf_status_t learn(job_t *job, smrf_error_t *error)
{
    const smrf_depth_training_t *training = job->training;
    smrf_nn_t **nets = job->nets;
    for (smrf_refiner_net_t which = 0; which < SMRF_REFINER_NETS; which++) {
        const smrf_nn_t *start = training->start ? training->start[which] : NULL;
        nets[which] = start ? smrf_nn_copy(start, start->count) : smrf_refiner_net_create(which);
        if (!nets[which])
            return smrf_fail_memory(error);
    }
    smrf_status_t status = smrf_depth_pairs_load(&job->pairs, error, job->context, training);
    if (status == SMRF_OK && training->fast_steps > 0)
        status = run_stage(job, error, &fast_stage, fast_stage.period * training->fast_steps);
    if (status == SMRF_OK && training->best_steps > 0 && job->pairs.true_count > 0)
        status = run_stage(job, error, &best_stage, training->best_steps);
    if (status == SMRF_OK && training->edge_steps > 0 && job->pairs.true_count > 0)
        status = learn_edges(job, error);
    return status;
}

smrf_status_t smrf_depth_learn(smrf_nn_t *nets[SMRF_REFINER_NETS], smrf_error_t *error,
                               smrf_context_t *context, const smrf_depth_training_t *training)
{
    job_t job = {
        .training = training, .context = context, .nets = nets, .random = {training->seed}};
    for (int i = 0; i < SMRF_REFINER_NETS; i++)
        nets[i] = NULL;
    const smrf_status_t status = learn(&job, error);
    for (int i = 0; i < SMRF_REFINER_NETS && status != SMRF_OK; i++) {
        smrf_nn_destroy(nets[i]);
        nets[i] = NULL;
    }
    smrf_depth_pairs_release(&job.pairs);
    smrf_arena_release(&job.stage_memory);
    smrf_arena_release(&job.frame_memory);
    return status;
}
