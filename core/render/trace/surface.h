/* The colours of surfaces, and the patterns that materials paint with. They depend on the point
 * alone, so both cameras see the same. */
#ifndef SMRF_RENDER_TRACE_SURFACE_H
#define SMRF_RENDER_TRACE_SURFACE_H

#include "core/base/numbers.h"
#include "core/render/trace/scene.h"

/* A point of a solid, and the size of a pixel there. */
struct smrf_spot {
    const smrf_solid_t *solid;
    smrf_xyz_t point;               /* where it was laid out */
    smrf_xyz_t local, normal, blur; /* along the solid's axes; blur is a pixel's extent */
    smrf_xyz_t half, colour;
    float pixel_m; /* a pixel's length along its row */
    /* The material's paint may change these. */
    smrf_xyz_t facing; /* the normal for shading */
    float grain, gloss;
    float openness; /* the share of the sky's light that reaches it */
    float glow;     /* its own light, in units of its albedo */
    uint8_t id;
    smrf_xyz_t albedo; /* the result */
};

/* Paints what a ray met. Detail finer than a pixel of the left camera is averaged out. */
void smrf_spot_paint(smrf_spot_t *spot, const smrf_hit_t *hit, float eye_height_m, float focal_px);

/* Smooth noise in [-1, 1] with one cell a unit. */
float smrf_noise(smrf_xyz_t point);

/* Random bits that are the same throughout each unit cell. */
uint32_t smrf_cell_bits(smrf_xyz_t point);

/* Exact below 2^23 in size, and quicker than floorf on a processor without SSE4. */
static inline float smrf_round_down(float value)
{
    const float whole = (float)(int)value;
    return whole > value ? whole - 1 : whole;
}

/* From the nearest multiple of the period. */
static inline float smrf_wrap(float offset, float period)
{
    return offset - period * smrf_round_down(offset / period + 0.5f);
}

/* The share of a pixel, blur wide about offset, that lies within reach of 0. */
static inline float smrf_band(float offset, float reach, float blur)
{
    const float inside = smrf_minf(offset + blur / 2, reach) - smrf_maxf(offset - blur / 2, -reach);
    return smrf_maxf(inside, 0) / blur;
}

/* The same for a band that repeats. */
static inline float smrf_stripes(float offset, float reach, float period, float blur)
{
    const float sharp = smrf_band(smrf_wrap(offset, period), reach, blur);
    return sharp + (2 * reach / period - sharp) * smrf_clampf(2 * blur / period - 0.5f, 0, 1);
}

/* The same for two rectangles on a solid's front or back, x either side of its middle. */
static inline float smrf_twin_patches(const smrf_spot_t *spot, float x, float y, float half_width,
                                      float half_height)
{
    return smrf_band(__builtin_fabsf(spot->local[0]) - x, half_width, spot->blur[0]) *
           smrf_band(spot->local[1] - y, half_height, spot->blur[1]);
}

/* How far the spot is from the middle of a disc that faces along an axis. */
static inline float smrf_spot_radius(const smrf_spot_t *spot, int axis)
{
    smrf_xyz_t flat = spot->local;
    flat[axis] = 0;
    return smrf_xyz_length(flat);
}

#endif
