/* Moving about the graph of segments. */
#ifndef SMRF_SEGMENT_NEIGHBOURS_H
#define SMRF_SEGMENT_NEIGHBOURS_H

#include "core/base/random.h"
#include "core/frame/segments.h"

static inline int smrf_degree(const smrf_segments_t *segments, int segment)
{
    return segments->incident_start[segment + 1] - segments->incident_start[segment];
}

/* Counts round and round the segment's neighbours. A lone segment is its own neighbour. */
static inline int smrf_neighbour(const smrf_segments_t *segments, int segment, int which)
{
    const int degree = smrf_degree(segments, segment);
    if (degree == 0)
        return segment;
    const int edge = segments->incident[segments->incident_start[segment] + which % degree];
    return smrf_edge_other(segments->edges[edge], segment);
}

/* Where a random walk of two to eight steps ends. */
static inline int smrf_wander(smrf_random_t *random, const smrf_segments_t *segments, int segment)
{
    for (int steps = 2 + smrf_random_below(random, 7); steps > 0; steps--)
        segment = smrf_neighbour(segments, segment, smrf_random_below(random, SMRF_NO_SEGMENT));
    return segment;
}

/* The edge of two segments that touch. */
static inline int smrf_edge_between(const smrf_segments_t *segments, int one, int other)
{
    int slot = segments->incident_start[one];
    while (smrf_edge_other(segments->edges[segments->incident[slot]], one) != other)
        slot++;
    return segments->incident[slot];
}

#endif
