/* Plain loops, which the compiler turns into vectors. */
#include "core/learn/augment/augment_kernel.h"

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

const smrf_augment_kernels_t SMRF_TIER(smrf_augment_kernels) = {change_luma, change_chroma,
                                                                sample_tensor};
