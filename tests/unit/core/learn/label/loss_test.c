/* The loss's gradient, against its definition. */
#include "core/base/random.h"
#include "core/label/net/net.h"
#include "core/learn/label/loss_kernel.h"
#include "tests/support/check.h"

#include <string.h>

enum {
    WIDTH = 20,
    HEIGHT = 2,
    CLASSES = 5,
    STEP = 8,
    COUNT = WIDTH * HEIGHT * STEP
};

static const unsigned sets[] = {0, 1 << 2, 1 << 0 | 1 << 3 | 1 << 4};

static double sum_of_odds(const double *logits, unsigned set)
{
    double sum = 0;
    for (int c = 0; c < CLASSES; c++)
        sum += (set >> c & 1) * exp(logits[c]);
    return sum;
}

static double defined_loss(const double *logits, const double *taught, unsigned set)
{
    const unsigned all = (1 << CLASSES) - 1;
    if (!taught)
        return set ? -log(sum_of_odds(logits, set) / sum_of_odds(logits, all)) : 0;
    set = set ? set : all;
    double loss = 0;
    for (int c = 0; c < CLASSES; c++)
        loss -= (set >> c & 1) * exp(taught[c]) / sum_of_odds(taught, set) *
                (logits[c] - log(sum_of_odds(logits, all)));
    return loss;
}

static void check_pixel(const float *gradients, const float *floats, const uint8_t *bytes,
                        unsigned set)
{
    double logits[CLASSES], taught[CLASSES];
    for (int c = 0; c < CLASSES; c++) {
        logits[c] = floats[c];
        taught[c] = bytes ? (double)bytes[c] / SMRF_NN_LOGIT_ONE : 0;
    }
    for (int c = 0; c < CLASSES; c++) {
        const double before = defined_loss(logits, bytes ? taught : NULL, set);
        logits[c] += 1e-6;
        CHECK_NEAR(gradients[c], (defined_loss(logits, bytes ? taught : NULL, set) - before) / 1e-6,
                   1e-4);
    }
}

TEST(a_set_is_learned_as_a_set_with_a_teacher_and_without)
{
    static smrf_label_loss_t loss = {
        .class_count = CLASSES, .class_weights = {1, 1, 1, 1, 1}, .border_weight = 1};
    static float logits[COUNT], gradients[COUNT];
    static uint8_t taught[COUNT], values[WIDTH * HEIGHT], likeliest[WIDTH * HEIGHT];
    smrf_random_t random = {1};
    for (int i = 0; i < COUNT; i++) {
        logits[i] = 2 * smrf_random_normal(&random);
        taught[i] = (uint8_t)(110 + smrf_random_below(&random, 40));
        values[i / STEP] = (uint8_t)(i / STEP % 3);
    }
    for (int value = 0; value < 3; value++)
        for (int c = 0; c < CLASSES; c++)
            loss.barriers[value][c] = sets[value] && !(sets[value] >> c & 1) ? -1e3f : 0;
    const smrf_nn_tensor_t in = {WIDTH / 2, 1, 4 * STEP, COUNT, NULL, logits};
    const smrf_nn_tensor_t out = {WIDTH / 2, 1, 4 * STEP, COUNT, NULL, gradients};
    const smrf_map_u8_t map = {values, WIDTH, HEIGHT, WIDTH};
    for (int with = 0; with < 2; with++) {
        const smrf_nn_tensor_t teacher = {WIDTH, HEIGHT, STEP, WIDTH * STEP, with ? taught : NULL,
                                          NULL};
        for (int i = 0; i < WIDTH * HEIGHT; i++) /* the first pixel is masked */
            likeliest[i] = i > 0 && (with || sets[values[i]]) ? 0 : SMRF_NO_LABEL;
        memset(gradients, 0, sizeof gradients);
        smrf_label_loss_kernels(smrf_isa_choose(SMRF_ISA_BEST))
            ->differentiate_loss(&out, &in, &loss, map,
                                 (smrf_map_u8_t){likeliest, WIDTH, HEIGHT, WIDTH}, &teacher);
        for (ptrdiff_t i = 0; i < (ptrdiff_t)WIDTH * HEIGHT; i++) {
            const ptrdiff_t at = smrf_net_logits_at(&in, (int)(i % WIDTH), (int)(i / WIDTH));
            check_pixel(gradients + at, logits + at, with && i > 0 ? taught + i * STEP : NULL,
                        sets[values[i]]);
        }
    }
}
