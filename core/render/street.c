/* Photographs the scene: a ray a pixel, a second ray towards the sun, and four rays where a pixel
 * lies on an object's outline. The truth comes from the ray through each left pixel's centre. */
#include "core/render/street.h"

#include "core/base/error.h"
#include "core/base/numbers.h"
#include "core/base/random.h"
#include "core/render/plain/plain.h"
#include "core/render/varied/varied.h"

#include <math.h>

#define BASELINE_M 0.54
#define SENSOR_NOISE 0.8f /* in grey levels */

enum {
    BAND_ROWS = 16
};

typedef struct {
    smrf_street_t *street;
    smrf_scene_t *scene;
    const smrf_world_t *world; /* NULL for the plain street */
    smrf_tracer_t eyes[2], sun;
    int view;           /* that is being drawn */
    smrf_xyz_t *light;  /* at each of its pixels */
    smrf_map_u8_t seen; /* the class at each one's centre */
    float focal, cx, cy;
    smrf_xyz_t right, up, ahead; /* the camera's axes */
    uint64_t noise_seed;         /* of the plain street's sensor, or the varied one's seed */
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

static smrf_street_class_t class_of(int id)
{
    if (id >= SMRF_ID_PERSON)
        return id <= SMRF_ID_RIDER ? SMRF_STREET_PEOPLE : SMRF_STREET_VEHICLE;
    if ((id >= SMRF_ID_ROAD && id <= SMRF_ID_RAIL_TRACK) || id == SMRF_ID_TERRAIN)
        return SMRF_STREET_GROUND;
    if (id == SMRF_ID_BUILDING || id == SMRF_ID_WALL || id == SMRF_ID_BRIDGE)
        return SMRF_STREET_BUILDING;
    if (id == SMRF_ID_VEGETATION)
        return SMRF_STREET_TREE;
    return id == SMRF_ID_SKY ? SMRF_STREET_SKY : SMRF_STREET_OTHER;
}

/* What one ray of the view that is being drawn brings back. */
typedef struct {
    smrf_hit_t hit;
    smrf_xyz_t light;
    uint16_t instance;
} sample_t;

static sample_t sample(const job_t *job, float x, float y)
{
    const smrf_hit_t hit = look(job, job->view, x, y);
    const smrf_xyz_t direction = direction_of(job, x, y);
    smrf_spot_t spot;
    spot.id = SMRF_ID_SKY;
    if (hit.solid)
        smrf_spot_paint(&spot, &hit, job->scene->eye_height_m, job->focal);
    const int id = hit.labelled == hit.solid ? spot.id : hit.labelled->id;
    return (sample_t){hit,
                      job->world ? smrf_varied_shade(job->world, &job->sun, &hit, &spot, direction)
                                 : smrf_plain_shade(&job->sun, &hit, &spot, direction),
                      (uint16_t)(id << 8 | (hit.labelled ? hit.labelled->instance : 0))};
}

static void expose_plain(const job_t *job, smrf_image_t image)
{
    for (int y = 0; y < image.height; y++)
        for (int x = 0; x < image.width; x++) {
            smrf_random_t random = {job->noise_seed << 41 | (uint64_t)job->view << 40 |
                                    (uint64_t)y << 20 | (uint64_t)x};
            for (int k = 0; k < 3; k++) {
                const float level =
                    275 * sqrtf(smrf_maxf(job->light[y * image.width + x][k], 0)) - 12;
                SMRF_ROW(image, y)
                [3 * x + k] = (uint8_t)smrf_clampf(
                    level + SENSOR_NOISE * smrf_random_normal(&random), 0, 255);
            }
        }
}

static void record_truth(const job_t *job, const sample_t *centre, int x, int y)
{
    const smrf_hit_t *hit = &centre->hit;
    const float depth = depth_of(job, hit, (float)x, (float)y);
    const float disparity = job->focal * (float)job->street->camera.baseline_m / depth;
    const float right_x = (float)x - disparity;
    const smrf_hit_t seen = right_x < 0 ? *hit : look(job, 1, right_x, (float)y);
    const bool hidden = right_x < 0 || depth_of(job, &seen, right_x, (float)y) < 0.998f * depth;
    SMRF_ROW(job->street->disparity, y)
    [x] = hit->solid ? smrf_maxf(disparity, SMRF_MIN_DISPARITY) : 0;
    SMRF_ROW(job->street->occluded, y)[x] = hidden ? 255 : 0;
    SMRF_ROW(job->street->instances, y)[x] = centre->instance;
    SMRF_ROW(job->street->labels, y)[x] = SMRF_ROW(job->seen, y)[x];
}

static void draw_centres(void *context, int first, int end, int thread)
{
    (void)thread;
    const job_t *job = context;
    for (int y = first; y < end; y++)
        for (int x = 0; x < job->seen.width; x++) {
            const sample_t centre = sample(job, (float)x, (float)y);
            job->light[y * job->seen.width + x] = centre.light;
            SMRF_ROW(job->seen, y)[x] = class_of(centre.instance >> 8);
            if (job->view == 0)
                record_truth(job, &centre, x, y);
        }
}

static bool on_outline(const smrf_map_u8_t *seen, int x, int y)
{
    const uint8_t *at = SMRF_ROW(*seen, y) + x;
    return (x > 0 && at[-1] != *at) || (x + 1 < seen->width && at[1] != *at) ||
           (y > 0 && at[-seen->stride] != *at) || (y + 1 < seen->height && at[seen->stride] != *at);
}

static void smooth_outlines(void *context, int first, int end, int thread)
{
    (void)thread;
    static const float offsets[4][2] = {
        {-0.375f, -0.125f}, {0.125f, -0.375f}, {0.375f, 0.125f}, {-0.125f, 0.375f}};
    const job_t *job = context;
    for (int y = first; y < end; y++)
        for (int x = 0; x < job->seen.width; x++) {
            if (!on_outline(&job->seen, x, y))
                continue;
            smrf_xyz_t sum = {0};
            for (int i = 0; i < 4; i++)
                sum += sample(job, (float)x + offsets[i][0], (float)y + offsets[i][1]).light;
            job->light[y * job->seen.width + x] = sum / 4;
        }
}

static void run_rows(smrf_pool_t *pool, smrf_span_fn *run, job_t *job)
{
    if (pool)
        smrf_pool_spans(pool, job->seen.height, BAND_ROWS, run, job);
    else
        run(job, 0, job->seen.height, 0);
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

static bool build_tracers(job_t *job, smrf_arena_t *arena)
{
    const smrf_xyz_t low = direction_of(job, 0, (float)job->seen.height);
    const smrf_xyz_t high = direction_of(job, (float)job->seen.width, 0);
    for (int view = 0; view < 2; view++)
        job->eyes[view] =
            (smrf_tracer_t){.scene = job->scene,
                            .eye = SMRF_XYZ(0, job->scene->eye_height_m, 0) +
                                   job->right * (float)(view * job->street->camera.baseline_m),
                            .low = {low[0], low[1]},
                            .high = {high[0], high[1]}};
    job->sun = (smrf_tracer_t){.scene = job->scene, .to_sun = true, .any_hit = job->world != NULL};
    return smrf_tracer_build(&job->eyes[0], arena) && smrf_tracer_build(&job->eyes[1], arena) &&
           smrf_tracer_build(&job->sun, arena);
}

static void aim(job_t *job, float yaw, float pitch, float roll)
{
    const smrf_xyz_t right = {cosf(yaw), 0, -sinf(yaw)};
    const smrf_xyz_t up = {-sinf(yaw) * sinf(pitch), cosf(pitch), -cosf(yaw) * sinf(pitch)};
    job->ahead = SMRF_XYZ(sinf(yaw) * cosf(pitch), sinf(pitch), cosf(yaw) * cosf(pitch));
    job->right = right * cosf(roll) + up * sinf(roll);
    job->up = up * cosf(roll) - right * sinf(roll);
}

/* Aims the camera and writes its pose, in which y runs down. Returns how far it has travelled. */
static smrf_xyz_t drive_camera(job_t *job, double time_s)
{
    const float time = (float)time_s;
    aim(job, 0.06f * sinf(1.3f * time), 0.005f * sinf(7 * time), 0);
    const smrf_xyz_t travelled = {0.37f * (1 - cosf(1.3f * time)), 0, 8 * time};
    const smrf_xyz_t columns[4] = {job->right, -job->up, job->ahead, travelled};
    for (int row = 0; row < 3; row++)
        for (int column = 0; column < 4; column++)
            job->street->pose[row][column] = columns[column][row] * (row == 1 ? -1 : 1);
    return travelled;
}

static smrf_status_t start(job_t *job, smrf_error_t *error, smrf_arena_t *arena, int width,
                           int height, smrf_camera_t camera)
{
    if (smrf_min(width, height) < SMRF_MIN_SIDE || smrf_max(width, height) > SMRF_MAX_SIDE)
        return smrf_fail(error, SMRF_MALFORMED, "bad_size",
                         "the size is %dx%d; each side must be %d to %d pixels", width, height,
                         SMRF_MIN_SIDE, SMRF_MAX_SIDE);
    *job->street = (smrf_street_t){
        .left = new_image(arena, width, height),
        .right = new_image(arena, width, height),
        .disparity = smrf_arena_map_f32(arena, width, height),
        .occluded = smrf_arena_map_u8(arena, width, height),
        .labels = smrf_arena_map_u8(arena, width, height),
        .instances = smrf_arena_map_u16(arena, width, height),
        .camera = camera,
        .pose = {{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}},
    };
    job->scene = SMRF_NEW(arena, smrf_scene_t, 1);
    job->light = SMRF_NEW(arena, smrf_xyz_t, width * height);
    job->seen = smrf_arena_map_u8(arena, width, height);
    job->focal = (float)camera.fx;
    job->cx = (float)camera.cx;
    job->cy = (float)camera.cy;
    return arena->failed ? smrf_fail_memory(error) : SMRF_OK;
}

static smrf_status_t photograph(job_t *job, smrf_error_t *error, smrf_arena_t *arena,
                                smrf_pool_t *pool)
{
    smrf_scene_finish(job->scene);
    if (!build_tracers(job, arena))
        return smrf_fail_memory(error);
    float exposure = 1;
    for (job->view = 0; job->view < 2; job->view++) {
        const smrf_image_t image = job->view ? job->street->right : job->street->left;
        run_rows(pool, draw_centres, job);
        run_rows(pool, smooth_outlines, job);
        if (job->world)
            smrf_varied_expose(image, &exposure, job->light, job->noise_seed, job->view);
        else
            expose_plain(job, image);
    }
    return SMRF_OK;
}

smrf_status_t smrf_render_drive(smrf_street_t *street, smrf_error_t *error, smrf_arena_t *arena,
                                smrf_pool_t *pool, int width, int height, uint64_t seed,
                                double time_s)
{
    job_t job = {.street = street, .noise_seed = (uint64_t)(1000 * time_s)};
    const smrf_status_t status =
        start(&job, error, arena, width, height, camera_for(width, height));
    if (status != SMRF_OK)
        return status;
    smrf_plain_lay_out(job.scene, seed);
    smrf_scene_advance(job.scene, (float)time_s, drive_camera(&job, time_s));
    return photograph(&job, error, arena, pool);
}

smrf_status_t smrf_render_varied(smrf_street_t *street, smrf_error_t *error, smrf_arena_t *arena,
                                 smrf_pool_t *pool, int width, int height, uint64_t seed)
{
    const smrf_rig_t rig = smrf_varied_rig(seed);
    const double focal = round((double)rig.focal * width);
    const smrf_camera_t camera = {.fx = focal,
                                  .fy = focal,
                                  .cx = round((double)rig.cx * width),
                                  .cy = round((double)rig.cy * height),
                                  .baseline_m = round(100.0 * rig.baseline_m) / 100};
    job_t job = {.street = street, .noise_seed = seed};
    const smrf_status_t status = start(&job, error, arena, width, height, camera);
    if (status != SMRF_OK)
        return status;
    aim(&job, 0, rig.pitch, rig.roll);
    job.world = smrf_varied_lay_out(job.scene, arena, seed, job.focal);
    return job.world ? photograph(&job, error, arena, pool) : smrf_fail_memory(error);
}

smrf_status_t smrf_render_street(smrf_street_t *street, smrf_error_t *error, smrf_arena_t *arena,
                                 smrf_pool_t *pool, int width, int height, uint64_t seed)
{
    return smrf_render_drive(street, error, arena, pool, width, height, seed, 0);
}
