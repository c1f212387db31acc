/* What the parts of a varied street share. The road curves: a place on it is given by u, metres to
 * the right of the camera's lane, and z. Things are built in a frame of their own, which stands on
 * the ground with z along the road or turned from it. Unnamed numbers are lengths in metres, linear
 * albedos, and the ranges of draws, set by eye. */
#ifndef SMRF_RENDER_VARIED_WORLD_H
#define SMRF_RENDER_VARIED_WORLD_H

#include "core/render/varied/dice.h"
#include "core/render/varied/varied.h"

#include <math.h>

#define HALF_TURN 3.14159265f
#define GREY(level) SMRF_XYZ(level, level, level)
#define ELLIPSOID SMRF_XYZ(1, 1, 1)
#define UPRIGHT_CYLINDER SMRF_XYZ(1, 0, 1)

#define SMRF_MAX_STRIPS 24
#define SMRF_SHELTER_CELLS 384 /* along each side of the ground before the camera */
#define SMRF_SHELTER_CELL_M 0.25f

typedef enum {
    SMRF_STRIP_ROAD,
    SMRF_STRIP_HATCHED,
    SMRF_STRIP_PARKING,
    SMRF_STRIP_PAVEMENT,
    SMRF_STRIP_GRASS,
    SMRF_STRIP_RAILS,
} smrf_strip_kind_t;

/* A part of the cross-section, which runs the road's whole length. */
typedef struct {
    smrf_strip_kind_t kind;
    float low, high; /* in u */
    int lanes;
    smrf_xyz_t colour;
    uint32_t seed;
} smrf_strip_t;

typedef struct {
    smrf_xyz_t sun, sky;        /* what each gives a white surface that faces it */
    smrf_xyz_t zenith, horizon; /* how bright the sky looks */
    float clouds, glare, haze_m;
    uint32_t seed;
} smrf_daylight_t;

struct smrf_world {
    smrf_scene_t *scene;
    float focal_px;
    float offset, slope, bend;            /* x of u = 0 is offset + slope z + bend z z / 2 */
    float crossing_z, crossing_reach;     /* of a road across this one; reach is 0 for none */
    smrf_strip_t strips[SMRF_MAX_STRIPS]; /* the first is the camera's road */
    int strip_count;
    smrf_daylight_t daylight;
    smrf_xyz_t leaves, grass; /* this season's colours */
    float autumn;             /* the share of trees that have turned */
    bool winter;              /* most crowns are twigs */
    smrf_xyz_t origin;        /* of the frame in which things are built; the scene has its axes */
    /* The share of the sky, of 255, that is hidden from the ground and from a few metres above it.
     */
    uint8_t shelter[SMRF_SHELTER_CELLS][SMRF_SHELTER_CELLS][2];
};

extern const smrf_material_t smrf_matt, smrf_weathered, smrf_lettered;

/* world.c */

static inline float smrf_road_x(const smrf_world_t *world, float z)
{
    return world->offset + z * (world->slope + world->bend * z / 2);
}

static inline bool smrf_on_crossing(const smrf_world_t *world, float z, float margin)
{
    return world->crossing_reach > 0 &&
           fabsf(z - world->crossing_z) < world->crossing_reach + margin;
}

/* Moves the frame. False where a thing of this radius can neither be seen nor shade what is. */
bool smrf_stand(smrf_world_t *world, float u, float z, float turn, float radius);

/* These three take places in the frame. A rod is round and tapers a little to each end. */
smrf_solid_t *smrf_add_box(smrf_world_t *world, const smrf_material_t *material, smrf_xyz_t centre,
                           smrf_xyz_t half, smrf_xyz_t colour, uint32_t seed);
smrf_solid_t *smrf_add_ball(smrf_world_t *world, smrf_xyz_t centre, smrf_xyz_t half,
                            smrf_xyz_t colour);
smrf_solid_t *smrf_add_rod(smrf_world_t *world, smrf_xyz_t from, smrf_xyz_t to, float radius,
                           smrf_xyz_t colour);

