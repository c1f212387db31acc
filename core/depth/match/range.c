/* The range is found by matching a small copy of the pair. Negative disparities double that work,
 * so they are searched only when the pair check's ties give cause, or could not be found. */
#include "core/depth/match/range.h"

#include "core/base/numbers.h"
#include "core/depth/match/checks.h"
#include "core/image/colour.h"

#include <limits.h>
#include <math.h>

/* The limit is a third of the width. In a long strip it is less, because the matcher holds 128 rows
 * at a time however few there are, and memory would grow with the square of the width. */
#define WIDTHS_A_LIMIT 3
#define LIMIT_IN_HEIGHTS 4
#define STRIP_LIMIT_TIMES_WIDTH (192 * SMRF_MAX_SIDE) /* 48 MB of costs */

#define VOLUME_BYTES ((size_t)384 << 20)

#define COARSE_WIDTH 400
#define COARSE_SPECKLE_CELLS 6
#define COARSE_CONFIDENCE 30
#define SUPPORT_CELLS 3
#define SLACK 0.12f

/* Ties that need no other evidence: a few well below 0, or a share of them slightly below. */
#define ENOUGH_NEGATIVE_TIES 3
#define SLIGHTLY_NEGATIVE_TIES 0.15

/* Shares of the coarse cells. */
#define NEGATIVE_SHARE 0.01 /* well below 0, where a tie is too */
#define NEGATIVE_GAIN 0.1   /* that only a negative range can match, where there are no ties */
#define STRAY_SHARE 0.001

static int default_limit(int width, int height)
{
    return smrf_min(smrf_div_up(width, WIDTHS_A_LIMIT),
                    smrf_max(LIMIT_IN_HEIGHTS * height, STRIP_LIMIT_TIMES_WIDTH / width));
}

smrf_range_t smrf_usual_range(int width, int height, const smrf_params_t *params)
{
    const int low =
        params->has_min_disparity ? smrf_clamp(params->min_disparity, 1 - width, width - 2) : 0;
    const int high = params->max_disparity ? params->max_disparity
                                           : smrf_max(low, 0) + default_limit(width, height);
    return (smrf_range_t){low, smrf_min(high, smrf_min(width - 1, low + SMRF_MAX_DISPARITY))};
}

smrf_range_t smrf_widest_range(int width, int height, const smrf_params_t *params)
{
    smrf_range_t range = smrf_usual_range(width, height, params);
    if (!params->has_min_disparity)
        range.low = smrf_max(-default_limit(width, height), range.high - SMRF_MAX_DISPARITY);
    return range;
}

size_t smrf_volume_bytes(int width, int height, const smrf_params_t *params)
{
    const smrf_range_t usual = smrf_usual_range(width, height, params);
    const size_t bytes = (size_t)smrf_div_up(width, SMRF_CELL) *
                         (size_t)smrf_div_up(height, SMRF_CELL) *
                         (size_t)(usual.high - usual.low + 1);
    return bytes < VOLUME_BYTES ? bytes : VOLUME_BYTES;
}

/* Sure cells of a small copy, counted by their disparity there. */
typedef struct {
    int scale;                   /* 0 where the pair is too flat to be made small */
    int left_strip, right_strip; /* pixels at the sides that are not counted */
    int low, bins, cells;
    smrf_matches_t matches;
    int counts[2 * COARSE_WIDTH + 4];
} histogram_t;

static int coarse_scale(int width, int height)
{
    int scale = 1;
    while (smrf_div_up(width, scale) > COARSE_WIDTH && smrf_div_up(height, scale) >= SMRF_MIN_SIDE)
        scale *= 2;
    return smrf_div_up(width, scale) > COARSE_WIDTH ? 0 : scale;
}

static bool count_coarse(histogram_t *histogram, smrf_frame_t *frame, smrf_range_t range)
{
    smrf_context_t *context = frame->context;
    const int scale = histogram->scale;
    smrf_arena_reset(&context->scratch);
    smrf_map_u8_t grey[2] = {frame->grey[0], frame->grey[1]};
    for (int done = 1; done < scale; done *= 2)
        for (int side = 0; side < 2; side++)
            grey[side] = done == 1 && side == 0
                             ? frame->cell_grey
                             : smrf_halve(&context->scratch, context, &grey[side]);
    const smrf_map_u8_t guide = smrf_halve(&context->scratch, context, &grey[0]);
    histogram->low = range.low / scale;
    histogram->bins = range.high / scale + 2 - histogram->low;
    histogram->cells = guide.width * guide.height;

    smrf_sgm_input_t input = {grey,
                              &guide,
                              1,
                              .disparities = histogram->bins,
                              .volume_bytes =
                                  smrf_volume_bytes(frame->width, frame->height, frame->params),
                              .cancel = frame->params->cancel,
                              .shift = -histogram->low};
    smrf_matches_t *matches = &histogram->matches;
    if (!smrf_matches_create(matches, &context->kept, guide.width, guide.height) ||
        !smrf_match_and_check(matches, context, &input, COARSE_SPECKLE_CELLS))
        return false;
    const int first = histogram->left_strip / scale / SMRF_CELL;
    const int end = guide.width - histogram->right_strip / scale / SMRF_CELL;
    for (int y = 0; y < guide.height; y++)
        for (int x = first; x < end; x++)
            histogram->counts[SMRF_ROW(matches->disparity_q4, y)[x] / SMRF_Q4] +=
                SMRF_ROW(matches->confidence, y)[x] >= COARSE_CONFIDENCE;
    return true;
}

