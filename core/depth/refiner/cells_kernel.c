/* A choice net's input.
 *
 * The input's channels are, for each candidate:
 *   its difference from the reference, which is the block's plane for the small net and the last
 *     choice for the large; the reference itself tells how far inside the right image it lands
 *   its matching cost
 *   small net: how well it matches at the close neighbours that are alike in colour
 *   the support that it has from those neighbours, and from such neighbours further out
 *   large net: its difference from the right view's own match where it lands; and from the
 *     nearest surface that lands there, which may hide it
 * and then those of describe_cell and, for the large net, describe_cell_further and
 * windows_kernel.c.
 */
#include "core/depth/refiner/choice_kernel.h"

#include "core/depth/refiner/features_vec.h"

enum {
    RING = 8,           /* neighbours: a close ring, and a wider one */
    SMALL_CHANNELS = 5, /* of a candidate */
    SETTLED_APART = 20, /* as an input: 2 px */
    SETTLED_LOGITS = 16,
    SETTLED_SKY = 48,
    SHARING_CELLS = 32, /* at most so many settled cells of one grade share one run of the net */
};

static const int8_t neighbours[2 * RING][2] = {
    {-1, 0}, {1, 0}, {0, -1}, {0, 1}, {-2, -1}, {2, 1},  {1, -2}, {-1, 2},
    {-4, 0}, {4, 0}, {0, -4}, {0, 4}, {-3, -3}, {3, -3}, {-3, 3}, {3, 3},
};

/* A vector of cells, and their channels so far. */
typedef struct {
    const smrf_refiner_t *refiner;
    int x, y;
    ptrdiff_t at, taps[2 * RING], block_taps[2 * RING];
    vec_u8_t likeness[2 * RING]; /* 0 to 15 */
    vec_u8_t *next;
} cells_t;

VEC_INLINE void emit(cells_t *cells, vec_u8_t value)
{
    *cells->next++ = vec_min_u8(value, vec_splat_u8(SMRF_NN_TOP));
}

VEC_INLINE void emit_difference(cells_t *cells, const uint16_t *a, const uint16_t *b)
{
    emit(cells, vec_pack_u8(difference(vec_load_u16(a), vec_load_u16(b)),
                            difference(vec_load_u16(a + VEC_16S), vec_load_u16(b + VEC_16S))));
}

/* Log odds from -8 to 8. */
VEC_INLINE void emit_logits(cells_t *cells, const uint8_t *logits)
{
    emit(cells, vec_subs_u8(vec_load_u8(logits), vec_splat_u8(SMRF_NN_LOGIT_ZERO - SMRF_NN_ZERO)));
}

/* Small values count for more: 16 gives 52, and 255 gives 127. */
VEC_INLINE vec_u8_t stretched(vec_u8_t value)
{
    const vec_u8_t low = vec_min_u8(value, vec_splat_u8(16));
    return low + low + vec_min_u8(value, vec_splat_u8(32)) + (value >> 2);
}

/* A neighbour is alike if it differs by less than the neighbours do on average, which is returned.
 */
VEC_INLINE vec_u8_t weigh_neighbours(cells_t *cells)
{
    uint8_t *const *luv = cells->refiner->luv;
    vec_u8_t distances[2 * RING], means[2 * RING];
#pragma GCC unroll 16
    for (int i = 0; i < 2 * RING; i++) {
        vec_u8_t sum = {0};
        for (int c = 0; c < 3; c++)
            sum = vec_adds_u8(sum, vec_absdiff_u8(vec_load_u8(luv[c] + cells->taps[i] + cells->x),
                                                  vec_load_u8(luv[c] + cells->at)));
        distances[i] = sum;
        means[i] = vec_min_u8(sum, vec_splat_u8(48));
    }
#pragma GCC unroll 4
    for (int count = RING; count > 0; count /= 2)
#pragma GCC unroll 8
        for (int i = 0; i < count; i++)
            means[i] = vec_avg_u8(means[i], means[i + count]);
#pragma GCC unroll 16
    for (int i = 0; i < 2 * RING; i++)
        cells->likeness[i] = vec_min_u8(vec_subs_u8(means[0] + 8, distances[i]), vec_splat_u8(15));
    return means[0];
}

