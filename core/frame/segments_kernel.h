/* The passes over a map of segments that smrf_segments_describe makes. */
#ifndef SMRF_FRAME_SEGMENTS_KERNEL_H
#define SMRF_FRAME_SEGMENTS_KERNEL_H

#include "core/frame/segments.h"
#include "core/simd/dispatch.h"

/* Exact sums over points whose coordinates count half cells, which are pixels. */
typedef struct {
    int64_t count, x, y, xx, xy, yy;
} smrf_point_sums_t;

typedef struct {
    smrf_point_sums_t cells;
    uint64_t lu, v; /* the colour; u is in the upper half */
} smrf_segment_sums_t;

typedef struct {
    uint32_t key; /* an edge's first segment above its second; 0 for a free slot */
    int edge;
} smrf_edge_slot_t;

/* Edges in the order in which they are found. Where they fill the room, some may be missing. */
typedef struct {
    smrf_edge_slot_t *slots; /* a hash table that starts as zeros, with more slots than room */
    uint32_t *keys;          /* an edge each, as is the next */
    smrf_point_sums_t *borders;
    int slot_bits, room, count;
} smrf_found_edges_t;

typedef struct {
    /* Fills in runs, which has room for a run a cell. */
    void (*find_runs)(smrf_runs_t *runs, const smrf_map_u16_t *cells);
    /* Adds to each segment's sums. */
    void (*sum_cells)(smrf_segment_sums_t *sums, const smrf_segments_t *segments,
                      const smrf_map_u8_t luv[3]);
    void (*find_edges)(smrf_found_edges_t *found, const smrf_map_u16_t *cells);
    /* Gives the cells of segment i the number numbers[i]. */
    void (*renumber)(const smrf_segments_t *segments, const uint16_t *numbers);
} smrf_segments_kernels_t;

SMRF_DECLARE_KERNELS(smrf_segments_kernels_t, smrf_segments_kernels);

#endif
