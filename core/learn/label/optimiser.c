/* Hidden weights follow Muon (Jordan et al. 2024): a layer's step is its momentum X with every
 * singular value brought near 1, by Newton-Schulz rounds
 *
 *   X <- X F,  F = a I + b G + c G G,  G = X'X
 *
 * That trains a net with no normalising layers in few steps. X is tall, so the rounds work on the
 * small G <- F G F, and X meets only the product of the Fs. Biases and the last layer follow Adam
 * (Kingma and Ba 2015).
 */
#include "core/learn/label/optimiser.h"

#include "core/learn/label/learn_kernel.h"

#include <math.h>
#include <string.h>

#define MOMENTUM 0.9f
#define VARIANCE_MEMORY 0.99f
#define MUON_RATE 0.015f
#define ADAM_RATE 0.004f
#define WEIGHT_DECAY 0.05f
#define ROUNDS 4
#define ROUND_A 3.4445f
#define ROUND_B (-4.7750f)
#define ROUND_C 2.0315f

enum {
    GRAM,
    FACTOR,
    PRODUCT,
    SPARE,
    SQUARES
};

typedef struct {
    smrf_isa_t isa;
    const smrf_learn_kernels_t *kernels;
    smrf_optimiser_t *optimiser;
    smrf_student_t *student;
    float *gradients;
    int gradient_count;
    float pace;
} job_t;

bool smrf_optimiser_init(smrf_optimiser_t *optimiser, smrf_arena_t *arena,
                         const smrf_student_t *student)
{
    *optimiser = (smrf_optimiser_t){
        .momentum = SMRF_ZERO(arena, float, student->parameter_count),
        .variance = SMRF_ZERO(arena, float, student->parameter_count),
        .step = SMRF_NEW(arena, float, student->shape.weight_count),
        .unfilled = 1,
        .hidden_rate = MUON_RATE,
        .last_rate = ADAM_RATE,
    };
    for (int l = 0; l < SMRF_NET_LAYERS; l++) {
        const int width = student->shape.layers[l].outputs;
        optimiser->squares[l] = SMRF_NEW(arena, float, SQUARES *width *width);
    }
    return !arena->failed;
}

/* to = a b, where a has this many rows and b is square. */
static void multiply(float *to, const job_t *job, const float *a, int rows, const float *b,
                     int width)
{
    job->kernels->multiply(&(smrf_product_t){to, a, b, width, 1, rows, width, width});
}

/* An upper bound on the largest eigenvalue of a symmetric matrix. */
static float frobenius_norm(const float *values, int count)
{
    double sum = 1e-40;
    for (int i = 0; i < count; i++)
        sum += (double)values[i] * values[i];
    return (float)sqrt(sum);
}

/* Returns the gain that completes the step. */
static float orthogonalise(float *step, const float *x, const job_t *job, int l)
{
    const smrf_layer_t *layer = &job->student->shape.layers[l];
    const int width = layer->outputs, size = width * width;
    float *of[SQUARES];
    for (int k = 0; k < SQUARES; k++)
        of[k] = job->optimiser->squares[l] + (ptrdiff_t)k * size;
    job->kernels->multiply(
        &(smrf_product_t){of[GRAM], x, x, 1, width, width, layer->fan_in, width});
    const float scale = 1 / frobenius_norm(of[GRAM], size);
    job->kernels->mix(of[GRAM], scale, of[GRAM], 0, size);
    for (int round = 0; round < ROUNDS; round++) {
        multiply(of[FACTOR], job, of[GRAM], width, of[GRAM], width);
        job->kernels->mix(of[FACTOR], ROUND_C, of[GRAM], ROUND_B, size);
        for (int j = 0; j < width; j++)
            of[FACTOR][j * width + j] += ROUND_A;
        if (round > 0)
            multiply(of[SPARE], job, of[PRODUCT], width, of[FACTOR], width);
        memcpy(of[PRODUCT], of[round > 0 ? SPARE : FACTOR], (size_t)size * sizeof(float));
        if (round < ROUNDS - 1) {
            multiply(of[SPARE], job, of[FACTOR], width, of[GRAM], width);
            multiply(of[GRAM], job, of[SPARE], width, of[FACTOR], width);
        }
    }
    multiply(step, job, x, layer->fan_in, of[PRODUCT], width);
    return sqrtf(scale);
}

static float *summed_gradient(const job_t *job, int first, int count)
{
    float *sum = job->gradients + first;
    for (ptrdiff_t g = 1; g < job->gradient_count; g++)
        job->kernels->add_scaled(sum, sum + g * job->student->parameter_count, 1, count);
    return sum;
}

static void muon_step(const job_t *job, int l)
{
    const smrf_layer_t *layer = &job->student->shape.layers[l];
    const int first = layer->first_weight, count = layer->fan_in * layer->outputs;
    float *x = summed_gradient(job, first, count), *momentum = job->optimiser->momentum + first;
    job->kernels->mix(momentum, MOMENTUM, x, 1, count);
    job->kernels->mix(x, 1, momentum, MOMENTUM, count); /* Nesterov's look ahead */
    float *step = job->optimiser->step + first;
    const float gain = orthogonalise(step, x, job, l),
                rate = job->optimiser->hidden_rate * job->pace;
    job->kernels->mix(job->student->parameters + first, 1 - rate * WEIGHT_DECAY, step, -rate * gain,
                      count);
}

static void adam_step(const job_t *job, int first, int count, float rate)
{
    float *gradient = summed_gradient(job, first, count);
    float *momentum = job->optimiser->momentum + first,
          *variance = job->optimiser->variance + first;
    job->kernels->mix(momentum, MOMENTUM, gradient, 1 - MOMENTUM, count);
    for (int i = 0; i < count; i++)
        gradient[i] *= gradient[i];
    job->kernels->mix(variance, VARIANCE_MEMORY, gradient, 1 - VARIANCE_MEMORY, count);
    for (int i = 0; i < count; i++) {
        const float size = sqrtf(variance[i] / (1 - job->optimiser->unfilled)) + 1e-5f;
        job->student->parameters[first + i] -= rate * job->pace * momentum[i] / size;
    }
}

static void step_layer(void *opaque, int l, int thread)
{
    (void)thread;
    const job_t *job = opaque;
    const smrf_layer_t *layer = &job->student->shape.layers[l];
    if (l < SMRF_NET_LAYERS - 1)
        muon_step(job, l);
    else
        adam_step(job, layer->first_weight, layer->fan_in * layer->outputs,
                  job->optimiser->last_rate);
    adam_step(job, job->student->shape.weight_count + layer->first_unit, layer->outputs, ADAM_RATE);
    smrf_student_round(job->student, job->isa, l);
}

void smrf_optimiser_step(smrf_optimiser_t *optimiser, smrf_student_t *student,
                         smrf_context_t *context, float *gradients, int count, float pace)
{
    optimiser->unfilled = smrf_maxf(optimiser->unfilled * VARIANCE_MEMORY, 1e-9f);
    job_t job = {
        context->isa, smrf_learn_kernels(context->isa), optimiser, student, gradients, count, pace,
    };
    smrf_pool_run(context->pool, SMRF_NET_LAYERS, step_layer, &job);
}
