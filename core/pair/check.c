/* Bad pairs are refused, and a knocked rig is made up for.
 *
 * A refusal needs positive evidence: ties that agree on something wrong, or two images full of
 * texture that have none of it in common. Too little evidence, as at night or in fog, is never a
 * refusal. A sound pair pays only for the near search; the far one runs when that leaves doubt.
 */
#include "core/base/numbers.h"
#include "core/frame/stages.h"
#include "core/pair/drift.h"
#include "core/pair/shear_kernel.h"

#include <math.h>

/* Distances are in drift units. */
#define LEAST_DRIFT 0.15 /* in pixels: below it, resampling gains the matcher nothing */
#define WORTH_A_WARNING 0.9
#define CLEAR_DISPARITY 1.5

/* Chance alone makes smaller thumbnails more alike. */
#define THUMBNAIL_WIDTH 80
#define UNRELATED_LIKENESS 0.38
#define UNRELATED_LIKENESS_HALVED 0.52

enum {
    ENOUGH_TEXTURE = 20,
    CHANCE_TIES = 4,
    LEAST_UNRELATED_WIDTH = 224,
    BLOCK = 8, /* JPEG's */
};

#define OVERRIDE "; check_pair=false skips this check"

typedef struct {
    smrf_frame_t *frame;
    smrf_survey_t survey;
    smrf_ties_t ties;
    smrf_drift_t drift;
    double unit;
} check_t;

static void measure(check_t *check, smrf_search_t search)
{
    smrf_survey_search(&check->ties, &check->survey, search);
    check->drift = smrf_drift_fit(&check->ties, check->frame->width, check->frame->height);
}

static bool is_measured(const check_t *check)
{
    return smrf_drift_is_measured(&check->drift, &check->ties);
}

/* More ties than chance and repeating patterns give. */
static bool is_many(const check_t *check, int ties)
{
    return 5 * ties >= check->survey.patch_count;
}

/* Two exposures have noise of their own, so their difference varies from block to block at least as
 * white noise does. A copy differs not at all, or only in the fine detail that JPEG drops. */
static bool differs_like_a_copy(const smrf_map_u8_t grey[2])
{
    double pixels = 0, blocks = 0;
    for (int top = 0; top + BLOCK <= grey->height; top += BLOCK) {
        for (int left = 0; left + BLOCK <= grey->width; left += BLOCK) {
            int sum = 0, squares = 0;
            for (int y = top; y < top + BLOCK; y++) {
                for (int x = left; x < left + BLOCK; x++) {
                    const int difference = SMRF_ROW(grey[0], y)[x] - SMRF_ROW(grey[1], y)[x];
                    sum += difference;
                    squares += difference * difference;
                }
            }
            pixels += squares;
            blocks += (double)sum * sum;
        }
    }
    return blocks <= 0.6 * pixels;
}

static bool is_motionless(const smrf_ties_t *ties)
{
    int still = 0;
    for (int i = 0; i < ties->count; i++)
        still += fabsf(ties->items[i].disparity) < 0.1f && fabsf(ties->items[i].drop) < 0.1f;
    return ties->count >= SMRF_ENOUGH_TIES && 5 * still >= 4 * ties->count;
}

static smrf_status_t check_order(const check_t *check)
{
    int ahead = 0, behind = 0;
    double disparities[SMRF_MAX_TIES];
    for (int i = 0; i < check->ties.count; i++) {
        const double disparity = check->ties.items[i].disparity;
        if (check->drift.agrees[i] && disparity < -CLEAR_DISPARITY * check->unit)
            disparities[behind++] = disparity;
        ahead += check->drift.agrees[i] && disparity > CLEAR_DISPARITY * check->unit;
    }
    if (behind < SMRF_ENOUGH_TIES * 3 / 4 || 4 * behind < check->drift.agreeing)
        return SMRF_OK;
    if (behind < 4 * ahead || !is_many(check, check->drift.agreeing)) {
        smrf_frame_warn(check->frame,
                        "%d of %d matched points have negative disparity, which is not searched; "
                        "left and right may be swapped, or need rectifying",
                        behind, check->drift.agreeing);
        return SMRF_OK;
    }
    return smrf_fail(check->frame->error, SMRF_UNUSABLE, "pair_swapped",
                     "left and right are swapped: %d of %d matched points have negative disparity "
                     "(median %.1f px). Send each image as the other" OVERRIDE,
                     behind, check->drift.agreeing, smrf_median(disparities, behind));
}

static double typical_drop(const smrf_ties_t *ties)
{
    double drops[SMRF_MAX_TIES];
    for (int i = 0; i < ties->count; i++)
        drops[i] = fabsf(ties->items[i].drop);
    return smrf_median(drops, ties->count);
}

static smrf_status_t fail_rows(const check_t *check, double apart)
{
    return smrf_fail(
        check->frame->error, SMRF_UNUSABLE, "pair_misaligned",
        "the rows of left and right do not line up: they are about %.1f px apart, and "
        "at most %.1f px can be made up for. %s" OVERRIDE,
        apart, SMRF_MOST_DRIFT * check->unit,
        check->frame->input->rectifier
            ? "Check that left and right are not swapped, that the calibration is this "
              "rig's and that the option rectified is right, or calibrate again"
            : "Rectify the pair, or send the raw cameras' calibration with it");
}

