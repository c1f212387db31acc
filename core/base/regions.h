/* Connected regions of a map, found on its runs. */
#ifndef SMRF_BASE_REGIONS_H
#define SMRF_BASE_REGIONS_H

#include "core/base/arena.h"

/* Cells first to end - 1 of a row, each within the tolerance of the one before. */
typedef struct {
    uint16_t first, end;
} smrf_run_t;

typedef struct {
    smrf_run_t *items;
    int *row_start; /* row y holds items[row_start[y]] up to items[row_start[y + 1]] */
    int count;
} smrf_runs_t;

typedef struct {
    smrf_runs_t runs;
    int *root;  /* a run each: the first run of its region */
    int *cells; /* at a root: its region's size */
} smrf_regions_t;

/* Neighbours belong together when they differ by at most tolerance. The arena owns the result.
 * False when memory runs out. */
bool smrf_regions_find(smrf_regions_t *regions, smrf_arena_t *arena, const smrf_map_u16_t *map,
                       int tolerance);

#endif
