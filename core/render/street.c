/* Photographs the scene: a ray a pixel, a second ray towards the sun, and four rays where a pixel
 * lies on an object's outline. The truth comes from the ray through each left pixel's centre. */
#include "core/render/street.h"

#include "core/base/error.h"
#include "core/base/numbers.h"
#include "core/base/random.h"
#include "core/render/texture.h"
#include "core/render/trace.h"

#include <math.h>

#define BASELINE_M 0.54
#define SENSOR_NOISE 0.8f /* in grey levels */

enum {
    BAND_ROWS = 16
};

typedef struct {
    smrf_street_t *street;
    smrf_tracer_t eyes[2], sun;
    smrf_map_u8_t seen[2]; /* the class at each pixel's centre */
    float focal, cx, cy;
    smrf_xyz_t right, up, ahead; /* the camera's axes */
    uint64_t noise_seed;
} job_t;

static smrf_xyz_t direction_of(const job_t *job, float x, float y)
{
    const smrf_xyz_t direction = job->right * ((x - job->cx) / job->focal) +
                                 job->up * ((job->cy - y) / job->focal) + job->ahead;
    return direction / direction[2];
}

/* Along the optical axis, of what the view sees at a pixel. */
static float depth_of(const job_t *job, const smrf_hit_t *hit, float x, float y)
{
    return hit->distance * smrf_xyz_dot(direction_of(job, x, y), job->ahead);
}

static smrf_hit_t look(const job_t *job, int view, float x, float y)
{
    return smrf_trace(&job->eyes[view], job->eyes[view].eye, direction_of(job, x, y));
}

/* Sunlight, and skylight that dims close under whatever casts the shadow. */
static smrf_xyz_t light(const job_t *job, const smrf_hit_t *hit, smrf_xyz_t normal)
{
    const smrf_xyz_t sun = job->sun.scene->sun;
    const smrf_xyz_t skylight = SMRF_XYZ(0.3f, 0.36f, 0.47f) * (0.9f + 0.15f * normal[1]);
    if (smrf_xyz_dot(hit->normal, sun) <= 0)
        return skylight;
    const smrf_hit_t shade = smrf_trace(&job->sun, hit->point + hit->normal * 0.01f, sun);
    if (shade.solid)
        return skylight * smrf_minf(0.15f + 0.55f * shade.distance, 0.85f);
    return skylight + SMRF_XYZ(1.25f, 1.13f, 0.95f) * smrf_maxf(smrf_xyz_dot(normal, sun), 0);
}

/* What glossy paint mirrors, as the left camera sees it: sky above a ragged skyline. */
static smrf_xyz_t reflection(const job_t *job, const smrf_hit_t *hit, smrf_xyz_t normal)
{
    const smrf_xyz_t ray = smrf_xyz_unit(hit->point - job->eyes[0].eye);
    const smrf_xyz_t mirrored = ray - normal * (2 * smrf_xyz_dot(ray, normal));
    const float above = mirrored[1] - 0.3f + 0.25f * smrf_texture_noise(mirrored * 5);
    return smrf_texture_sky(mirrored) * smrf_clampf(4 * above, 0.03f, 1);
}

static smrf_xyz_t colour_of(const job_t *job, const smrf_hit_t *hit, float x, float y)
{
    if (!hit->solid)
        return smrf_texture_sky(direction_of(job, x, y));
    const smrf_surface_t surface = smrf_texture_surface(hit, job->focal);
    smrf_xyz_t colour = surface.albedo * light(job, hit, surface.normal);
    if (surface.gloss > 0)
        colour += reflection(job, hit, surface.normal) * surface.gloss;
    const float haze = hit->distance * hit->distance / (hit->distance * hit->distance + 250000);
    return colour + (SMRF_XYZ(0.6f, 0.75f, 0.9f) - colour) * haze;
}