/* The sum over a ring of a map's values, each capped by the neighbour's likeness. */
VEC_INLINE vec_u8_t poll(const cells_t *cells, const uint8_t *map, int first)
{
    vec_u8_t sum = {0};
#pragma GCC unroll 8
    for (int i = first; i < first + RING; i++)
        sum += vec_min_u8(vec_load_u8(map + cells->taps[i] + cells->x), cells->likeness[i]);
    return sum;
}

VEC_INLINE vec_u8_t poll_costs(const cells_t *cells, const uint8_t *costs)
{
    vec_u8_t sum = {0};
#pragma GCC unroll 8
    for (int i = 0; i < RING; i++) {
        const vec_u8_t cost = vec_load_u8(costs + cells->taps[i] + cells->x);
        sum += vec_min_u8(vec_subs_u8(vec_splat_u8(16), cost >> 2), cells->likeness[i]);
    }
    return sum;
}

/* What the right image has where a candidate's cells land. */
VEC_INLINE void gather_landings(uint32_t both[VEC_BYTES], const cells_t *cells, int kind,
                                const uint32_t *landings)
{
    const uint16_t *disparity_q4 = cells->refiner->candidates[kind].disparity_q4 + cells->at;
    int16_t places[VEC_BYTES];
    for (int i = 0; i < VEC_BYTES; i += VEC_16S) {
        const vec_i16_t place =
            vec_ramp_i16() + (int16_t)(cells->x + i) -
            (vec_i16_t)((capped(vec_load_u16(disparity_q4 + i), cells->refiner->most_q4) +
                         SMRF_Q4) >>
                        5);
        vec_store_i16(places + i, vec_max_i16(place, (vec_i16_t){0}));
    }
#pragma GCC unroll 64
    for (int i = 0; i < VEC_BYTES; i++)
        both[i] = landings[places[i]];
}

VEC_INLINE void describe_landing(cells_t *cells, int kind, const uint32_t both[VEC_BYTES])
{
    const uint16_t *disparity_q4 = cells->refiner->candidates[kind].disparity_q4 + cells->at;
    uint16_t matched[VEC_BYTES], nearest[VEC_BYTES];
    for (int i = 0; i < VEC_BYTES; i++) {
        matched[i] = (uint16_t)both[i];
        nearest[i] = (uint16_t)(both[i] >> 16);
    }
    emit_difference(cells, matched, disparity_q4);
    emit_difference(cells, nearest, disparity_q4);
}

VEC_INLINE void describe_candidate(cells_t *cells, int kind, int reference)
{
    const smrf_candidate_t *candidate = &cells->refiner->candidates[kind];
    const uint16_t *disparity_q4 = candidate->disparity_q4 + cells->at;
    if (kind == reference)
        emit(cells, vec_pack_u8(in_view(cells->x, vec_load_u16(disparity_q4)),
                                in_view(cells->x + VEC_16S, vec_load_u16(disparity_q4 + VEC_16S))));
    else
        emit_difference(cells, disparity_q4,
                        cells->refiner->candidates[reference].disparity_q4 + cells->at);
    emit(cells, vec_load_u8(candidate->cost + cells->at));
    if (reference == SMRF_FROM_SURFACE)
        emit(cells, poll_costs(cells, candidate->cost));
    emit(cells, poll(cells, candidate->support, 0));
    emit(cells, poll(cells, candidate->support, RING));
}