/* A little past the largest disparity that several cells reach, or otherwise if none does. */
static int past_nearest(const histogram_t *histogram, int otherwise)
{
    int bin = histogram->bins;
    for (int cells = 0; cells < SUPPORT_CELLS && --bin >= 0;)
        cells += histogram->counts[bin];
    const int nearest = (histogram->low + bin + 2) * histogram->scale;
    return bin < 0 ? otherwise : (int)((float)nearest * (nearest > 0 ? 1 + SLACK : 1 - SLACK));
}

static double share_below(const histogram_t *histogram, int disparity)
{
    int cells = 0;
    for (int bin = 0;
         bin < histogram->bins && (histogram->low + bin + 1) * histogram->scale <= disparity; bin++)
        cells += histogram->counts[bin];
    return (double)cells / histogram->cells;
}

static int farthest(const histogram_t *histogram)
{
    const int strays = SUPPORT_CELLS + (int)(STRAY_SHARE * histogram->cells);
    int bin = 0;
    for (int cells = histogram->counts[0]; cells < strays && bin + 1 < histogram->bins;)
        cells += histogram->counts[++bin];
    return (histogram->low + bin) * histogram->scale;
}

bool smrf_range_find_high(smrf_range_t *range, smrf_coarse_t *coarse, smrf_frame_t *frame)
{
    histogram_t histogram = {.scale = coarse_scale(frame->width, frame->height)};
    if (frame->params->max_disparity || histogram.scale <= 1)
        return true;
    if (!count_coarse(&histogram, frame, *range))
        return false;
    *coarse = (smrf_coarse_t){histogram.matches, histogram.scale, -histogram.low};
    range->high = smrf_clamp(past_nearest(&histogram, range->high), range->low + 1, range->high);
    return true;
}

static bool ties_prove_negative(const smrf_sparse_t *ties)
{
    return smrf_ties_below(ties, SMRF_WELL_BELOW_ZERO) >= ENOUGH_NEGATIVE_TIES ||
           smrf_ties_below(ties, SMRF_BELOW_ZERO) >=
               fmax(ENOUGH_NEGATIVE_TIES, SLIGHTLY_NEGATIVE_TIES * ties->count);
}

/* Each camera sees a strip that the other does not, and whatever matches there is false. */
static void leave_out_strips(histogram_t *histogram, const smrf_sparse_t *ties)
{
    if (ties->count < ENOUGH_NEGATIVE_TIES)
        return;
    histogram->left_strip = smrf_max((int)ties->items[ties->count - 2].disparity, 0);
    histogram->right_strip = smrf_max((int)-ties->items[1].disparity, 0);
}

bool smrf_range_find_negative(smrf_range_t *range, smrf_frame_t *frame)
{
    const smrf_sparse_t *ties = &frame->ties;
    const bool proved = ties_prove_negative(ties);
    if (frame->params->has_min_disparity ||
        (ties->count > 0 && !proved && smrf_ties_below(ties, SMRF_WELL_BELOW_ZERO) == 0))
        return true;
    const smrf_range_t widest = smrf_widest_range(frame->width, frame->height, frame->params);
    const int scale = coarse_scale(frame->width, frame->height);
    histogram_t both = {.scale = scale}, positive = both;
    /* A pattern that repeats matches at negative disparities too, but no better. */
    double to_beat = -1;
    if (scale && ties->count == 0) {
        if (!count_coarse(&positive, frame, (smrf_range_t){0, widest.high}))
            return false;
        to_beat = share_below(&positive, INT_MAX) + NEGATIVE_GAIN;
    }
    leave_out_strips(&both, ties);
    if (scale && !count_coarse(&both, frame, widest))
        return false;

    int low = proved ? (int)floorf(ties->items[1].disparity) : 0; /* the lowest may be false */
    if (scale && share_below(&both, SMRF_WELL_BELOW_ZERO) >= NEGATIVE_SHARE &&
        share_below(&both, INT_MAX) > to_beat)
        low = smrf_min(low, farthest(&both));
    /* Views that rectifying centred apart are known to need it. */
    if (ties->count == 0 && frame->result->was_raw && -frame->camera.doffs < SMRF_WELL_BELOW_ZERO)
        low = (int)fmax(-frame->camera.doffs, widest.low);
    if (low >= 0)
        return true;
    range->low = smrf_max((int)((float)low * (1 + SLACK)) - smrf_max(scale / 2, 2), widest.low);
    if (scale && !frame->params->max_disparity) {
        const int nearest_tie = ties->count > 1 ? (int)ties->items[ties->count - 2].disparity : low;
        const int high = smrf_max(past_nearest(&both, widest.high), nearest_tie + 2 * scale);
        range->high = smrf_clamp(high, range->low + 1, widest.high);
    }
    return true;
}
