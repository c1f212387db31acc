#include "core/learn/depth/learner.h"

#include "core/learn/depth/losses.h"
#include "core/nn/train.h"

#include <math.h>
#include <string.h>

enum {
    STEPS_A_QUANTISATION = 20,
    /* A few crops of unlike scenes give noisy statistics, so only the first steps use a batch's. */
    BATCH_NORMALISED_PART = 5,
    MOST_SAMPLES = 48,
};

typedef struct {
    smrf_nn_batch_t batch;
    int crops_a_frame, crops_held;
    int maps;  /* of disparity, beside the input: sources or candidates */
    int cells; /* along a side of the net's pixel */
} shape_t;

static const shape_t shapes[SMRF_REFINER_NETS] = {
    [SMRF_FIRST_SURFACE_NET] = {{6, 80, 44}, 1, 256, SMRF_SURFACE_SOURCES, SMRF_BLOCK},
    [SMRF_SMALL_CHOICE_NET] = {{MOST_SAMPLES, 32, 16}, 32, 4096, SMRF_SMALL_CANDIDATES, 1},
    [SMRF_LARGE_CHOICE_NET] = {{6, 64, 40}, 6, 768, SMRF_CANDIDATES, 1},
    [SMRF_SECOND_SURFACE_NET] = {{5, 80, 44}, 1, 256, SMRF_SURFACE_SOURCES, SMRF_BLOCK},
};

typedef struct {
    smrf_nn_tensor_t input;
    uint16_t *maps_q4; /* row after row of pixels, map after map */
    smrf_cell_target_t *targets;
} crop_t;

struct smrf_depth_learner {
    const shape_t *shape;
    smrf_nn_t *net;
    smrf_nn_trainer_t *trainer;
    smrf_context_t *context;
    smrf_random_t random;
    crop_t *crops;
    int added;
    const crop_t *batch[MOST_SAMPLES];
    float losses[MOST_SAMPLES];
    smrf_surface_fit_t fit;
    smrf_sums_t *work;
};

static bool is_surface(const smrf_depth_learner_t *learner)
{
    return learner->shape->cells > 1;
}

smrf_depth_learner_t *smrf_depth_learner_make(smrf_arena_t *arena, smrf_context_t *context,
                                              smrf_nn_t *net, smrf_refiner_net_t which,
                                              uint64_t seed)
{
    const shape_t *shape = &shapes[which];
    const int width = shape->batch.width, height = shape->batch.height, pixels = width * height;
    const int channels = net->nodes[0].channels;
    smrf_depth_learner_t *learner = SMRF_NEW(arena, smrf_depth_learner_t, 1);
    crop_t *crops = SMRF_NEW(arena, crop_t, shape->crops_held);
    if (arena->failed)
        return NULL;
    *learner = (smrf_depth_learner_t){
        .shape = shape,
        .net = net,
        .trainer = smrf_nn_trainer_make(arena, context, net, shape->batch, seed),
        .context = context,
        .random = {seed},
        .crops = crops,
        .fit = {.source_stride = width,
                .terms = SMRF_NEW(arena, smrf_block_terms_t, pixels),
                .planes = SMRF_NEW(arena, smrf_block_plane_t, pixels)},
        .work = SMRF_NEW(arena, smrf_sums_t, 3 * pixels),
    };
    for (int i = 0; i <= SMRF_SURFACE_SWEEPS; i++)
        learner->fit.sums[i] = SMRF_NEW(arena, smrf_sums_t, pixels);
    for (int i = 0; i < shape->crops_held; i++)
        crops[i] =
            (crop_t){{width, height, channels, width * channels,
                      SMRF_NEW(arena, uint8_t, pixels * channels), NULL},
                     SMRF_NEW(arena, uint16_t, pixels * shape->maps),
                     SMRF_NEW(arena, smrf_cell_target_t, pixels * shape->cells * shape->cells)};
    return arena->failed ? NULL : learner;
}

