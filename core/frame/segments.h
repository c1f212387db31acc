/* Superpixels and the graph of those that touch, which the planes and the labels share. They live
 * on the cell grid of core/frame/frame.h; every coordinate here is in pixels. */
#ifndef SMRF_FRAME_SEGMENTS_H
#define SMRF_FRAME_SEGMENTS_H

#include "core/base/context.h"
#include "core/base/regions.h"

#define SMRF_MOST_SEGMENTS 30000 /* roughly: segments grow so that a frame has no more */

/* A set of points: their number, mean and covariance. The mean squared difference of two planes
 * over the set follows from these alone. */
typedef struct {
    float count, x, y, xx, xy, yy;
} smrf_moments_t;

typedef struct {
    smrf_moments_t cells; /* of its cells' centres */
    float luv[3];         /* mean colour, in the units of smrf_frame_t.luv */
} smrf_segment_t;

typedef struct {
    int count;            /* below SMRF_NO_SEGMENT; none is empty */
    float step_px;        /* the side of a typical segment */
    float unit_px;        /* the same for fine segments, whichever these are */
    smrf_map_u16_t cells; /* each cell's segment */
    smrf_runs_t runs;     /* of that map */
    smrf_segment_t *items;

    int edge_count;
    smrf_edge_t *edges;      /* sorted by first */
    smrf_moments_t *borders; /* an edge each: the points midway between its touching cells */
    /* Segment i's edges are incident[incident_start[i]] up to incident[incident_start[i + 1]]. */
    int *incident_start, *incident;
} smrf_segments_t;

static inline int smrf_edge_other(smrf_edge_t edge, int segment)
{
    return edge.first + edge.second - segment;
}

/* Given count and cells, drops empty segments, renumbering the rest in order, and fills in every
 * other field from the context's kept arena. False when memory runs out. */
bool smrf_segments_describe(smrf_segments_t *segments, smrf_context_t *context,
                            const smrf_map_u8_t luv[3]);

/* Gives the cells of segment i the number numbers[i], and changes nothing else. */
void smrf_segments_renumber(const smrf_segments_t *segments, const smrf_context_t *context,
                            const uint16_t *numbers);

#endif
