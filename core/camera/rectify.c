/* A calibration of raw cameras leaves two things open, which the pair decides: whether it has been
 * rectified already, and, where four coefficients name no model, whether the lenses are fisheyes.
 *
 * Each reading of the calibration is searched for ties, because a wrong one finds few true ties,
 * and on a chessboard finds false ones that line up well.
 */
#include "core/camera/rectifier.h"
#include "core/camera/stacked.h"
#include "core/frame/stages.h"
#include "core/pair/drift.h"

#include <math.h>

#define CLEARLY_BETTER 0.7

/* A tie's miss costs log(1 + (miss / TYPICAL_MISS)^2), up to that of OUTLIER_MISS. In drift units.
 */
#define TYPICAL_MISS 0.3
#define OUTLIER_MISS 2.0
/* What one lens model must gain over the other: in all, and for each tie. */
#define LEAST_GAIN 4.0
#define LEAST_GAIN_A_TIE 0.15

/* Signs of a fisheye's numbers read as a pinhole's: tangential terms that no mounted lens has, or a
 * view of over 105 degrees with next to no barrel distortion. */
#define MOST_TANGENTIAL 0.015
#define WIDE_HALF_VIEW 1.3
#define LEAST_BARREL (-0.1)

/* Of the raw image. A fisheye's rim can never be kept. */
#define LEAST_KEPT_SHARE 0.5
#define LEAST_KEPT_SHARE_OF_FISHEYE 0.15
#define TURNED_DEGREES 15

/* Ties, in the pixels of the images that were sent. */
typedef struct {
    int count;
    smrf_point_t points[2 * SMRF_MAX_TIES][2];
} pool_t;

/* What a search of one reading found. */
typedef struct {
    bool level; /* its ties keep their rows, but for a knock */
    int sure;   /* ties that do, and are on no repeating pattern */
    int agreeing;
} finding_t;

/* Searches the pair as this rectifier gives it, or with NULL as it was sent, and adds its ties to
 * the pool. False when memory runs out. */
static bool search(finding_t *finding, pool_t *pool, smrf_frame_t *frame,
                   const smrf_rectifier_t *rectifier)
{
    smrf_context_t *context = frame->context;
    const smrf_layout_t layout = frame->result->layout;
    smrf_arena_reset(&context->scratch);
    smrf_map_u8_t grey[2] = {frame->grey[0], frame->grey[1]};
    for (int side = 0; side < 2; side++) {
        smrf_map_u8_t *map = &grey[side];
        if (rectifier) {
            const smrf_image_t raw = {map->data, map->width, map->height, 1, map->stride};
            map->data =
                smrf_warp_image(&context->scratch, context, &raw, &rectifier->to_raw[side]).data;
        }
        if (layout != SMRF_LAYOUT_BESIDE)
            *map = smrf_rotate_grey(&context->scratch, map, layout);
    }
    smrf_survey_t survey;
    smrf_ties_t ties;
    if (context->scratch.failed || !smrf_survey_start(&survey, context, grey))
        return false;
    smrf_survey_search(&ties, &survey, SMRF_SEARCH_NEAR);
    const smrf_drift_t drift = smrf_drift_fit(&ties, grey->width, grey->height);
    *finding = (finding_t){
        .level = smrf_drift_is_measured(&drift, &ties) &&
                 drift.rms <= SMRF_MOST_DRIFT * smrf_drift_unit(grey->width),
        .agreeing = drift.agreeing,
    };
    for (int i = 0; i < ties.count; i++) {
        const smrf_tie_t *tie = &ties.items[i];
        finding->sure += drift.agrees[i] && !tie->periodic;
        const smrf_point_t found[2] = {{tie->x, tie->y},
                                       {tie->x - tie->disparity, tie->y + tie->drop}};
        smrf_point_t *points = pool->points[pool->count++];
        for (int side = 0; side < 2; side++) {
            points[side] = smrf_point_upright(layout, frame->height, found[side]);
            if (rectifier)
                points[side] = smrf_rectifier_raw_point(rectifier, side, points[side]);
        }
    }
    return true;
}

/* The coordinate that rectifying makes equal in both views. */
static double *across(smrf_point_t *point, smrf_layout_t layout)
{
    return layout == SMRF_LAYOUT_BESIDE ? &point->y : &point->x;
}

/* How far a tie's right point lies from the line on which the rectifier, or with NULL the pair as
 * sent, expects it. This is in raw pixels, so that no reading gains by shrinking the image. */
