/* The object net's input: a rectangle of the frame, resampled to a square. */
#ifndef SMRF_OBJECTS_WINDOW_H
#define SMRF_OBJECTS_WINDOW_H

#include "core/objects/clusters.h"

#define SMRF_WINDOW_SIDE 32
#define SMRF_ODDS_ONE 10 /* a log of odds of 1, in an input byte */

enum {
    SMRF_WINDOW_LUMA, /* four channels: the quarters of the pixel */
    SMRF_WINDOW_U = 4,
    SMRF_WINDOW_V,
    SMRF_WINDOW_ODDS,       /* that the pixel is of the seed's kind, by the labels */
    SMRF_WINDOW_OTHER_ODDS, /* that it is of another countable one */
    SMRF_WINDOW_SEED,       /* a peak at the seed */
    SMRF_WINDOW_ASPECT,     /* of the rectangle */
    SMRF_WINDOW_DISPARITY,  /* of the seed, or 0 where there is no depth; the rest need depth */
    SMRF_WINDOW_BEHIND,     /* the seed, in metres */
    SMRF_WINDOW_BEHIND_SHARE,
    SMRF_WINDOW_ASIDE,
    SMRF_WINDOW_HEIGHT, /* above the ground */
    SMRF_WINDOW_LOW_HEIGHT,
    SMRF_WINDOW_CHANNELS,
};

/* What windows are cut from. All borrowed. */
typedef struct {
    smrf_map_u8_t grey, chroma[2]; /* by pixel; by cell */
    smrf_map_u16_t segments;       /* by cell */
    const uint8_t *odds, *kinds;   /* by segment: an input byte; see smrf_model_kind */
    smrf_map_f32_t disparity;      /* by pixel, or by cell with a disparity_shift of 1 */
    int disparity_shift;
    smrf_camera_t camera; /* depth is left out where baseline_m is 0 */
    smrf_ground_plane_t ground;
} smrf_window_source_t;

typedef struct {
    smrf_bounds_t bounds; /* may reach past the frame; right < left mirrors the window */
    int seed_x, seed_y;   /* a pixel of the frame */
} smrf_window_t;

/* Of a frame in the pipeline. False when scratch memory runs out. */
bool smrf_window_source_make(smrf_window_source_t *source, const smrf_clusters_t *clusters);

/* The window for something that seems to fill these bounds. */
smrf_bounds_t smrf_window_round(smrf_bounds_t bounds);

smrf_window_t smrf_window_of_cluster(const smrf_clusters_t *clusters, int cluster);

/* Of a window's count columns (axis 0) or rows, the frame's pixel at each one's centre; -1 where
 * that is outside the frame, whose side is limit. */
void smrf_window_places(int *places, int count, smrf_bounds_t bounds, int axis, int limit);

#endif