VEC_INLINE void describe_cell(cells_t *cells, vec_u8_t contrast)
{
    const smrf_refiner_t *refiner = cells->refiner;
    const smrf_matches_t *matches = &refiner->frame->matches;
    const vec_u8_t confidence = vec_load_u8(SMRF_ROW(matches->confidence, cells->y) + cells->x);
    const vec_u8_t guess_weight = vec_load_u8(SMRF_ROW(matches->weight, cells->y) + cells->x);
    /* From a cell that is surely hidden, through a failed match, to a sure one. */
    emit(cells, vec_select_u8(confidence != 0, 40 + (confidence >> 2) + (confidence >> 4),
                              vec_subs_u8(vec_splat_u8(32), guess_weight >> 2)));
    emit(cells, stretched(vec_load_u8(refiner->texture + cells->at)));
    emit(cells, stretched(contrast));
    const ptrdiff_t block = cells->y / SMRF_BLOCK * refiner->stride + cells->x;
    for (int i = 0; i < SMRF_COUNT(refiner->block_odds); i++)
        emit_logits(cells, refiner->block_odds[i] + block);
    /* How many of the alike neighbours are in blocks of sky. */
    vec_u8_t sky = {0};
    for (int i = RING; i < 2 * RING; i++) {
        const vec_u8_t odds = vec_load_u8(refiner->block_odds[2] + cells->x + cells->block_taps[i]);
        sky +=
            vec_min_u8(vec_subs_u8(odds, vec_splat_u8(SMRF_NN_LOGIT_ZERO - 8)), cells->likeness[i]);
    }
    emit(cells, sky);
}

VEC_INLINE void describe_cell_further(cells_t *cells)
{
    const smrf_refiner_t *refiner = cells->refiner;
    const uint16_t *current_q4 = refiner->candidates[SMRF_FROM_CURRENT].disparity_q4;
    emit_logits(cells, refiner->right + cells->at);
    emit(cells, vec_load_u8(refiner->luv[0] + cells->at) >> 1);
    for (int c = 1; c < 3; c++) /* these too centre on 128 */
        emit_logits(cells, refiner->luv[c] + cells->at);
    emit_difference(cells, current_q4 + cells->at + 1, current_q4 + cells->at);
    emit_difference(cells, current_q4 + smrf_cell_row(refiner, cells->y + 1) + cells->x,
                    current_q4 + cells->at);
    emit(cells, vec_splat_u8(refiner->horizon));
    emit(cells, vec_splat_u8((uint8_t)(SMRF_NN_TOP * cells->y / refiner->height)));
}

/* By cell of the right image: its own match, and above those 16 bits the nearest likely surface
 * that lands there, or 0. */
static void find_landings(uint32_t *restrict landings, const smrf_refiner_t *refiner, ptrdiff_t row)
{
    const uint16_t *current_q4 = refiner->candidates[SMRF_FROM_CURRENT].disparity_q4 + row;
    const uint16_t *right_view_q4 = refiner->right_view_q4 + row;
    for (int x = 0; x < refiner->width; x++)
        landings[x] = right_view_q4[x];
    memset(landings + refiner->width, 0, VEC_BYTES * sizeof *landings);
    for (int x = 0; x < refiner->width; x++) {
        const int place = smrf_landing(x, current_q4[x]);
        if (place >= 0 && refiner->right[row + x] > SMRF_NN_LOGIT_ZERO)
            landings[place] = right_view_q4[place] | (uint32_t)current_q4[x] << 16;
    }
}

/* All ones where the small net has little to decide: the candidates agree, far from any sky, or the
 * cell is well inside the sky. */
VEC_INLINE vec_i8_t is_settled(const vec_u8_t channels[SMRF_SMALL_CHOICE_FEATURES])
{
    const vec_u8_t block_sky = channels[SMRF_SMALL_CHOICE_FEATURES - 2];
    const vec_u8_t sky_around = channels[SMRF_SMALL_CHOICE_FEATURES - 1];
    vec_u8_t apart = {0};
    for (ptrdiff_t kind = SMRF_FROM_MATCH; kind < SMRF_SMALL_CANDIDATES; kind++)
        apart = vec_max_u8(
            apart, vec_absdiff_u8(channels[SMALL_CHANNELS * kind], vec_splat_u8(SMRF_NN_ZERO)));
    return ((apart <= (uint8_t)SETTLED_APART) & (sky_around == 0) &
            (block_sky < (uint8_t)(SMRF_NN_ZERO - SETTLED_LOGITS))) |
           ((sky_around >= (uint8_t)SETTLED_SKY) &
            (block_sky > (uint8_t)(SMRF_NN_ZERO + SETTLED_LOGITS)));
}

/* 0 for a cell that is not settled. The others are graded by their block's trust in its plane, in
 * steps of two logits, so that no cell takes the confidence of a much surer or less sure one. */