typedef struct {
    int x, y;
} corner_t;

/* How much there is to learn in a crop: its known cells, and more so those whose match is wrong. */
static int interest(const shape_t *shape, corner_t corner, const smrf_refiner_t *refiner,
                    const smrf_cell_target_t *targets)
{
    const int end_x = smrf_min((corner.x + shape->batch.width) * shape->cells, refiner->width);
    const int end_y = smrf_min((corner.y + shape->batch.height) * shape->cells, refiner->height);
    int sum = 0;
    for (int y = corner.y * shape->cells; y < end_y; y += 2) {
        const uint16_t *match_q4 =
            refiner->candidates[SMRF_FROM_MATCH].disparity_q4 + smrf_cell_row(refiner, y);
        for (int x = corner.x * shape->cells; x < end_x; x += 2) {
            const smrf_cell_target_t target = targets[y * refiner->width + x];
            const bool wrong = fabsf((float)match_q4[x] / SMRF_Q4 - target.disparity) > 2;
            sum += target.weight ? 1 + 8 * wrong : 2 * (target.sky == SMRF_SKY_YES);
        }
    }
    return sum;
}

/* What lies outside a small frame has an input of 0 and no target. */
static void cut(const crop_t *crop, const shape_t *shape, corner_t corner,
                const smrf_refiner_t *refiner, const smrf_nn_tensor_t *input,
                const smrf_cell_target_t *targets)
{
    const int width = shape->batch.width, height = shape->batch.height, cells = shape->cells;
    const int inside = smrf_min(width, input->width - corner.x);
    memset(crop->input.bytes, SMRF_NN_ZERO, (size_t)height * (size_t)crop->input.stride);
    memset(crop->targets, 0, (size_t)(width * height * cells * cells) * sizeof *crop->targets);
    for (int y = 0; y < height; y++) {
        const int from_y = smrf_min(corner.y + y, input->height - 1);
        if (from_y == corner.y + y)
            memcpy(crop->input.bytes + smrf_nn_at(&crop->input, 0, y),
                   input->bytes + smrf_nn_at(input, corner.x, from_y),
                   (size_t)inside * (size_t)input->channels);
        for (int k = 0; k < shape->maps; k++) {
            const uint16_t *map =
                cells > 1 ? refiner->sources_q4[k] : refiner->candidates[k].disparity_q4;
            for (int x = 0; x < width; x++)
                crop->maps_q4[(k * height + y) * width + x] =
                    map[from_y * refiner->stride + corner.x + smrf_min(x, inside - 1)];
        }
    }
    const ptrdiff_t first_x = (ptrdiff_t)cells * corner.x, first_y = (ptrdiff_t)cells * corner.y;
    const size_t count = (size_t)smrf_min(cells * width, refiner->width - (int)first_x);
    for (ptrdiff_t y = 0; y < (ptrdiff_t)cells * height && first_y + y < refiner->height; y++)
        memcpy(crop->targets + y * cells * width,
               targets + (first_y + y) * refiner->width + first_x, count * sizeof *targets);
}

/* Crops are drawn from past the edges too, so that the edges are not rare. */
static int draw_start(smrf_random_t *random, int size, int crop)
{
    const int spare = smrf_max(size - crop, 0);
    return smrf_clamp(smrf_random_below(random, spare + crop / 2) - crop / 4, 0, spare);
}

void smrf_depth_learner_add(smrf_depth_learner_t *learner, const smrf_refiner_t *refiner,
                            const smrf_nn_tensor_t *input, const smrf_cell_target_t *targets)
{
    const shape_t *shape = learner->shape;
    for (int i = 0; i < shape->crops_a_frame; i++) {
        corner_t corners[2];
        for (int k = 0; k < 2; k++) {
            corners[k].x = draw_start(&learner->random, input->width, shape->batch.width);
            corners[k].y = draw_start(&learner->random, input->height, shape->batch.height);
        }
        const bool second = interest(shape, corners[1], refiner, targets) >
                            interest(shape, corners[0], refiner, targets);
        cut(&learner->crops[learner->added++ % shape->crops_held], shape, corners[second], refiner,
            input, targets);
    }
}

