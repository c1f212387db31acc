#include "core/image/colour_kernel.h"

#include "core/base/arena.h"
#include "core/base/numbers.h"
#include "core/simd/vec.h"

enum {
    CHUNK_CELLS = 128
};

static void grey_row(uint8_t *restrict grey, const uint8_t *restrict rgb, int width)
{
    for (ptrdiff_t x = 0; x < width; x++) {
        const uint16_t sum = 77 * rgb[3 * x] + 150 * rgb[3 * x + 1] + 29 * rgb[3 * x + 2] + 128;
        grey[x] = sum >> 8;
    }
}

VEC_INLINE vec_i16_t mean_of_fours(const uint8_t *upper, const uint8_t *lower)
{
    const vec_u16_t a = (vec_u16_t)vec_load_u8(upper), b = (vec_u16_t)vec_load_u8(lower);
    return (vec_i16_t)(((a & 255) + (a >> 8) + (b & 255) + (b >> 8) + 2) >> 2);
}

static void halve_row(uint8_t *cells, const uint8_t *upper, const uint8_t *lower, int width)
{
    for (int x = 0; x < width; x += VEC_BYTES)
        vec_narrow_u8(cells + x / 2, mean_of_fours(upper + x, lower + x));
    if (width % 2)
        cells[width / 2] = (upper[width - 1] + lower[width - 1] + 1) / 2;
}

/* L* of relative luminance. Above the linear toe it is 116 t^(4/3) - 16 with t the fourth root,
 * and a cubic in t is within 0.04 of that. */
VEC_INLINE vec_f32_t lightness(vec_f32_t y)
{
    const vec_f32_t t = vec_sqrt_f32(vec_sqrt_f32(y));
    const vec_f32_t curve = ((-12.5596f * t + 59.6879f) * t + 72.3224f) * t - 19.4745f;
    return vec_select_f32(y > 0.008856f, curve, 903.3f * y);
}

/* sRGB primaries, D65 white. */
VEC_INLINE void luv_of(vec_i32_t luv[3], vec_f32_t r, vec_f32_t g, vec_f32_t b)
{
    const vec_f32_t x = 0.412453f * r + 0.357580f * g + 0.180423f * b;
    const vec_f32_t y = 0.212671f * r + 0.715160f * g + 0.072169f * b;
    const vec_f32_t z = 0.019334f * r + 0.119193f * g + 0.950227f * b;
    const vec_f32_t l = lightness(y);
    const vec_f32_t scale = 1.0f / (x + 15.0f * y + 3.0f * z + 1e-9f);
    luv[0] = vec_to_i32(2.55f * l + 0.5f);
    luv[1] = vec_to_i32(13.0f * l * (4.0f * x * scale - 0.197839f) + 128.5f);
    luv[2] = vec_to_i32(13.0f * l * (9.0f * y * scale - 0.468342f) + 128.5f);
}

/* The linear light of the cells that cover width pixels. */
static void linear_cells(float light[3][CHUNK_CELLS], const uint8_t *restrict upper,
                         const uint8_t *restrict lower, int width, int channels,
                         const float linear[256])
{
    uint16_t sums[3 * (2 * CHUNK_CELLS + 1)];
    uint8_t means[3 * 2 * CHUNK_CELLS] = {0};
    const int bytes = width * channels;
    for (int i = 0; i < bytes; i++)
        sums[i] = upper[i] + lower[i];
    for (int i = bytes; i < bytes + channels; i++)
        sums[i] = upper[i - channels] + lower[i - channels];
    for (int i = 0; i < bytes; i++)
        means[i] = (uint16_t)(sums[i] + sums[i + channels] + 2) >> 2;
    const ptrdiff_t step = channels == 3;
    const uint8_t *mean = means;
    for (int cell = 0; 2 * cell < width; cell++, mean += channels + channels) {
        light[0][cell] = linear[mean[0]];
        light[1][cell] = linear[mean[step]];
        light[2][cell] = linear[mean[2 * step]];
    }
}

static void luv_row(uint8_t *const luv[3], const smrf_image_t *image, int cell_row,
                    const float linear[256])
{
    const uint8_t *upper = SMRF_ROW(*image, 2 * cell_row);
    const uint8_t *lower = SMRF_ROW(*image, smrf_min(2 * cell_row + 1, image->height - 1));
    float light[3][CHUNK_CELLS] = {{0}};
    for (int x = 0; x < image->width; x += 2 * CHUNK_CELLS) {
        const int width = smrf_min(2 * CHUNK_CELLS, image->width - x), start = x * image->channels;
        linear_cells(light, upper + start, lower + start, width, image->channels, linear);
        for (int cell = 0; 2 * cell < width; cell += VEC_16S) {
            vec_i32_t halves[2][3];
            for (int half = 0, i = cell; half < 2; half++, i += VEC_32S)
                luv_of(halves[half], vec_load_f32(light[0] + i), vec_load_f32(light[1] + i),
                       vec_load_f32(light[2] + i));
            for (int c = 0; c < 3; c++)
                vec_narrow_u8(luv[c] + x / 2 + cell, vec_pack_i16(halves[0][c], halves[1][c]));
        }
    }
}

const smrf_colour_kernels_t SMRF_TIER(smrf_colour_kernels) = {grey_row, halve_row, luv_row};
