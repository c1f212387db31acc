/* What stereo says about a segment, as bytes for the net. Everything goes by metres, angles and
 * shares, so it means the same for every camera. */
#ifndef SMRF_LABEL_SURFACE_DEPTH_CUES_H
#define SMRF_LABEL_SURFACE_DEPTH_CUES_H

#include "core/label/surface/ground.h"
#include "core/nn/nn.h"

#define SMRF_DISTANCE_GAIN 0.55f /* SMRF_DEPTH_DISTANCE is this times the log of the depth */

enum {
    SMRF_DEPTH_KNOWN,
    SMRF_DEPTH_DISTANCE,
    SMRF_DEPTH_HEIGHT,     /* above the ground */
    SMRF_DEPTH_LOW_HEIGHT, /* the same, finely, for the lowest half metre */
    SMRF_DEPTH_OFF_AXIS,
    SMRF_DEPTH_MATCHED, /* the share of its cells */
    SMRF_DEPTH_FACES_UP,
    SMRF_DEPTH_FACES_SIDEWAYS,
    SMRF_DEPTH_STANDS_OUT,   /* from its farthest neighbour */
    SMRF_DEPTH_STANDS_BACK,  /* from its nearest */
    SMRF_DEPTH_TOP,          /* the height of the thing that it is part of */
    SMRF_DEPTH_AROUND_ROUGH, /* the rest are means over its neighbours */
    SMRF_DEPTH_AROUND_LOW_HEIGHT,
    SMRF_DEPTH_AROUND_MATCHED,
    SMRF_DEPTH_AROUND_FACES_UP,
    SMRF_DEPTH_AROUND_FACES_SIDEWAYS,
    SMRF_DEPTH_CUES,
};

typedef struct {
    uint8_t of[SMRF_DEPTH_CUES];
} smrf_depth_cues_t;

/* The cues of each of a frame's segments, from its context's scratch arena; NULL when that runs
 * out. */
smrf_depth_cues_t *smrf_depth_cues_make(const smrf_frame_t *frame, const smrf_surface_t *surfaces,
                                        const smrf_ground_t *ground);

/* Sets the cues that depend only on where a point is. */
void smrf_depth_cues_place(smrf_depth_cues_t *cues, const smrf_ground_t *ground, smrf_vec3_t point);

smrf_depth_cues_t smrf_depth_cues_unknown(void);

#endif
