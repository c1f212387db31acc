/* Bad pairs are refused, and a knocked rig is made up for.
 *
 * A refusal needs positive evidence: ties that agree on something wrong, or two images full of
 * texture that have none of it in common. Too little evidence, as at night or in fog, is never a
 * refusal. A sound pair pays only for the near search; the far one runs when that leaves doubt.
 */
#include "core/base/numbers.h"
#include "core/frame/stages.h"
#include "core/pair/drift.h"
#include "core/pair/motion.h"
#include "core/pair/order.h"
#include "core/pair/shear_kernel.h"

#include <math.h>
#include <stdlib.h>

/* Distances are in drift units. */
#define LEAST_DRIFT 0.15 /* in pixels: below it, resampling gains the matcher nothing */
#define WORTH_A_WARNING 0.9
#define CLEAR_DROP 1.5

#define SOUND_SHARE 0.85 /* of its ties keep their rows, in a pair that leaves no doubt */

/* Chance alone makes smaller thumbnails more alike. */
#define THUMBNAIL_WIDTH 80
#define UNRELATED_LIKENESS 0.38
#define UNRELATED_LIKENESS_HALVED 0.52

enum {
    ENOUGH_TEXTURE = 20,
    CHANCE_TIES = 4,
    MANY_PERIODIC = 6,
    LEAST_UNRELATED_WIDTH = 224,
    BLOCK = 8, /* JPEG's */
    ROWS_A_TASK = 32,
};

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
        "at most %.1f px can be made up for. %s" SMRF_CHECK_OVERRIDE,
        apart, SMRF_MOST_DRIFT * check->unit,
        check->frame->input->rectifier
            ? "Check that left and right are not swapped, that the calibration is this "
              "rig's and that the option rectified is right, or calibrate again"
            : "Rectify the pair, or send the raw cameras' calibration with it; for stacked cameras "
              "give layout=below or above");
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
        typical_drop(ties) > CLEAR_DROP * check->unit)
        return fail_rows(check, typical_drop(ties));
    const int left = smrf_survey_texture(&check->survey, 0);
    const int right = smrf_survey_texture(&check->survey, 1);
    if (smrf_max(left, right) < ENOUGH_TEXTURE || 4 * ties->repeated > patches ||
        3 * smrf_survey_fine_fits(&check->survey) > patches)
        return SMRF_OK;
    if (smrf_min(left, right) >= ENOUGH_TEXTURE && looks_unrelated(check))
        return smrf_fail(
            check->frame->error, SMRF_UNUSABLE, "pair_unrelated",
            "left and right look unrelated: only %d of %d patches of one are found in "
            "the other. Send the two views of one moment, the right way up and "
            "rectified; for stacked cameras give layout=below or above" SMRF_CHECK_OVERRIDE,
            check->drift.agreeing, patches);
    if (4 * smrf_min(left, right) < ENOUGH_TEXTURE)
        smrf_frame_warn(check->frame, "the %s image shows no texture; is its lens covered?",
                        left < right ? "left" : "right");
    else
        smrf_frame_warn(check->frame, "few points of left were found in right, so the pair could "
                                      "not be checked and its disparity may be poor");
    return SMRF_OK;
}

static int by_disparity(const void *a, const void *b)
{
    const smrf_sparse_match_t *p = a, *q = b;
    return p->disparity != q->disparity ? (p->disparity > q->disparity ? 1 : -1)
                                        : (p->y > q->y) - (p->y < q->y);
}

/* Leaves frame->ties for the stages that follow. */
static smrf_status_t publish_ties(const check_t *check)
{
    smrf_frame_t *frame = check->frame;
    const smrf_ties_t *ties = &check->ties;
    smrf_sparse_match_t *items = SMRF_NEW(&frame->context->kept, smrf_sparse_match_t, ties->count);
    if (!items)
        return smrf_fail_memory(frame->error);
    int count = 0;
    for (int i = 0; is_measured(check) && i < ties->count; i++)
        if (check->drift.agrees[i] && !ties->items[i].periodic)
            items[count++] = (smrf_sparse_match_t){ties->items[i].y, ties->items[i].disparity};
    qsort(items, (size_t)count, sizeof *items, by_disparity);
    frame->ties =
        (smrf_sparse_t){count, items, !is_many(check, count) || ties->periodic >= MANY_PERIODIC};
    return SMRF_OK;
}

/* Adds the ties that start from patches of the right image. False when memory runs out. */
static bool add_reverse_ties(smrf_ties_t *ties, const smrf_frame_t *frame)
{
    smrf_survey_t survey;
    if (!smrf_survey_start(&survey, frame->context,
                           (smrf_map_u8_t[]){frame->grey[1], frame->grey[0]}))
        return false;
    smrf_ties_t reverse;
    smrf_survey_search(&reverse, &survey, SMRF_SEARCH_FAR);
    for (smrf_tie_t *tie = reverse.items; tie < reverse.items + reverse.count; tie++)
        *tie =
            (smrf_tie_t){tie->x - tie->disparity, tie->y + tie->drop, -tie->disparity, -tie->drop,
                         tie->variance,           tie->periodic};
    smrf_ties_add(ties, &reverse);
    return true;
}

