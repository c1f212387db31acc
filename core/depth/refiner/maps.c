/* The disparity and confidence maps. stereo=sgm and stereo=layered keep their own answers, and the
 * refiner only judges them. So does another matcher's disparity, with planes in its holes. */
#include "core/base/exp_log.h"
#include "core/depth/match/checks.h"
#include "core/depth/refiner/edges.h"
#include "core/depth/refiner/refiner.h"
#include "core/depth/refiner/views.h"
#include "core/frame/stages.h"
#include "core/image/enlarge.h"
#include "core/model/model.h"

#include <math.h>
#include <string.h>

/* A blank wall can look like sky, so sky goes to infinity only where the view reaches this far. */
#define OPEN_VIEW_M 25.0

/* Sky that is trusted is a false obstacle, so confidence takes the odds of sky as 7 times the
 * nets'. */
#define SKY_CAUTION (2 * SMRF_NN_LOGIT_ONE)

#define REPEATING_CONFIDENCE 8 /* the most, on a pattern that may be whole periods off */
#define REPEATING_REACH 48     /* in cells */

/* How often another method's answer is right where it differs from a refined one that is wrong. */
#define RIGHT_WHERE_REFINER_IS_NOT 0.35f

enum {
    ROWS_A_TASK = 8
};

typedef struct {
    const smrf_frame_t *frame;
    smrf_refiner_t refiner;
    bool judged, given; /* the answer is the frame's matches; or those and the planes */
    uint16_t sky_q4;
    uint8_t probability[256]; /* of a logit, in 255ths */
} job_t;

static uint16_t sky_disparity_q4(const smrf_refiner_t *refiner)
{
    const smrf_camera_t *camera = &refiner->frame->camera;
    const double farthest = (double)refiner->farthest_q4 / SMRF_Q4 + camera->doffs;
    if (!(camera->baseline_m > 0) || farthest * OPEN_VIEW_M > camera->fx * camera->baseline_m)
        return (uint16_t)refiner->farthest_q4;
    return (uint16_t)fmax(fmin(-camera->doffs * SMRF_Q4, refiner->farthest_q4), 1);
}

/* The maps' rows have room for whole runs. */
static void place_sky(const job_t *job, int y)
{
    const smrf_refiner_t *refiner = &job->refiner;
    const ptrdiff_t row = smrf_cell_row(refiner, y);
    uint16_t *restrict cells_q4 = SMRF_ROW(job->refiner.answer_q4, y);
    const uint8_t *restrict sky = refiner->sky + row;
    const uint16_t sky_q4 = job->sky_q4;
    for (int x = 0; x < refiner->width; x += 16, cells_q4 += 16, sky += 16)
        for (int i = 0; i < 16; i++)
            cells_q4[i] = sky[i] > SMRF_NN_LOGIT_ZERO ? sky_q4 : cells_q4[i];
}

/* An answer is about as likely as the refined one within half the tolerance of it, and unrelated
 * from one and a half times the tolerance. */
static int judge(int refined_confidence, int refined_q4, int answer_q4)
{
    if (answer_q4 == 0)
        return 0;
    const float tolerance = smrf_tolerance_px((float)refined_q4 / SMRF_Q4) * SMRF_Q4;
    const float agreement =
        smrf_clampf(1.5f - fabsf((float)(answer_q4 - refined_q4)) / tolerance, 0, 1);
    const float otherwise = RIGHT_WHERE_REFINER_IS_NOT * (float)(255 - refined_confidence);
    return (int)(agreement * (float)refined_confidence + (1 - agreement) * otherwise + 0.5f);
}

/* A pattern may go on past where it was noticed, so beside it the match must be clear too. */
static int most_confidence(const smrf_frame_t *frame, int x, int y)
{
    const uint8_t *repeating = SMRF_ROW(frame->repeating, y);
    if (repeating[x])
        return REPEATING_CONFIDENCE;
    for (int i = x - REPEATING_REACH; i <= x + REPEATING_REACH; i += REPEATING_REACH / 4)
        if (repeating[smrf_clamp(i, 0, frame->repeating.width - 1)])
            return SMRF_ROW(frame->matches.confidence, y)[x] / 2;
    return UINT8_MAX;
}

/* The answer that is judged. */
static uint16_t *own_row(const job_t *job, int y)
{
    const smrf_refiner_t *refiner = &job->refiner;
    return job->judged
               ? SMRF_ROW(job->frame->matches.disparity_q4, y)
               : refiner->candidates[SMRF_FROM_SEGMENT].disparity_q4 + smrf_cell_row(refiner, y);
}

/* Lays the given values over the segments' planes, which then show only in the holes. */
static void fill_given(const job_t *job, int y)
{
    const uint16_t *given_q4 = SMRF_ROW(job->frame->matches.disparity_q4, y);
    uint16_t *own_q4 = own_row(job, y);
    for (int x = 0; x < job->refiner.width; x++)
        own_q4[x] = given_q4[x] ? given_q4[x] : own_q4[x];
}

