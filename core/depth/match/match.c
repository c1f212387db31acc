/* The matching stage: find the range, match, and check. The pair is matched again where the matches
 * show that the range was wrong: a surface runs out of it, nothing is negative after all, or a
 * repeating pattern may have been found a period too far away. */
#include "core/depth/match/match.h"

#include "core/base/numbers.h"
#include "core/depth/filter/border.h"
#include "core/depth/filter/repeats.h"
#include "core/depth/match/bounds.h"
#include "core/depth/match/checks.h"
#include "core/depth/match/range.h"
#include "core/frame/stages.h"

#define SPECKLE_CELLS 30

#define SURE_CONFIDENCE 64
#define SURE_IN_NOISE 128 /* for a pair with no ties, whose margins may come from noise alone */

/* Shares of the image. */
#define CROWDED_SHARE 0.002       /* at an end of the range, which is then too short */
#define CROWDED_AT_LOW_SHARE 0.02 /* more, since blank sky drifts to the lower end */
#define BELOW_ZERO_SHARE 0.02     /* with less, negative matches are taken for strays */
#define WELL_BELOW_ZERO_SHARE 0.005
#define REPEATING_SHARE 0.02 /* worth a search of the whole range */
#define REPEATING_SHARE_TO_WARN 0.1

enum {
    ENOUGH_TIES_OUTSIDE = 4,
    LOWER_BY = 3, /* the factor by which a crowded lower end is moved */
};

size_t smrf_match_bytes(int width, int height, const smrf_params_t *params)
{
    const smrf_range_t range = smrf_widest_range(width, height, params);
    return smrf_sgm_bytes(smrf_div_up(width, SMRF_CELL), smrf_div_up(height, SMRF_CELL),
                          range.high - range.low + 2, smrf_volume_bytes(width, height, params));
}

typedef struct {
    smrf_frame_t *frame;
    smrf_range_t widest;
    smrf_range_t range; /* of frame->matches, which count from its low end */
    smrf_repeats_t repeats;
    smrf_coarse_t coarse; /* good for coarse_range alone */
    smrf_range_t coarse_range;
} search_t;

static bool match_over(search_t *search, smrf_range_t range)
{
    smrf_frame_t *frame = search->frame;
    search->range = range;
    smrf_sgm_input_t input = {
        .grey = frame->grey,
        .guide = frame->luv,
        .guide_channels = 3,
        .disparities = range.high - range.low + 1,
        .volume_bytes = smrf_volume_bytes(frame->width, frame->height, frame->params),
        .cancel = frame->params->cancel,
        .shift = -range.low,
    };
    smrf_arena_reset(&frame->context->scratch);
    const bool as_coarse =
        range.low == search->coarse_range.low && range.high == search->coarse_range.high;
    /* A small copy cannot tell one period from the next, and a caller's range is searched whole. */
    if (!frame->ties.may_repeat && !frame->params->max_disparity &&
        !smrf_find_bounds(&input, frame->context,
                          as_coarse ? &search->coarse : &(smrf_coarse_t){0}))
        return false;
    smrf_arena_reset(&frame->context->scratch);
    return smrf_match_and_check(&frame->matches, frame->context, &input,
                                frame->params->stereo == SMRF_STEREO_SGM ? SPECKLE_CELLS : 0) &&
           smrf_drop_border_matches(frame, input.shift);
}

/* The share of the cells with a match from first_q4 to last_q4 that is at least so confident. */
static double share_of(const search_t *search, int first_q4, int last_q4, int confidence)
{
    const smrf_matches_t *matches = &search->frame->matches;
    int cells = 0, looked_at = 0;
    for (int y = 0; y < matches->confidence.height; y += 4) {
        for (int x = 0; x < matches->confidence.width; x += 2, looked_at++) {
            const int value_q4 = SMRF_ROW(matches->disparity_q4, y)[x];
            cells += value_q4 >= first_q4 && value_q4 <= last_q4 &&
                     SMRF_ROW(matches->confidence, y)[x] >= confidence;
        }
    }
    return (double)cells / looked_at;
}

/* A surface that runs out of the range leaves matches piled up at its end. */
static bool high_is_crowded(const search_t *search, int confidence)
{
    const int last_q4 = (search->range.high - search->range.low) * SMRF_Q4;
    return share_of(search, last_q4 - SMRF_Q4 / 2 + 1, last_q4, confidence) > CROWDED_SHARE;
}

static bool low_is_crowded(const search_t *search)
{
    return share_of(search, 1, 1, SURE_CONFIDENCE) > CROWDED_AT_LOW_SHARE;
}

