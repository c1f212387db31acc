/* Matches taken from a disparity map that the caller made with another matcher. */
#include "core/base/numbers.h"
#include "core/depth/match/checks.h"
#include "core/frame/stages.h"

enum {
    GIVEN_CONFIDENCE = 160, /* we are not told, so every value is trusted alike */
    GIVEN_WEIGHT = 100,
    HOLE_WEIGHT = 10,
};

/* A cell takes the mean of its known pixels that lie on the nearest surface among them. */
static int cell_q4(const smrf_map_f32_t *given, int x, int y)
{
    float pixels[4], nearest = 0, sum = 0, count = 0;
    for (int i = 0; i < 4; i++) {
        const float *row = SMRF_ROW(*given, smrf_min(SMRF_CELL * y + i / 2, given->height - 1));
        const float value = row[smrf_min(SMRF_CELL * x + i % 2, given->width - 1)];
        pixels[i] = value > 0 && value <= SMRF_MAX_DISPARITY ? value : 0;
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

static void take_rows(void *job, int first, int end, int thread)
{
    (void)thread;
    const smrf_frame_t *frame = job;
    const smrf_matches_t *matches = &frame->matches;
    for (int y = first; y < end; y++) {
        uint16_t *known_q4 = SMRF_ROW(matches->disparity_q4, y);
        uint16_t *guess_q4 = SMRF_ROW(matches->guess_q4, y);
        for (int x = 0; x < matches->weight.width; x++)
            known_q4[x] = (uint16_t)cell_q4(&frame->input->disparity, x, y);
        guess_row(guess_q4, known_q4, matches->weight.width);
        for (int x = 0; x < matches->weight.width; x++) {
            SMRF_ROW(matches->confidence, y)[x] = known_q4[x] ? GIVEN_CONFIDENCE : 0;
            const int doubt = guess_q4[x] ? HOLE_WEIGHT : 0;
            SMRF_ROW(matches->weight, y)[x] = (uint8_t)(known_q4[x] ? GIVEN_WEIGHT : doubt);
        }
    }
}

smrf_status_t smrf_match_from_input(smrf_frame_t *frame)
{
    if (frame->result->was_raw)
        return smrf_fail(frame->error, SMRF_UNUSABLE, "disparity_unused",
                         "a disparity map can only be sent with a rectified pair, and this pair "
                         "is raw; rectify it first, or leave the disparity out");
    const int width = frame->luv->width, height = frame->luv->height;
    if (!smrf_matches_create(&frame->matches, &frame->context->kept, width, height))
        return smrf_fail_memory(frame->error);
    smrf_pool_spans(frame->context->pool, height, 16, take_rows, frame);
    int largest_q4 = 0;
    for (int y = 0; y < height; y++)
        for (int x = 0; x < width; x++)
            largest_q4 = smrf_max(largest_q4, SMRF_ROW(frame->matches.disparity_q4, y)[x]);
    if (largest_q4 == 0)
        return smrf_fail(frame->error, SMRF_UNUSABLE, "disparity_empty",
                         "the disparity that was sent has no value above 0 and up to %d; "
                         "disparity is x_left - x_right, in pixels",
                         SMRF_MAX_DISPARITY);
    frame->result->max_disparity = smrf_div_up(largest_q4, SMRF_Q4);
    return SMRF_OK;
}
