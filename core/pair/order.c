/* Negative disparities have two causes. Cameras that converge, or views that were cropped, lower
 * every disparity by one amount. Swapping the views changes its sign, and turns depth inside out.
 * Either gives a pair that matches well, so only two things tell them apart:
 *
 * - a calibration, by which nothing can lie below a disparity of -doffs;
 * - the ground, which in nearly every scene makes disparity grow towards the bottom.
 */
#include "core/pair/order.h"

#include "core/pair/drift.h"

#include <math.h>

/* Distances are in drift units. */
#define CLEARLY_NEGATIVE 1.5
#define BEYOND_INFINITY 1.0
#define LEAST_STEP 1.0 /* between two disparities, for one to be the nearer */

#define GROUND_CORRELATION 0.25
#define GROUND_SIGMAS 2.3 /* by which the correlation must also stand out from chance */

enum {
    LEAST_BEYOND_INFINITY = 3
};

/* 1 where disparity grows towards the bottom, -1 where it clearly shrinks, else 0, by Kendall's
 * rank correlation. */
static int ground_direction(const smrf_frame_t *frame, double unit)
{
    const smrf_sparse_match_t *ties = frame->ties.items;
    const int count = frame->ties.count;
    if (frame->result->layout != SMRF_LAYOUT_BESIDE || count < SMRF_ENOUGH_TIES)
        return 0;
    int nearer_below = 0;
    for (int near = 0; near < count; near++)
        for (int far = 0; ties[far].disparity < ties[near].disparity - LEAST_STEP * unit; far++)
            nearer_below += (ties[near].y > ties[far].y) - (ties[near].y < ties[far].y);
    const double pairs = count * (count - 1) / 2.0, sigma = sqrt((2 * count + 5) / (9 * pairs));
    if (fabs(nearer_below / pairs) < fmax(GROUND_CORRELATION, GROUND_SIGMAS * sigma))
        return 0;
    return nearer_below > 0 ? 1 : -1;
}

static smrf_status_t fail_order(const smrf_frame_t *frame, int negative, int ground)
{
    const smrf_sparse_t *ties = &frame->ties;
    return smrf_fail(
        frame->error, SMRF_UNUSABLE, "pair_swapped",
        "%d of %d matched points have negative disparity (median %.1f px), so left and right %s "
        "swapped: if so, send each image as the other. If instead the cameras converge or the "
        "views were cropped, keep the order and give min_disparity=%.0f%s" SMRF_CHECK_OVERRIDE,
        negative, ties->count, (double)ties->items[negative / 2].disparity,
        ground < 0 ? "are probably" : "may be", floor(1.2 * ties->items[0].disparity - 4),
        frame->camera.baseline_m > 0 ? ", with a doffs that allows for it" : "");
}

smrf_status_t smrf_check_order(smrf_frame_t *frame, bool may_refuse)
{
    const smrf_sparse_t *ties = &frame->ties;
    const double unit = smrf_drift_unit(frame->width);
    const bool calibrated = frame->camera.baseline_m > 0;
    const int negative = smrf_ties_below(ties, -CLEARLY_NEGATIVE * unit);
    const int positive = ties->count - smrf_ties_below(ties, CLEARLY_NEGATIVE * unit);
    const int beyond =
        smrf_ties_below(ties, -fmax(frame->camera.doffs, 0) - BEYOND_INFINITY * unit);
    const bool many_negative = negative >= SMRF_ENOUGH_TIES * 3 / 4 && 4 * negative >= ties->count;
    const bool expected = (frame->params->has_min_disparity && frame->params->min_disparity < 0) ||
                          (frame->result->was_raw && beyond < LEAST_BEYOND_INFINITY);

    if (many_negative && !expected) {
        const int ground = ground_direction(frame, unit);
        const bool all_negative = negative >= 4 * positive;
        const bool converged = calibrated ? 10 * beyond <= ties->count && ground >= 0 : ground > 0;
        if (all_negative && !converged && may_refuse)
            return fail_order(frame, negative, ground);
        if (ground < 0 || (all_negative && !(calibrated && converged && ground > 0)))
            smrf_frame_warn(frame,
                            "%d of %d matched points have negative disparity, and were taken to "
                            "come from converged or cropped views. If left and right are swapped "
                            "instead, depth is inside out; a negative min_disparity confirms the "
                            "order",
                            negative, ties->count);
    }
    if (calibrated && beyond >= LEAST_BEYOND_INFINITY && 10 * beyond >= ties->count)
        smrf_frame_warn(frame,
                        "%d of %d matched points lie beyond infinity, so distances are too long: "
                        "the cameras have turned, or the views were cropped, since calibration. "
                        "Calibrate again, or add at least %.1f px to doffs",
                        beyond, ties->count,
                        -ties->items[beyond / 4].disparity - frame->camera.doffs);
    return SMRF_OK;
}