/* Dims the sky's light under a rectangle about the frame's origin, fading over soft_m. layer is 0
 * for the ground alone, and 1 for what stands on it too. */
void smrf_shelter_add(smrf_world_t *world, int layer, smrf_xyz_t half, float soft_m, float share);
float smrf_shelter_openness(const smrf_world_t *world, smrf_xyz_t point);

/* Blocks like lines of text, as a share of a pixel at (u, v). */
float smrf_lettering(float u, float v, float height, float blur, uint32_t seed);

smrf_xyz_t smrf_any_colour(uint32_t seed);

/* The rest build one thing each, at the frame's origin. A length runs along z, about the origin. */

/* ground.c */
void smrf_add_ground(smrf_world_t *world);
void smrf_add_raised(smrf_world_t *world, float width, float length, uint32_t seed);
void smrf_add_mound(smrf_world_t *world, smrf_xyz_t half, uint32_t seed);
void smrf_add_bank(smrf_world_t *world, smrf_xyz_t half, float side, uint32_t seed);

/* plants.c */
void smrf_choose_season(smrf_world_t *world, uint32_t seed);
void smrf_add_tree(smrf_world_t *world, float height, bool to_the_ground, uint32_t seed);
void smrf_add_bush(smrf_world_t *world, smrf_xyz_t half, bool clipped, uint32_t seed);
void smrf_add_weeds(smrf_world_t *world, smrf_xyz_t half, uint32_t seed);
void smrf_add_wooded_hill(smrf_world_t *world, smrf_xyz_t half, uint32_t seed);

/* vehicles.c. They face along z, and return their length. */
float smrf_add_car(smrf_world_t *world, uint32_t seed);
float smrf_add_heavy_vehicle(smrf_world_t *world, smrf_label_id_t id, uint32_t seed);

/* people.c */
void smrf_add_person(smrf_world_t *world, uint32_t seed);
void smrf_add_cycle(smrf_world_t *world, bool ridden, uint32_t seed);

/* buildings.c */
void smrf_add_building(smrf_world_t *world, smrf_xyz_t half, uint32_t seed);
void smrf_add_tunnel(smrf_world_t *world, float half_width, float length, uint32_t seed);
void smrf_add_bridge(smrf_world_t *world, float left, float right, uint32_t seed);

/* furniture.c. The same seed gives a matching piece. */
void smrf_add_barrier(smrf_world_t *world, smrf_label_id_t id, float length, uint32_t seed);
void smrf_add_lamp(smrf_world_t *world, float inward, uint32_t seed);
void smrf_add_sign(smrf_world_t *world, uint32_t seed);
void smrf_add_traffic_light(smrf_world_t *world, float inward, uint32_t seed);
void smrf_add_bollard(smrf_world_t *world, uint32_t seed);
void smrf_add_clutter(smrf_world_t *world, uint32_t seed);

/* daylight.c */
void smrf_choose_daylight(smrf_world_t *world, bool sunless, uint32_t seed);

/* roadside.c: all that lies beyond the edge of the camera's road, at u. side is -1 or 1. */
typedef enum {
    SMRF_TOWN,
    SMRF_SUBURB,
    SMRF_COUNTRY,
    SMRF_MOTORWAY,
} smrf_district_t;
void smrf_add_roadside(smrf_world_t *world, smrf_district_t district, float u, float side,
                       uint32_t seed);

/* layout.c */
smrf_strip_t *smrf_add_strip(smrf_world_t *world, smrf_strip_kind_t kind, float from, float to,
                             uint32_t seed);
/* A lane's vehicles, from z on. turn is 0 for those that face away. */
void smrf_add_traffic(smrf_world_t *world, float u, float z, float turn, uint32_t seed);

#define SMRF_BEHIND_M (-14.0f) /* things are laid out from here, for their shadows */
#define SMRF_NEAR_M 90.0f      /* small things end here */
#define SMRF_FAR_M 220.0f

#endif
