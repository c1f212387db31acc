#include "core/frame/segments_kernel.h"

#include "core/base/numbers.h"
#include "core/frame/frame.h"
#include "core/simd/changes.h"

#define MOST_CELLS (SMRF_MAX_SIDE / SMRF_CELL)  /* in a row */
#define HASH_FACTOR 0x9e3779b1u                 /* 2^32 over the golden ratio */
#define RUN_LANES (VEC_16S < 16 ? VEC_16S : 16) /* few runs are longer */

/* Which of the cells from x on have another segment to their left. */
VEC_INLINE uint64_t run_starts(const uint16_t *row, int x, int width)
{
    return changes_u16(row + x, row + x - 1) & first_bits(width - x) & (UINT64_MAX << (x == 0));
}

/* Lists the set bits' places, and returns the list's new end. Writing LIST_SPILL at a time saves
 * mispredicting where the loop ends. */
#define LIST_SPILL 16

VEC_INLINE uint16_t *list_bits(uint16_t *places, uint64_t bits, int x)
{
    uint16_t *end = places + __builtin_popcountll(bits);
    do {
#pragma GCC unroll 16
        for (int i = 0; i < LIST_SPILL; i++, bits &= bits - 1)
            places[i] = (uint16_t)(x + __builtin_ctzll(bits | (uint64_t)1 << (WORD_BITS - 1)));
    } while ((places += LIST_SPILL) < end);
    return end;
}

static void find_runs(smrf_runs_t *runs, const smrf_map_u16_t *cells)
{
    const int width = cells->width;
    smrf_run_t *run = runs->items;
    for (int y = 0; y < cells->height; y++) {
        runs->row_start[y] = (int)(run - runs->items);
        uint16_t starts[MOST_CELLS + LIST_SPILL + 1], *last = starts + 1;
        starts[0] = 0;
        for (int x = 0; x < width; x += WORD_BITS)
            last = list_bits(last, run_starts(SMRF_ROW(*cells, y), x, width), x);
        *last = (uint16_t)width;
        for (const uint16_t *start = starts; start < last; start++)
            *run++ = (smrf_run_t){start[0], start[1]};
    }
    runs->count = runs->row_start[cells->height] = (int)(run - runs->items);
}

/* squares[i] is the sum of the squares of 0, 2 and so on up to 2 i - 2. */
static void sum_squares(int64_t *squares, int width)
{
    squares[0] = 0;
    for (int64_t x = 0; x < width; x++)
        squares[x + 1] = squares[x] + 4 * x * x;
}

/* Adds the points (2 first, y), (2 first + 2, y) and so on up to (2 end - 2, y). */
VEC_INLINE void add_row(smrf_point_sums_t *sums, const int64_t *squares, int64_t first, int64_t end,
                        int64_t y)
{
    const int64_t count = end - first, x = count * (first + end - 1);
    sums->count += count;
    sums->x += x;
    sums->y += count * y;
    sums->xx += squares[end] - squares[first];
    sums->xy += x * y;
    sums->yy += count * (y * y);
}

static void sum_cells(smrf_segment_sums_t *restrict sums, const smrf_segments_t *segments,
                      const smrf_map_u8_t luv[3])
{
    const smrf_runs_t runs = segments->runs;
    const int width = luv->width;
    int64_t squares[MOST_CELLS + 1];
    sum_squares(squares, width);
    /* The three channels' running totals along a row share a word, 21 bits each. */
    uint64_t totals[MOST_CELLS + 1];
    totals[0] = 0;
    for (int y = 0; y < luv->height; y++) {
        const uint8_t *l = SMRF_ROW(luv[0], y), *u = SMRF_ROW(luv[1], y), *v = SMRF_ROW(luv[2], y);
        const uint16_t *row = SMRF_ROW(segments->cells, y);
        for (int x = 0; x < width; x++)
            totals[x + 1] = l[x] | (uint64_t)u[x] << 21 | (uint64_t)v[x] << 42;
        uint64_t total = 0;
#pragma GCC unroll 4
        for (int x = 1; x <= width; x++)
            totals[x] = total += totals[x];
        for (int i = runs.row_start[y], end = runs.row_start[y + 1]; i < end; i++) {
            const smrf_run_t run = runs.items[i];
            smrf_segment_sums_t *sum = &sums[row[run.first]];
            add_row(&sum->cells, squares, run.first, run.end, 2 * (int64_t)y);
            const uint64_t colour = totals[run.end] - totals[run.first];
            sum->lu += (colour & 0x1fffff) | (colour >> 21 & 0x1fffff) << 32;
            sum->v += colour >> 42;
        }
    }
}

