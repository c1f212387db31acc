/* Segments of countable classes, grouped by where they are in 3D. A cluster is an object where the
 * model has no object net, and otherwise tells the net where to look. */
#ifndef SMRF_OBJECTS_CLUSTERS_H
#define SMRF_OBJECTS_CLUSTERS_H

#include "core/frame/frame.h"
#include "core/model/model.h"

#define SMRF_LEAST_BELIEF 0.5f /* in countable classes, of a segment that is clustered */

/* In pixels of the rectified left image, whose edges are at 0 and its width. */
typedef struct {
    float left, top, right, bottom;
} smrf_bounds_t;

static inline smrf_bounds_t smrf_bounds_join(smrf_bounds_t a, smrf_bounds_t b)
{
    return (smrf_bounds_t){smrf_minf(a.left, b.left), smrf_minf(a.top, b.top),
                           smrf_maxf(a.right, b.right), smrf_maxf(a.bottom, b.bottom)};
}

typedef struct {
    smrf_bounds_t bounds;
    float cells;
    int seed; /* a segment near the middle */
} smrf_cluster_t;

typedef struct {
    const smrf_frame_t *frame;
    uint8_t class_kinds[SMRF_MAX_CLASSES];
    int *members, member_count; /* the segments that were open when clusters were last found */
    /* The next five are by segment. */
    float *belief;      /* in any countable class */
    uint8_t *kind;      /* of its likeliest countable class; see smrf_model_kind */
    bool *open;         /* it is to be clustered. The caller may close segments */
    float *disparity;   /* of an open one, with doffs added */
    int *cluster_of;    /* of an open one */
    smrf_edge_t *links; /* between open segments of one kind and like depth, the likest first */
    int link_count, count;
    smrf_cluster_t *items; /* the largest first */
    struct smrf_cluster_sums *sums;
} smrf_clusters_t;

/* Opens the segments whose belief is over least_belief. The frame has its beliefs and disparity.
 * Memory comes from scratch; false when that runs out. */
bool smrf_clusters_prepare(smrf_clusters_t *clusters, const smrf_frame_t *frame,
                           float least_belief);

/* Groups the open segments anew. */
void smrf_clusters_find(smrf_clusters_t *clusters);

#endif
