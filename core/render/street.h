/* Streets, drawn as rectified stereo pairs with their exact truth. The plain street's camera is
 * mounted like KITTI's: 1.65 m above the road, 81 degrees wide, with a baseline of 0.54 m. */
#ifndef SMRF_RENDER_STREET_H
#define SMRF_RENDER_STREET_H

#include "core/base/arena.h"
#include "core/base/pool.h"

/* The default model's classes, in its order. */
typedef enum {
    SMRF_STREET_VEHICLE,
    SMRF_STREET_GROUND,
    SMRF_STREET_BUILDING,
    SMRF_STREET_PEOPLE,
    SMRF_STREET_TREE,
    SMRF_STREET_SKY,
    SMRF_STREET_OTHER,
    SMRF_STREET_CLASSES,
} smrf_street_class_t;

/* The maps describe the centre of each left pixel. */
typedef struct {
    smrf_image_t left, right; /* RGB */
    smrf_map_f32_t disparity; /* 0 for the sky; on the plain street, under a sixth of the width */
    smrf_map_u8_t occluded;   /* 255 where the right image does not show the point, else 0 */
    smrf_map_u8_t labels;     /* smrf_street_class_t */
    smrf_map_u16_t instances; /* Cityscapes' label id x 256, + a number for a person or vehicle */
    smrf_camera_t camera;
    double pose[3][4]; /* from this left camera's coordinates to those at time 0, as in KITTI */
} smrf_street_t;

/* The seed lays out the street, and the same seed gives the same street at every size. arena owns
 * the result. pool may be NULL. */
smrf_status_t smrf_render_street(smrf_street_t *street, smrf_error_t *error, smrf_arena_t *arena,
                                 smrf_pool_t *pool, int width, int height, uint64_t seed);

/* The same street after time_s, at most SMRF_DRIVE_SECONDS, of a drive. The camera weaves and nods
 * down its lane at 8 m/s, behind a car at 7 m/s. Another comes towards it at 5 m/s, and a person
 * crosses the road. */
#define SMRF_DRIVE_SECONDS 10
smrf_status_t smrf_render_drive(smrf_street_t *street, smrf_error_t *error, smrf_arena_t *arena,
                                smrf_pool_t *pool, int width, int height, uint64_t seed,
                                double time_s);

/* A street of another kind for each seed, through a camera of its own, to learn from. Small gaps in
 * foliage and fences have those labels, and the disparity of what lies behind. */
smrf_status_t smrf_render_varied(smrf_street_t *street, smrf_error_t *error, smrf_arena_t *arena,
                                 smrf_pool_t *pool, int width, int height, uint64_t seed);

#endif
