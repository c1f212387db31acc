/* Matches taken from a disparity map that the caller made with another matcher.
 *
 * Many matchers mark a hole with one negative number, as OpenCV's do with -1. So with no
 * min_disparity given, negative values count only if they differ among themselves. */
#include "core/base/numbers.h"
#include "core/depth/match/checks.h"
#include "core/frame/stages.h"

#include <math.h>

enum {
    GIVEN_CONFIDENCE = 160, /* we are not told, so every value is trusted alike */
    GIVEN_WEIGHT = 100,
    HOLE_WEIGHT = 10,
};

typedef struct {
    const smrf_frame_t *frame;
    const smrf_map_f32_t *given;
    float low; /* the least value that counts, and the one that the matches count from */
} job_t;

/* 0 where the map holds no signed values. */
static int lower_end(const smrf_map_f32_t *given)
{
    float least = 0, most = -SMRF_MAX_DISPARITY;
    bool positive = false;
    for (int y = 0; y < given->height; y++) {
        for (int x = 0; x < given->width; x++) {
            const float value = SMRF_ROW(*given, y)[x];
            positive |= value > 0;
            if (value < 0 && value > -SMRF_MAX_DISPARITY) {
                least = smrf_minf(least, value);
                most = smrf_maxf(most, value);
            }
        }
    }
    return positive && least < most ? (int)ceilf(least) - 1 : 0;
}

/* A cell takes the mean of its known pixels that lie on the nearest surface among them. */
static int cell_q4(const job_t *job, int x, int y)
{
    const smrf_map_f32_t *given = job->given;
    float pixels[4], nearest = 0, sum = 0, count = 0;
    for (int i = 0; i < 4; i++) {
        const float *row = SMRF_ROW(*given, smrf_min(SMRF_CELL * y + i / 2, given->height - 1));
        const float value = row[smrf_min(SMRF_CELL * x + i % 2, given->width - 1)];
        const bool known =
            value != 0 && value >= job->low && value - job->low <= SMRF_MAX_DISPARITY;
        pixels[i] = known ? smrf_maxf(value - job->low, SMRF_MIN_DISPARITY) : 0;
        nearest = smrf_maxf(nearest, pixels[i]);
    }
    for (int i = 0; i < 4; i++)
        if (pixels[i] > smrf_maxf(nearest - 2, 0)) {
            sum += pixels[i];
            count++;
        }
    return count > 0 ? smrf_max((int)(SMRF_Q4 * sum / count + 0.5f), 1) : 0;
}

/* Gives each hole the farther of the values at its two ends. */
static void guess_row(uint16_t *guess_q4, const uint16_t *known_q4, int width)
{
    uint16_t last = 0;
    for (int x = 0; x < width; x++)
        guess_q4[x] = last = known_q4[x] ? known_q4[x] : last;
    last = 0;
    for (int x = width - 1; x >= 0; x--) {
        last = known_q4[x] ? known_q4[x] : last;
        if (last && (!guess_q4[x] || last < guess_q4[x]))
            guess_q4[x] = last;
    }
}

static void take_rows(void *argument, int first, int end, int thread)
{
    (void)thread;
    const job_t *job = argument;
    const smrf_matches_t *matches = &job->frame->matches;
    for (int y = first; y < end; y++) {
        uint16_t *known_q4 = SMRF_ROW(matches->disparity_q4, y);
        uint16_t *guess_q4 = SMRF_ROW(matches->guess_q4, y);
        for (int x = 0; x < matches->weight.width; x++)
            known_q4[x] = (uint16_t)cell_q4(job, x, y);
        guess_row(guess_q4, known_q4, matches->weight.width);
        for (int x = 0; x < matches->weight.width; x++) {
            SMRF_ROW(matches->confidence, y)[x] = known_q4[x] ? GIVEN_CONFIDENCE : 0;
            const int doubt = guess_q4[x] ? HOLE_WEIGHT : 0;
            SMRF_ROW(matches->weight, y)[x] = (uint8_t)(known_q4[x] ? GIVEN_WEIGHT : doubt);
        }
    }
}

static bool take_map(smrf_frame_t *frame, const smrf_map_f32_t *given, int low)
{
    const int width = frame->luv->width, height = frame->luv->height;
    if (!smrf_matches_create(&frame->matches, &frame->context->kept, width, height))
        return false;
    smrf_pool_spans(frame->context->pool, height, 16, take_rows,
                    &(job_t){frame, given, (float)low});
    return true;
}

smrf_status_t smrf_match_from_result(smrf_frame_t *frame)
{
    return take_map(frame, &frame->result->disparity, 0) ? SMRF_OK : smrf_fail_memory(frame->error);
}

smrf_status_t smrf_match_from_input(smrf_frame_t *frame)
{
    const int width = frame->luv->width, height = frame->luv->height;
    const int low = frame->params->has_min_disparity ? frame->params->min_disparity
                                                     : lower_end(&frame->input->disparity);
    if (!take_map(frame, &frame->input->disparity, low))
        return smrf_fail_memory(frame->error);
    int largest_q4 = 0;
    for (int y = 0; y < height; y++)
        for (int x = 0; x < width; x++)
            largest_q4 = smrf_max(largest_q4, SMRF_ROW(frame->matches.disparity_q4, y)[x]);
    if (largest_q4 == 0)
        return smrf_fail(frame->error, SMRF_UNUSABLE, "disparity_empty",
                         "the disparity that was sent has no value above %d and up to %d; "
                         "disparity is x_left - x_right, in pixels, and if all of it is truly "
                         "negative give min_disparity",
                         low, low + SMRF_MAX_DISPARITY);
    frame->result->max_disparity = smrf_div_up(largest_q4, SMRF_Q4);
    smrf_frame_shift(frame, -low);
    return SMRF_OK;
}