static void paint_confidence(const job_t *job, int y)
{
    const smrf_refiner_t *refiner = &job->refiner;
    const smrf_map_u8_t *pixels = &job->frame->result->confidence;
    const ptrdiff_t row = smrf_cell_row(refiner, y);
    const uint16_t *refined_q4 = SMRF_ROW(job->refiner.answer_q4, y);
    const uint16_t *own_q4 = own_row(job, y);
    const uint8_t *block_sky = refiner->block_odds[2] + y / SMRF_BLOCK * refiner->stride;
    uint8_t *upper = SMRF_ROW(*pixels, SMRF_CELL * y);
    for (ptrdiff_t x = 0; x < refiner->width; x++) {
        int confidence = job->probability[refiner->right[row + x]];
        if (job->judged || job->given)
            confidence = judge(confidence, refined_q4[x], own_q4[x]);
        const int sky_logit = smrf_max(refiner->sky[row + x], block_sky[x]) + SKY_CAUTION;
        const int sky = job->probability[smrf_min(sky_logit, UINT8_MAX)];
        confidence =
            sky > 128 || !refiner->sure_matches ? 0 : (confidence * (255 - sky) + 127) / 255;
        if (job->frame->repeating.data)
            confidence = smrf_min(confidence, most_confidence(job->frame, (int)x, y));
        upper[SMRF_CELL * x] = upper[SMRF_CELL * x + 1] = (uint8_t)confidence;
    }
    if (SMRF_CELL * y + 1 < pixels->height)
        memcpy(upper + pixels->stride, upper, (size_t)pixels->width);
}

static void finish_rows(void *argument, int first, int end, int thread)
{
    (void)thread;
    const job_t *job = argument;
    for (int y = first; y < end; y++) {
        place_sky(job, y);
        if (job->given)
            fill_given(job, y);
        if (job->frame->result->confidence.data)
            paint_confidence(job, y);
        if (job->given)
            memcpy(SMRF_ROW(job->refiner.answer_q4, y), own_row(job, y),
                   (size_t)job->refiner.width * sizeof(uint16_t));
    }
}

/* Layered stereo has planes but no matches of its own. */
static bool match_beside_layers(smrf_frame_t *frame)
{
    const smrf_sgm_input_t input = {.grey = frame->grey,
                                    .guide = frame->luv,
                                    .guide_channels = 3,
                                    .disparities = frame->result->max_disparity + 1,
                                    .volume_bytes = SMRF_VIEW_VOLUME_BYTES,
                                    .cancel = frame->params->cancel};
    return smrf_matches_create(&frame->matches, &frame->context->scratch, frame->luv->width,
                               frame->luv->height) &&
           smrf_match_and_check(&frame->matches, frame->context, &input, 0);
}

static bool refine(job_t *job, smrf_frame_t *frame)
{
    const smrf_stereo_t stereo = frame->params->stereo;
    const smrf_refiner_plan_t plan = {.nets = smrf_refiner_nets(frame->params->model),
                                      .passes = smrf_refiner_passes(stereo)};
    if (!plan.nets || (stereo == SMRF_STEREO_LAYERED && !match_beside_layers(frame)) ||
        !smrf_refiner_run(&job->refiner, frame, &plan))
        return false;
    if (frame->params->want & SMRF_WANT_CONFIDENCE) {
        frame->result->confidence =
            smrf_arena_map_u8(&frame->context->kept, frame->width, frame->height);
        for (int i = 0; i < SMRF_COUNT(job->probability); i++) {
            const float log_odds = (float)(i - SMRF_NN_LOGIT_ZERO) / SMRF_NN_LOGIT_ONE;
            job->probability[i] = (uint8_t)(0.5f + 255 / (1 + smrf_exp(-log_odds)));
        }
    }
    job->sky_q4 = sky_disparity_q4(&job->refiner);
    smrf_pool_spans(frame->context->pool, job->refiner.height, ROWS_A_TASK, finish_rows, job);
    return true;
}

smrf_status_t smrf_paint_disparity(smrf_frame_t *frame)
{
    const smrf_params_t *params = frame->params;
    const bool judged = params->stereo == SMRF_STEREO_SGM || params->stereo == SMRF_STEREO_LAYERED;
    smrf_frame_t copy = *frame; /* whose matches may be replaced */
    job_t job = {
        .frame = frame, .judged = judged, .given = !judged && frame->input->disparity.data};
    if ((!judged || (params->want & SMRF_WANT_CONFIDENCE)) && !refine(&job, &copy))
        return smrf_fail_memory(frame->error);
    if (params->want & SMRF_WANT_DISPARITY)
        frame->result->disparity = smrf_enlarge_disparity(
            frame, judged ? &frame->matches.disparity_q4 : &job.refiner.answer_q4);
    if (frame->result->disparity.data && job.refiner.large && !job.given) {
        const smrf_nn_t *net = smrf_refiner_nets(params->model)[SMRF_EDGE_NET];
        if (smrf_is_trained(net))
            smrf_place_edges(&frame->result->disparity, &job.refiner, net);
    }
    return smrf_context_failed(frame->context) ? smrf_fail_memory(frame->error) : SMRF_OK;
}