static void expose(const job_t *job, int view, int x, int y, smrf_xyz_t colour)
{
    const smrf_image_t *image = view ? &job->street->right : &job->street->left;
    uint8_t *pixel = SMRF_ROW(*image, y) + (ptrdiff_t)3 * x;
    smrf_random_t random = {job->noise_seed << 41 | (uint64_t)view << 40 | (uint64_t)y << 20 |
                            (uint64_t)x};
    for (int channel = 0; channel < 3; channel++) {
        const float level = 275 * sqrtf(smrf_maxf(colour[channel], 0)) - 12;
        pixel[channel] =
            (uint8_t)smrf_clampf(level + SENSOR_NOISE * smrf_random_normal(&random), 0, 255);
    }
}

static void record_truth(const job_t *job, const smrf_hit_t *hit, int x, int y)
{
    const float depth = depth_of(job, hit, (float)x, (float)y);
    const float disparity = job->focal * (float)BASELINE_M / depth;
    const float right_x = (float)x - disparity;
    const smrf_hit_t seen = right_x < 0 ? *hit : look(job, 1, right_x, (float)y);
    const bool hidden = right_x < 0 || depth_of(job, &seen, right_x, (float)y) < 0.998f * depth;
    SMRF_ROW(job->street->disparity, y)
    [x] = hit->solid ? smrf_maxf(disparity, SMRF_MIN_DISPARITY) : 0;
    SMRF_ROW(job->street->occluded, y)[x] = hidden ? 255 : 0;
}

static void draw_centres(void *context, int first, int end, int thread)
{
    (void)thread;
    const job_t *job = context;
    for (int view = 0; view < 2; view++)
        for (int y = first; y < end; y++)
            for (int x = 0; x < job->seen[view].width; x++) {
                const smrf_hit_t hit = look(job, view, (float)x, (float)y);
                expose(job, view, x, y, colour_of(job, &hit, (float)x, (float)y));
                SMRF_ROW(job->seen[view], y)[x] = hit.solid ? hit.solid->label : SMRF_STREET_SKY;
                if (view == 0)
                    record_truth(job, &hit, x, y);
            }
}

static bool on_outline(const smrf_map_u8_t *seen, int x, int y)
{
    const uint8_t *at = SMRF_ROW(*seen, y) + x;
    return (x > 0 && at[-1] != *at) || (x + 1 < seen->width && at[1] != *at) ||
           (y > 0 && at[-seen->stride] != *at) || (y + 1 < seen->height && at[seen->stride] != *at);
}

static smrf_xyz_t pixel_mean(const job_t *job, int view, int x, int y)
{
    static const float offsets[4][2] = {
        {-0.375f, -0.125f}, {0.125f, -0.375f}, {0.375f, 0.125f}, {-0.125f, 0.375f}};
    smrf_xyz_t sum = {0};
    for (int i = 0; i < 4; i++) {
        const float u = (float)x + offsets[i][0], v = (float)y + offsets[i][1];
        const smrf_hit_t hit = look(job, view, u, v);
        sum += colour_of(job, &hit, u, v);
    }
    return sum / 4;
}

static void smooth_outlines(void *context, int first, int end, int thread)
{
    (void)thread;
    const job_t *job = context;
    for (int view = 0; view < 2; view++)
        for (int y = first; y < end; y++)
            for (int x = 0; x < job->seen[view].width; x++)
                if (on_outline(&job->seen[view], x, y))
                    expose(job, view, x, y, pixel_mean(job, view, x, y));
}

static void run_rows(smrf_pool_t *pool, smrf_span_fn *run, job_t *job)
{
    if (pool)
        smrf_pool_spans(pool, job->seen[0].height, BAND_ROWS, run, job);
    else
        run(job, 0, job->seen[0].height, 0);
}

static smrf_image_t new_image(smrf_arena_t *arena, int width, int height)
{
    const ptrdiff_t stride = (ptrdiff_t)3 * width;
    return (smrf_image_t){SMRF_NEW(arena, uint8_t, stride * height), width, height, 3, stride};
}

/* In a tall image the horizon sinks, so that the nearest road stays within the matcher's range. */
static smrf_camera_t camera_for(int width, int height)
{
    const double focal = round(0.581 * width);
    return (smrf_camera_t){.fx = focal,
                           .fy = focal,
                           .cx = width / 2.0,
                           .cy = round(fmax(0.46 * height, height - 0.4 * width)),
                           .baseline_m = BASELINE_M};
}

