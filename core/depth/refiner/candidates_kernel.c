/* Makes the candidate maps, and measures each against the right image and the cell's own answer. */
#include "core/depth/refiner/candidates_kernel.h"

#include "core/depth/refiner/features_vec.h"

enum {
    CENSUS_REACH = 2,
    UNSEEN_COST = 48,  /* outside the right image */
    AGREEMENT_Q4 = 24, /* disparities this close support each other */
    OTHER_SURFACE_Q4 = 28,
    SURE_LOGIT = SMRF_NN_LOGIT_ZERO + 20, /* right 92 times in 100 */
};

VEC_INLINE vec_u8_t census(const uint8_t *const rows[], int x, const int8_t offsets[8][2])
{
    const vec_u8_t centre = vec_load_u8(rows[0] + x);
    vec_u8_t bits = {0};
#pragma GCC unroll 8
    for (int i = 0; i < 8; i++)
        bits += bits - (vec_u8_t)(vec_load_u8(rows[offsets[i][1]] + x + offsets[i][0]) < centre);
    return bits;
}

/* A column of a cell gets eight bits for its upper pixel and eight others for its lower. */
static void describe_row(uint16_t *restrict codes, const smrf_map_u8_t *grey, int y)
{
    static const int8_t offsets[2][8][2] = {
        {{2, 0}, {-2, 0}, {1, -2}, {-1, 2}, {1, 1}, {-1, -1}, {-1, 1}, {1, -1}},
        {{2, 0}, {-2, 0}, {-1, -2}, {1, 2}, {2, 1}, {-2, -1}, {-2, 1}, {2, -1}},
    };
    const uint8_t *rows[SMRF_CELL + 2 * CENSUS_REACH];
    for (int j = 0; j < SMRF_COUNT(rows); j++)
        rows[j] = SMRF_ROW(*grey, smrf_clamp(2 * y + j - CENSUS_REACH, 0, grey->height - 1));
    for (int x = 0; x < grey->width; x += VEC_BYTES) {
        uint8_t upper[VEC_BYTES], lower[VEC_BYTES];
        vec_store_u8(upper, census(rows + CENSUS_REACH, x, offsets[0]));
        vec_store_u8(lower, census(rows + CENSUS_REACH + 1, x, offsets[1]));
        for (int i = 0; i < VEC_BYTES; i += VEC_16S)
            vec_store_u16(codes + x + i, vec_widen_u8(upper + i) | vec_widen_u8(lower + i) << 8);
    }
    memset(codes, 0, CENSUS_REACH * sizeof *codes); /* their windows left the image */
    memset(codes + grey->width - CENSUS_REACH, 0, (CENSUS_REACH + 2) * sizeof *codes);
}

static void texture_row(uint8_t *texture, const smrf_map_u8_t *grey, int y, int width)
{
    const uint8_t *upper = SMRF_ROW(*grey, 2 * y);
    const uint8_t *lower = SMRF_ROW(*grey, smrf_min(2 * y + 1, grey->height - 1));
    for (int x = 0; x < grey->width; x += VEC_BYTES) {
        const vec_u16_t steps = (vec_u16_t)vec_adds_u8(
            vec_absdiff_u8(vec_load_u8(upper + x), vec_load_u8(upper + x + 1)),
            vec_absdiff_u8(vec_load_u8(lower + x), vec_load_u8(lower + x + 1)));
        vec_narrow_u8(texture + x / 2, (vec_i16_t)((steps & 255) + (steps >> 8)));
    }
    texture[width - 1] = texture[width - 2];
}

/* By the census's 32 bits, at whole pixels. */
static void measure_costs(uint8_t *restrict costs, const smrf_refiner_t *refiner, int y,
                          const uint16_t *disparity_q4)
{
    const uint16_t *left = refiner->census[0] + 2 * smrf_cell_row(refiner, y);
    const uint16_t *right = refiner->census[1] + 2 * smrf_cell_row(refiner, y);
    for (int x = 0; x < refiner->width; x += VEC_16S) {
        const vec_i16_t place =
            (vec_ramp_i16() + (int16_t)x) * 2 -
            (vec_i16_t)((capped(vec_load_u16(disparity_q4 + x), refiner->most_q4) + 8) >> 4);
        uint16_t places[VEC_16S];
        vec_store_u16(places, (vec_u16_t)vec_max_i16(place, (vec_i16_t){0}));
        vec_i32_t bits[2];
#pragma GCC unroll 2
        for (ptrdiff_t half = 0; half < 2; half++) {
            const vec_u8_t ours = (vec_u8_t)vec_load_u16(left + 2 * (x + half * VEC_32S));
            const vec_u8_t unlike =
                ours ^ (vec_u8_t)vec_gather_u32(right, vec_widen_u16(places + half * VEC_32S));
            const vec_u16_t pairs = (vec_u16_t)vec_popcount_u8(unlike);
            bits[half] = vec_dot2_i16((vec_i16_t)((pairs & 255) + (pairs >> 8)), vec_splat_i16(4));
        }
        const vec_i16_t cost = vec_min_i16(vec_pack_i16(bits[0], bits[1]), vec_splat_i16(127));
        vec_narrow_u8(costs + x, vec_select_i16(place < 0, vec_splat_i16(UNSEEN_COST), cost));
    }
}

