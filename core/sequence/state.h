/* What one frame of a sequence hands to the next, and its form as bytes: a header, then each map's
 * rows with no padding, all little-endian. Jobs store it, so a changed form needs a new mark. */
#ifndef SMRF_SEQUENCE_STATE_H
#define SMRF_SEQUENCE_STATE_H

#include "core/model/model.h"
#include "core/sequence/motion/odometry.h"

#define SMRF_MAX_TRACKS 255
#define SMRF_MAX_COST_PIXELS (1 << 18)
#define SMRF_FARTHEST_M 1e9

/* An object that has been followed. Lengths are in baselines, along the camera's axes. */
typedef struct {
    int32_t number;    /* which no other track of the sequence has */
    int32_t id;        /* its object's, from 1 to SMRF_MAX_TRACKS */
    int32_t kind;      /* see smrf_model_kind */
    int32_t missed;    /* frames since it was last seen */
    float position[3]; /* of the middle of what was seen */
    float velocity[3]; /* over the ground, in baselines a second */
    float variance;    /* of that, in (m/s)^2; below 0 until it has been measured */
} smrf_track_t;

/* Stored as it lies in memory. */
typedef struct {
    char mark[8];
    int32_t width, height; /* of the frame */
    int32_t index;         /* of the frame in its sequence */
    int32_t track_count, tracks_made;
    int32_t cost_width, cost_height, cost_step; /* the size of costs, and the bytes of a pixel */
    int32_t variant, class_count;               /* with the model's version, what the costs mean */
    char model[SMRF_MODEL_VERSION_BYTES + 7];
    smrf_camera_t camera; /* fx to baseline_m; a usual view, with no baseline, for no calibration */
    double time_s;        /* NaN where it is not known */
    smrf_rigid_t pose;    /* from this camera's coordinates to the first one's, in metres */
    smrf_rigid_t motion;  /* from the previous camera's to this one's, in baselines */
    double penalty;       /* how much of the costs, on average, is penalties on changing a label */
    smrf_disparity_bias_t bias;
} smrf_state_header_t;

typedef struct {
    smrf_state_header_t header;
    smrf_thumbnail_t thumbnail;
    smrf_track_t tracks[SMRF_MAX_TRACKS];
    smrf_map_u8_t instances; /* of the thumbnail's size: an object's id, or 0. Only with tracks */
    /* For each pixel of a grid over the frame, how much less likely each class is than the best,
     * in the units of a net's logits. SMRF_ALIGN bytes past the end may be read. */
    const uint8_t *costs;
} smrf_state_t;

size_t smrf_state_size(const smrf_state_header_t *header);

/* A bound on that, for a frame of this size and this many classes. */
size_t smrf_state_most_bytes(int width, int height, int class_count);

/* Refuses, with "bad_state", bytes that smrf_state_write would not have written. */
smrf_status_t smrf_state_read_header(smrf_state_header_t *header, smrf_error_t *error,
                                     const uint8_t *bytes, size_t size);

/* The rest, after the header has been read into the state. The costs stay borrowed from the bytes,
 * and the maps come from the arena. */
smrf_status_t smrf_state_read(smrf_state_t *state, smrf_error_t *error, smrf_arena_t *arena,
                              const uint8_t *bytes);

/* Writes all but the costs, and returns where they go. */
uint8_t *smrf_state_write(uint8_t *bytes, const smrf_state_t *state);

#endif
