#include "core/depth/plane/samples.h"

#include "core/segment/neighbours.h"

#include <string.h>

#define SPILL_CELLS                                                                                \
    8 /* a run is written so many at a time, and each list has room for the excess */

_Static_assert(sizeof(smrf_cell_t) == sizeof(uint32_t), "a cell is a word, with x in its low half");

static void put(smrf_cell_lists_t *lists, int list, int x, int y)
{
    lists->items[lists->end[list]++] = (smrf_cell_t){(uint16_t)x, (uint16_t)y};
}

static bool open_lists(smrf_cell_lists_t *lists, smrf_arena_t *arena, int count)
{
    lists->start = SMRF_NEW(arena, int, count);
    lists->end = SMRF_NEW(arena, int, count);
    return !arena->failed;
}

/* Given each list's length as its end, makes room for filling them. */
static bool make_room(smrf_cell_lists_t *lists, smrf_arena_t *arena, int count)
{
    int total = 0;
    for (int k = 0; k < count; k++) {
        const int length = lists->end[k];
        lists->start[k] = lists->end[k] = total;
        total += length;
    }
    lists->items = SMRF_NEW(arena, smrf_cell_t, total);
    return lists->items != NULL;
}

bool smrf_list_segment_cells(smrf_cell_lists_t *lists, smrf_arena_t *arena,
                             const smrf_segments_t *segments)
{
    if (!open_lists(lists, arena, segments->count))
        return false;
    for (int i = 0; i < segments->count; i++)
        lists->end[i] = (int)segments->items[i].cells.count + SPILL_CELLS;
    if (!make_room(lists, arena, segments->count))
        return false;
    const smrf_runs_t runs = segments->runs;
    const smrf_cell_lists_t own = *lists;
    for (int y = 0; y < segments->cells.height; y++) {
        const uint16_t *row = SMRF_ROW(segments->cells, y);
        for (int i = runs.row_start[y], end = runs.row_start[y + 1]; i < end; i++) {
            const smrf_run_t run = runs.items[i];
            smrf_cell_t *to = own.items + own.end[row[run.first]];
            own.end[row[run.first]] += run.end - run.first;
            for (uint32_t x = run.first; x < run.end; x += SPILL_CELLS, to += SPILL_CELLS) {
                uint32_t cells[SPILL_CELLS];
                for (uint32_t k = 0; k < SPILL_CELLS; k++)
                    cells[k] = ((uint32_t)y << 16 | x) + k;
                memcpy(to, cells, sizeof cells);
            }
        }
    }
    return true;
}

bool smrf_list_band_cells(smrf_cell_lists_t *lists, smrf_arena_t *arena,
                          const smrf_segments_t *segments)
{
    if (!open_lists(lists, arena, segments->edge_count))
        return false;
    for (int e = 0; e < segments->edge_count; e++)
        lists->end[e] = 2 * (int)segments->borders[e].count;
    if (!make_room(lists, arena, segments->edge_count))
        return false;
    for (int y = segments->cells.height - 1; y >= 0; y--)
        for (int x = segments->cells.width - 1; x >= 0; x--)
            for (int up = 1; up >= 0; up--) {
                const int other_x = x - !up, other_y = y - up;
                if (other_x < 0 || other_y < 0)
                    continue;
                const int here = SMRF_ROW(segments->cells, y)[x];
                const int there = SMRF_ROW(segments->cells, other_y)[other_x];
                if (here == there)
                    continue;
                const int edge = smrf_edge_between(segments, here, there);
                put(lists, edge, other_x, other_y);
                put(lists, edge, x, y);
            }
    return true;
}