/* Whether the edge is new cannot be predicted, so nothing branches on that. */
VEC_INLINE smrf_point_sums_t *border_between(smrf_found_edges_t *found, uint32_t a, uint32_t b)
{
    const uint32_t key = (a < b ? a : b) << 16 | (a < b ? b : a);
    uint32_t at = key * HASH_FACTOR >> (32 - found->slot_bits);
    while (__builtin_expect((uint64_t)found->slots[at].key * (found->slots[at].key ^ key) != 0, 0))
        at = (at + 1) & ((1u << found->slot_bits) - 1);
    smrf_edge_slot_t *slot = &found->slots[at];
    if (found->count == found->room)
        return found->borders;
    const int is_new = slot->key == 0, edge = slot->edge | (found->count & -is_new);
    *slot = (smrf_edge_slot_t){key, edge};
    found->keys[found->count] = key;
    found->borders[found->count] = (smrf_point_sums_t){0};
    found->count += is_new;
    return &found->borders[edge];
}

/* Row by row: the borders between its runs, then the stretches of border with the row above. */
static void find_edges(smrf_found_edges_t *shared, const smrf_map_u16_t *cells)
{
    smrf_found_edges_t found = *shared;
    const int width = cells->width;
    int64_t squares[MOST_CELLS + 1];
    sum_squares(squares, width);
    uint64_t starts[MOST_CELLS / WORD_BITS + 1] = {0}; /* of the row above, and then of this one */
    uint16_t sides[MOST_CELLS + LIST_SPILL], firsts[MOST_CELLS + LIST_SPILL],
        ends[MOST_CELLS + LIST_SPILL];
    for (int64_t y = 0; y < cells->height; y++) {
        const uint16_t *row = SMRF_ROW(*cells, y), *upper = y ? row - cells->stride : row;
        uint16_t *side = sides, *first = firsts, *end = ends;
        uint64_t open = 0; /* whether a stretch reaches the word's start */
        for (int x = 0; x < width; x += WORD_BITS) {
            const uint64_t own = run_starts(row, x, width);
            const uint64_t breaks = own | starts[x / WORD_BITS] | (x == 0);
            const uint64_t differ = changes_u16(row + x, upper + x);
            starts[x / WORD_BITS] = own;
            side = list_bits(side, own, x);
            first = list_bits(first, breaks & differ, x);
            end = list_bits(end, breaks & (differ << 1 | open), x);
            open = differ >> (WORD_BITS - 1);
        }
        if (end - ends < first - firsts)
            *end = (uint16_t)width;
        for (const uint16_t *at = sides; at < side; at++) {
            smrf_point_sums_t *border = border_between(&found, row[*at - 1], row[*at]);
            const int64_t x = 2 * (int64_t)*at - 1;
            border->count++;
            border->x += x;
            border->y += 2 * y;
            border->xx += x * x;
            border->xy += x * (2 * y);
            border->yy += 4 * y * y;
        }
        for (ptrdiff_t i = 0; i < first - firsts; i++)
            add_row(border_between(&found, upper[firsts[i]], row[firsts[i]]), squares, firsts[i],
                    ends[i], 2 * y - 1);
    }
    *shared = found;
}

/* The next run overwrites what a store spills. */
static void renumber(const smrf_segments_t *segments, const uint16_t *numbers)
{
    const smrf_runs_t runs = segments->runs;
    uint16_t fresh[MOST_CELLS + VEC_16S];
    for (int y = 0; y < segments->cells.height; y++) {
        uint16_t *row = SMRF_ROW(segments->cells, y);
        for (int i = runs.row_start[y], end = runs.row_start[y + 1]; i < end; i++) {
            const smrf_run_t run = runs.items[i];
            const vec_u16_t number = vec_splat_u16(numbers[row[run.first]]);
            int x = run.first;
            do
                memcpy(fresh + x, &number, RUN_LANES * sizeof *fresh);
            while ((x += RUN_LANES) < run.end);
        }
        memcpy(row, fresh, (size_t)segments->cells.width * sizeof *row);
    }
}

const smrf_segments_kernels_t SMRF_TIER(smrf_segments_kernels) = {find_runs, sum_cells, find_edges,
                                                                  renumber};