static double miss(const smrf_point_t tie[2], const smrf_rectifier_t *rectifier,
                   smrf_layout_t layout)
{
    smrf_point_t left = tie[0], right = tie[1];
    if (!rectifier)
        return *across(&right, layout) - *across(&left, layout);
    left = smrf_rectifier_point(rectifier, 0, left);
    right = smrf_rectifier_point(rectifier, 1, right);
    const double sign = *across(&right, layout) - *across(&left, layout);
    *across(&right, layout) = *across(&left, layout);
    const smrf_point_t expected = smrf_rectifier_raw_point(rectifier, 1, right);
    const double distance = hypot(expected.x - tie[1].x, expected.y - tie[1].y);
    return isnan(distance) ? INFINITY : copysign(distance, sign);
}

static double typical_miss(const pool_t *pool, const smrf_rectifier_t *rectifier,
                           smrf_layout_t layout)
{
    double misses[2 * SMRF_MAX_TIES];
    for (int i = 0; i < pool->count; i++)
        misses[i] = fabs(miss(pool->points[i], rectifier, layout));
    return smrf_median(misses, pool->count);
}

/* Measured from the median, which a knock moves under any lens model. */
static double total_cost(const pool_t *pool, const smrf_rectifier_t *rectifier, double unit)
{
    double misses[2 * SMRF_MAX_TIES], cost = 0;
    for (int i = 0; i < pool->count; i++)
        misses[i] = miss(pool->points[i], rectifier, rectifier->rig.layout) / unit;
    const double median = pool->count ? smrf_median(misses, pool->count) : 0;
    for (int i = 0; i < pool->count; i++)
        cost += log1p(pow(fmin(fabs(misses[i] - median), OUTLIER_MISS) / TYPICAL_MISS, 2));
    return cost;
}

static bool numbers_suggest_fisheye(const smrf_rig_t *rig)
{
    bool fisheye = false;
    for (const smrf_lens_t *lens = rig->lens; lens < rig->lens + 2; lens++)
        fisheye |= fmax(fabs(lens->distortion[2]), fabs(lens->distortion[3])) > MOST_TANGENTIAL ||
                   (fmax(rig->width, rig->height) / 2 > WIDE_HALF_VIEW * lens->fx &&
                    lens->distortion[0] > LEAST_BARREL);
    return fisheye;
}

/* Sets frame->rectifier. Where the pair fits both models, the numbers decide. */
static bool choose_lens_model(bool *decided, smrf_frame_t *frame)
{
    const smrf_rectifier_t *pinhole = frame->rectifier, *fisheye = pinhole->fisheye;
    pool_t pool;
    pool.count = 0;
    finding_t finding;
    if (!search(&finding, &pool, frame, pinhole) || !search(&finding, &pool, frame, fisheye))
        return false;
    const double unit = smrf_drift_unit(frame->width);
    const double gain = total_cost(&pool, pinhole, unit) - total_cost(&pool, fisheye, unit);
    *decided = fabs(gain) > LEAST_GAIN + LEAST_GAIN_A_TIE * pool.count;
    frame->result->taken_as_fisheye = *decided ? gain > 0 : numbers_suggest_fisheye(&pinhole->rig);
    frame->rectifier = frame->result->taken_as_fisheye ? fisheye : pinhole;
    return true;
}

/* A raw pair whose rows are far apart gives few ties as sent, and pays for that search alone. */
static bool find_if_rectified(bool *rectified, smrf_frame_t *frame)
{
    const smrf_layout_t layout = frame->result->layout;
    pool_t pool;
    pool.count = 0;
    finding_t as_sent, after;
    if (!search(&as_sent, &pool, frame, NULL))
        return false;
    *rectified =
        as_sent.level && typical_miss(&pool, NULL, layout) <
                             CLEARLY_BETTER * typical_miss(&pool, frame->rectifier, layout);
    if (!*rectified)
        return true;
    if (!search(&after, &pool, frame, frame->rectifier))
        return false;
    /* Ties that both searches found have been judged by their misses. The rest count here. */
    const bool found_others =
        after.level && typical_miss(&pool, NULL, layout) >=
                           CLEARLY_BETTER * typical_miss(&pool, frame->rectifier, layout);
    *rectified = 2 * as_sent.sure >= SMRF_ENOUGH_TIES && !found_others &&
                 (!after.level || as_sent.sure >= CLEARLY_BETTER * after.sure);
    return true;
}

