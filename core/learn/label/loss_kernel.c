#include "core/learn/label/loss_kernel.h"

#include "core/label/net/net.h"
#include "core/simd/vec_exp.h"

/* With a lane for each pixel. The floor keeps products clear of slow subnormal numbers. */
VEC_INLINE void softmax(vec_f32_t *rows, int class_count)
{
    vec_f32_t largest = rows[0], sum = {0};
    for (int c = 1; c < class_count; c++)
        largest = vec_max_f32(largest, rows[c]);
    for (int c = 0; c < class_count; c++)
        sum += rows[c] = vec_exp_f32(vec_max_f32(rows[c] - largest, vec_splat_f32(-25)));
    for (int c = 0; c < class_count; c++)
        rows[c] /= sum;
}

static bool on_border(smrf_map_u8_t likeliest, int x, int y)
{
    const uint8_t *own = SMRF_ROW(likeliest, y) + x;
    const ptrdiff_t steps[4] = {-(x > 0), x + 1 < likeliest.width, y > 0 ? -likeliest.stride : 0,
                                y + 1 < likeliest.height ? likeliest.stride : 0};
    bool border = false;
    for (int k = 0; k < 4; k++)
        border |= own[steps[k]] != *own && own[steps[k]] != SMRF_NO_LABEL;
    return border;
}

static void differentiate_loss(const smrf_nn_tensor_t *gradients, const smrf_nn_tensor_t *logits,
                               const smrf_label_loss_t *loss, smrf_map_u8_t values,
                               smrf_map_u8_t likeliest, const smrf_nn_tensor_t *teacher)
{
    const int classes = loss->class_count;
    vec_f32_t guess[SMRF_MAX_CLASSES] = {{0}}, target[SMRF_MAX_CLASSES] = {{0}};
    for (int y = 0; y < values.height; y++) {
        for (int first = 0; first < values.width; first += VEC_32S) {
            const uint8_t *own = SMRF_ROW(values, y) + first;
            const int count = smrf_min(VEC_32S, values.width - first);
            for (int k = 0; k < count; k++) {
                const float *said = logits->floats + smrf_net_logits_at(logits, first + k, y);
                const float *barriers = loss->barriers[own[k]];
                const uint8_t *taught =
                    teacher->bytes ? teacher->bytes + smrf_nn_at(teacher, first + k, y) : NULL;
                for (int c = 0; c < classes; c++) {
                    guess[c][k] = said[c];
                    target[c][k] =
                        barriers[c] +
                        (taught ? (float)taught[c] * (1.0f / SMRF_NN_LOGIT_ONE) : said[c]);
                }
            }
            softmax(guess, classes);
            softmax(target, classes);
            vec_f32_t weights = {0};
            for (int c = 0; c < classes; c++)
                weights += loss->class_weights[c] * target[c];
            for (int k = 0; k < count; k++) {
                weights[k] *= on_border(likeliest, first + k, y) ? loss->border_weight : 1;
                float *to = gradients->floats + smrf_net_logits_at(gradients, first + k, y);
                const bool known = SMRF_ROW(likeliest, y)[first + k] != SMRF_NO_LABEL;
                for (int c = 0; known && c < classes; c++)
                    to[c] = weights[k] * (guess[c][k] - target[c][k]);
            }
        }
    }
}

const smrf_label_loss_kernels_t SMRF_TIER(smrf_label_loss_kernels) = {differentiate_loss};
