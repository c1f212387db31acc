/* Mostly plain loops, which the compiler turns into vectors. */
#include "core/learn/label/crop_kernel.h"

#include "core/label/net/net.h"
#include "core/simd/vec_exp.h"

/* From -1 to 1. */
static inline float noise_at(uint32_t seed, int x)
{
    const uint32_t hash = (seed + (uint32_t)x) * 0x9e3779b9u;
    return (float)(int32_t)((hash ^ hash >> 15) * 0x85ebca6bu) * 0x1p-31f;
}

static inline uint8_t to_byte(float value)
{
    return (uint8_t)smrf_clamp((int)(value + 0.5f), 0, 255);
}

static void change_luma(uint8_t *restrict to, const uint8_t *restrict from, ptrdiff_t stride,
                        int width, smrf_luma_change_t change, uint32_t seed)
{
    for (int x = 0; x < width; x++) {
        const int around = from[x - stride] + from[x + stride] + from[x - 1] + from[x + 1];
        const float sharp = (float)from[x] + change.sharpen * (float)(4 * from[x] - around);
        to[x] = to_byte(sharp * (change.gain + change.slope * (float)x) +
                        change.noise * noise_at(seed, x));
    }
}

static void change_chroma(uint8_t *restrict u, uint8_t *restrict v, const uint8_t *restrict luma,
                          int width, smrf_chroma_change_t change, uint32_t seed)
{
    for (int x = 0; x < width; x++) {
        const float a = (float)(u[x] - 128), b = (float)(v[x] - 128);
        const float light = (float)(luma[2 * (ptrdiff_t)x] + luma[2 * (ptrdiff_t)x + 1]) / 2;
        u[x] = to_byte(128 + change.mix[0][0] * a + change.mix[0][1] * b + change.cast[0] * light +
                       change.noise * noise_at(seed, x));
        v[x] = to_byte(128 + change.mix[1][0] * a + change.mix[1][1] * b + change.cast[1] * light +
                       change.noise * noise_at(seed, x + width));
    }
}

/* In sixteenths of a pixel. */
static int source_of(const smrf_tensor_sampling_t *sampling, int axis, int index, int size)
{
    const float place = sampling->first[axis] + sampling->step[axis] * (float)index;
    const int sixteenths = (int)(16 * smrf_clampf(place, 0, (float)(size - 1)) + 0.5f);
    return sampling->nearest ? (sixteenths + 8) & ~15 : sixteenths;
}

static void sample_tensor(const smrf_nn_tensor_t *to, const smrf_nn_tensor_t *from,
                          const smrf_tensor_sampling_t *sampling)
{
    for (int y = 0; y < to->height; y++) {
        const int v = source_of(sampling, 1, y, from->height), b = v & 15;
        for (int x = 0; x < to->width; x++) {
            const int u = source_of(sampling, 0, x, from->width), a = u & 15;
            const uint8_t *restrict upper = from->bytes + smrf_nn_at(from, u >> 4, v >> 4);
            const uint8_t *restrict lower = upper + (b ? from->stride : 0);
            const int right = a ? from->channels : 0;
            uint8_t *restrict pixel = to->bytes + smrf_nn_at(to, x, y);
            for (int first = 0; first < from->channels; first += SMRF_NN_LANES) {
#pragma GCC unroll 1 /* unrolled first, the loop would not become vectors */
                for (ptrdiff_t c = first; c < (ptrdiff_t)first + SMRF_NN_LANES; c++) {
                    const uint16_t top = (uint16_t)((16 - a) * upper[c] + a * upper[c + right]);
                    const uint16_t bottom = (uint16_t)((16 - a) * lower[c] + a * lower[c + right]);
                    pixel[c] = (uint8_t)((uint16_t)((16 - b) * top + b * bottom + 128) >> 8);
                }
            }
        }
    }
}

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
                for (int c = 0; (teacher->bytes || loss->labelled[own[k]]) && c < classes; c++)
                    to[c] = weights[k] * (guess[c][k] - target[c][k]);
            }
        }
    }
}

const smrf_crop_kernels_t SMRF_TIER(smrf_crop_kernels) = {change_luma, change_chroma, sample_tensor,
                                                          differentiate_loss};
