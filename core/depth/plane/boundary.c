/* Boundary labels (Yamaguchi et al., ECCV 2012 and 2014). With D the squared difference of the two
 * planes, coplanar costs the mean of D over both segments, a hinge costs HINGE_COST plus its mean
 * along the border, and an occlusion costs OCCLUSION_COST. The papers' costs are 5 and 15 squared
 * pixels; these are lower, so that a car stands out from a wall 3 px behind it. */
#include "core/depth/plane/boundary.h"

#include "core/frame/stages.h"

#define HINGE_COST 1.0f
#define OCCLUSION_COST 5.0f

static smrf_boundary_t cheapest_label(const smrf_frame_t *frame, int e)
{
    const smrf_edge_t edge = frame->segments.edges[e];
    const smrf_plane_t *p = &frame->planes[edge.first], *q = &frame->planes[edge.second];
    const smrf_moments_t *border = &frame->segments.borders[e];
    const smrf_moments_t *first = &frame->segments.items[edge.first].cells;
    const smrf_moments_t *second = &frame->segments.items[edge.second].cells;
    const float coplanar = (first->count * smrf_plane_gap(p, q, first) +
                            second->count * smrf_plane_gap(p, q, second)) /
                           (first->count + second->count);
    const float hinge = HINGE_COST + smrf_plane_gap(p, q, border);
    if (coplanar <= hinge && coplanar <= OCCLUSION_COST)
        return SMRF_COPLANAR;
    if (hinge <= OCCLUSION_COST)
        return SMRF_HINGE;
    return smrf_plane_at(p, border->x, border->y) > smrf_plane_at(q, border->x, border->y)
               ? SMRF_FIRST_IN_FRONT
               : SMRF_SECOND_IN_FRONT;
}

static void label_edges(void *job, int first, int end, int thread)
{
    (void)thread;
    smrf_frame_t *frame = job;
    for (int e = first; e < end; e++)
        frame->boundaries[e] = (uint8_t)cheapest_label(frame, e);
}

smrf_status_t smrf_label_boundaries(smrf_frame_t *frame)
{
    frame->boundaries = SMRF_NEW(&frame->context->kept, uint8_t, frame->segments.edge_count);
    if (frame->boundaries)
        smrf_pool_spans(frame->context->pool, frame->segments.edge_count, 1024, label_edges, frame);
    return frame->boundaries ? SMRF_OK : smrf_fail_memory(frame->error);
}
