#include "core/depth/plane/samples.h"

#include "core/segment/neighbours.h"

/* Lists are filled through start[k + 1], which moves from the start of list k to its end. */
static void put(smrf_cell_lists_t *lists, int list, int x, int y)
{
    lists->items[lists->start[list + 1]++] = (smrf_cell_t){(uint16_t)x, (uint16_t)y};
}

/* Given each list's length in start[k + 1], makes room for filling them. */
static bool make_room(smrf_cell_lists_t *lists, smrf_arena_t *arena, int count)
{
    int total = lists->start[0] = 0;
    for (int k = 1; k <= count; k++) {
        const int length = lists->start[k];
        lists->start[k] = total;
        total += length;
    }
    lists->items = SMRF_NEW(arena, smrf_cell_t, total);
    return lists->items != NULL;
}

bool smrf_list_segment_cells(smrf_cell_lists_t *lists, smrf_arena_t *arena,
                             const smrf_segments_t *segments)
{
    lists->start = SMRF_NEW(arena, int, segments->count + 1);
    if (!lists->start)
        return false;
    for (int i = 0; i < segments->count; i++)
        lists->start[i + 1] = (int)segments->items[i].cells.count;
    if (!make_room(lists, arena, segments->count))
        return false;
    for (int y = 0; y < segments->cells.height; y++) {
        const uint16_t *row = SMRF_ROW(segments->cells, y);
        for (int x = 0, width = segments->cells.width; x < width; x++)
            put(lists, row[x], x, y);
    }
    return true;
}

bool smrf_list_band_cells(smrf_cell_lists_t *lists, smrf_arena_t *arena,
                          const smrf_segments_t *segments)
{
    lists->start = SMRF_NEW(arena, int, segments->edge_count + 1);
    if (!lists->start)
        return false;
    for (int e = 0; e < segments->edge_count; e++)
        lists->start[e + 1] = 2 * (int)segments->borders[e].count;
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