/* Sets frame->rectifier, to NULL for a pair that is rectified already, and frame->camera. */
static smrf_status_t settle_reading(smrf_frame_t *frame)
{
    const smrf_rectified_t stated = frame->params->rectified;
    const bool model_open = frame->rectifier->fisheye != NULL;
    bool rectified = stated == SMRF_RECTIFIED_YES, model_decided = !model_open;
    const smrf_status_t status =
        stated == SMRF_RECTIFIED_AUTO || model_open ? smrf_make_grey(frame) : SMRF_OK;
    if (status != SMRF_OK)
        return status;
    if ((model_open && !choose_lens_model(&model_decided, frame)) ||
        (stated == SMRF_RECTIFIED_AUTO && !find_if_rectified(&rectified, frame)))
        return smrf_fail_memory(frame->error);
    if (model_open && rectified) {
        /* The raw pair is gone, and with it the evidence. The model still sets the focal length. */
        const smrf_rectifier_t *pinhole = frame->input->rectifier;
        model_decided = pinhole->rig.camera.fx == pinhole->fisheye->rig.camera.fx;
        frame->result->taken_as_fisheye = numbers_suggest_fisheye(&pinhole->rig);
        frame->rectifier = frame->result->taken_as_fisheye ? pinhole->fisheye : pinhole;
    }

    if (!model_decided)
        smrf_frame_warn(frame,
                        "the calibration has four distortion coefficients and names no model, and "
                        "this pair fits either; it was read as a %s. Add distortion_model: "
                        "equidistant for a fisheye, or else plumb_bob",
                        frame->result->taken_as_fisheye ? "fisheye" : "pinhole camera");
    if (rectified && stated == SMRF_RECTIFIED_AUTO)
        smrf_frame_warn(frame,
                        "the calibration describes raw cameras, but the pair's rows line up, "
                        "so it was taken as rectified; rectified=yes or no settles that");
    frame->camera = frame->rectifier->rig.camera;
    frame->rectifier = rectified ? NULL : frame->rectifier;
    return SMRF_OK;
}

static void warn_of_lost_view(smrf_frame_t *frame)
{
    const smrf_lens_t *lens = frame->rectifier->rig.lens;
    const double kept = frame->rectifier->kept_share;
    const double turn = acos(fmin(fmin(lens[0].rotation[8], lens[1].rotation[8]), 1)) * 180 / M_PI;
    if (turn > TURNED_DEGREES)
        smrf_frame_warn(
            frame,
            "rectifying turns a camera by %.0f degrees, since the two are toed in or one "
            "is ahead of the other. Views that differ so much match poorly, so expect "
            "gaps in depth; the rectified view keeps %.0f%% of the left image",
            turn, 100 * kept);
    else if (kept <
             (lens->model == SMRF_LENS_PINHOLE ? LEAST_KEPT_SHARE : LEAST_KEPT_SHARE_OF_FISHEYE))
        smrf_frame_warn(
            frame,
            "the rectified view keeps only %.0f%% of the left image, and the rest has no "
            "label or depth; alpha=1 keeps all that the lens model covers",
            100 * kept);
}

smrf_status_t smrf_rectify_pair(smrf_frame_t *frame)
{
    smrf_context_t *context = frame->context;
    const smrf_rig_t *rig = &frame->input->rectifier->rig;
    if (rig->width != frame->width || rig->height != frame->height)
        return smrf_fail(frame->error, SMRF_UNUSABLE, "size_mismatch",
                         "the rectifier is for %dx%d but the pair is %dx%d", rig->width,
                         rig->height, frame->width, frame->height);
    frame->rectifier = frame->input->rectifier;
    const smrf_status_t status = settle_reading(frame);
    if (status != SMRF_OK || !frame->rectifier)
        return status;
    if (frame->input->disparity.data)
        return smrf_fail(frame->error, SMRF_UNUSABLE, "disparity_unused",
                         "a disparity map belongs to a rectified pair, but this pair is raw; send "
                         "the rectified pair with it");

    frame->left =
        smrf_warp_image(&context->kept, context, &frame->left, &frame->rectifier->to_raw[0]);
    frame->right =
        smrf_warp_image(&context->kept, context, &frame->right, &frame->rectifier->to_raw[1]);
    frame->result->was_raw = true;
    warn_of_lost_view(frame);
    return smrf_context_failed(context) ? smrf_fail_memory(frame->error) : SMRF_OK;
}
