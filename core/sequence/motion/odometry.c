/* Stereo odometry from tracked blocks, coarse to fine. At each level of the pyramid:
 *
 * 1. This frame is warped onto the previous one by that one's depth and the motion so far, which
 *    takes out the growth of what comes nearer.
 * 2. Each textured block of the previous frame is found in the warped image. That says where a
 *    known point in space is seen now.
 * 3. Gauss-Newton steps minimise the sum of rho(e' W e) over the motion, where e is a point's
 *    reprojection error, W its block's gradient covariance, scaled to at most 1, so that an edge
 *    counts only across itself, and rho is Geman and McClure's loss, narrowed step by step.
 *
 * What moves by itself is an outlier to that loss. What was seen to move in the previous frame has
 * no trust and is left out, so a bus that comes to fill the view does not take the camera along.
 *
 * A motion is accepted if enough of the blocks agree with it. The expected motion is tried first,
 * and then others, which find the first frame's motion and that across dropped frames. */
#include "core/sequence/motion/odometry.h"

#include "core/base/numbers.h"
#include "core/sequence/motion/block.h"

#include <math.h>
#include <string.h>

#define LEAST_GRADIENT 4.0f  /* xx + yy of a block that is tracked */
#define FULL_GRADIENT 20.0f  /* at this, a block has half of the greatest weight */
#define MOST_COST_SHARE 0.5f /* of a block's variance, where it is found */
#define LEAST_TRUST 64
#define DOUBTED_WEIGHT 0.25f
#define INLIER_PX 0.4f
#define LEAST_INLIERS 8
#define ENOUGH_SHARE 0.25f    /* of the blocks in view, as inliers, to accept a motion */
#define CONVINCING_SHARE 0.6f /* and to try no other */
#define STANDING_PX 0.02f     /* a motion that moves the points less than this is none */
#define MOST_PASSES 4
#define SETTLED_PX 0.3
#define FINALLY_SETTLED_PX 0.1
#define FLAT_SHARE 0.08f
#define FLAT_PX 0.1f
#define BENT_WEIGHT 0.05f
#define STIFFNESS 0.001
#define BIAS_WANDER_PX 0.05
#define USUAL_BIAS_PX 1.0
#define SIGHTING_NOISE_PX 0.2
#define BIAS_STEPS 3
#define FINAL_WIDTH_PX 0.2
#define WANTED_BLOCKS 150 /* a level with fewer has them overlap */

enum {
    BIAS = 6, /* after the translation and the rotation */
    UNKNOWNS,
};

/* A point of the previous frame, and where the current one shows it. In a level's pixels. */
typedef struct {
    float ray[2], inverse_depth;
    float x, y;
    float xx, xy, yy; /* W */
    float trust;
} sighting_t;

typedef struct {
    smrf_context_t *context;
    const smrf_thumbnail_t *previous, *current;
    smrf_warped_t warped;
    const smrf_pinhole_t *camera; /* of the level in hand */
    sighting_t *sightings;
    int count, tried;
    double bias; /* added to their inverse depths */
} job_t;

static int block_step(const smrf_map_u8_t *grey)
{
    return grey->width * grey->height < WANTED_BLOCKS * SMRF_BLOCK_AREA ? SMRF_BLOCK / 2
                                                                        : SMRF_BLOCK;
}

/* The point under a place, after a motion, divided by its depth before. False behind the camera. */
static bool move_point(double point[3], const smrf_rigid_t *motion, const float ray[2],
                       double inverse_depth)
{
    smrf_rigid_apply(point, motion, (const double[]){ray[0], ray[1], 1}, inverse_depth);
    return point[2] > 0.1;
}

/* A pixel on an outline moves with the nearer thing but may have the farther one's depth, which
 * would make the camera seem faster than it is. */
static bool is_flat(const smrf_pyramid_level_t *level, int u, int v)
{
    const ptrdiff_t across = SMRF_BLOCK / 2, down = across * level->inverse_depth.stride;
    const float *centre = SMRF_ROW(level->inverse_depth, v) + u;
    const ptrdiff_t ways[] = {across, down, down + across, down - across};
    bool flat = true;
    for (int i = 0; i < SMRF_COUNT(ways); i++)
        flat &= fabsf(centre[ways[i]] + centre[-ways[i]] - 2 * *centre) <
                FLAT_SHARE * *centre + FLAT_PX / level->camera.fx;
    return flat;
}