static bool looks_unrelated(const check_t *check)
{
    /* The two views of a small crop may have no ground in common, through no fault of the pair. */
    return check->frame->width >= LEAST_UNRELATED_WIDTH && check->drift.agreeing <= CHANCE_TIES &&
           smrf_survey_likeness(&check->survey, THUMBNAIL_WIDTH) < UNRELATED_LIKENESS &&
           smrf_survey_likeness(&check->survey, THUMBNAIL_WIDTH / 2) < UNRELATED_LIKENESS_HALVED;
}

/* For ties that agree on no plane. */
static smrf_status_t check_likeness(const check_t *check)
{
    const smrf_ties_t *ties = &check->ties;
    const int patches = check->survey.patch_count;
    if (is_many(check, ties->count) && ties->count > SMRF_ENOUGH_TIES * 3 / 2 &&
        typical_drop(ties) > CLEAR_DISPARITY * check->unit)
        return fail_rows(check, typical_drop(ties));
    const int left = smrf_survey_texture(&check->survey, 0);
    const int right = smrf_survey_texture(&check->survey, 1);
    if (smrf_max(left, right) < ENOUGH_TEXTURE || 4 * ties->repeated > patches)
        return SMRF_OK;
    if (smrf_min(left, right) >= ENOUGH_TEXTURE && looks_unrelated(check))
        return smrf_fail(check->frame->error, SMRF_UNUSABLE, "pair_unrelated",
                         "left and right look unrelated: only %d of %d patches of one are found in "
                         "the other. Send the two views of one moment, the right way up and "
                         "rectified" OVERRIDE,
                         check->drift.agreeing, patches);
    if (4 * smrf_min(left, right) < ENOUGH_TEXTURE)
        smrf_frame_warn(check->frame, "the %s image shows no texture; is its lens covered?",
                        left < right ? "left" : "right");
    else
        smrf_frame_warn(check->frame, "few points of left were found in right, so the pair could "
                                      "not be checked and its disparity may be poor");
    return SMRF_OK;
}

static smrf_status_t judge(check_t *check)
{
    if (is_motionless(&check->ties) && differs_like_a_copy(check->frame->grey))
        return smrf_fail(check->frame->error, SMRF_UNUSABLE, "pair_identical",
                         "left and right are the same image. Send the right camera's view as "
                         "right" OVERRIDE);
    if (!is_measured(check)) {
        const check_t near = *check;
        measure(check, SMRF_SEARCH_FAR);
        if (!is_measured(check)) {
            check->drift.agreeing = smrf_max(check->drift.agreeing, near.drift.agreeing);
            const smrf_status_t status = check_likeness(check);
            *check = near;
            return status;
        }
    }
    if (check->drift.rms > SMRF_MOST_DRIFT * check->unit)
        return fail_rows(check, check->drift.rms);
    return check_order(check);
}

/* Resamples the right image as if its camera were turned back. A roll moves columns too. */
static smrf_status_t line_up(smrf_frame_t *frame, const smrf_drift_t *drift)
{
    smrf_context_t *context = frame->context;
    const smrf_map_u8_t level = smrf_arena_map_u8(&context->kept, frame->width, frame->height);
    uint16_t *line = SMRF_NEW(&context->scratch, uint16_t, frame->width);
    if (smrf_context_failed(context))
        return smrf_fail_memory(frame->error);
    for (int y = 0; y < frame->height; y++) {
        const double down = y - frame->height / 2.0;
        const double start =
            y + drift->offset + drift->zoom * down - drift->roll * frame->width / 2;
        smrf_shear_kernels(context->isa)
            ->sample_line(SMRF_ROW(level, y), line, &frame->grey[1], -drift->roll * down, start,
                          drift->roll);
    }
    frame->grey[1] = level;
    return SMRF_OK;
}

smrf_status_t smrf_check_pair(smrf_frame_t *frame)
{
    check_t check = {.frame = frame, .unit = smrf_drift_unit(frame->width)};
    if (!smrf_survey_start(&check.survey, frame->context, frame->grey))
        return smrf_fail_memory(frame->error);
    measure(&check, SMRF_SEARCH_NEAR);
    const smrf_status_t status = frame->params->check_pair ? judge(&check) : SMRF_OK;
    const smrf_drift_t *drift = &check.drift;
    if (status != SMRF_OK || !is_measured(&check))
        return status;

    frame->result->row_offset_px = (float)drift->offset;
    if (drift->rms < LEAST_DRIFT || drift->rms < 3 * drift->uncertainty)
        return SMRF_OK;
    if (drift->rms > WORTH_A_WARNING * check.unit)
        smrf_frame_warn(
            frame,
            "the right image's rows are offset by %+.2f px and rolled by %+.2f degrees; "
            "that was made up for, but the rig may need calibrating again",
            drift->offset, drift->roll * 180 / M_PI);
    return line_up(frame, drift);
}