static bool build_tracers(job_t *job, smrf_arena_t *arena, const smrf_scene_t *scene)
{
    const smrf_xyz_t low = direction_of(job, 0, (float)job->seen[0].height);
    const smrf_xyz_t high = direction_of(job, (float)job->seen[0].width, 0);
    for (int view = 0; view < 2; view++)
        job->eyes[view] = (smrf_tracer_t){.scene = scene,
                                          .eye = SMRF_XYZ(0, SMRF_EYE_HEIGHT_M, 0) +
                                                 job->right * (float)(view * BASELINE_M),
                                          .low = {low[0], low[1]},
                                          .high = {high[0], high[1]}};
    job->sun =
        (smrf_tracer_t){.scene = scene, .parallel = true, .low = {-16, 0}, .high = {20, 100}};
    return smrf_tracer_build(&job->eyes[0], arena) && smrf_tracer_build(&job->eyes[1], arena) &&
           smrf_tracer_build(&job->sun, arena);
}

/* Aims the camera and writes its pose, in which y runs down. Returns how far it has travelled. */
static smrf_xyz_t drive_camera(job_t *job, double time_s)
{
    const float time = (float)time_s;
    const float yaw = 0.06f * sinf(1.3f * time), pitch = 0.005f * sinf(7 * time);
    const smrf_xyz_t travelled = {0.37f * (1 - cosf(1.3f * time)), 0, 8 * time};
    job->right = SMRF_XYZ(cosf(yaw), 0, -sinf(yaw));
    job->ahead = SMRF_XYZ(sinf(yaw) * cosf(pitch), sinf(pitch), cosf(yaw) * cosf(pitch));
    job->up = SMRF_XYZ(-sinf(yaw) * sinf(pitch), cosf(pitch), -cosf(yaw) * sinf(pitch));
    const smrf_xyz_t columns[4] = {job->right, -job->up, job->ahead, travelled};
    for (int row = 0; row < 3; row++)
        for (int column = 0; column < 4; column++)
            job->street->pose[row][column] = columns[column][row] * (row == 1 ? -1 : 1);
    return travelled;
}

smrf_status_t smrf_render_drive(smrf_street_t *street, smrf_error_t *error, smrf_arena_t *arena,
                                smrf_pool_t *pool, int width, int height, uint64_t seed,
                                double time_s)
{
    if (smrf_min(width, height) < SMRF_MIN_SIDE || smrf_max(width, height) > SMRF_MAX_SIDE)
        return smrf_fail(error, SMRF_MALFORMED, "bad_size",
                         "the size is %dx%d; each side must be %d to %d pixels", width, height,
                         SMRF_MIN_SIDE, SMRF_MAX_SIDE);
    *street = (smrf_street_t){
        .left = new_image(arena, width, height),
        .right = new_image(arena, width, height),
        .disparity = smrf_arena_map_f32(arena, width, height),
        .occluded = smrf_arena_map_u8(arena, width, height),
        .labels = smrf_arena_map_u8(arena, width, height),
        .camera = camera_for(width, height),
    };
    job_t job = {.street = street,
                 .seen = {street->labels, smrf_arena_map_u8(arena, width, height)},
                 .focal = (float)street->camera.fx,
                 .cx = (float)street->camera.cx,
                 .cy = (float)street->camera.cy,
                 .noise_seed = (uint64_t)(1000 * time_s)};
    smrf_scene_t *scene = SMRF_NEW(arena, smrf_scene_t, 1);
    if (arena->failed)
        return smrf_fail_memory(error);
    smrf_scene_lay_out(scene, seed);
    smrf_scene_advance(scene, (float)time_s, drive_camera(&job, time_s));
    smrf_scene_sort(scene);
    if (!build_tracers(&job, arena, scene))
        return smrf_fail_memory(error);
    run_rows(pool, draw_centres, &job);
    run_rows(pool, smooth_outlines, &job);
    return SMRF_OK;
}

smrf_status_t smrf_render_street(smrf_street_t *street, smrf_error_t *error, smrf_arena_t *arena,
                                 smrf_pool_t *pool, int width, int height, uint64_t seed)
{
    return smrf_render_drive(street, error, arena, pool, width, height, seed, 0);
}