static void sight_block(job_t *job, int index, const smrf_rigid_t *motion, int x, int y,
                        bool search)
{
    const smrf_pyramid_level_t *level = &job->previous->levels[index];
    const smrf_pinhole_t *camera = &level->camera;
    const int u = x + SMRF_BLOCK / 2, v = y + SMRF_BLOCK / 2;
    const int trust = SMRF_ROW(job->previous->trust, v << index)[u << index];
    if (trust < LEAST_TRUST ||
        !smrf_lies_on(&level->grey, SMRF_ROW(job->warped.x, v)[u], SMRF_ROW(job->warped.y, v)[u]))
        return;
    smrf_tracked_block_t block;
    smrf_block_load(&block, job->context->isa, &level->grey, x, y);
    if (block.xx + block.yy < LEAST_GRADIENT)
        return;
    job->tried++;
    smrf_block_match_t match = {.cost = SMRF_NO_MATCH};
    if (search)
        smrf_block_search(&match, &block, &job->warped.grey);
    smrf_block_refine(&match, &block, &job->warped.grey);

    const float weight = 1 / (block.xx + block.yy + FULL_GRADIENT);
    sighting_t *sighting = &job->sightings[job->count];
    *sighting =
        (sighting_t){{((float)u - camera->cx) / camera->fx, ((float)v - camera->cy) / camera->fy},
                     SMRF_ROW(level->inverse_depth, v)[u],
                     .xx = block.xx * weight,
                     .xy = block.xy * weight,
                     .yy = block.yy * weight,
                     .trust = (trust < SMRF_TRUSTED ? DOUBTED_WEIGHT : 1) *
                              (index || is_flat(level, u, v) ? 1 : BENT_WEIGHT)};
    const float found[2] = {sighting->ray[0] + match.dx / camera->fx,
                            sighting->ray[1] + match.dy / camera->fy};
    double point[3];
    if (match.cost > MOST_COST_SHARE * block.variance ||
        !move_point(point, motion, found, sighting->inverse_depth))
        return;
    sighting->x = (float)(camera->fx * point[0] / point[2]);
    sighting->y = (float)(camera->fy * point[1] / point[2]);
    job->count++;
}

static void sight_level(job_t *job, int index, const smrf_rigid_t *motion, bool search)
{
    const smrf_pyramid_level_t *level = &job->previous->levels[index];
    smrf_warp_rigidly(&job->warped, job->context, level, motion, job->current->levels[index].grey);
    job->camera = &level->camera;
    job->count = job->tried = 0;
    const int step = block_step(&level->grey);
    for (int j = 0; j < smrf_blocks_along(level->grey.height, step); j++)
        for (int i = 0; i < smrf_blocks_along(level->grey.width, step); i++)
            sight_block(job, index, motion, 1 + i * step, 1 + j * step, search);
}

/* Where a motion puts a sighting's point: its ray, how much nearer it is, the error e and e' W e.
 */
typedef struct {
    double u, v, growth, ex, ey, squared;
} reprojection_t;

static reprojection_t reproject(const job_t *job, const sighting_t *seen,
                                const smrf_rigid_t *motion)
{
    double point[3];
    if (!move_point(point, motion, seen->ray, seen->inverse_depth + job->bias))
        return (reprojection_t){.squared = 1e9};
    const double growth = 1 / point[2], u = point[0] * growth, v = point[1] * growth;
    const double ex = seen->x - job->camera->fx * u, ey = seen->y - job->camera->fy * v;
    return (reprojection_t){
        u, v, growth, ex, ey, seen->xx * ex * ex + 2 * seen->xy * ex * ey + seen->yy * ey * ey};
}

/* Gaussian elimination on the first count unknowns of a symmetric, positive definite system, of
 * which the upper half is given. Leaves on the diagonal each unknown's information, given none
 * about the earlier ones. */
static void solve(double step[UNKNOWNS], double system[UNKNOWNS][UNKNOWNS + 1], int count)
{
    for (int i = 0; i < count; i++)
        for (int row = i + 1; row < count; row++) {
            const double factor = system[i][row] / system[i][i];
            for (int column = row; column <= UNKNOWNS; column++)
                system[row][column] -= factor * system[i][column];
        }
    for (int i = count - 1; i >= 0; i--) {
        step[i] = system[i][UNKNOWNS];
        for (int column = i + 1; column < count; column++)
            step[i] -= system[i][column] * step[column];
        step[i] /= system[i][i];
    }
}

