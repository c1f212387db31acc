/* Stereo odometry from tracked blocks, coarse to fine. At each level of the pyramid:
 *
 * 1. This frame is warped onto the previous one by that one's depth and the motion so far, which
 *    takes out the growth of what comes nearer.
 * 2. Each textured block of the previous frame is found in the warped image. That says where a
 *    known point in space is seen now.
 * 3. The motion is fitted to those sightings, with a robust loss that narrows step by step. If it
 *    has changed much, the level is done again.
 *
 * What moves by itself is an outlier to that loss. What was seen to move in the previous frame has
 * no trust and is left out, so a bus that comes to fill the view does not take the camera along.
 *
 * A motion is accepted if enough of the blocks agree with it. The expected motion is tried first,
 * and then others, which find the first frame's motion and that across dropped frames. Last, the
 * best is fitted to four times as many blocks. */
#include "core/sequence/motion/odometry.h"

#include "core/base/numbers.h"
#include "core/sequence/motion/block.h"

#define WANTED_BLOCKS 150    /* a level with fewer has them overlap */
#define LEAST_GRADIENT 4.0f  /* xx + yy of a block that is tracked */
#define FULL_GRADIENT 50.0f  /* at this, a block has half of the greatest weight */
#define MOST_COST_SHARE 0.5f /* of a block's variance, where it is found */
#define LEAST_TRUST 64
#define DOUBTED_WEIGHT 0.25f /* of a block whose depth is not trusted */
#define BENT_WEIGHT 0.05f    /* of one whose disparity bends by more than */
#define FLAT_SHARE 0.08f     /* this share of it, */
#define FLAT_PX 0.1f         /* plus this */
#define MOST_PASSES 4
#define SETTLED_PX 0.3 /* a smaller change in the motion ends a level's passes */
#define FINAL_WIDTH_PX 0.2
#define INLIER_PX 0.4
#define LEAST_INLIERS 8
#define ENOUGH_SHARE 0.25f    /* of the blocks in view, as inliers, to accept a motion */
#define CONVINCING_SHARE 0.6f /* and to try no other */
#define STANDING_PX 0.02      /* a motion that moves the points less than this is none */

typedef struct {
    smrf_context_t *context;
    const smrf_thumbnail_t *previous, *current;
    smrf_warped_t warped;
    smrf_sightings_t sightings;
    int tried; /* blocks, of which those were found */
} job_t;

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
    if (match.cost > MOST_COST_SHARE * block.variance)
        return;

    const float scale = 1 / (block.xx + block.yy + FULL_GRADIENT);
    smrf_sighting_t *seen = &job->sightings.items[job->sightings.count];
    *seen = (smrf_sighting_t){
        .ray = {((float)u - camera->cx) / camera->fx, ((float)v - camera->cy) / camera->fy},
        .inverse_depth = SMRF_ROW(level->inverse_depth, v)[u],
        .xx = block.xx * scale,
        .xy = block.xy * scale,
        .yy = block.yy * scale,
        .weight = (trust < SMRF_TRUSTED ? DOUBTED_WEIGHT : 1) *
                  (index || is_flat(level, u, v) ? 1 : BENT_WEIGHT),
    };
    const float found[2] = {seen->ray[0] + match.dx / camera->fx,
                            seen->ray[1] + match.dy / camera->fy};
    job->sightings.count += smrf_sighting_place(seen, camera, motion, found);
}

static void sight_level(job_t *job, int index, const smrf_rigid_t *motion, bool search, bool dense)
{
    const smrf_pyramid_level_t *level = &job->previous->levels[index];
    const int width = level->grey.width, height = level->grey.height;
    const int step =
        dense || width * height < WANTED_BLOCKS * SMRF_BLOCK_AREA ? SMRF_BLOCK / 2 : SMRF_BLOCK;
    smrf_warp_rigidly(&job->warped, job->context, level, motion, job->current->levels[index].grey);
    job->sightings.camera = level->camera;
    job->sightings.count = job->tried = 0;
    for (int j = 0; j < smrf_blocks_along(height, step); j++)
        for (int i = 0; i < smrf_blocks_along(width, step); i++)
            sight_block(job, index, motion, 1 + i * step, 1 + j * step, search);
}

