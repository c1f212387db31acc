/* The two steps of paint.c, a row at a time. */
#include "core/depth/maps/fuse_kernel.h"

#include "core/base/numbers.h"
#include "core/simd/vec.h"

#define DETAIL_Q4 36      /* a match further than this from its plane is detail, not noise */
#define LEAST_SHARE_Q8 64 /* of a match in a blend; half its confidence is added */
#define PLANE_TRUST 200
#define MATCH_TRUST 30  /* to which the confidence is added */
#define COLOUR_REACH 90 /* cells whose Luv differ by this much do not vote for each other */

/* Each run is written in whole vectors; the next run overwrites the excess. */
static void plane_row(float *values, const smrf_frame_t *frame, int y)
{
    const smrf_runs_t *runs = &frame->segments.runs;
    const uint16_t *segments = SMRF_ROW(frame->segments.cells, y);
    const vec_f32_t offsets = vec_to_f32(vec_ramp_i32() * SMRF_CELL);
    for (int i = runs->row_start[y], end = runs->row_start[y + 1]; i < end; i++) {
        const smrf_run_t run = runs->items[i];
        const smrf_plane_t plane = frame->planes[segments[run.first]];
        const float at_zero = smrf_plane_at(&plane, smrf_cell_centre(0), smrf_cell_centre(y));
        for (int x = run.first; x < run.end; x += VEC_16S)
            for (int half = x; half < x + VEC_16S; half += VEC_32S)
                vec_store_f32(values + half,
                              at_zero + plane.a * (offsets + (float)(SMRF_CELL * half)));
    }
}

VEC_INLINE vec_u16_t to_q4(const float *values, float most)
{
    vec_i32_t halves[2];
    for (ptrdiff_t half = 0; half < 2; half++) {
        const vec_f32_t value =
            vec_max_f32(vec_min_f32(vec_load_f32(values + half * VEC_32S), vec_splat_f32(most)),
                        vec_splat_f32(SMRF_MIN_DISPARITY));
        halves[half] = vec_to_i32(value * SMRF_Q4 + 0.5f) + INT16_MIN;
    }
    return (vec_u16_t)vec_pack_i16(halves[0], halves[1]) ^ 0x8000;
}

static void fuse_row(const smrf_fusion_t *fusion, int y)
{
    const smrf_frame_t *frame = fusion->frame;
    const int width = fusion->voted_q4.width;
    const float most = (float)smrf_max(frame->result->max_disparity, 1);
    const uint16_t *matches = SMRF_ROW(frame->matches.disparity_q4, y);
    const uint8_t *confidences = SMRF_ROW(frame->matches.confidence, y);
    uint16_t *fused = SMRF_ROW(fusion->fused_q4, y);
    uint8_t *trust = SMRF_ROW(fusion->trust, y);
    float planes[SMRF_MAX_SIDE / SMRF_CELL + VEC_16S];
    memset(planes + width, 0, VEC_16S * sizeof *planes);
    plane_row(planes, frame, y);
    for (int x = 0; x < width; x += VEC_16S) {
        const vec_u16_t plane = to_q4(planes + x, most), match = vec_load_u16(matches + x);
        const vec_i16_t known = match != 0;
        const vec_i16_t detail =
            (vec_subs_u16(plane, match) | vec_subs_u16(match, plane)) > (uint16_t)DETAIL_Q4;
        const vec_u16_t confidence = vec_widen_u8(confidences + x);
        const vec_u16_t share_q8 = (confidence >> 1) + (uint16_t)LEAST_SHARE_Q8;
        const vec_u16_t between =
            plane + (vec_u16_t)((vec_i16_t)((match - plane) * share_q8 + 128) >> 8);
        vec_store_u16(fused + x,
                      vec_select_u16(known, vec_select_u16(detail, match, between), plane));
        vec_narrow_u8(trust + x,
                      (vec_i16_t)vec_select_u16(known, confidence + (uint16_t)MATCH_TRUST,
                                                vec_splat_u16(PLANE_TRUST)));
    }
    memset(trust + width, 0, (size_t)(fusion->trust.stride - width));
}

enum {
    VOTERS = 9
};

/* The largest value with at most half of the weight below it. A value with no weight never wins. */
VEC_INLINE vec_i16_t weighted_median(const vec_i16_t values[VOTERS],
                                     const vec_i16_t weights[VOTERS])
{
    vec_i16_t total = {0}, median = vec_splat_i16(INT16_MIN);
    for (int k = 0; k < VOTERS; k++)
        total += weights[k];
    for (int k = 0; k < VOTERS; k++) {
        vec_i16_t below = {0};
        for (int j = 0; j < VOTERS; j++)
            below += weights[j] & (values[j] < values[k]);
        median = vec_max_i16(
            median, vec_select_i16(below > total >> 1, vec_splat_i16(INT16_MIN), values[k]));
    }
    return median;
}

static void vote_row(const smrf_fusion_t *fusion, int y)
{
    static const int voters[VOTERS][2] = {{0, 0},   {-2, 0}, {2, 0},  {0, -2}, {0, 2},
                                          {-1, -1}, {1, -1}, {-1, 1}, {1, 1}};
    const smrf_map_u8_t *luv = fusion->frame->luv;
    ptrdiff_t colour_at[VOTERS], value_at[VOTERS]; /* trust has the values' stride */
    for (int k = 0; k < VOTERS; k++) {
        const int row = smrf_clamp(y + voters[k][1], 0, luv->height - 1);
        colour_at[k] = row * luv->stride + voters[k][0];
        value_at[k] = row * fusion->trust.stride + voters[k][0];
    }
    for (int x = 0; x < luv->width; x += VEC_BYTES) {
        uint8_t likeness[VOTERS][VEC_BYTES];
        for (int k = 0; k < VOTERS; k++) {
            vec_u8_t like = vec_splat_u8(COLOUR_REACH);
            for (int c = 0; c < 3; c++)
                like =
                    vec_subs_u8(like, vec_absdiff_u8(vec_load_u8(luv[c].data + colour_at[k] + x),
                                                     vec_load_u8(luv[c].data + colour_at[0] + x)));
            vec_store_u8(likeness[k], like);
        }
        for (int half = 0; half < VEC_BYTES; half += VEC_16S) {
            vec_i16_t values[VOTERS], weights[VOTERS];
            for (int k = 0; k < VOTERS; k++) {
                const ptrdiff_t at = value_at[k] + x + half;
                const vec_u16_t like = vec_widen_u8(likeness[k] + half);
                weights[k] = (vec_i16_t)vec_mulhi_u16(like * like,
                                                      vec_widen_u8(fusion->trust.data + at) << 4);
                values[k] = (vec_i16_t)(vec_load_u16(fusion->fused_q4.data + at) ^ 0x8000);
            }
            vec_store_u16(SMRF_ROW(fusion->voted_q4, y) + x + half,
                          (vec_u16_t)weighted_median(values, weights) ^ 0x8000);
        }
    }
}

const smrf_fuse_kernels_t SMRF_TIER(smrf_fuse_kernels) = {fuse_row, vote_row};
