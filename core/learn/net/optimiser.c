/* Hidden weights follow Muon (Jordan et al. 2024): a layer's step is its momentum with every
 * singular value brought near 1, by Newton-Schulz rounds
 *
 *   X <- X (a I + b X'X + c (X'X)^2)
 *
 * That trains a net with no normalising layers in few steps. Biases and the last layer follow Adam
 * (Kingma and Ba 2015).
 */
#include "core/learn/net/optimiser.h"

#include "core/learn/net/float_kernel.h"
#include "core/learn/net/knob.h"

#include <math.h>
#include <string.h>

#define MOMENTUM 0.9f
#define VARIANCE_MEMORY 0.99f
#define MUON_RATE knob("LR", 0.02f)
#define ADAM_RATE 0.004f
#define WEIGHT_DECAY knob("WD", 0.05f)
#define ROUNDS 5
#define ROUND_A 3.4445f
#define ROUND_B (-4.7750f)
#define ROUND_C 2.0315f

typedef struct {
    const smrf_float_kernels_t *kernels;
    smrf_optimiser_t *optimiser;
    smrf_float_net_t *net;
    float *gradients;
    int gradient_count;
    float pace;
} job_t;

/* Tables for matrices that are width wide and lie row after row. */
typedef struct {
    const smrf_float_kernels_t *kernels;
    int width;
    int rows[SMRF_NET_MAX_FAN_IN], columns[SMRF_NET_MAX_WIDTH];
} algebra_t;

bool smrf_optimiser_init(smrf_optimiser_t *optimiser, smrf_arena_t *arena,
                         const smrf_float_net_t *net)
{
    *optimiser = (smrf_optimiser_t){
        .momentum = SMRF_ZERO(arena, float, net->parameter_count),
        .variance = SMRF_ZERO(arena, float, net->parameter_count),
        .work = {SMRF_NEW(arena, float, net->shape.weight_count),
                 SMRF_NEW(arena, float, net->shape.weight_count)},
        .unfilled = 1,
    };
    return !arena->failed;
}

/* to = a b, or a' b; a has this many rows. */
static void multiply(float *to, const algebra_t *algebra, const float *a, int rows, bool transpose,
                     const float *b)
{
    static const float zeros[SMRF_NET_MAX_WIDTH];
    algebra->kernels->multiply(&(smrf_product_t){
        .to = to,
        .to_rows = algebra->rows,
        .a = a,
        .a_rows = transpose ? algebra->columns : algebra->rows,
        .a_columns = transpose ? algebra->rows : algebra->columns,
        .b = b,
        .rows = transpose ? algebra->width : rows,
        .depth = transpose ? rows : algebra->width,
        .width = algebra->width,
        .start = zeros,
    });
}

/* x must have a norm of at most 1. Returns whichever of x and spare holds the result. */
static float *orthogonalise(float *x, float *spare, const job_t *job, const smrf_layer_t *layer)
{
    const int width = layer->outputs;
    algebra_t algebra = {.kernels = job->kernels, .width = width};
    for (int i = 0; i < SMRF_NET_MAX_FAN_IN; i++)
        algebra.rows[i] = i * width;
    for (int j = 0; j < width; j++)
        algebra.columns[j] = j;
    float gram[SMRF_NET_MAX_WIDTH * SMRF_NET_MAX_WIDTH];
    float factor[SMRF_NET_MAX_WIDTH * SMRF_NET_MAX_WIDTH];
    for (int round = 0; round < ROUNDS; round++) {
        multiply(gram, &algebra, x, layer->fan_in, true, x);
        multiply(factor, &algebra, gram, width, false, gram);
        for (int i = 0; i < width * width; i++)
            factor[i] = ROUND_B * gram[i] + ROUND_C * factor[i];
        for (int j = 0; j < width; j++)
            factor[j * width + j] += ROUND_A;
        multiply(spare, &algebra, x, layer->fan_in, false, factor);
        float *const result = spare;
        spare = x;
        x = result;
    }
    return x;
}

static const float *summed_gradient(const job_t *job, int first, int count)
{
    float *sum = job->gradients + first;
    for (ptrdiff_t g = 1; g < job->gradient_count; g++)
        job->kernels->add_scaled(sum, sum + g * job->net->parameter_count, 1, count);
    return sum;
}

/* A dead unit's averages would decay into subnormal numbers, which are very slow. */
static float flushed(float value)
{
    return fabsf(value) < 1e-15f ? 0 : value;
}

static void muon_step(const job_t *job, const smrf_layer_t *layer)
{
    const int first = layer->first_weight, count = layer->fan_in * layer->outputs;
    const float *gradient = summed_gradient(job, first, count);
    float *momentum = job->optimiser->momentum + first, *x = job->optimiser->work[0] + first;
    float norm_squared = 1e-20f;
    for (int i = 0; i < count; i++) {
        momentum[i] = flushed(MOMENTUM * momentum[i] + gradient[i]);
        x[i] = MOMENTUM * momentum[i] + gradient[i]; /* Nesterov's look ahead */
        norm_squared += x[i] * x[i];
    }
    const float scale = 1 / sqrtf(norm_squared);
    for (int i = 0; i < count; i++)
        x[i] *= scale;
    const float *step = orthogonalise(x, job->optimiser->work[1] + first, job, layer);
    float *weights = job->net->parameters + first;
    const float rate = MUON_RATE * job->pace;
    job->kernels->add_scaled(weights, weights, -rate * WEIGHT_DECAY, count);
    job->kernels->add_scaled(weights, step, -rate, count);
}

static void adam_step(const job_t *job, int first, int count)
{
    const float *gradient = summed_gradient(job, first, count);
    float *momentum = job->optimiser->momentum + first,
          *variance = job->optimiser->variance + first;
    for (int i = 0; i < count; i++) {
        momentum[i] = flushed(MOMENTUM * momentum[i] + (1 - MOMENTUM) * gradient[i]);
        variance[i] = flushed(VARIANCE_MEMORY * variance[i] +
                              (1 - VARIANCE_MEMORY) * gradient[i] * gradient[i]);
        const float size = sqrtf(variance[i] / (1 - job->optimiser->unfilled)) + 1e-6f;
        job->net->parameters[first + i] -= ADAM_RATE * job->pace * momentum[i] / size;
    }
}

static void step_layer(void *opaque, int l, int thread)
{
    (void)thread;
    const job_t *job = opaque;
    const smrf_layer_t *layer = &job->net->shape.layers[l];
    if (l < SMRF_NET_LAYERS - 1)
        muon_step(job, layer);
    else
        adam_step(job, layer->first_weight, layer->fan_in * layer->outputs);
    adam_step(job, job->net->shape.weight_count + layer->first_unit, layer->outputs);
    smrf_float_net_transpose(job->net, l);
}

void smrf_optimiser_step(smrf_optimiser_t *optimiser, smrf_float_net_t *net,
                         smrf_context_t *context, float *gradients, int count, float pace)
{
    optimiser->unfilled = flushed(optimiser->unfilled * VARIANCE_MEMORY);
    job_t job = {smrf_float_kernels(context->isa), optimiser, net, gradients, count, pace};
    smrf_pool_run(context->pool, SMRF_NET_LAYERS, step_layer, &job);
}
