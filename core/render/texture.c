#include "core/render/texture.h"

#include "core/base/numbers.h"

#include <math.h>

typedef int32_t cell_t __attribute__((vector_size(16)));
typedef uint32_t hashes_t __attribute__((vector_size(16)));

/* A point of a solid, and the size of a pixel there. */
typedef struct {
    smrf_xyz_t point, normal;
    smrf_xyz_t local, blur; /* from the solid's centre, and a pixel's extent along each axis */
    smrf_xyz_t half, colour;
    float pixel_m; /* a pixel's length along its row */
} spot_t;

/* Exact below 2^23 in size, and quicker than floorf on a processor without SSE4. */
static float round_down(float value)
{
    const float whole = (float)(int)value;
    return whole > value ? whole - 1 : whole;
}

static smrf_xyz_t mix(smrf_xyz_t from, smrf_xyz_t to, float share)
{
    return from + (to - from) * share;
}

static smrf_xyz_t hash_corners(hashes_t corners)
{
    corners = (corners ^ corners >> 15) * 0x2c1b3c6du;
    return __builtin_convertvector((cell_t)(corners ^ corners << 13), smrf_xyz_t) * 0x1p-31f;
}

float smrf_texture_noise(smrf_xyz_t point)
{
    const uint32_t step_x = 0x8da6b343u, step_y = 0xd8163841u, step_z = 0xcb1ab31fu;
    cell_t cell = __builtin_convertvector(point, cell_t);
    cell += __builtin_convertvector(cell, smrf_xyz_t) > point;
    const smrf_xyz_t within = point - __builtin_convertvector(cell, smrf_xyz_t);
    const smrf_xyz_t share = within * within * (3 - 2 * within);
    const uint32_t first =
        (uint32_t)cell[0] * step_x + (uint32_t)cell[1] * step_y + (uint32_t)cell[2] * step_z;
    const hashes_t near = first + (hashes_t){0, step_x, step_y, step_x + step_y};
    const smrf_xyz_t face = mix(hash_corners(near), hash_corners(near + step_z), share[2]);
    const float low = face[0] + (face[1] - face[0]) * share[0];
    const float high = face[2] + (face[3] - face[2]) * share[0];
    return low + (high - low) * share[1];
}

/* Noise at the three finest scales that the camera resolves, so that a matcher finds texture at any
 * distance and image size. The finest fades out as a coarser one fades in. */
static float grain(const spot_t *spot)
{
    float cell_m = 0.002f;
    while (cell_m < spot->pixel_m && cell_m < 10)
        cell_m *= 3;
    const float fine = smrf_clampf((cell_m / spot->pixel_m - 1) / 2, 0, 1);
    const smrf_xyz_t at = spot->point / cell_m + 0.37f;
    return fine * smrf_texture_noise(at) + 0.8f * smrf_texture_noise((at - 0.37f) / 3 + 0.37f) +
           0.8f * (1 - fine) * smrf_texture_noise((at - 0.37f) / 9 + 0.37f);
}

/* The share of a pixel, blur wide about offset, that lies within reach of 0. */
static float band(float offset, float reach, float blur)
{
    const float inside = smrf_minf(offset + blur / 2, reach) - smrf_maxf(offset - blur / 2, -reach);
    return smrf_maxf(inside, 0) / blur;
}

/* The same for a band that repeats. */
static float stripes(float offset, float reach, float period, float blur)
{
    const float wrapped = offset - period * round_down(offset / period + 0.5f);
    const float sharp = band(wrapped, reach, blur), mean = 2 * reach / period;
    return sharp + (mean - sharp) * smrf_clampf(2 * blur / period - 0.5f, 0, 1);
}

static smrf_xyz_t road(const spot_t *spot)
{
    const float x = spot->point[0], z = spot->point[2];
    const float dashes =
        band(x + 1.6f, 0.07f, spot->blur[0]) * stripes(z, 1.5f, 7.5f, spot->blur[2]);
    const float edges = band(fabsf(x + 1.5f) - 3.5f, 0.06f, spot->blur[0]);
    const float wear = smrf_texture_noise(spot->point * SMRF_XYZ(1.1f, 0, 0.12f));
    return mix(spot->colour * (1 + 0.13f * wear), SMRF_XYZ(0.75f, 0.75f, 0.73f), dashes + edges);
}

static smrf_xyz_t pavement(const spot_t *spot)
{
    const float kerb = band(fabsf(spot->local[0]) - spot->half[0], 0.18f, spot->blur[0]);
    const float joints = smrf_maxf(stripes(spot->point[0], 0.015f, 0.6f, spot->blur[0]),
                                   stripes(spot->point[2], 0.015f, 0.6f, spot->blur[2]));
    return mix(spot->colour * (1 - 0.5f * joints), SMRF_XYZ(0.4f, 0.39f, 0.37f), kerb);
}

