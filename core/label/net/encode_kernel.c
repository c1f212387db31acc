/* The net's input. Tone is stretched between the scene's own black and white, and chroma is
 * measured from its median and in proportion to tone, so that exposure, contrast and a colour cast
 * change the input little.
 *
 * Trained nets rely on these constants, so they never change. Each curve's gain makes its largest
 * input about fill a byte. */
#include "core/label/net/encode_kernel.h"

#include "core/simd/vec.h"

#define LEAST_RANGE 48 /* of luma: a flatter scene's noise is not stretched further */
#define MAX_CHROMA 255

VEC_INLINE vec_f32_t clamp(vec_f32_t value, float least, float most)
{
    return vec_min_f32(vec_max_f32(value, vec_splat_f32(least)), vec_splat_f32(most));
}

/* Odd, steep near 0, and a half at knee. */
VEC_INLINE vec_f32_t squash(vec_f32_t value, float knee)
{
    return value / (vec_abs_f32(value) + knee);
}

/* As smrf_nn_input_byte. */
VEC_INLINE vec_i32_t input_byte(vec_f32_t value)
{
    return vec_to_i32(SMRF_NN_ZERO + 0.5f + 63 * clamp(value, -1, 1));
}

/* Tone runs on to a quarter past white. Its curve lifts shadows, where texture is faint. */
VEC_INLINE vec_i32_t tone_of(vec_i32_t luma, int black, float range)
{
    return vec_to_i32(255 * 1.39f *
                      squash(clamp(vec_to_f32(luma - black) / range, 0, 1.25f), 0.5f));
}

VEC_INLINE vec_i32_t detail_byte(vec_i32_t difference)
{
    return input_byte(1.1f * squash(vec_to_f32(difference), 24));
}

VEC_INLINE vec_i32_t chroma_byte(const uint8_t *chroma, int grey, vec_i32_t gain_q8)
{
    const vec_i32_t scaled = (vec_widen_twice_u8(chroma) - grey) * gain_q8 / 256;
    return input_byte(1.2f * squash(clamp(vec_to_f32(scaled), -MAX_CHROMA, MAX_CHROMA), 50));
}

VEC_INLINE vec_i32_t size_of(vec_i32_t value)
{
    return vec_max_i32(value, -value);
}

static void encode_row(uint8_t *restrict pixels, const smrf_scene_t *shared, int y)
{
    const smrf_scene_t scene = *shared;
    const int black = scene.levels.black;
    const float range = (float)smrf_max(scene.levels.white - black, LEAST_RANGE);
    const uint16_t *upper = (const void *)SMRF_ROW(scene.luma, 2 * y);
    const uint16_t *lower = (const void *)SMRF_ROW(scene.luma, 2 * y + 1);
    const uint8_t *u = SMRF_ROW(scene.chroma[0], y), *v = SMRF_ROW(scene.chroma[1], y);
    /* Half of the range lies within 0.2 radians of the horizon. */
    const vec_i32_t elevation = input_byte(
        1.5f * squash(vec_splat_f32((scene.horizon_y - (float)y) / scene.focal_y), 0.2f));
    for (int x = 0; x < scene.width; x += VEC_32S) {
        const vec_i32_t above = vec_widen_u16(upper + x), below = vec_widen_u16(lower + x);
        const vec_i32_t a = tone_of(above & 255, black, range),
                        b = tone_of(above >> 8, black, range);
        const vec_i32_t c = tone_of(below & 255, black, range),
                        d = tone_of(below >> 8, black, range);
        const vec_i32_t tone = (a + b + c + d) >> 2;
        const vec_i32_t dx = b + d - a - c, dy = c + d - a - b, dxy = a + d - b - c;
        /* Chroma is taken 4 times at a luma of 120 in a scene of full range, and more in the dark.
         */
        const vec_i32_t gain_q8 = vec_to_i32(256 * 4 * (255 / range) * 200 / vec_to_f32(tone + 80));
        const vec_i32_t channels[SMRF_IN_CHANNELS] = {
            [SMRF_IN_TONE] = tone >> 1,
            [SMRF_IN_DETAIL_X] = detail_byte(dx),
            [SMRF_IN_DETAIL_Y] = detail_byte(dy),
            [SMRF_IN_DETAIL_XY] = detail_byte(dxy),
            [SMRF_IN_TEXTURE] =
                2 * (detail_byte((size_of(dx) + size_of(dy) + size_of(dxy)) >> 1) - SMRF_NN_ZERO),
            [SMRF_IN_CHROMA_U] = chroma_byte(u + x, scene.levels.grey[0], gain_q8),
            [SMRF_IN_CHROMA_V] = chroma_byte(v + x, scene.levels.grey[1], gain_q8),
            [SMRF_IN_ELEVATION] = elevation,
        };
        int32_t halves[2][VEC_32S], mixed[2 * VEC_32S];
        for (ptrdiff_t half = 0; half < 2; half++) {
            const vec_i32_t *four = channels + 4 * half;
            vec_store_i32(halves[half], four[0] | four[1] << 8 | four[2] << 16 | four[3] << 24);
        }
        for (int i = 0; i < 2 * VEC_32S; i += 2) {
            mixed[i] = halves[0][i / 2];
            mixed[i + 1] = halves[1][i / 2];
        }
        uint8_t *to = pixels + (ptrdiff_t)x * SMRF_IN_CHANNELS;
        if (x + VEC_32S <= scene.width)
            memcpy(to, mixed, sizeof mixed);
        else
            memcpy(to, mixed, (size_t)(scene.width - x) * SMRF_IN_CHANNELS);
    }
}

const smrf_encode_kernels_t SMRF_TIER(smrf_encode_kernels) = {encode_row};