/* For a near search that left doubt. Keeps the search whose ties agree better. */
static smrf_status_t look_farther(check_t *check)
{
    const smrf_frame_t *frame = check->frame;
    check_t far = *check;
    measure(&far, SMRF_SEARCH_FAR);
    const bool far_is_better =
        is_measured(&far) && (!is_measured(check) || far.drift.agreeing > check->drift.agreeing);
    smrf_ties_t all = far.ties;
    smrf_ties_add(&all, &check->ties);
    if (!add_reverse_ties(&all, frame))
        return smrf_fail_memory(frame->error);
    if (far_is_better)
        *check = far;
    /* On a lattice, false ties leave their rows as regularly as true ones would. */
    const bool lattice = 3 * far.ties.periodic > far.survey.patch_count;
    const int moved =
        lattice ? 0 : smrf_ties_off_by_travel(&all, &check->drift, frame->width, frame->height);
    if (moved)
        return smrf_fail(frame->error, SMRF_UNUSABLE, "pair_misaligned",
                         "left and right seem to be from different moments: %d of %d matched "
                         "points leave their rows as they do when a camera travels forwards or "
                         "back. Send the two views of one frame%s" SMRF_CHECK_OVERRIDE,
                         moved, all.count,
                         frame->input->rectifier ? ", with this rig's calibration" : ", rectified");
    if (is_measured(check))
        return SMRF_OK;
    far.drift.agreeing = smrf_max(far.drift.agreeing, check->drift.agreeing);
    return check_likeness(&far);
}

static smrf_status_t judge(check_t *check)
{
    if (is_motionless(&check->ties) && differs_like_a_copy(check->frame->grey))
        return smrf_fail(check->frame->error, SMRF_UNUSABLE, "pair_identical",
                         "left and right are the same image. Send the right camera's view as "
                         "right" SMRF_CHECK_OVERRIDE);
    const bool in_doubt =
        !is_measured(check) || check->drift.agreeing < SOUND_SHARE * check->ties.count;
    const smrf_status_t status = in_doubt ? look_farther(check) : SMRF_OK;
    if (status == SMRF_OK && is_measured(check) && check->drift.rms > SMRF_MOST_DRIFT * check->unit)
        return fail_rows(check, check->drift.rms);
    return status;
}

typedef struct {
    const smrf_frame_t *frame;
    const smrf_drift_t *drift;
    smrf_map_u8_t level;
    smrf_map_u16_t lines; /* a row a thread */
} lining_t;

static void line_up_rows(void *argument, int first, int end, int thread)
{
    const lining_t *job = argument;
    const smrf_frame_t *frame = job->frame;
    const smrf_drift_t *drift = job->drift;
    for (int y = first; y < end; y++) {
        const double down = y - frame->height / 2.0;
        const double start =
            y + drift->offset + drift->zoom * down - drift->roll * frame->width / 2;
        smrf_shear_kernels(frame->context->isa)
            ->sample_line(SMRF_ROW(job->level, y), SMRF_ROW(job->lines, thread), &frame->grey[1],
                          -drift->roll * down, start, drift->roll);
    }
}

/* Resamples the right image as if its camera were turned back. A roll moves columns too. */
static smrf_status_t line_up(smrf_frame_t *frame, const smrf_drift_t *drift)
{
    smrf_context_t *context = frame->context;
    lining_t job = {
        frame, drift, smrf_arena_map_u8(&context->kept, frame->width, frame->height),
        smrf_arena_map_u16(&context->scratch, frame->width, smrf_pool_threads(context->pool))};
    if (smrf_context_failed(context))
        return smrf_fail_memory(frame->error);
    smrf_pool_spans(context->pool, frame->height, ROWS_A_TASK, line_up_rows, &job);
    frame->grey[1] = job.level;
    return SMRF_OK;
}

smrf_status_t smrf_check_pair(smrf_frame_t *frame)
{
    check_t check = {.frame = frame, .unit = smrf_drift_unit(frame->width)};
    if (!smrf_survey_start(&check.survey, frame->context, frame->grey))
        return smrf_fail_memory(frame->error);
    measure(&check, SMRF_SEARCH_NEAR);
    smrf_status_t status = frame->params->check_pair ? judge(&check) : SMRF_OK;
    if (status == SMRF_OK)
        status = publish_ties(&check);
    if (status == SMRF_OK && frame->params->check_pair)
        status = smrf_check_order(frame, is_many(&check, frame->ties.count));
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
