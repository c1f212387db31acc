#include "core/base/regions.h"

#include "core/base/numbers.h"

#include <stdlib.h>

static bool find_runs(smrf_runs_t *runs, smrf_arena_t *arena, const smrf_map_u16_t *map,
                      int tolerance)
{
    smrf_run_t *items = SMRF_NEW(arena, smrf_run_t, (size_t)map->width * (size_t)map->height);
    int *row_start = SMRF_NEW(arena, int, map->height + 1);
    if (!items || !row_start)
        return false;
    int count = 0;
    for (int y = 0; y < map->height; y++) {
        const uint16_t *row = SMRF_ROW(*map, y);
        row_start[y] = count;
        /* Written without a branch, which would be mispredicted at every run. */
        for (int x = 1; x < map->width; x++) {
            items[count].end = (uint16_t)x;
            count += (unsigned)(row[x] - row[x - 1] + tolerance) > 2u * (unsigned)tolerance;
        }
        items[count++].end = (uint16_t)map->width;
        items[row_start[y]].first = 0;
        for (int i = row_start[y] + 1; i < count; i++)
            items[i].first = items[i - 1].end;
    }
    row_start[map->height] = count;
    *runs = (smrf_runs_t){items, row_start, count};
    return true;
}

static int find_root(int *root, int run)
{
    while (root[run] != run) {
        root[run] = root[root[run]];
        run = root[run];
    }
    return run;
}

static void join_to_row_above(smrf_regions_t *regions, const smrf_map_u16_t *map, int y,
                              int tolerance)
{
    const smrf_runs_t *runs = &regions->runs;
    const uint16_t *upper = SMRF_ROW(*map, y - 1), *lower = SMRF_ROW(*map, y);
    int above = runs->row_start[y - 1], below = runs->row_start[y];
    for (int x = 0; x < map->width;) {
        const int end = smrf_min(runs->items[above].end, runs->items[below].end);
        while (tolerance > 0 && x < end - 1 && abs(upper[x] - lower[x]) > tolerance)
            x++;
        if (abs(upper[x] - lower[x]) <= tolerance) {
            const int a = find_root(regions->root, above), b = find_root(regions->root, below);
            regions->root[smrf_max(a, b)] = smrf_min(a, b);
        }
        above += runs->items[above].end == end;
        below += runs->items[below].end == end;
        x = end;
    }
}

bool smrf_regions_find(smrf_regions_t *regions, smrf_arena_t *arena, const smrf_map_u16_t *map,
                       int tolerance)
{
    if (!find_runs(&regions->runs, arena, map, tolerance))
        return false;
    const smrf_runs_t *runs = &regions->runs;
    int *root = regions->root = SMRF_NEW(arena, int, runs->count);
    int *cells = regions->cells = SMRF_ZERO(arena, int, runs->count);
    if (!root || !cells)
        return false;
    for (int i = 0; i < runs->count; i++)
        root[i] = i;
    for (int y = 1; y < map->height; y++)
        join_to_row_above(regions, map, y, tolerance);
    for (int i = 0; i < runs->count; i++) { /* a parent always comes before its child */
        root[i] = root[root[i]];
        cells[root[i]] += runs->items[i].end - runs->items[i].first;
    }
    return true;
}