/* Storeys 3 m high, with a window every 2.6 m. */
static smrf_xyz_t facade(const spot_t *spot)
{
    const int axis = fabsf(spot->normal[0]) > 0.5f ? 2 : 0;
    const float u = spot->local[axis] + spot->half[axis] - 1.3f, du = spot->blur[axis];
    const float v = spot->point[1] - 2, dv = spot->blur[1];
    const float frame = stripes(u, 0.64f, 2.6f, du) * stripes(v, 0.88f, 3, dv);
    const float pane = (stripes(u, 0.52f, 2.6f, du) - stripes(u, 0.035f, 2.6f, du)) *
                       (stripes(v, 0.76f, 3, dv) - stripes(v - 0.3f, 0.03f, 3, dv));
    const float sill = stripes(u, 0.72f, 2.6f, du) * stripes(v + 0.94f, 0.05f, 3, dv);
    const float courses =
        0.22f * stripes(v, 0.015f, 0.3f, dv) + 0.45f * stripes(v - 1.3f, 0.04f, 3, dv);
    const float stains = smrf_texture_noise(spot->point * SMRF_XYZ(0.9f, 0.35f, 0.9f));
    smrf_xyz_t colour = spot->colour * (1 + 0.1f * stains - courses) * (1 - 0.65f * sill);
    colour = mix(colour, colour * 0.75f, band(spot->point[1], 0.7f, dv));
    colour = mix(colour, SMRF_XYZ(0.85f, 0.83f, 0.78f), frame);
    return mix(colour, SMRF_XYZ(0.04f, 0.05f, 0.065f) * (1.2f + stains), pane);
}

static float box(const spot_t *spot, float x, float y, float half_width, float half_height)
{
    return band(fabsf(spot->local[0]) - x, half_width, spot->blur[0]) *
           band(spot->local[1] - y, half_height, spot->blur[1]);
}

static smrf_xyz_t car_body(const spot_t *spot)
{
    const smrf_xyz_t black = {0.01f, 0.01f, 0.012f};
    const float y = spot->local[1], z = spot->local[2];
    smrf_xyz_t colour = mix(spot->colour, black, band(y + 0.38f, 0.14f, spot->blur[1]));
    if (z > 0.35f - spot->half[2]) {
        const float axle = fabsf(z) - spot->half[2] + 0.8f, rise = y + 0.28f;
        const float arch = band(sqrtf(axle * axle + rise * rise), 0.39f, spot->blur[1]);
        const float doors = band(fabsf(z + 0.1f) - 0.5f, 0.01f, spot->blur[2]);
        return mix(colour, black, smrf_maxf(arch, doors));
    }
    colour = mix(colour, black, 0.7f * box(spot, 0, -0.05f, 1, 0.012f));
    colour = mix(colour, SMRF_XYZ(0.5f, 0.01f, 0.01f), box(spot, 0.69f, 0.22f, 0.19f, 0.075f));
    colour = mix(colour, SMRF_XYZ(0.8f, 0.4f, 0.25f), box(spot, 0.62f, 0.19f, 0.08f, 0.02f));
    colour = mix(colour, SMRF_XYZ(0.8f, 0.82f, 0.85f), box(spot, 0, 0.1f, 0.26f, 0.06f));
    const float letters = stripes(spot->local[0], 0.016f, 0.062f, spot->blur[0]);
    return mix(colour, black, letters * box(spot, 0, 0.1f, 0.22f, 0.035f));
}

static smrf_xyz_t car_cabin(const spot_t *spot)
{
    const float lean = 0.2f * (spot->local[1] + spot->half[1]);
    const float z = spot->local[2];
    const float across = fabsf(spot->normal[0]) > 0.6f
                             ? band(z, spot->half[2] - 0.25f - 3 * lean, spot->blur[2]) -
                                   band(z - 0.1f, 0.05f, spot->blur[2])
                             : band(spot->local[0], 0.73f - lean, spot->blur[0]);
    const float glass =
        across * band(spot->local[1] + 0.02f, spot->half[1] - 0.075f, spot->blur[1]);
    return mix(spot->colour, SMRF_XYZ(0.008f, 0.014f, 0.02f), glass);
}

/* How far the spot is from the middle of a disc that faces along an axis. */
static float radius(const spot_t *spot, int axis)
{
    smrf_xyz_t flat = spot->local;
    flat[axis] = 0;
    return sqrtf(smrf_xyz_dot(flat, flat));
}