static void choice_gradients(void *argument, int sample, int thread)
{
    (void)thread;
    smrf_depth_learner_t *learner = argument;
    const crop_t *crop = learner->batch[sample];
    const int last = learner->net->count - 1, pixels = crop->input.width * crop->input.height;
    const float *outputs = smrf_nn_outputs(learner->trainer, last, sample).floats;
    float *gradients = smrf_nn_output_gradients(learner->trainer, last, sample).floats, loss = 0;
    for (ptrdiff_t i = 0; i < pixels; i++) {
        uint16_t candidates_q4[SMRF_CANDIDATES];
        for (ptrdiff_t k = 0; k < learner->shape->maps; k++)
            candidates_q4[k] = crop->maps_q4[k * pixels + i];
        loss += smrf_choice_loss(gradients + i * SMRF_REFINER_OUTPUTS,
                                 outputs + i * SMRF_REFINER_OUTPUTS, candidates_q4,
                                 learner->shape->maps, crop->targets[i]);
    }
    learner->losses[sample] = loss;
}

static void surface_gradients(smrf_depth_learner_t *learner, int sample)
{
    const crop_t *crop = learner->batch[sample];
    const int last = learner->net->count - 1;
    smrf_surface_fit_t *fit = &learner->fit;
    fit->outputs = smrf_nn_outputs(learner->trainer, last, sample);
    for (ptrdiff_t k = 0; k < SMRF_SURFACE_SOURCES; k++)
        fit->sources_q4[k] = crop->maps_q4 + k * crop->input.width * crop->input.height;
    smrf_surface_kernels(learner->context->isa)->solve(fit, learner->context->pool);
    const smrf_nn_tensor_t gradients = smrf_nn_output_gradients(learner->trainer, last, sample);
    learner->losses[sample] = smrf_surface_loss(&gradients, fit, crop->targets, learner->work);
    /* The root of each crop's loss is what falls, or one blank wall would drown a whole batch. */
    const int blocks = gradients.width * gradients.height;
    const float scale = 1 / sqrtf(learner->losses[sample] / (float)blocks + 1);
    for (int i = 0; i < blocks * SMRF_REFINER_OUTPUTS; i++)
        gradients.floats[i] *= scale;
}

float smrf_depth_learner_step(smrf_depth_learner_t *learner, int step, int steps, float peak_rate)
{
    const shape_t *shape = learner->shape;
    const int samples = shape->batch.samples, held = smrf_min(learner->added, shape->crops_held);
    if (step > 0 && step == steps / BATCH_NORMALISED_PART)
        smrf_nn_freeze(learner->trainer);
    for (int i = 0; i < samples; i++) {
        learner->batch[i] = &learner->crops[smrf_random_below(&learner->random, held)];
        smrf_nn_set_input(learner->trainer, 0, i, &learner->batch[i]->input);
    }
    smrf_nn_forward(learner->trainer);
    if (!is_surface(learner))
        smrf_pool_run(learner->context->pool, samples, choice_gradients, learner);
    float loss = 0;
    for (int i = 0; i < samples; i++) {
        if (is_surface(learner))
            surface_gradients(learner, i);
        loss += learner->losses[i];
    }
    smrf_nn_backward(learner->trainer);
    smrf_nn_update(learner->trainer, peak_rate * smrf_nn_schedule(step, steps));
    if (step % STEPS_A_QUANTISATION == 0 || step == steps - 1)
        smrf_nn_quantise(learner->net, learner->trainer);
    const int cells = shape->batch.width * shape->batch.height * shape->cells * shape->cells;
    return loss / (float)(samples * cells);
}
