/* A frame as motion is measured on it: the rectified left image and its depth, halved until they
 * are small, and a pyramid of smaller ones still.
 *
 * Depth is kept as inverse depth, baseline / Z, which is disparity / fx at any size and 0 at
 * infinity. Translations that go with it are in baselines, so motion needs no calibration. */
#ifndef SMRF_SEQUENCE_MOTION_THUMBNAIL_H
#define SMRF_SEQUENCE_MOTION_THUMBNAIL_H

#include "core/base/context.h"
#include "core/sequence/motion/rigid.h"

#define SMRF_PYRAMID_LEVELS 4
#define SMRF_TRUSTED 200 /* the trust from which a depth is good enough to build on */

typedef struct {
    float fx, fy, cx, cy;
} smrf_pinhole_t;

typedef struct {
    smrf_pinhole_t camera;
    smrf_map_u8_t grey;
    smrf_map_f32_t inverse_depth;
} smrf_pyramid_level_t;

typedef struct {
    int scale; /* the frame's pixels along one of the first level's */
    int level_count;
    smrf_pyramid_level_t levels[SMRF_PYRAMID_LEVELS];
    /* The confidence of the first level's depths; 0 for what is masked or moves by itself. */
    smrf_map_u8_t trust;
} smrf_thumbnail_t;

int smrf_thumbnail_scale(int width, int height);

/* For a frame of this size and camera. The maps, unfilled, come from the arena; false when that
 * runs out. */
bool smrf_thumbnail_allocate(smrf_thumbnail_t *thumbnail, smrf_arena_t *arena, int width,
                             int height, const smrf_camera_t *camera);

/* Fills the first level's grey from the frame's. False when scratch memory runs out. */
bool smrf_thumbnail_shrink(const smrf_thumbnail_t *thumbnail, smrf_context_t *context,
                           smrf_map_u8_t grey);

/* Each pixel of to takes the value at the centre of its block of from: the mean of two pixels
 * there, or across a step in depth one of them. */
void smrf_shrink_depth(smrf_map_f32_t to, smrf_map_f32_t from, int scale);

/* Each fills the later levels from the first. */
void smrf_thumbnail_halve_grey(const smrf_thumbnail_t *thumbnail, smrf_isa_t isa);
void smrf_thumbnail_halve_depth(const smrf_thumbnail_t *thumbnail);

/* The frame's coordinate of a first-level one, and the reverse. */
static inline float smrf_thumbnail_to_frame(const smrf_thumbnail_t *thumbnail, float at)
{
    return (at + 0.5f) * (float)thumbnail->scale - 0.5f;
}

static inline float smrf_frame_to_thumbnail(const smrf_thumbnail_t *thumbnail, float at)
{
    return (at + 0.5f) / (float)thumbnail->scale - 0.5f;
}

/* The point that a pixel shows, divided by its depth. */
static inline void smrf_pinhole_ray(double ray[3], const smrf_pinhole_t *camera, float x, float y)
{
    ray[0] = (x - camera->cx) / camera->fx;
    ray[1] = (y - camera->cy) / camera->fy;
    ray[2] = 1;
}

/* A level as the camera sees it after a motion, if nothing else has moved. */
typedef struct {
    smrf_map_f32_t x, y;          /* where each pixel goes; far outside if behind the camera */
    smrf_map_f32_t inverse_depth; /* which it has there */
    smrf_map_u8_t grey;           /* what the other image shows there, or at its nearest edge */
} smrf_warped_t;

/* Room for the first level, which serves for the others too. False when the arena runs out. */
bool smrf_warped_allocate(smrf_warped_t *warped, smrf_arena_t *arena,
                          const smrf_thumbnail_t *thumbnail);

/* Gives the maps the level's size, and fills them. */
void smrf_warp_rigidly(smrf_warped_t *warped, smrf_context_t *context,
                       const smrf_pyramid_level_t *level, const smrf_rigid_t *motion,
                       smrf_map_u8_t other);

/* Whether a place lies on the map. False for NaN. */
static inline bool smrf_lies_on(const smrf_map_u8_t *map, float x, float y)
{
    return x > -0.5f && y > -0.5f && x < (float)map->width - 0.5f && y < (float)map->height - 0.5f;
}

#endif
