/* The inside of a snapshot, which the files of core/refine share. */
#ifndef SMRF_REFINE_SNAPSHOT_H
#define SMRF_REFINE_SNAPSHOT_H

#include "core/base/context.h"
#include "core/base/error.h"
#include "core/refine/likeness.h"
#include "core/refine/shapes.h"

/* A segment's pixels in the image that was sent, which for a raw camera is not the frame's. */
typedef struct {
    int area;
    smrf_box_t box;
} smrf_footprint_t;

struct smrf_snapshot {
    smrf_result_t result;
    smrf_image_t left;
    float *node_energy, *edge_energy;
    smrf_footprint_t *footprints;
    smrf_likeness_t likeness;
    smrf_arena_t memory;
};

/* A bit for each class that a pixel or segment may have. */
typedef uint64_t smrf_class_set_t;

static inline smrf_class_set_t smrf_every_class(int class_count)
{
    return UINT64_MAX >> (SMRF_MAX_CLASSES - class_count);
}

static inline bool smrf_class_set_has(smrf_class_set_t set, int label)
{
    return set >> label & 1;
}

#endif
