/* A furnished room, as solids in the left camera's frame: x right, y down and z ahead, in metres.
 */
#ifndef SMRF_RENDER_SOLIDS_H
#define SMRF_RENDER_SOLIDS_H

#include "core/render/collage.h"

#define SMRF_MOST_SOLIDS 400

typedef enum {
    SMRF_BOX,
    SMRF_CYLINDER, /* round its second axis */
    SMRF_ELLIPSOID,
    SMRF_ROOM, /* a box seen from inside */
} smrf_solid_kind_t;

typedef struct {
    const smrf_image_t *photo;
    float origin[2], pixels_per_m[2];
    float tile;              /* the period in the photo's pixels with which it repeats, or 0 */
    float contrast, tint[3]; /* its colour is tint + contrast * photo */
    float grain_per_m;
    float grain; /* the contrast of the fine texture that even blank things have */
    float gloss; /* grey levels of a highlight */
} smrf_paint_t;

typedef struct {
    smrf_solid_kind_t kind;
    float centre[3], axes[3][3], radii[3];
    smrf_paint_t paint;
} smrf_solid_t;

typedef struct {
    int count;
    smrf_solid_t solids[SMRF_MOST_SOLIDS]; /* the room comes first, */
    smrf_paint_t faces[6];                 /* with the paint at each end of its axes */
    float lamp[3];
} smrf_furnished_room_t;

/* Most things are placed where the plan's view, at this focal length, shows them. */
void smrf_furnish_room(smrf_furnished_room_t *room, smrf_random_t *random,
                       const smrf_collage_plan_t *plan, float focal_px);

#endif
