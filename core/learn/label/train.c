/* The net's schedule. Its pace rises briefly and then falls in a straight line to nothing. A few
 * frames are held out at first; near the end they calibrate the beliefs and the edges, and then
 * they join the rest.
 *
 * Each crop has a seed and a gradient of its own, and the gradients are summed in order, so the
 * result does not depend on which thread made which.
 */
#include "core/learn/label/train.h"

#include "core/base/exp_log.h"
#include "core/learn/label/calibrate.h"
#include "core/learn/label/optimiser.h"

#define BATCH 6
#define WARM_UP_STEPS 30
#define CALIBRATE_AT 0.75f

/* A net that is trained further moves its hidden layers this much slower, and its last faster. */
#define TUNING_RATIO 4

/* By default each pixel is seen this often, within these numbers of steps. */
#define PASSES 450
#define LEAST_STEPS 300
#define MOST_STEPS 20000

/* In the loss a class weighs its share of the pixels to the power of minus LOSS_BALANCE. Of that,
 * KEPT_BALANCE stays in the scores: enough that rare classes are predicted, and too little to bend
 * the beliefs much. */
#define LOSS_BALANCE 0.3f
#define KEPT_BALANCE 0.1f

typedef struct {
    smrf_student_t student;
    smrf_optimiser_t optimiser;
    smrf_stock_t stock;
    smrf_random_t random;
    smrf_context_t **workers; /* one a thread, for its memory */
    uint64_t seeds[BATCH];
    float *gradients;
    bool done[BATCH];
} trainer_t;

static void learn_from_crop(void *opaque, int task, int thread)
{
    trainer_t *trainer = opaque;
    smrf_context_t *worker = trainer->workers[thread];
    smrf_random_t random = {trainer->seeds[task]};
    float *gradient = trainer->gradients + (ptrdiff_t)task * trainer->student.parameter_count;
    smrf_crop_t crop;
    smrf_arena_reset(&worker->scratch);
    trainer->done[task] =
        smrf_crop_draw(&crop, worker, &random, &trainer->stock) &&
        smrf_student_gradient(gradient, worker, &random, &trainer->student, &crop);
}

static bool take_steps(trainer_t *trainer, smrf_context_t *context, int first, int end, int total,
                       const smrf_training_t *training)
{
    for (int step = first; step < end; step++) {
        smrf_training_report(training, "training the net", step, total);
        for (int i = 0; i < BATCH; i++)
            trainer->seeds[i] = smrf_random_next(&trainer->random);
        smrf_pool_run(context->pool, BATCH, learn_from_crop, trainer);
        for (int i = 0; i < BATCH; i++)
            if (!trainer->done[i])
                return false;
        const float pace =
            smrf_minf((float)(step + 1) / WARM_UP_STEPS, (float)(total - step) / (float)total);
        smrf_optimiser_step(&trainer->optimiser, &trainer->student, context, trainer->gradients,
                            BATCH, pace);
    }
    return true;
}

static int default_steps(const smrf_stock_t *stock, int count)
{
    double pixels = 0;
    for (int i = 0; i < count; i++)
        pixels += stock->examples[i].replay.scene.width * stock->examples[i].replay.scene.height;
    const double steps = PASSES * pixels / (BATCH * stock->crop_width * stock->crop_height);
    return (int)smrf_clampf((float)steps, LEAST_STEPS, MOST_STEPS);
}

static bool run_schedule(trainer_t *trainer, smrf_model_t *model, smrf_context_t *context,
                         smrf_arena_t *arena, int count, const smrf_training_t *training)
{
    const smrf_example_t *examples = trainer->stock.examples;
    if (training->start) {
        smrf_student_import(&trainer->student, context->isa, training->start);
        trainer->optimiser.hidden_rate /= TUNING_RATIO;
        trainer->optimiser.last_rate *= TUNING_RATIO;
    }
    float offsets[SMRF_MAX_CLASSES], gain = 1;
    for (int c = 0; c < model->class_count; c++) {
        trainer->student.class_weights[c] = smrf_exp(LOSS_BALANCE * trainer->stock.rarity[c]);
        offsets[c] = (KEPT_BALANCE - LOSS_BALANCE) * trainer->stock.rarity[c];
    }
    const int total = training->steps > 0 ? training->steps : default_steps(&trainer->stock, count);
    const int pause = (int)(CALIBRATE_AT * (float)total);
    if (!take_steps(trainer, context, 0, pause, total, training))
        return false;
    smrf_student_export(&model->net, &trainer->student, offsets, gain);
    if (!smrf_calibrate(&gain, model, context, arena, examples, count) ||
        !smrf_stock_make(&trainer->stock, arena, examples, count, model->class_count, true) ||
        !take_steps(trainer, context, pause, total, total, training))
        return false;
    smrf_student_export(&model->net, &trainer->student, offsets, gain);
    smrf_training_report(training, "training the net", total, total);
    model->net.uses_depth = trainer->stock.any_depth;
    model->variants |= 1u << SMRF_VARIANT_LEARNED;
    return true;
}

bool smrf_net_learn(smrf_model_t *model, smrf_context_t *context, smrf_arena_t *arena,
                    smrf_example_t *examples, int count, const smrf_training_t *training)
{
    smrf_examples_hold_out(examples, count);
    trainer_t trainer = {.random = {training->seed}};
    const int threads = smrf_pool_threads(context->pool);
    trainer.workers = SMRF_ZERO(arena, smrf_context_t *, threads);
    bool ok = trainer.workers &&
              smrf_student_init(&trainer.student, arena, context->isa, model->class_count,
                                &trainer.random) &&
              smrf_optimiser_init(&trainer.optimiser, arena, &trainer.student) &&
              smrf_stock_make(&trainer.stock, arena, examples, count, model->class_count, false);
    trainer.gradients = SMRF_NEW(arena, float, BATCH *trainer.student.parameter_count);
    for (int i = 0; ok && i < threads; i++)
        ok = (trainer.workers[i] = smrf_context_create(1, context->isa)) != NULL;
    ok = ok && trainer.gradients && run_schedule(&trainer, model, context, arena, count, training);
    for (int i = 0; trainer.workers && i < threads; i++)
        smrf_context_destroy(trainer.workers[i]);
    return ok;
}