/* Returns the share of the first level's blocks that agree with the motion. */
static float follow(smrf_rigid_t *motion, job_t *job, bool search)
{
    static const double widths_px[] = {4, 2, 1, 0.5, 0.3};
    const int top = job->previous->level_count - 1;
    for (int index = top; index >= 0; index--)
        for (int pass = 0; pass < MOST_PASSES; pass++) {
            const smrf_rigid_t before = *motion;
            sight_level(job, index, motion, search && index == top && !pass, false);
            /* Each level starts from the one above, which has done the wide steps. */
            for (int i = index == top ? 0 : 2; i < SMRF_COUNT(widths_px); i++)
                smrf_fit_motion(motion, &job->sightings, widths_px[i]);
            if (smrf_mean_shift_px(&job->sightings, motion, &before) < SETTLED_PX)
                break;
        }
    const int inliers = smrf_count_inliers(&job->sightings, motion, INLIER_PX);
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

static void add_bias(const smrf_sightings_t *sightings, const smrf_disparity_bias_t *bias,
                     double per_px)
{
    for (smrf_sighting_t *seen = sightings->items; seen < sightings->items + sightings->count;
         seen++)
        seen->inverse_depth += (float)(per_px * smrf_bias_px(bias, seen->ray[0], seen->ray[1]));
}

/* A block's shift is measured short, so the warp must already allow for the bias that is known, or
 * the rest of it would never show. False when scratch memory runs out. */
static bool finish(smrf_odometry_t *odometry, job_t *job, smrf_rigid_t motion)
{
    smrf_thumbnail_t unbiased = *job->previous;
    const smrf_pyramid_level_t *first = &job->previous->levels[0];
    const smrf_map_f32_t depths = unbiased.levels[0].inverse_depth =
        smrf_arena_map_f32(&job->context->scratch, first->grey.width, first->grey.height);
    if (!depths.data)
        return false;
    const double frame_fx = (double)first->camera.fx * unbiased.scale;
    const float across = (float)(odometry->bias.px[1] / first->camera.fx / frame_fx);
    for (int y = 0; y < depths.height; y++) {
        double ray[3];
        smrf_pinhole_ray(ray, &first->camera, 0, (float)y);
        const float start = (float)(smrf_bias_px(&odometry->bias, ray[0], ray[1]) / frame_fx);
        float *row = SMRF_ROW(depths, y);
        for (int x = 0; x < depths.width; x++)
            row[x] = SMRF_ROW(first->inverse_depth, y)[x] + start + across * (float)x;
    }
    smrf_rigid_t corrected = motion;
    add_bias(&job->sightings, &odometry->bias, 1 / frame_fx);
    smrf_fit_motion(&corrected, &job->sightings, 1);
    smrf_fit_motion(&corrected, &job->sightings, INLIER_PX);

    job_t dense = *job;
    dense.previous = &unbiased;
    sight_level(&dense, 0, &corrected, false, true);
    add_bias(&dense.sightings, &odometry->bias, -1 / frame_fx);
    smrf_fit_motion(&motion, &dense.sightings, FINAL_WIDTH_PX);
    if (smrf_mean_shift_px(&dense.sightings, &motion, &SMRF_RIGID_IDENTITY) < STANDING_PX)
        return true;
    smrf_fit_motion_and_bias(&corrected, &odometry->bias, &dense.sightings, frame_fx);
    odometry->motion = motion;
    odometry->corrected = corrected;
    return true;
}

bool smrf_odometry_run(smrf_odometry_t *odometry, smrf_context_t *context,
                       const smrf_thumbnail_t *previous, const smrf_thumbnail_t *current,
                       const smrf_rigid_t *expected)
{
    const smrf_pyramid_level_t *first = &previous->levels[0];
    job_t job = {.context = context, .previous = previous, .current = current};
    job.sightings.items = SMRF_NEW(&context->scratch, smrf_sighting_t,
                                   smrf_blocks_along(first->grey.width, SMRF_BLOCK / 2) *
                                       smrf_blocks_along(first->grey.height, SMRF_BLOCK / 2));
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
    smrf_rigid_t motion = SMRF_RIGID_IDENTITY;
    float best = ENOUGH_SHARE;
    for (int i = 0; i < SMRF_COUNT(starts) && best < CONVINCING_SHARE; i++) {
        smrf_rigid_t tried = starts[i];
        const float share = follow(&tried, &job, i > 0);
        if (share > best && smrf_rigid_is_valid(&tried, SMRF_FARTHEST_STEP)) {
            best = share;
            motion = tried;
        }
    }
    *odometry = (smrf_odometry_t){best > ENOUGH_SHARE, SMRF_RIGID_IDENTITY, SMRF_RIGID_IDENTITY,
                                  odometry->bias};
    if (odometry->found && best < CONVINCING_SHARE) /* the sightings are the last start's */
        sight_level(&job, 0, &motion, false, false);
    return !odometry->found || finish(odometry, &job, motion);
}
