/* Junctions: the points where three or four segments meet, and the labellings of their boundaries
 * that a real scene can give. */
#ifndef SMRF_DEPTH_PCBP_JUNCTION_H
#define SMRF_DEPTH_PCBP_JUNCTION_H

#include "core/frame/segments.h"

#define SMRF_BOUNDARY_LABELS 4
#define SMRF_MAX_ARMS 4

/* Going round the point, arm k lies between the k-th segment and the next. */
typedef struct {
    int arms;
    int edges[SMRF_MAX_ARMS];
    bool reversed[SMRF_MAX_ARMS]; /* the k-th segment is its edge's second */
} smrf_junction_t;

/* An energy for each label of each arm, by smrf_boundary_t. */
typedef struct {
    float of[SMRF_MAX_ARMS][SMRF_BOUNDARY_LABELS];
} smrf_arm_costs_t;

/* Returns their number. With junctions NULL it only counts them. */
int smrf_junctions_find(smrf_junction_t *junctions, const smrf_segments_t *segments);

/* boundaries has a label for every edge of the graph. */
bool smrf_junction_possible(const smrf_junction_t *junction, const uint8_t *boundaries);

/* For each label of one arm, the soft minimum over the other arms' labels of their costs, plus
 * penalty where the labelling is impossible. The arm's own costs are left out. */
void smrf_junction_message(float message[SMRF_BOUNDARY_LABELS], const smrf_junction_t *junction,
                           int arm, const smrf_arm_costs_t *costs, float penalty,
                           float temperature);

#endif