/* The normal equations of a step in the translation, the rotation and the bias. */
static void linearise(double system[UNKNOWNS][UNKNOWNS + 1], const job_t *job,
                      const smrf_rigid_t *motion, double width_px)
{
    memset(system, 0, UNKNOWNS * sizeof *system);
    for (int i = 0; i < UNKNOWNS; i++)
        system[i][i] = STIFFNESS;
    const double fx = job->camera->fx, fy = job->camera->fy,
                 t[3] = {motion->of[0][3], motion->of[1][3], motion->of[2][3]};
    for (const sighting_t *seen = job->sightings; seen < job->sightings + job->count; seen++) {
        const reprojection_t at = reproject(job, seen, motion);
        const double u = at.u, v = at.v, w = at.growth * (seen->inverse_depth + job->bias);
        const double share = width_px * width_px / (width_px * width_px + at.squared),
                     weight = share * share * seen->trust;
        const double across[] = {fx * w,
                                 0,
                                 -fx * w * u,
                                 -fx * u * v,
                                 fx * (1 + u * u),
                                 -fx * v,
                                 fx * at.growth * (t[0] - u * t[2]),
                                 at.ex};
        const double down[] = {0,
                               fy * w,
                               -fy * w * v,
                               -fy * (1 + v * v),
                               fy * u * v,
                               fy * u,
                               fy * at.growth * (t[1] - v * t[2]),
                               at.ey};
#pragma GCC unroll 7
        for (int row = 0; row < UNKNOWNS; row++) {
            const double a = weight * (seen->xx * across[row] + seen->xy * down[row]);
            const double b = weight * (seen->xy * across[row] + seen->yy * down[row]);
#pragma GCC unroll 8
            for (int column = row & ~1; column <= UNKNOWNS; column++)
                system[row][column] += a * across[column] + b * down[column];
        }
    }
}

static void take_step(smrf_rigid_t *motion, const double step[UNKNOWNS])
{
    const smrf_rigid_t change = smrf_rigid_from_step(step),
                       next = smrf_rigid_compose(&change, motion);
    if (smrf_rigid_is_valid(&next, SMRF_FARTHEST_STEP))
        *motion = next;
}

static void improve(smrf_rigid_t *motion, const job_t *job, double width_px)
{
    double system[UNKNOWNS][UNKNOWNS + 1], step[UNKNOWNS];
    linearise(system, job, motion, width_px);
    solve(step, system, BIAS);
    take_step(motion, step);
}

/* Fits the motion again together with the bias, and updates that as a Kalman filter would. */
static void correct(smrf_odometry_t *odometry, job_t *job)
{
    const double pixel = 1 / ((double)job->camera->fx * job->previous->scale);
    const smrf_disparity_bias_t known = odometry->bias;
    const double wander = BIAS_WANDER_PX * BIAS_WANDER_PX;
    const double information =
        1 / fmin(1 / fmax(known.information, 1e-9) + wander, USUAL_BIAS_PX * USUAL_BIAS_PX);
    const double unit = (SIGHTING_NOISE_PX / pixel) * (SIGHTING_NOISE_PX / pixel);
    double system[UNKNOWNS][UNKNOWNS + 1], step[UNKNOWNS];
    for (int i = 0; i < BIAS_STEPS; i++) {
        job->bias = odometry->bias.px * pixel;
        linearise(system, job, &odometry->corrected, FINAL_WIDTH_PX);
        system[BIAS][BIAS] += information * unit;
        system[BIAS][UNKNOWNS] += information * unit * (known.px * pixel - job->bias);
        solve(step, system, UNKNOWNS);
        if (!(fabs(odometry->bias.px + step[BIAS] / pixel) < SMRF_MOST_BIAS_PX))
            break;
        take_step(&odometry->corrected, step);
        odometry->bias = (smrf_disparity_bias_t){
            odometry->bias.px + step[BIAS] / pixel,
            fmin(fmax(system[BIAS][BIAS] / unit, 0), SMRF_MOST_BIAS_INFORMATION)};
    }
    job->bias = 0;
}