/* The small choice net hears from the matches, and the large one from the last choice. */
static void measure(const smrf_refiner_t *refiner, int kind, int y)
{
    const smrf_candidate_t *candidate = &refiner->candidates[kind];
    const ptrdiff_t row = smrf_cell_row(refiner, y);
    const bool large = refiner->large;
    const uint16_t *own_q4 =
        refiner->candidates[large ? SMRF_FROM_CURRENT : SMRF_FROM_MATCH].disparity_q4 + row;
    const uint8_t *trusts =
        large ? refiner->right + row : SMRF_ROW(refiner->frame->matches.weight, y);
    for (int x = 0; x < refiner->width; x += VEC_16S) {
        const vec_u16_t raw = vec_widen_u8(trusts + x);
        const vec_u16_t trust =
            large ? vec_subs_u16(raw, vec_splat_u16(SMRF_NN_LOGIT_ZERO - 12)) >> 2 : raw >> 3;
        const vec_u16_t apart =
            distance_u16(vec_load_u16(own_q4 + x), vec_load_u16(candidate->disparity_q4 + row + x));
        vec_narrow_u8(candidate->support + row + x,
                      (vec_i16_t)capped(trust + 1, 15) & (apart <= (uint16_t)AGREEMENT_Q4));
    }
    smrf_fill_margins_u8(candidate->support + row, refiner->width);
    measure_costs(candidate->cost + row, refiner, y, candidate->disparity_q4 + row);
    smrf_fill_margins_u8(candidate->cost + row, refiner->width);
}

VEC_INLINE vec_u16_t to_q4(const smrf_refiner_t *refiner, const float *values_q4)
{
    vec_i32_t halves[2];
    for (ptrdiff_t half = 0; half < 2; half++) {
        const vec_f32_t value = vec_max_f32(
            vec_min_f32(vec_load_f32(values_q4 + half * VEC_32S), vec_splat_f32(refiner->most_q4)),
            vec_splat_f32(1));
        halves[half] = vec_to_i32(value + 0.5f) + INT16_MIN;
    }
    return (vec_u16_t)vec_pack_i16(halves[0], halves[1]) ^ 0x8000;
}

/* Each run is written in whole vectors; the next run overwrites the excess. */
static void paint_segments(uint16_t *disparity_q4, const smrf_refiner_t *refiner, int y)
{
    const smrf_frame_t *frame = refiner->frame;
    const smrf_runs_t *runs = &frame->segments.runs;
    const uint16_t *segments = SMRF_ROW(frame->segments.cells, y);
    const vec_f32_t offsets = vec_to_f32(vec_ramp_i32() * SMRF_CELL);
    float values[MOST_CELLS];
    memset(values + refiner->width, 0, VEC_16S * sizeof *values);
    for (int i = runs->row_start[y], end = runs->row_start[y + 1]; i < end; i++) {
        const smrf_run_t run = runs->items[i];
        const smrf_plane_t plane = frame->planes[segments[run.first]];
        const float at_zero = smrf_plane_at(&plane, smrf_cell_centre(0), smrf_cell_centre(y));
        for (int x = run.first; x < run.end; x += VEC_32S)
            vec_store_f32(values + x,
                          SMRF_Q4 * (at_zero + plane.a * (offsets + (float)(SMRF_CELL * x))));
    }
    for (int x = 0; x < refiner->width; x += VEC_16S)
        vec_store_u16(disparity_q4 + x, to_q4(refiner, values + x));
    smrf_fill_margins_u16(disparity_q4, refiner->width);
}

