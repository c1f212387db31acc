/* The plain street: one cross-section, one light and one camera, with much texture. The demo and
 * the tests use it, since every class is in view and stereo works everywhere. */
#ifndef SMRF_RENDER_PLAIN_PLAIN_H
#define SMRF_RENDER_PLAIN_PLAIN_H

#include "core/render/trace/surface.h"
#include "core/render/trace/trace.h"

typedef enum {
    SMRF_PLAIN_MATT,
    SMRF_PLAIN_ROAD,
    SMRF_PLAIN_PAVEMENT,
    SMRF_PLAIN_FACADE,
    SMRF_PLAIN_LEAVES, /* has gaps that rays pass through */
    SMRF_PLAIN_BODY,
    SMRF_PLAIN_CABIN,
    SMRF_PLAIN_WHEEL,
    SMRF_PLAIN_SIGN,
    SMRF_PLAIN_MATERIALS,
} smrf_plain_material_t;

extern const smrf_material_t smrf_plain_materials[SMRF_PLAIN_MATERIALS];

void smrf_plain_lay_out(smrf_scene_t *scene, uint64_t seed);

/* The light that comes back along a ray. spot is painted, unless the ray met the sky. */
smrf_xyz_t smrf_plain_shade(const smrf_tracer_t *sun, const smrf_hit_t *hit,
                            const smrf_spot_t *spot, smrf_xyz_t direction);

#endif
