/* Plain loops, which the compiler turns into vectors. */
#include "core/learn/label/camera_kernel.h"

#include "core/base/numbers.h"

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

const smrf_camera_kernels_t SMRF_TIER(smrf_camera_kernels) = {
    .change_luma = change_luma,
    .change_chroma = change_chroma,
};