VEC_INLINE vec_u8_t grade(const vec_u8_t channels[SMRF_SMALL_CHOICE_FEATURES])
{
    const vec_u8_t surface_right = channels[SMRF_SMALL_CHOICE_FEATURES - 3];
    return (vec_u8_t)is_settled(channels) & (1 + (surface_right >> 4));
}

/* grades is optional. */
VEC_INLINE void describe_row(const smrf_nn_tensor_t *input, uint8_t *grades,
                             const smrf_refiner_t *refiner, int y, bool large)
{
    const ptrdiff_t row = smrf_cell_row(refiner, y);
    vec_u8_t channels[SMRF_LARGE_CHOICE_FEATURES];
    const smrf_refiner_t copy = *refiner; /* which no store can change */
    refiner = &copy;
    uint32_t landings[MOST_CELLS];
    cells_t cells = {.refiner = refiner, .y = y};
    for (int i = 0; i < 2 * RING; i++) {
        const int near_y = smrf_clamp(y + neighbours[i][1], 0, refiner->height - 1);
        cells.taps[i] = near_y * refiner->stride + neighbours[i][0];
        cells.block_taps[i] = near_y / SMRF_BLOCK * refiner->stride + neighbours[i][0];
    }
    if (large)
        find_landings(landings, refiner, row);
    for (; cells.x < refiner->width; cells.x += VEC_BYTES) {
        cells.at = row + cells.x;
        cells.next = channels;
        uint32_t landed[SMRF_CANDIDATES][VEC_BYTES]; /* early, as reading it at once would stall */
        for (int kind = 0; large && kind < SMRF_CANDIDATES; kind++)
            gather_landings(landed[kind], &cells, kind, landings);
        const vec_u8_t contrast = weigh_neighbours(&cells);
        const int count = large ? SMRF_CANDIDATES : SMRF_SMALL_CANDIDATES;
#pragma GCC unroll 5
        for (int kind = 0; kind < count; kind++) {
            describe_candidate(&cells, kind, large ? SMRF_FROM_CURRENT : SMRF_FROM_SURFACE);
            if (large)
                describe_landing(&cells, kind, landed[kind]);
        }
        describe_cell(&cells, contrast);
        if (large)
            describe_cell_further(&cells);
        while ((cells.next - channels) % VEC_TRANSPOSE_ROWS)
            emit(&cells, (vec_u8_t){0});
        store_features(input, cells.x, y % input->height, (const uint8_t *)channels, VEC_BYTES,
                       (int)(cells.next - channels));
        if (grades)
            vec_store_u8(grades + cells.x, grade(channels));
    }
}

static void features(const smrf_nn_tensor_t *input, const smrf_refiner_t *refiner, int y)
{
    describe_row(input, NULL, refiner, y, refiner->large);
}

static int list_features(const smrf_nn_tensor_t *input, uint16_t *places,
                         const smrf_refiner_t *refiner, int y)
{
    uint8_t grades[1 + MOST_CELLS], *cells = input->bytes;
    describe_row(input, grades + 1, refiner, y, false);
    const int width = refiner->width;
    uint8_t listed[MOST_CELLS];
    grades[0] = 0;
    for (int x = 0; x < width; x += VEC_BYTES) {
        const vec_u8_t before = vec_load_u8(grades + x), own = vec_load_u8(grades + x + 1);
        vec_store_u8(listed + x, (vec_u8_t)((own != before) | (own == 0)) & 1);
    }
    for (int x = 0; x < width; x += SHARING_CELLS)
        listed[x] = 1;
    ptrdiff_t count = 0;
#pragma GCC unroll 4
    for (ptrdiff_t x = 0; x < width; x++) {
        uint8_t cell[SMRF_SMALL_CHOICE_FEATURES];
        memcpy(cell, cells + x * SMRF_SMALL_CHOICE_FEATURES, sizeof cell);
        memcpy(cells + count * SMRF_SMALL_CHOICE_FEATURES, cell, sizeof cell);
        count += listed[x];
        places[x] = (uint16_t)(count - 1);
    }
    return (int)count;
}

const smrf_cell_kernels_t SMRF_TIER(smrf_cell_kernels) = {features, list_features};
