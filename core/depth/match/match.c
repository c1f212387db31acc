/* The matching stage: find the range on a small copy of the pair, match, and check. Should the
 * small copy have missed the nearest surface, the pair is matched again over the whole range. */
#include "core/depth/match/match.h"

#include "core/base/numbers.h"
#include "core/depth/match/checks.h"
#include "core/frame/stages.h"
#include "core/image/colour.h"

#define VOLUME_BYTES ((size_t)384 << 20)
#define SPECKLE_CELLS 30

#define COARSE_WIDTH 400
#define COARSE_SPECKLE_CELLS 6
#define COARSE_CONFIDENCE 30
#define RANGE_SUPPORT_CELLS 3
#define RANGE_SLACK 0.12f

#define CROWDED_SHARE 0.002 /* of the cells, at the end of the range: the range is too short */

static bool match_and_check(smrf_matches_t *matches, smrf_frame_t *frame, smrf_sgm_input_t *input,
                            int min_cells)
{
    input->volume_bytes = VOLUME_BYTES;
    input->cancel = frame->params->cancel;
    smrf_winners_t winners;
    const int share = input->guide->width * input->guide->height / 16; /* for tiny pairs */
    return smrf_sgm(&winners, frame->context, input) &&
           smrf_check_winners(matches, frame->context, &winners, smrf_min(min_cells, share));
}

/* The largest disparity that several sure cells reach, or -1 if there are none. */
static int nearest_surface(const smrf_matches_t *matches)
{
    int counts[COARSE_WIDTH] = {0};
    for (int y = 0; y < matches->confidence.height; y++)
        for (int x = 0; x < matches->confidence.width; x++)
            counts[SMRF_ROW(matches->disparity_q4, y)[x] / SMRF_Q4] +=
                SMRF_ROW(matches->confidence, y)[x] >= COARSE_CONFIDENCE;
    int disparity = COARSE_WIDTH;
    for (int cells = 0; cells < RANGE_SUPPORT_CELLS && --disparity >= 0;)
        cells += counts[disparity];
    return disparity;
}

/* Lowers range from limit to a little past the nearest surface. False when memory runs out. */
static bool find_range(int *range, smrf_frame_t *frame, int limit)
{
    smrf_context_t *context = frame->context;
    smrf_map_u8_t grey[2] = {frame->grey[0], frame->grey[1]};
    int scale = 1;
    for (; grey[0].width > COARSE_WIDTH && grey[0].height >= SMRF_MIN_SIDE; scale *= 2)
        for (int side = 0; side < 2; side++)
            grey[side] = smrf_halve(&context->scratch, context, &grey[side]);
    if (scale == 1 || grey[0].width > COARSE_WIDTH)
        return true;

    const smrf_map_u8_t guide = smrf_halve(&context->scratch, context, &grey[0]);
    smrf_sgm_input_t input = {grey, &guide, 1, .disparities = limit / scale + 2};
    smrf_matches_t matches;
    if (!smrf_matches_create(&matches, &context->scratch, guide.width, guide.height) ||
        !match_and_check(&matches, frame, &input, COARSE_SPECKLE_CELLS))
        return false;
    const int nearest = nearest_surface(&matches);
    if (nearest >= 0)
        *range = smrf_min((int)((float)((nearest + 2) * scale) * (1 + RANGE_SLACK)), limit);
    return true;
}

/* Whether sure matches pile up at the end of the range, as a surface that runs out of it does. */
static bool range_is_crowded(const smrf_frame_t *frame)
{
    const smrf_matches_t *matches = &frame->matches;
    const int last_q4 = frame->result->max_disparity * SMRF_Q4 - SMRF_Q4 / 2;
    int cells = 0, looked_at = 0;
    for (int y = 0; y < matches->confidence.height; y += 4)
        for (int x = 0; x < matches->confidence.width; x += 2, looked_at++)
            cells += SMRF_ROW(matches->disparity_q4, y)[x] > last_q4;
    return cells > CROWDED_SHARE * looked_at;
}

static bool match_up_to(smrf_frame_t *frame, int max_disparity)
{
    frame->result->max_disparity = max_disparity;
    smrf_sgm_input_t input = {frame->grey, frame->luv, 3, .disparities = max_disparity + 1};
    smrf_arena_reset(&frame->context->scratch);
    return match_and_check(&frame->matches, frame, &input,
                           frame->params->stereo == SMRF_STEREO_SGM ? SPECKLE_CELLS : 0);
}

int smrf_range_limit(int width, int max_disparity)
{
    return max_disparity ? smrf_min(max_disparity, width - 1) : smrf_div_up(width, 3);
}

size_t smrf_match_bytes(int width, int height, int max_disparity)
{
    return smrf_sgm_bytes(smrf_div_up(width, SMRF_CELL), smrf_div_up(height, SMRF_CELL),
                          smrf_range_limit(width, max_disparity) + 1, VOLUME_BYTES);
}

smrf_status_t smrf_match(smrf_frame_t *frame)
{
    const int given = frame->params->max_disparity, limit = smrf_range_limit(frame->width, given);
    int range = limit;
    bool done = smrf_matches_create(&frame->matches, &frame->context->kept, frame->luv->width,
                                    frame->luv->height) &&
                (given || find_range(&range, frame, limit)) && match_up_to(frame, range);
    if (done && range < limit && range_is_crowded(frame))
        done = match_up_to(frame, limit);
    if (!done)
        return smrf_fail_memory(frame->error);
    if (range_is_crowded(frame))
        smrf_frame_warn(
            frame,
            "matches pile up at the largest disparity searched, %d px, so nearer things "
            "are placed too far away; raise max_disparity",
            frame->result->max_disparity);
    return SMRF_OK;
}
