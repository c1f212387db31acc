/* The matching stage: find the range on a small copy of the pair, match, and check. */
#include "core/base/numbers.h"
#include "core/image/colour.h"
#include "core/stages.h"
#include "core/stereo/checks.h"

#define VOLUME_BYTES ((size_t)384 << 20)
#define SPECKLE_CELLS 40

#define COARSE_SPECKLE_CELLS 10
#define COARSE_CONFIDENCE 60
#define RANGE_SUPPORT_CELLS 4
#define RANGE_SLACK 0.1f

enum {
    COARSE_WIDTH = 400
};

static bool matches_create(smrf_matches_t *matches, smrf_arena_t *arena, const smrf_map_u8_t *cells)
{
    matches->disparity_q4 = smrf_arena_map_u16(arena, cells->width, cells->height);
    matches->confidence = smrf_arena_map_u8(arena, cells->width, cells->height);
    return !arena->failed;
}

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

/* Sets result->max_disparity to a little past the nearest surface. */
static bool find_range(smrf_frame_t *frame)
{
    smrf_context_t *context = frame->context;
    const int limit = smrf_div_up(frame->width, 3);
    frame->result->max_disparity = limit;
    smrf_map_u8_t grey[2] = {frame->grey[0], frame->grey[1]};
    int scale = 1;
    for (; grey[0].width > COARSE_WIDTH && grey[0].height >= 2 * SMRF_MIN_SIDE; scale *= 2)
        for (int side = 0; side < 2; side++)
            grey[side] = smrf_halve(&context->scratch, context, &grey[side]);
    if (scale == 1 || grey[0].width > COARSE_WIDTH)
        return true;

    const smrf_map_u8_t guide = smrf_halve(&context->scratch, context, &grey[0]);
    smrf_sgm_input_t input = {grey, &guide, 1, .disparities = limit / scale + 2};
    smrf_matches_t matches;
    if (!matches_create(&matches, &context->scratch, &guide) ||
        !match_and_check(&matches, frame, &input, COARSE_SPECKLE_CELLS))
        return false;
    const int nearest = nearest_surface(&matches);
    if (nearest >= 0)
        frame->result->max_disparity =
            smrf_min((int)((float)((nearest + 2) * scale) * (1 + RANGE_SLACK)), limit);
    smrf_arena_reset(&context->scratch);
    return true;
}

smrf_status_t smrf_match(smrf_frame_t *frame)
{
    frame->result->max_disparity = smrf_min(frame->params->max_disparity, frame->width - 1);
    if (frame->result->max_disparity == 0 && !find_range(frame))
        return smrf_fail_memory(frame->error);
    smrf_sgm_input_t input = {frame->grey, frame->luv, 3,
                              .disparities = frame->result->max_disparity + 1};
    if (!matches_create(&frame->matches, &frame->context->kept, frame->luv) ||
        !match_and_check(&frame->matches, frame, &input, SPECKLE_CELLS))
        return smrf_fail_memory(frame->error);
    return SMRF_OK;
}

/* A cell takes the mean of its known pixels that lie on the nearest surface among them. */
static int given_cell_q4(const smrf_map_f32_t *given, int x, int y)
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

smrf_status_t smrf_match_from_input(smrf_frame_t *frame)
{
    enum {
        GIVEN_CONFIDENCE = 160 /* unknown to us: trusted, but a plane may overrule it */
    };
    if (frame->result->was_raw)
        return smrf_fail(frame->error, SMRF_UNUSABLE, "disparity_unused",
                         "a disparity map can only be sent with a rectified pair, and this pair "
                         "is raw; rectify it first, or leave the disparity out");
    smrf_matches_t *matches = &frame->matches;
    if (!matches_create(matches, &frame->context->kept, frame->luv))
        return smrf_fail_memory(frame->error);
    int largest_q4 = 0;
    for (int y = 0; y < frame->luv->height; y++)
        for (int x = 0; x < frame->luv->width; x++) {
            const int disparity_q4 = given_cell_q4(&frame->input->disparity, x, y);
            SMRF_ROW(matches->disparity_q4, y)[x] = (uint16_t)disparity_q4;
            SMRF_ROW(matches->confidence, y)[x] = disparity_q4 ? GIVEN_CONFIDENCE : 0;
            largest_q4 = smrf_max(largest_q4, disparity_q4);
        }
    frame->result->max_disparity = largest_q4 / SMRF_Q4 + 1;
    return SMRF_OK;
}