static double share_below(const search_t *search, int disparity)
{
    return share_of(search, 1, (disparity - search->range.low) * SMRF_Q4, SURE_CONFIDENCE);
}

static bool match_to_the_nearest(search_t *search, smrf_range_t range)
{
    if (!match_over(search, range))
        return false;
    /* Below 0, the strip that only the left camera sees fills the range with weak matches. */
    const int confidence = range.low < 0 ? SURE_CONFIDENCE : 0;
    return range.high == search->widest.high || !high_is_crowded(search, confidence) ||
           match_over(search, (smrf_range_t){range.low, search->widest.high});
}

/* A pair with no negative surface ends with the very matches that it would have had with no search
 * for one. */
static bool match_both_ends(search_t *search)
{
    smrf_frame_t *frame = search->frame;
    smrf_range_t usual = smrf_usual_range(frame->width, frame->height, frame->params);
    if (!smrf_range_find_high(&usual, &search->coarse, frame))
        return false;
    smrf_range_t range = search->coarse_range = usual;
    if (!smrf_range_find_negative(&range, frame) || !match_to_the_nearest(search, range))
        return false;
    if (range.low == usual.low)
        return true;
    if (range.low > search->widest.low && low_is_crowded(search) &&
        !match_over(search, (smrf_range_t){smrf_max(LOWER_BY * range.low, search->widest.low),
                                           search->range.high}))
        return false;
    return share_below(search, SMRF_BELOW_ZERO) >= BELOW_ZERO_SHARE ||
           share_below(search, SMRF_WELL_BELOW_ZERO) >= WELL_BELOW_ZERO_SHARE ||
           match_to_the_nearest(search, usual);
}

static bool find_repeats(search_t *search)
{
    const int low = search->range.low, high = search->widest.high;
    return smrf_doubt_repeats(&search->repeats, search->frame, -low, high - low);
}

/* The small copy that gave the range may have lost what tells one period from the next. */
static bool settle_repeats(search_t *search)
{
    if (!search->frame->ties.may_repeat)
        return true;
    if (!find_repeats(search))
        return false;
    if (search->repeats.share < REPEATING_SHARE || search->range.high == search->widest.high)
        return true;
    const search_t narrow = *search;
    if (!match_over(search, (smrf_range_t){search->range.low, search->widest.high}) ||
        !find_repeats(search))
        return false;
    /* If nothing does, more periods to choose from only break the surface into patches. */
    return 2 * search->repeats.share < narrow.repeats.share ||
           (match_over(search, narrow.range) && find_repeats(search));
}

static void warn(const search_t *search)
{
    smrf_frame_t *frame = search->frame;
    const smrf_sparse_t *ties = &frame->ties;
    const smrf_range_t range = search->range;
    if (search->repeats.share >= REPEATING_SHARE_TO_WARN)
        smrf_frame_warn(frame,
                        "%.0f%% of the view repeats about every %d px, so its disparity may be off "
                        "by whole periods and has low confidence; a range shorter than the period, "
                        "from min_disparity to max_disparity, settles it",
                        100 * search->repeats.share, search->repeats.period);
    if (ties->count - smrf_ties_below(ties, range.high + 2) >= ENOUGH_TIES_OUTSIDE)
        smrf_frame_warn(frame,
                        "some points have a disparity of %.0f px, past the largest searched, %d "
                        "px, so nearer things are placed too far away; raise max_disparity",
                        (double)ties->items[ties->count - 2].disparity, range.high);
    else if (high_is_crowded(search, ties->count ? SURE_CONFIDENCE : SURE_IN_NOISE))
        smrf_frame_warn(
            frame,
            "matches pile up at the largest disparity searched, %d px, so nearer things "
            "are placed too far away; raise max_disparity",
            range.high);
    if (smrf_ties_below(ties, range.low + SMRF_WELL_BELOW_ZERO) >= ENOUGH_TIES_OUTSIDE)
        smrf_frame_warn(frame,
                        "some points have a disparity of %.0f px, below the smallest searched, %d "
                        "px, so farther things are placed too near; lower min_disparity",
                        (double)ties->items[1].disparity, range.low);
}

smrf_status_t smrf_match(smrf_frame_t *frame)
{
    search_t search = {.frame = frame,
                       .widest = smrf_widest_range(frame->width, frame->height, frame->params)};
    if (!smrf_matches_create(&frame->matches, &frame->context->kept, frame->luv->width,
                             frame->luv->height) ||
        !match_both_ends(&search) || !settle_repeats(&search))
        return smrf_fail_memory(frame->error);
    warn(&search);
    frame->result->max_disparity = search.range.high - search.range.low;
    smrf_frame_shift(frame, -search.range.low);
    return SMRF_OK;
}