static smrf_xyz_t wheel(const spot_t *spot)
{
    const float r = radius(spot, 0), blur = spot->blur[1];
    const float rim = band(r, 0.2f, blur) - 0.7f * band(r - 0.12f, 0.035f, blur);
    return mix(spot->colour, SMRF_XYZ(0.42f, 0.44f, 0.48f), rim);
}

static smrf_xyz_t sign(const spot_t *spot)
{
    return mix(spot->colour, SMRF_XYZ(0.85f, 0.85f, 0.85f),
               band(radius(spot, 2), 0.26f, spot->blur[1]));
}

static smrf_xyz_t leaves(const spot_t *spot)
{
    return spot->colour * (1 + 0.7f * smrf_texture_noise(spot->point * 4.3f));
}

static smrf_xyz_t plain(const spot_t *spot)
{
    return spot->colour;
}

/* bulge bends the shading normal away from the solid's centre, which rounds a car's flat panels. */
static const struct {
    smrf_xyz_t (*paint)(const spot_t *spot);
    float grain, gloss, bulge;
} MATERIALS[] = {
    [SMRF_MATERIAL_PLAIN] = {plain, 0.22f, 0, 0},
    [SMRF_MATERIAL_ROAD] = {road, 0.2f, 0, 0},
    [SMRF_MATERIAL_PAVEMENT] = {pavement, 0.2f, 0, 0},
    [SMRF_MATERIAL_FACADE] = {facade, 0.13f, 0, 0},
    [SMRF_MATERIAL_LEAVES] = {leaves, 0.75f, 0, 0},
    [SMRF_MATERIAL_BODY] = {car_body, 0.08f, 0.2f, 0.55f},
    [SMRF_MATERIAL_CABIN] = {car_cabin, 0.08f, 0.16f, 0.35f},
    [SMRF_MATERIAL_WHEEL] = {wheel, 0.2f, 0, 0},
    [SMRF_MATERIAL_SIGN] = {sign, 0.03f, 0, 0},
};

/* How far the point moves over its surface when the left camera's ray moves a pixel along axis. */
static smrf_xyz_t pixel_step(const smrf_hit_t *hit, float focal_px, int axis)
{
    const smrf_xyz_t ray = hit->point - SMRF_XYZ(0, SMRF_EYE_HEIGHT_M, 0);
    const float facing = smrf_minf(smrf_xyz_dot(ray, hit->normal), -0.01f * ray[2]);
    smrf_xyz_t step = ray * (-hit->normal[axis] / facing);
    step[axis] += 1;
    return step * (ray[2] / focal_px);
}

smrf_surface_t smrf_texture_surface(const smrf_hit_t *hit, float focal_px)
{
    const smrf_solid_t *solid = hit->solid;
    const smrf_xyz_t across = pixel_step(hit, focal_px, 0), down = pixel_step(hit, focal_px, 1);
    spot_t spot = {.point = hit->point - solid->moved,
                   .normal = hit->normal,
                   .local = hit->point - solid->centre,
                   .half = solid->half,
                   .colour = solid->colour,
                   .pixel_m = sqrtf(smrf_xyz_dot(across, across)) + 1e-6f};
    for (int axis = 0; axis < 3; axis++)
        spot.blur[axis] = fabsf(across[axis]) + fabsf(down[axis]) + 1e-3f;
    const float shade = 1 + MATERIALS[solid->material].grain * grain(&spot);
    const smrf_xyz_t bulge = spot.local / solid->half * MATERIALS[solid->material].bulge;
    return (smrf_surface_t){
        .albedo = MATERIALS[solid->material].paint(&spot) * smrf_maxf(shade, 0.1f),
        .normal = smrf_xyz_unit(hit->normal + bulge),
        .gloss = MATERIALS[solid->material].gloss * shade,
    };
}

smrf_xyz_t smrf_texture_sky(smrf_xyz_t direction)
{
    const smrf_xyz_t unit = smrf_xyz_unit(direction);
    const float rise = smrf_maxf(unit[1], 0);
    const smrf_xyz_t clear =
        mix(SMRF_XYZ(0.72f, 0.93f, 1), SMRF_XYZ(0.2f, 0.48f, 1), rise / (rise + 0.14f));
    const smrf_xyz_t ceiling = unit * (2.5f / (rise + 0.15f));
    const float cloud = smrf_texture_noise(ceiling) + 0.4f * smrf_texture_noise(ceiling * 3.1f);
    return mix(clear, SMRF_XYZ(1, 1, 1), smrf_clampf(cloud - 0.15f, 0, 0.9f));
}
