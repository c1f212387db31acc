/* How far to trust a cell's disparity: the mean confidence of nine matches around it, counting
 * those that disagree with it as 0. Paths carry a margin into blank sky too, so the mean is scaled
 * down where the image has no texture of its own. */
#include "core/depth/maps/confidence_kernel.h"

#include "core/base/numbers.h"
#include "core/simd/vec.h"

enum {
    SPACING = 2, /* cells between the matches that are asked */
    AGREEMENT_Q4 = 2 * SMRF_Q4,
    SLOPE_CAP = 8,     /* so that one edge does not pass for texture */
    FULL_TEXTURE = 16, /* the sum of nine slopes in lightness */
};

/* The lanes from column x on that are at least margin cells inside the row. */
VEC_INLINE vec_u16_t inside(int x, int width, int margin)
{
    const vec_i16_t column = vec_ramp_i16() + (int16_t)x;
    return (vec_u16_t)((column >= (int16_t)margin) & (column < (int16_t)(width - margin)));
}

VEC_INLINE vec_u16_t support(const smrf_confidence_t *job, int x, int y)
{
    const smrf_map_u16_t *matches = &job->evidence->disparity_q4;
    const vec_u16_t answer = vec_load_u16(SMRF_ROW(*job->answer_q4, y) + x);
    vec_u16_t sum = {0};
    for (int dy = -SPACING; dy <= SPACING; dy += SPACING) {
        const int row = smrf_clamp(y + dy, 0, matches->height - 1);
        for (int at = x - SPACING; at <= x + SPACING; at += SPACING) {
            const vec_u16_t match = vec_load_u16(SMRF_ROW(*matches, row) + at);
            const vec_u16_t apart = vec_subs_u16(match, answer) | vec_subs_u16(answer, match);
            sum += vec_widen_u8(SMRF_ROW(job->evidence->confidence, row) + at) &
                   (vec_u16_t)(apart <= (uint16_t)AGREEMENT_Q4) & inside(at, matches->width, 0);
        }
    }
    return sum & (vec_u16_t)(answer != 0);
}

VEC_INLINE vec_u16_t texture(const smrf_map_u8_t *lightness, int x, int y)
{
    vec_i16_t sum = {0};
    for (int dy = -1; dy <= 1; dy++) {
        const uint8_t *row = SMRF_ROW(*lightness, smrf_clamp(y + dy, 0, lightness->height - 1));
        for (int at = x - 1; at <= x + 1; at++) {
            const vec_u16_t slope = vec_widen_u8(row + at + 1) - vec_widen_u8(row + at - 1);
            sum += vec_min_i16(vec_abs_i16((vec_i16_t)slope), vec_splat_i16(SLOPE_CAP)) &
                   (vec_i16_t)inside(at, lightness->width, 1);
        }
    }
    return (vec_u16_t)vec_min_i16(sum, vec_splat_i16(FULL_TEXTURE));
}

static void confidence_row(const smrf_confidence_t *job, int y)
{
    const smrf_map_u8_t *lightness = job->frame->luv, *pixels = &job->frame->result->confidence;
    uint8_t *upper = SMRF_ROW(*pixels, SMRF_CELL * y);
    uint8_t *lower = SMRF_ROW(*pixels, smrf_min(SMRF_CELL * y + 1, pixels->height - 1));
    const vec_u16_t scale = vec_splat_u16(UINT16_MAX / (9 * FULL_TEXTURE) + 1);
    for (int x = 0; x < lightness->width; x += VEC_16S) {
        const vec_u16_t value = vec_mulhi_u16(support(job, x, y) * texture(lightness, x, y), scale);
        const vec_u8_t doubled = (vec_u8_t)(value | value << 8);
        vec_store_u8(upper + (ptrdiff_t)SMRF_CELL * x, doubled);
        vec_store_u8(lower + (ptrdiff_t)SMRF_CELL * x, doubled);
    }
}

const smrf_confidence_kernels_t SMRF_TIER(smrf_confidence_kernels) = {confidence_row};
