#include "core/render/plain/plain.h"

#include <math.h>

static smrf_xyz_t road(smrf_spot_t *spot)
{
    const float x = spot->point[0], z = spot->point[2];
    const float dashes =
        smrf_band(x + 1.6f, 0.07f, spot->blur[0]) * smrf_stripes(z, 1.5f, 7.5f, spot->blur[2]);
    const float edges = smrf_band(fabsf(x + 1.5f) - 3.5f, 0.06f, spot->blur[0]);
    const float wear = smrf_noise(spot->point * SMRF_XYZ(1.1f, 0, 0.12f));
    return smrf_xyz_mix(spot->colour * (1 + 0.13f * wear), SMRF_XYZ(0.75f, 0.75f, 0.73f),
                        dashes + edges);
}

static smrf_xyz_t pavement(smrf_spot_t *spot)
{
    const float kerb = smrf_band(fabsf(spot->local[0]) - spot->half[0], 0.18f, spot->blur[0]);
    const float joints = smrf_maxf(smrf_stripes(spot->point[0], 0.015f, 0.6f, spot->blur[0]),
                                   smrf_stripes(spot->point[2], 0.015f, 0.6f, spot->blur[2]));
    return smrf_xyz_mix(spot->colour * (1 - 0.5f * joints), SMRF_XYZ(0.4f, 0.39f, 0.37f), kerb);
}

/* Storeys 3 m high, with a window every 2.6 m. */
static smrf_xyz_t facade(smrf_spot_t *spot)
{
    const int axis = fabsf(spot->normal[0]) > 0.5f ? 2 : 0;
    const float u = spot->local[axis] + spot->half[axis] - 1.3f, du = spot->blur[axis];
    const float v = spot->point[1] - 2, dv = spot->blur[1];
    const float frame = smrf_stripes(u, 0.64f, 2.6f, du) * smrf_stripes(v, 0.88f, 3, dv);
    const float pane = (smrf_stripes(u, 0.52f, 2.6f, du) - smrf_stripes(u, 0.035f, 2.6f, du)) *
                       (smrf_stripes(v, 0.76f, 3, dv) - smrf_stripes(v - 0.3f, 0.03f, 3, dv));
    const float sill = smrf_stripes(u, 0.72f, 2.6f, du) * smrf_stripes(v + 0.94f, 0.05f, 3, dv);
    const float courses =
        0.22f * smrf_stripes(v, 0.015f, 0.3f, dv) + 0.45f * smrf_stripes(v - 1.3f, 0.04f, 3, dv);
    const float stains = smrf_noise(spot->point * SMRF_XYZ(0.9f, 0.35f, 0.9f));
    smrf_xyz_t colour = spot->colour * (1 + 0.1f * stains - courses) * (1 - 0.65f * sill);
    colour = smrf_xyz_mix(colour, colour * 0.75f, smrf_band(spot->point[1], 0.7f, dv));
    colour = smrf_xyz_mix(colour, SMRF_XYZ(0.85f, 0.83f, 0.78f), frame);
    return smrf_xyz_mix(colour, SMRF_XYZ(0.04f, 0.05f, 0.065f) * (1.2f + stains), pane);
}

static smrf_xyz_t car_body(smrf_spot_t *spot)
{
    const smrf_xyz_t black = {0.01f, 0.01f, 0.012f};
    const float y = spot->local[1], z = spot->local[2];
    smrf_xyz_t colour =
        smrf_xyz_mix(spot->colour, black, smrf_band(y + 0.38f, 0.14f, spot->blur[1]));
    if (z > 0.35f - spot->half[2]) {
        const float axle = fabsf(z) - spot->half[2] + 0.8f, rise = y + 0.28f;
        const float arch = smrf_band(sqrtf(axle * axle + rise * rise), 0.39f, spot->blur[1]);
        const float doors = smrf_band(fabsf(z + 0.1f) - 0.5f, 0.01f, spot->blur[2]);
        return smrf_xyz_mix(colour, black, smrf_maxf(arch, doors));
    }
    colour = smrf_xyz_mix(colour, black, 0.7f * smrf_twin_patches(spot, 0, -0.05f, 1, 0.012f));
    colour = smrf_xyz_mix(colour, SMRF_XYZ(0.5f, 0.01f, 0.01f),
                          smrf_twin_patches(spot, 0.69f, 0.22f, 0.19f, 0.075f));
    colour = smrf_xyz_mix(colour, SMRF_XYZ(0.8f, 0.4f, 0.25f),
                          smrf_twin_patches(spot, 0.62f, 0.19f, 0.08f, 0.02f));
    colour = smrf_xyz_mix(colour, SMRF_XYZ(0.8f, 0.82f, 0.85f),
                          smrf_twin_patches(spot, 0, 0.1f, 0.26f, 0.06f));
    const float letters = smrf_stripes(spot->local[0], 0.016f, 0.062f, spot->blur[0]);
    return smrf_xyz_mix(colour, black, letters * smrf_twin_patches(spot, 0, 0.1f, 0.22f, 0.035f));
}

static smrf_xyz_t car_cabin(smrf_spot_t *spot)
{
    const float lean = 0.2f * (spot->local[1] + spot->half[1]);
    const float z = spot->local[2];
    const float across = fabsf(spot->normal[0]) > 0.6f
                             ? smrf_band(z, spot->half[2] - 0.25f - 3 * lean, spot->blur[2]) -
                                   smrf_band(z - 0.1f, 0.05f, spot->blur[2])
                             : smrf_band(spot->local[0], 0.73f - lean, spot->blur[0]);
    const float glass =
        across * smrf_band(spot->local[1] + 0.02f, spot->half[1] - 0.075f, spot->blur[1]);
    return smrf_xyz_mix(spot->colour, SMRF_XYZ(0.008f, 0.014f, 0.02f), glass);
}

