#include "core/segment/slic_kernel.h"

#include "core/base/arena.h"
#include "core/base/numbers.h"
#include "core/simd/vec.h"

#define CHROMA_WEIGHT 6
#define DEPTH_SLACK_Q2 4 /* what a slanted surface may differ by across a segment */
#define DEPTH_CAP_Q2 12
#define DEPTH_WEIGHT 4
#define STRAY_LEAD 2

/* Capped so that the whole distance fits 15 bits. */
VEC_INLINE vec_i16_t squared_difference(const uint8_t *cells, int16_t value, int16_t cap)
{
    const vec_i16_t difference = vec_abs_i16((vec_i16_t)vec_widen_u8(cells) - value);
    const vec_i16_t capped = vec_min_i16(difference, vec_splat_i16(cap));
    return capped * capped;
}

VEC_INLINE vec_i16_t depth_distance(const uint16_t *cells_q4, int16_t seed_q2)
{
    const vec_u16_t cells = vec_load_u16(cells_q4);
    const vec_u16_t apart = (vec_u16_t)vec_abs_i16((vec_i16_t)(cells >> 2) - seed_q2);
    const vec_i16_t excess =
        vec_min_i16((vec_i16_t)vec_subs_u16(apart, vec_splat_u16(DEPTH_SLACK_Q2)),
                    vec_splat_i16(seed_q2 ? DEPTH_CAP_Q2 : 0));
    return excess * excess * (int16_t)DEPTH_WEIGHT & (cells != 0);
}

static void claim(const smrf_slic_t *slic, const smrf_seed_t *given, int index, int first, int end)
{
    const smrf_seed_t seed = *given;
    const int last_x = smrf_min(seed.x + slic->reach, slic->nearest.width - 1);
    const int weight = slic->position_weight_q8;
    const ptrdiff_t colour_stride = slic->luv->stride, match_stride = slic->disparity_q4->stride;
    const ptrdiff_t stride = slic->nearest.stride;
    const uint8_t *l = slic->luv[0].data, *u = slic->luv[1].data, *v = slic->luv[2].data;
    const uint16_t *matches = slic->disparity_q4->data;
    uint16_t *nearest = slic->nearest.data, *best = slic->distance.data;
    const int row_step = slic->row_step;
    first = (smrf_max(first, seed.y - slic->reach) + row_step - 1) & -row_step;
    end = smrf_min(end, seed.y + slic->reach + 1);
    for (int x = smrf_max(seed.x - slic->reach, 0); x <= last_x; x += VEC_16S) {
        const vec_i16_t column = vec_ramp_i16() + (int16_t)x;
        const vec_u16_t dx = (vec_u16_t)vec_abs_i16(column - seed.x);
        const vec_i16_t across =
            (vec_i16_t)vec_mulhi_u16(dx * dx << 4, vec_splat_u16((uint16_t)(weight << 4))) |
            ((column > (int16_t)last_x) & INT16_MAX);
        for (int y = first; y < end; y += row_step) {
            const ptrdiff_t at = y * colour_stride + x, to = y * stride + x;
            const vec_i16_t chroma = squared_difference(u + at, seed.luv[1], 32) +
                                     squared_difference(v + at, seed.luv[2], 32);
            const vec_i16_t distance = vec_adds_i16(
                squared_difference(l + at, seed.luv[0], 100) + chroma * (int16_t)CHROMA_WEIGHT +
                    depth_distance(matches + y * match_stride + x, seed.disparity_q2) +
                    (int16_t)((y - seed.y) * (y - seed.y) * weight >> 8),
                across);
            const vec_i16_t before = (vec_i16_t)vec_load_u16(best + to);
            vec_store_u16(best + to, (vec_u16_t)vec_min_i16(distance, before));
            vec_store_u16(nearest + to,
                          vec_select_u16(distance < before, vec_splat_u16((uint16_t)index),
                                         vec_load_u16(nearest + to)));
        }
    }
}

static void sum(smrf_seed_sums_t *restrict sums, const smrf_slic_t *slic, int y)
{
    const uint16_t *nearest = SMRF_ROW(slic->nearest, y);
    const uint16_t *disparity_q4 = SMRF_ROW(*slic->disparity_q4, y);
    const uint8_t *l = SMRF_ROW(slic->luv[0], y), *u = SMRF_ROW(slic->luv[1], y),
                  *v = SMRF_ROW(slic->luv[2], y);
    const uint64_t one = (uint64_t)1 << SMRF_SUM_COUNT, row = (uint64_t)y << SMRF_SUM_PLACE;
    for (uint64_t x = (uint64_t)y % 2, width = (uint64_t)slic->nearest.width; x < width; x += 2) {
        smrf_seed_sums_t *own = &sums[nearest[x]];
        own->l_x_cells += l[x] + (x << SMRF_SUM_PLACE) + one;
        own->u_y_matched += u[x] + row + one * (disparity_q4[x] != 0);
        own->v_disparity += v[x] + ((uint64_t)(disparity_q4[x] >> 2) << SMRF_SUM_PLACE);
    }
}

/* A cell changes if a segment on one of its sides holds STRAY_LEAD more of the eight around it. */
static void tidy(uint16_t *tidied, const smrf_map_u16_t *nearest, int y)
{
    const int width = nearest->width;
    const uint16_t *row = SMRF_ROW(*nearest, y);
    const uint16_t *above = SMRF_ROW(*nearest, smrf_max(y - 1, 0));
    const uint16_t *below = SMRF_ROW(*nearest, smrf_min(y + 1, nearest->height - 1));
    for (int x = 0; x < width; x += VEC_16S) {
        const vec_u16_t around[9] = {
            vec_load_u16(row + x),       vec_load_u16(row + x - 1),   vec_load_u16(above + x),
            vec_load_u16(row + x + 1),   vec_load_u16(below + x),     vec_load_u16(above + x - 1),
            vec_load_u16(above + x + 1), vec_load_u16(below + x - 1), vec_load_u16(below + x + 1)};
        vec_u16_t best = around[0];
        vec_i16_t most = {0};
        for (int k = 0; k < 5; k++) {
            vec_i16_t votes = vec_splat_i16(k == 0 ? STRAY_LEAD - 1 : 0);
            for (int j = 1; j < 9; j++)
                votes -= around[j] == around[k];
            best = vec_select_u16(votes > most, around[k], best);
            most = vec_max_i16(votes, most);
        }
        vec_store_u16(tidied + x, best);
    }
    tidied[0] = row[0]; /* these two have no neighbour on one side */
    tidied[width - 1] = row[width - 1];
}

const smrf_slic_kernels_t SMRF_TIER(smrf_slic_kernels) = {claim, sum, tidy};
