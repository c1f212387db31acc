#include "core/render/trace/surface.h"

#include <math.h>

typedef int32_t cell_t __attribute__((vector_size(16)));
typedef uint32_t hashes_t __attribute__((vector_size(16)));

/* Large odd numbers, which scatter the cells along each axis. */
#define STEP_X 0x8da6b343u
#define STEP_Y 0xd8163841u
#define STEP_Z 0xcb1ab31fu

static cell_t cell_of(smrf_xyz_t point)
{
    const cell_t cell = __builtin_convertvector(point, cell_t);
    return cell + (__builtin_convertvector(cell, smrf_xyz_t) > point);
}

static uint32_t number_of(cell_t cell)
{
    return (uint32_t)cell[0] * STEP_X + (uint32_t)cell[1] * STEP_Y + (uint32_t)cell[2] * STEP_Z;
}

static smrf_xyz_t hash_corners(hashes_t corners)
{
    corners = (corners ^ corners >> 15) * 0x2c1b3c6du;
    return __builtin_convertvector((cell_t)(corners ^ corners << 13), smrf_xyz_t) * 0x1p-31f;
}

uint32_t smrf_cell_bits(smrf_xyz_t point)
{
    const uint32_t number = number_of(cell_of(point));
    return (number ^ number >> 15) * 0x2c1b3c6du;
}

float smrf_noise(smrf_xyz_t point)
{
    const cell_t cell = cell_of(point);
    const smrf_xyz_t within = point - __builtin_convertvector(cell, smrf_xyz_t);
    const smrf_xyz_t share = within * within * (3 - 2 * within);
    const hashes_t near = number_of(cell) + (hashes_t){0, STEP_X, STEP_Y, STEP_X + STEP_Y};
    const smrf_xyz_t face = smrf_xyz_mix(hash_corners(near), hash_corners(near + STEP_Z), share[2]);
    const float low = face[0] + (face[1] - face[0]) * share[0];
    const float high = face[2] + (face[3] - face[2]) * share[0];
    return low + (high - low) * share[1];
}

/* Noise at the three finest scales that the camera resolves, so that a matcher finds texture at any
 * distance and image size. The finest fades out as a coarser one fades in. */
static float grain(const smrf_spot_t *spot)
{
    float cell_m = 0.002f;
    while (cell_m < spot->pixel_m && cell_m < 10)
        cell_m *= 3;
    const float fine = smrf_clampf((cell_m / spot->pixel_m - 1) / 2, 0, 1);
    const smrf_xyz_t at = spot->point / cell_m + 0.37f;
    return fine * smrf_noise(at) + 0.8f * smrf_noise((at - 0.37f) / 3 + 0.37f) +
           0.8f * (1 - fine) * smrf_noise((at - 0.37f) / 9 + 0.37f);
}

/* How far the point moves over its surface when the left camera's ray moves a pixel along axis. */
static smrf_xyz_t pixel_step(const smrf_hit_t *hit, smrf_xyz_t ray, float focal_px, int axis)
{
    const float facing = smrf_minf(smrf_xyz_dot(ray, hit->normal), -0.01f * ray[2]);
    smrf_xyz_t step = ray * (-hit->normal[axis] / facing);
    step[axis] += 1;
    return smrf_along_axes(hit->solid, step * (ray[2] / focal_px));
}

void smrf_spot_paint(smrf_spot_t *spot, const smrf_hit_t *hit, float eye_height_m, float focal_px)
{
    const smrf_solid_t *solid = hit->solid;
    const smrf_material_t *material = solid->material;
    const smrf_xyz_t ray = hit->point - SMRF_XYZ(0, eye_height_m, 0);
    const smrf_xyz_t across = pixel_step(hit, ray, focal_px, 0);
    const smrf_xyz_t down = pixel_step(hit, ray, focal_px, 1);
    const smrf_xyz_t local = smrf_along_axes(solid, hit->point - solid->centre);
    *spot = (smrf_spot_t){
        .solid = solid,
        .point = hit->point - solid->moved,
        .local = local,
        .normal = smrf_along_axes(solid, hit->normal),
        .half = solid->half,
        .colour = solid->colour,
        .pixel_m = smrf_xyz_length(across) + 1e-6f,
        .facing = hit->normal + smrf_from_axes(solid, local / solid->half * material->bulge),
        .grain = material->grain,
        .gloss = material->gloss,
        .openness = 1,
        .id = solid->id,
    };
    for (int axis = 0; axis < 3; axis++)
        spot->blur[axis] = fabsf(across[axis]) + fabsf(down[axis]) + 1e-3f;
    const smrf_xyz_t albedo = material->paint ? material->paint(spot) : solid->colour;
    const float shade = spot->grain > 0 ? 1 + spot->grain * grain(spot) : 1;
    spot->albedo = albedo * smrf_maxf(shade, 0.1f);
    spot->facing = smrf_xyz_unit(spot->facing);
    spot->gloss *= shade;
}