static void start(const smrf_refiner_t *refiner, int y)
{
    const smrf_frame_t *frame = refiner->frame;
    const ptrdiff_t row = smrf_cell_row(refiner, y);
    const int width = refiner->width;
    for (int c = 0; c < 3; c++) {
        memcpy(refiner->luv[c] + row, SMRF_ROW(frame->luv[c], y), (size_t)width);
        smrf_fill_margins_u8(refiner->luv[c] + row, width);
    }
    texture_row(refiner->texture + row, &frame->grey[0], y, width);
    smrf_fill_margins_u8(refiner->texture + row, width);
    for (int side = 0; side < 2; side++)
        describe_row(refiner->census[side] + 2 * row, &frame->grey[side], y);

    uint16_t *segment_q4 = refiner->candidates[SMRF_FROM_SEGMENT].disparity_q4 + row;
    uint16_t *match_q4 = refiner->candidates[SMRF_FROM_MATCH].disparity_q4 + row;
    paint_segments(segment_q4, refiner, y);
    for (int x = 0; x < width; x += VEC_16S) {
        const vec_u16_t guess = vec_load_u16(SMRF_ROW(frame->matches.guess_q4, y) + x);
        vec_store_u16(match_q4 + x, vec_select_u16(guess != 0, capped(guess, refiner->most_q4),
                                                   vec_load_u16(segment_q4 + x)));
    }
    smrf_fill_margins_u16(match_q4, width);
    measure(refiner, SMRF_FROM_MATCH, y);
    measure(refiner, SMRF_FROM_SEGMENT, y);
}

/* The centres and the two slopes of a row of blocks, from index 1 on. */
typedef struct {
    float of[3][MOST_CELLS / SMRF_BLOCK];
} plane_row_t;

static void read_planes(plane_row_t *restrict planes, const smrf_refiner_t *refiner, int row)
{
    const int columns = refiner->columns;
    const smrf_block_plane_t *restrict from = refiner->planes + (ptrdiff_t)row * columns;
    for (int x = 0; x < columns; x++) {
        planes->of[0][1 + x] = from[x].centre;
        planes->of[1][1 + x] = from[x].slope[0];
        planes->of[2][1 + x] = from[x].slope[1];
    }
    for (int k = 0; k < 3; k++) {
        planes->of[k][0] = 0;
        vec_store_f32(planes->of[k] + 1 + columns, (vec_f32_t){0});
    }
}

/* Of the planes of the blocks around each, the ones that are nearest and farthest at its centre. */
static void find_extremes(plane_row_t extremes[2], const plane_row_t rows[3],
                          const smrf_refiner_t *refiner, int row)
{
    for (int x = 0; x < refiner->columns; x += VEC_32S) {
        vec_f32_t best[2][3];
        for (int k = 0; k < 3; k++)
            best[0][k] = best[1][k] = vec_load_f32(rows[1].of[k] + 1 + x);
        for (int j = -(row > 0); j <= (row + 1 < refiner->rows); j++)
#pragma GCC unroll 3
            for (int i = -1; i <= 1; i++) {
                const vec_i32_t column = vec_ramp_i32() + (x + i);
                const vec_i32_t inside = (column >= 0) & (column < refiner->columns);
                vec_f32_t other[3];
                for (int k = 0; k < 3; k++)
                    other[k] = vec_load_f32(rows[1 + j].of[k] + 1 + x + i);
                other[0] = other[0] - (float)i * other[1] - (float)j * other[2];
                const vec_i32_t wins[2] = {inside & (other[0] > best[0][0]),
                                           inside & (other[0] < best[1][0])};
#pragma GCC unroll 6
                for (int k = 0; k < 6; k++)
                    best[k / 3][k % 3] =
                        vec_select_f32(wins[k / 3], other[k % 3], best[k / 3][k % 3]);
            }
        for (int k = 0; k < 6; k++)
            vec_store_f32(extremes[k / 3].of[k % 3] + 1 + x, best[k / 3][k % 3]);
    }
}

static void paint_blocks(const smrf_refiner_t *refiner, int kind, int row,
                         const plane_row_t *planes)
{
    const float per_cell = (float)SMRF_Q4 / SMRF_BLOCK, middle = 0.5f * (SMRF_BLOCK - 1);
    float values[MOST_CELLS], rises[MOST_CELLS];
    memset(values + refiner->width, 0, VEC_16S * sizeof *values);
    memset(rises + refiner->width, 0, VEC_16S * sizeof *rises);
    for (ptrdiff_t x = 0; x < refiner->columns; x++)
        for (int i = 0; i < SMRF_BLOCK; i++) {
            rises[SMRF_BLOCK * x + i] = per_cell * planes->of[2][1 + x];
            values[SMRF_BLOCK * x + i] = SMRF_Q4 * planes->of[0][1 + x] +
                                         ((float)i - middle) * per_cell * planes->of[1][1 + x];
        }
    for (int j = 0, y = SMRF_BLOCK * row; j < SMRF_BLOCK && y < refiner->height; j++, y++) {
        uint16_t *disparity_q4 = refiner->candidates[kind].disparity_q4 + smrf_cell_row(refiner, y);
        for (int x = 0; x < refiner->width; x += VEC_16S) {
            float moved[VEC_16S];
            for (int i = 0; i < VEC_16S; i++)
                moved[i] = values[x + i] + ((float)j - middle) * rises[x + i];
            vec_store_u16(disparity_q4 + x, to_q4(refiner, moved));
        }
        if (!refiner->large)
            measure(refiner, kind, y);
    }
}

