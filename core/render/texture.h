/* The colours of surfaces. They depend on the point alone, so both cameras see the same. */
#ifndef SMRF_RENDER_TEXTURE_H
#define SMRF_RENDER_TEXTURE_H

#include "core/render/scene.h"

typedef struct {
    smrf_xyz_t albedo;
    smrf_xyz_t normal; /* for shading */
    float gloss;       /* the share of the surroundings that it mirrors */
} smrf_surface_t;

/* Smooth noise in [-1, 1] with one cell a unit. */
float smrf_texture_noise(smrf_xyz_t point);

/* Detail finer than a pixel of a camera with this focal length is averaged out. */
smrf_surface_t smrf_texture_surface(const smrf_hit_t *hit, float focal_px);

smrf_xyz_t smrf_texture_sky(smrf_xyz_t direction);

#endif
