/* The inside of a snapshot, which the files of core/refine share. */
#ifndef SMRF_REFINE_SNAPSHOT_H
#define SMRF_REFINE_SNAPSHOT_H

#include "core/base/context.h"
#include "core/base/error.h"
#include "core/refine/patches.h"
#include "core/refine/scorer.h"

struct smrf_snapshot {
    smrf_result_t result;
    smrf_image_t left;
    smrf_patches_t patches;
    smrf_hint_nets_t nets;
    int *segment_areas; /* in the image that was sent, which for a raw camera is not the frame's */
    float unit_px;      /* the side of a fine segment, which lengths are measured in */
    smrf_arena_t memory;
};

#endif