/* How far apart two motions put the sightings' points. */
static double mean_shift_px(const job_t *job, const smrf_rigid_t *first, const smrf_rigid_t *second)
{
    double sum = 0;
    for (const sighting_t *seen = job->sightings; seen < job->sightings + job->count; seen++) {
        const reprojection_t a = reproject(job, seen, first), b = reproject(job, seen, second);
        sum += fabs(a.ex - b.ex) + fabs(a.ey - b.ey);
    }
    return sum / smrf_max(job->count, 1);
}

/* Returns the share of the first level's blocks that agree with the motion. */
static float follow(smrf_rigid_t *motion, job_t *job, bool search)
{
    static const double widths_px[] = {4, 2, 1, 0.5, 0.3, 0.2};
    const int top = job->previous->level_count - 1;
    for (int index = top; index >= 0; index--)
        for (int pass = 0; pass < MOST_PASSES; pass++) {
            const smrf_rigid_t before = *motion;
            sight_level(job, index, motion, search && index == top && !pass);
            /* Each level starts from the one above, which has done the wide steps. */
            for (int i = index == top ? 0 : 2; i < SMRF_COUNT(widths_px) - (index > 0); i++)
                improve(motion, job, widths_px[i]);
            if (mean_shift_px(job, motion, &before) < (index ? SETTLED_PX : FINALLY_SETTLED_PX))
                break;
        }
    int inliers = 0;
    for (int i = 0; i < job->count; i++)
        inliers += reproject(job, &job->sightings[i], motion).squared < INLIER_PX * INLIER_PX;
    return inliers < LEAST_INLIERS ? 0 : (float)inliers / (float)job->tried;
}

static double mean_inverse_depth(const smrf_thumbnail_t *thumbnail)
{
    const smrf_map_f32_t map = thumbnail->levels[thumbnail->level_count - 1].inverse_depth;
    double sum = 0;
    for (int y = 0; y < map.height; y++)
        for (int x = 0; x < map.width; x++)
            sum += SMRF_ROW(map, y)[x];
    return sum / (map.width * map.height);
}

bool smrf_odometry_run(smrf_odometry_t *odometry, smrf_context_t *context,
                       const smrf_thumbnail_t *previous, const smrf_thumbnail_t *current,
                       const smrf_rigid_t *expected)
{
    const smrf_map_u8_t *grey = &previous->levels[0].grey;
    job_t job = {.context = context, .previous = previous, .current = current};
    job.sightings = SMRF_NEW(&context->scratch, sighting_t,
                             smrf_blocks_along(grey->width, SMRF_BLOCK / 2) *
                                 smrf_blocks_along(grey->height, SMRF_BLOCK / 2));
    if (!smrf_warped_allocate(&job.warped, &context->scratch, previous))
        return false;

    /* The last three drive ahead, by a share of the scene's typical depth. */
    const double depth = 1 / fmax(mean_inverse_depth(previous), 1 / SMRF_FARTHEST_STEP);
    const smrf_rigid_t starts[] = {
        *expected,
        smrf_rigid_compose(expected, expected),
        SMRF_RIGID_IDENTITY,
        smrf_rigid_from_step((const double[6]){0, 0, -0.08 * depth}),
        smrf_rigid_from_step((const double[6]){0, 0, -0.2 * depth}),
        smrf_rigid_from_step((const double[6]){0, 0, -0.4 * depth}),
    };
    const smrf_disparity_bias_t known = odometry->bias;
    *odometry = (smrf_odometry_t){false, SMRF_RIGID_IDENTITY, SMRF_RIGID_IDENTITY, known};
    float best = ENOUGH_SHARE;
    for (int i = 0; i < SMRF_COUNT(starts) && best < CONVINCING_SHARE; i++) {
        smrf_rigid_t motion = starts[i];
        const float share = follow(&motion, &job, i > 0);
        if (share <= best)
            continue;
        best = share;
        const bool standing = mean_shift_px(&job, &motion, &SMRF_RIGID_IDENTITY) < STANDING_PX;
        motion = standing ? SMRF_RIGID_IDENTITY : motion;
        *odometry = (smrf_odometry_t){true, motion, motion, known};
        if (!standing)
            correct(odometry, &job);
    }
    return true;
}
