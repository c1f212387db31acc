/* What the renderer draws. Here x runs right, y up from the road and z down the street, in metres.
 * The left camera is at (0, eye_height_m, 0). */
#ifndef SMRF_RENDER_TRACE_SCENE_H
#define SMRF_RENDER_TRACE_SCENE_H

#include <stdbool.h>
#include <stdint.h>

#define SMRF_MAX_SOLIDS 8192
#define SMRF_MAX_CUTS 4

/* A point, a direction or a linear RGB colour. The fourth lane is padding. */
typedef float smrf_xyz_t __attribute__((vector_size(16)));
#define SMRF_XYZ(x, y, z) ((smrf_xyz_t){x, y, z, 0})

static inline float smrf_xyz_dot(smrf_xyz_t a, smrf_xyz_t b)
{
    const smrf_xyz_t product = a * b;
    return product[0] + product[1] + product[2];
}

static inline float smrf_xyz_length(smrf_xyz_t v)
{
    return __builtin_sqrtf(smrf_xyz_dot(v, v));
}

static inline smrf_xyz_t smrf_xyz_unit(smrf_xyz_t v)
{
    return v / smrf_xyz_length(v);
}

static inline smrf_xyz_t smrf_xyz_mix(smrf_xyz_t from, smrf_xyz_t to, float share)
{
    return from + (to - from) * share;
}

/* Cityscapes' label ids. */
typedef enum {
    SMRF_ID_STATIC = 4,
    SMRF_ID_ROAD = 7,
    SMRF_ID_SIDEWALK,
    SMRF_ID_PARKING,
    SMRF_ID_RAIL_TRACK,
    SMRF_ID_BUILDING,
    SMRF_ID_WALL,
    SMRF_ID_FENCE,
    SMRF_ID_GUARD_RAIL,
    SMRF_ID_BRIDGE,
    SMRF_ID_POLE = 17,
    SMRF_ID_TRAFFIC_LIGHT = 19,
    SMRF_ID_TRAFFIC_SIGN,
    SMRF_ID_VEGETATION,
    SMRF_ID_TERRAIN,
    SMRF_ID_SKY,
    SMRF_ID_PERSON, /* from here on, instances are counted */
    SMRF_ID_RIDER,
    SMRF_ID_CAR,
    SMRF_ID_TRUCK,
    SMRF_ID_BUS,
    SMRF_ID_TRAIN = 31,
    SMRF_ID_MOTORCYCLE,
    SMRF_ID_BICYCLE,
} smrf_label_id_t;

typedef struct smrf_solid smrf_solid_t;
typedef struct smrf_spot smrf_spot_t;

/* The stretch of a ray that lies inside a solid's bounds, along the solid's axes from its centre.
 */
typedef struct {
    smrf_xyz_t origin, direction;
    smrf_xyz_t normal;  /* where it enters; of any length */
    float enter, leave; /* in lengths of the direction. enter is 0 for a ray that starts inside */
    /* What leaves or bars take of a ray that passes between them. At 1 sunlight is gone, and a
     * pixel has their label, since people who label pictures do not draw round each gap. */
    float cover;
    bool to_sun;
} smrf_span_t;

typedef struct {
    /* Returns the albedo. NULL gives the solid's colour. */
    smrf_xyz_t (*paint)(smrf_spot_t *spot);
    /* Optional, for what does not fill its bounds. Moves enter and normal to where the ray meets
     * it, or returns false. */
    bool (*carve)(smrf_span_t *span, const smrf_solid_t *solid);
    float grain; /* the strength of the noise on it */
    float gloss; /* the share of the surroundings that it mirrors */
    float bulge; /* bends the shading normal away from the centre, which rounds flat panels */
} smrf_material_t;

/* Convex bounds: the points at half * q from the centre, along the axes, where q is within [-1, 1],
 * |round * q| <= 1, and dot(cut, q) <= 1 for every cut. So round is 0 for a box, 1 for an
 * ellipsoid, and 1 on two axes for a cylinder. */
struct smrf_solid {
    smrf_xyz_t centre, half, round;
    smrf_xyz_t axes[3]; /* orthonormal */
    smrf_xyz_t reach;   /* half the size of a box round it, along x, y and z */
    const smrf_material_t *material;
    int cut_count;
    smrf_xyz_t cuts[SMRF_MAX_CUTS];
    smrf_xyz_t colour;
    smrf_xyz_t velocity; /* in metres a second */
    smrf_xyz_t moved;    /* from where it was laid out; its texture moves with it */
    /* These three mean what the material makes of them. */
    float style[4];
    const void *detail;
    uint32_t seed;
    uint8_t id, instance; /* smrf_label_id_t; from 1, or 0 for what is not counted */
};

typedef struct {
    smrf_solid_t solids[SMRF_MAX_SOLIDS];
    int count;
    smrf_solid_t next; /* the id, instance, velocity and axes of the solids that are added next */
    int instances;
    smrf_xyz_t sun; /* the unit vector towards it */
    float eye_height_m;
} smrf_scene_t;

/* solid is NULL where a ray meets the sky. */
typedef struct {
    const smrf_solid_t *solid;
    const smrf_solid_t *labelled; /* the same, or a nearer one that covers the ray */
    smrf_xyz_t point, normal;
    float distance; /* in lengths of the ray's direction */
    float cover;    /* of a ray to the sun, by all that it passed */
} smrf_hit_t;

static inline smrf_xyz_t smrf_along_axes(const smrf_solid_t *solid, smrf_xyz_t v)
{
    return SMRF_XYZ(smrf_xyz_dot(solid->axes[0], v), smrf_xyz_dot(solid->axes[1], v),
                    smrf_xyz_dot(solid->axes[2], v));
}

static inline smrf_xyz_t smrf_from_axes(const smrf_solid_t *solid, smrf_xyz_t v)
{
    return solid->axes[0] * v[0] + solid->axes[1] * v[1] + solid->axes[2] * v[2];
}

static inline void smrf_solid_cut(smrf_solid_t *solid, float x, float y, float z)
{
    solid->cuts[solid->cut_count++] = SMRF_XYZ(x, y, z);
}

void smrf_scene_clear(smrf_scene_t *scene, float eye_height_m);

/* The solids that are added next have this label, and are one instance if it has instances. */
void smrf_scene_begin(smrf_scene_t *scene, smrf_label_id_t id);

/* Adds a box. A full scene overwrites its last solid. */
smrf_solid_t *smrf_scene_add(smrf_scene_t *scene, const smrf_material_t *material,
                             smrf_xyz_t centre, smrf_xyz_t half, smrf_xyz_t colour);

/* Lets time pass, and shifts the scene so that a camera that has travelled is back in its place. */
void smrf_scene_advance(smrf_scene_t *scene, float time_s, smrf_xyz_t travelled);

/* Fills in each solid's reach, and orders them by their nearest z, so that a camera's ray can stop
 * early. */
void smrf_scene_finish(smrf_scene_t *scene);

#endif
