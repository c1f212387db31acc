#include "core/plane/samples.h"

#include "core/segment/neighbours.h"

/* Lists are made in two visits to the map: one counts, and one fills each list from its end. */
typedef void visit_fn(smrf_cell_lists_t *lists, const smrf_segments_t *segments);

static void put(smrf_cell_lists_t *lists, int list, int x, int y)
{
    if (lists->items)
        lists->items[--lists->start[list]] = (smrf_cell_t){(uint16_t)x, (uint16_t)y};
    else
        lists->start[list]++;
}

static bool make_lists(smrf_cell_lists_t *lists, smrf_arena_t *arena,
                       const smrf_segments_t *segments, int count, visit_fn *visit)
{
    *lists = (smrf_cell_lists_t){.start = SMRF_ZERO(arena, int, count + 1)};
    if (!lists->start)
        return false;
    visit(lists, segments);
    for (int k = 0; k < count; k++)
        lists->start[k + 1] += lists->start[k];
    lists->items = SMRF_NEW(arena, smrf_cell_t, lists->start[count]);
    if (lists->items)
        visit(lists, segments);
    return lists->items != NULL;
}

static void visit_segments(smrf_cell_lists_t *lists, const smrf_segments_t *segments)
{
    for (int y = segments->cells.height - 1; y >= 0; y--)
        for (int x = segments->cells.width - 1; x >= 0; x--)
            put(lists, SMRF_ROW(segments->cells, y)[x], x, y);
}

static void visit_bands(smrf_cell_lists_t *lists, const smrf_segments_t *segments)
{
    for (int y = 0; y < segments->cells.height; y++)
        for (int x = 0; x < segments->cells.width; x++)
            for (int up = 0; up < 2; up++) {
                const int other_x = x - !up, other_y = y - up;
                if (other_x < 0 || other_y < 0)
                    continue;
                const int here = SMRF_ROW(segments->cells, y)[x];
                const int there = SMRF_ROW(segments->cells, other_y)[other_x];
                if (here == there)
                    continue;
                const int edge = smrf_edge_between(segments, here, there);
                put(lists, edge, x, y);
                put(lists, edge, other_x, other_y);
            }
}

bool smrf_list_segment_cells(smrf_cell_lists_t *lists, smrf_arena_t *arena,
                             const smrf_segments_t *segments)
{
    return make_lists(lists, arena, segments, segments->count, visit_segments);
}

bool smrf_list_band_cells(smrf_cell_lists_t *lists, smrf_arena_t *arena,
                          const smrf_segments_t *segments)
{
    return make_lists(lists, arena, segments, segments->edge_count, visit_bands);
}