static smrf_xyz_t wheel(smrf_spot_t *spot)
{
    const float r = smrf_spot_radius(spot, 0), blur = spot->blur[1];
    const float rim = smrf_band(r, 0.2f, blur) - 0.7f * smrf_band(r - 0.12f, 0.035f, blur);
    return smrf_xyz_mix(spot->colour, SMRF_XYZ(0.42f, 0.44f, 0.48f), rim);
}

static smrf_xyz_t sign(smrf_spot_t *spot)
{
    return smrf_xyz_mix(spot->colour, SMRF_XYZ(0.85f, 0.85f, 0.85f),
                        smrf_band(smrf_spot_radius(spot, 2), 0.26f, spot->blur[1]));
}

static smrf_xyz_t leaves(smrf_spot_t *spot)
{
    return spot->colour * (1 + 0.7f * smrf_noise(spot->point * 4.3f));
}

static bool carve_leaves(smrf_span_t *span, const smrf_solid_t *solid)
{
    const smrf_xyz_t at =
        solid->centre - solid->moved + span->origin + span->direction * span->enter;
    return span->enter > 0 && smrf_noise(at * 2.1f) + smrf_noise(at * 6.7f) >= -0.08f;
}

const smrf_material_t smrf_plain_materials[SMRF_PLAIN_MATERIALS] = {
    [SMRF_PLAIN_MATT] = {.grain = 0.22f},
    [SMRF_PLAIN_ROAD] = {road, .grain = 0.2f},
    [SMRF_PLAIN_PAVEMENT] = {pavement, .grain = 0.2f},
    [SMRF_PLAIN_FACADE] = {facade, .grain = 0.13f},
    [SMRF_PLAIN_LEAVES] = {leaves, carve_leaves, .grain = 0.75f},
    [SMRF_PLAIN_BODY] = {car_body, .grain = 0.08f, .gloss = 0.2f, .bulge = 0.55f},
    [SMRF_PLAIN_CABIN] = {car_cabin, .grain = 0.08f, .gloss = 0.16f, .bulge = 0.35f},
    [SMRF_PLAIN_WHEEL] = {wheel, .grain = 0.2f},
    [SMRF_PLAIN_SIGN] = {sign, .grain = 0.03f},
};

static smrf_xyz_t sky(smrf_xyz_t direction)
{
    const smrf_xyz_t unit = smrf_xyz_unit(direction);
    const float rise = smrf_maxf(unit[1], 0);
    const smrf_xyz_t clear =
        smrf_xyz_mix(SMRF_XYZ(0.72f, 0.93f, 1), SMRF_XYZ(0.2f, 0.48f, 1), rise / (rise + 0.14f));
    const smrf_xyz_t ceiling = unit * (2.5f / (rise + 0.15f));
    const float cloud = smrf_noise(ceiling) + 0.4f * smrf_noise(ceiling * 3.1f);
    return smrf_xyz_mix(clear, SMRF_XYZ(1, 1, 1), smrf_clampf(cloud - 0.15f, 0, 0.9f));
}

/* Sunlight, and skylight that dims close under whatever casts the shadow. */
static smrf_xyz_t light(const smrf_tracer_t *tracer, const smrf_hit_t *hit, smrf_xyz_t normal)
{
    const smrf_xyz_t sun = tracer->scene->sun;
    const smrf_xyz_t skylight = SMRF_XYZ(0.3f, 0.36f, 0.47f) * (0.9f + 0.15f * normal[1]);
    if (smrf_xyz_dot(hit->normal, sun) <= 0)
        return skylight;
    const smrf_hit_t shade = smrf_trace(tracer, hit->point + hit->normal * 0.01f, sun);
    if (shade.solid)
        return skylight * smrf_minf(0.15f + 0.55f * shade.distance, 0.85f);
    return skylight + SMRF_XYZ(1.25f, 1.13f, 0.95f) * smrf_maxf(smrf_xyz_dot(normal, sun), 0);
}

/* What glossy paint mirrors, as the left camera sees it: sky above a ragged skyline. */
static smrf_xyz_t reflection(const smrf_tracer_t *tracer, const smrf_hit_t *hit, smrf_xyz_t normal)
{
    const smrf_xyz_t ray = smrf_xyz_unit(hit->point - SMRF_XYZ(0, tracer->scene->eye_height_m, 0));
    const smrf_xyz_t mirrored = ray - normal * (2 * smrf_xyz_dot(ray, normal));
    const float above = mirrored[1] - 0.3f + 0.25f * smrf_noise(mirrored * 5);
    return sky(mirrored) * smrf_clampf(4 * above, 0.03f, 1);
}

smrf_xyz_t smrf_plain_shade(const smrf_tracer_t *sun, const smrf_hit_t *hit,
                            const smrf_spot_t *spot, smrf_xyz_t direction)
{
    if (!hit->solid)
        return sky(direction);
    smrf_xyz_t colour = spot->albedo * light(sun, hit, spot->facing);
    if (spot->gloss > 0)
        colour += reflection(sun, hit, spot->facing) * spot->gloss;
    const float haze = hit->distance * hit->distance / (hit->distance * hit->distance + 250000);
    return smrf_xyz_mix(colour, SMRF_XYZ(0.6f, 0.75f, 0.9f), haze);
}