static void from_blocks(const smrf_refiner_t *refiner, int row)
{
    plane_row_t rows[3], extremes[2];
    read_planes(&rows[1], refiner, row);
    paint_blocks(refiner, SMRF_FROM_SURFACE, row, &rows[1]);
    if (refiner->large)
        return;
    read_planes(&rows[0], refiner, smrf_max(row - 1, 0));
    read_planes(&rows[2], refiner, smrf_min(row + 1, refiner->rows - 1));
    find_extremes(extremes, rows, refiner, row);
    paint_blocks(refiner, SMRF_FROM_NEARER, row, &extremes[0]);
    paint_blocks(refiner, SMRF_FROM_FARTHER, row, &extremes[1]);
}

/* Of the cells at these distances in eight directions that lie on a nearer surface, takes the
 * surest and most alike in colour; and likewise of those on a farther one. */
static void find_rivals(const smrf_refiner_t *refiner, int nearer_kind, int y, const int reach[2])
{
    static const int ways[8][2] = {{-1, 0},  {1, 0},  {0, -1}, {0, 1},
                                   {-1, -1}, {1, -1}, {-1, 1}, {1, 1}};
    const uint16_t *current_q4 = refiner->candidates[SMRF_FROM_CURRENT].disparity_q4;
    const ptrdiff_t row = smrf_cell_row(refiner, y);
    ptrdiff_t taps[16];
    for (int i = 0; i < 16; i++)
        taps[i] = smrf_cell_row(refiner, y + ways[i % 8][1] * reach[i / 8]) +
                  (ptrdiff_t)ways[i % 8][0] * reach[i / 8];
    for (int x = 0; x < refiner->width; x += VEC_16S) {
        const vec_u16_t own = vec_load_u16(current_q4 + row + x);
        vec_u16_t rivals[2] = {own, own};
        vec_i16_t best[2] = {vec_splat_i16(INT16_MIN), vec_splat_i16(INT16_MIN)};
        for (int i = 0; i < 16; i++) {
            const vec_u16_t other = vec_load_u16(current_q4 + taps[i] + x);
            const vec_u16_t gaps[2] = {vec_subs_u16(other, own), vec_subs_u16(own, other)};
            vec_i16_t score = (vec_i16_t)vec_widen_u8(refiner->right + taps[i] + x) +
                              compressed(gaps[0] | gaps[1]);
            for (int c = 0; c < 3; c++)
                score -= vec_abs_i16((vec_i16_t)(vec_widen_u8(refiner->luv[c] + taps[i] + x) -
                                                 vec_widen_u8(refiner->luv[c] + row + x))) >>
                         1;
            for (int k = 0; k < 2; k++) {
                const vec_i16_t wins = (gaps[k] > (uint16_t)OTHER_SURFACE_Q4) & (score > best[k]);
                best[k] = vec_select_i16(wins, score, best[k]);
                rivals[k] = vec_select_u16(wins, other, rivals[k]);
            }
        }
        for (int k = 0; k < 2; k++)
            vec_store_u16(refiner->candidates[nearer_kind + k].disparity_q4 + row + x, rivals[k]);
    }
}

static void find_sure(const smrf_refiner_t *refiner, int kind, int y)
{
    const ptrdiff_t row = smrf_cell_row(refiner, y), step = kind == SMRF_FROM_SURE_LEFT ? 1 : -1;
    const uint16_t *current_q4 = refiner->candidates[SMRF_FROM_CURRENT].disparity_q4;
    uint16_t *sure_q4 = refiner->candidates[kind].disparity_q4, last = 0;
    ptrdiff_t at = step > 0 ? row : row + refiner->width - 1;
    for (int i = 0; i < refiner->width; i++, at += step) {
        sure_q4[at] = last ? last : current_q4[at];
        last = refiner->right[at] >= SURE_LOGIT ? current_q4[at] : last;
    }
}

static void from_choice(const smrf_refiner_t *refiner, int y)
{
    find_rivals(refiner, SMRF_FROM_NEARER, y, (const int[]){1, 2});
    find_rivals(refiner, SMRF_FROM_WIDE_NEARER, y, (const int[]){4, SMRF_MARGIN});
    find_sure(refiner, SMRF_FROM_SURE_LEFT, y);
    find_sure(refiner, SMRF_FROM_SURE_RIGHT, y);
    for (int kind = 0; kind < SMRF_CANDIDATES; kind++)
        measure(refiner, kind, y);
}

static void measure_choice(const smrf_refiner_t *refiner, int y)
{
    measure(refiner, SMRF_FROM_MATCH, y);
    measure(refiner, SMRF_FROM_CURRENT, y);
}

const smrf_candidate_kernels_t SMRF_TIER(smrf_candidate_kernels) = {start, from_blocks, from_choice,
                                                                    measure_choice};
