/* What the renderer draws. Here x runs right, y up from the road and z down the street, in metres.
 * The left camera is at (0, SMRF_EYE_HEIGHT_M, 0). */
#ifndef SMRF_RENDER_SCENE_H
#define SMRF_RENDER_SCENE_H

#include "core/render/street.h"

#define SMRF_EYE_HEIGHT_M 1.65f
#define SMRF_LEFT_KERB_M (-7.2f)
#define SMRF_RIGHT_KERB_M 4.3f
#define SMRF_MAX_SOLIDS 2048
#define SMRF_MAX_CUTS 4

/* A point, a direction or a linear RGB colour. The fourth lane is padding. */
typedef float smrf_xyz_t __attribute__((vector_size(16)));
#define SMRF_XYZ(x, y, z) ((smrf_xyz_t){x, y, z, 0})

static inline float smrf_xyz_dot(smrf_xyz_t a, smrf_xyz_t b)
{
    const smrf_xyz_t product = a * b;
    return product[0] + product[1] + product[2];
}

static inline smrf_xyz_t smrf_xyz_unit(smrf_xyz_t v)
{
    return v / __builtin_sqrtf(smrf_xyz_dot(v, v));
}

typedef enum {
    SMRF_MATERIAL_PLAIN,
    SMRF_MATERIAL_ROAD,
    SMRF_MATERIAL_PAVEMENT,
    SMRF_MATERIAL_FACADE,
    SMRF_MATERIAL_LEAVES, /* has gaps that rays pass through */
    SMRF_MATERIAL_BODY,
    SMRF_MATERIAL_CABIN,
    SMRF_MATERIAL_WHEEL,
    SMRF_MATERIAL_SIGN,
} smrf_material_t;

/* A convex solid: the points centre + half * q where q is within [-1, 1] on each axis,
 * |round * q| <= 1, and dot(cut, q) <= 1 for every cut. So round is 0 for a box, 1 for an
 * ellipsoid, and 1 on two axes for a cylinder. */
typedef struct {
    smrf_xyz_t centre, half, round, colour;
    smrf_xyz_t cuts[SMRF_MAX_CUTS];
    smrf_xyz_t velocity; /* in metres a second */
    smrf_xyz_t moved;    /* from where it was laid out; its texture moves with it */
    int cut_count;
    smrf_material_t material;
    smrf_street_class_t label;
} smrf_solid_t;

typedef struct {
    smrf_solid_t solids[SMRF_MAX_SOLIDS];
    int count;
    smrf_xyz_t sun; /* the unit vector towards it */
} smrf_scene_t;

/* solid is NULL where a ray meets the sky. */
typedef struct {
    const smrf_solid_t *solid;
    smrf_xyz_t point, normal;
    float distance; /* in lengths of the ray's direction */
} smrf_hit_t;

void smrf_scene_lay_out(smrf_scene_t *scene, uint64_t seed);

/* Lets time pass, and shifts the scene so that a camera that has travelled is back in its place. */
void smrf_scene_advance(smrf_scene_t *scene, float time_s, smrf_xyz_t travelled);

#endif
