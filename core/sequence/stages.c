/* The stages of a frame that follows another: the camera's motion and the depth prior before the
 * planes are fitted, the flow before the labels, and the state after them. */
#include "core/frame/stages.h"

#include "core/base/numbers.h"
#include "core/sequence/motion/odometry.h"
#include "core/sequence/prior.h"
#include "core/sequence/sequence.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define USUAL_FOCAL 0.7  /* of the longer side, where there is no calibration */
#define SAME_CAMERA 1e-3 /* cameras whose numbers differ by a smaller share are one */
#define USUAL_INTERVAL_S 0.1
#define LEAST_INTERVAL_S 1e-3 /* times that are closer are taken for unknown */
#define MOST_INTERVAL_S 3600.0
#define DEPTH_PRIOR_WEIGHT 64 /* in the units of smrf_matches_t.weight */
#define DEPTH_PRIOR_GREY 12   /* a point that looks more unlike than this is hidden now */
#define THUMBNAIL_BYTES 48    /* a pixel: two pyramids, the flow, and a warp to work in */
#define FIXED_BYTES ((size_t)1 << 20)

static smrf_camera_t camera_of(const smrf_frame_t *frame)
{
    const smrf_camera_t *known = &frame->camera;
    const double focal = USUAL_FOCAL * smrf_max(frame->width, frame->height);
    return known->baseline_m > 0
               ? (smrf_camera_t){known->fx, known->fy, known->cx, known->cy, known->baseline_m, 0}
               : (smrf_camera_t){focal, focal, frame->width / 2.0, frame->height / 2.0, 0, 0};
}

static bool same_camera(const smrf_state_header_t *a, const smrf_state_header_t *b)
{
    const smrf_camera_t *p = &a->camera, *q = &b->camera;
    return a->width == b->width && a->height == b->height &&
           fabs(p->baseline_m - q->baseline_m) <= SAME_CAMERA * q->baseline_m &&
           fabs(p->fx - q->fx) + fabs(p->fy - q->fy) + fabs(p->cx - q->cx) + fabs(p->cy - q->cy) <=
               SAME_CAMERA * q->fx;
}

/* What is added to the frame's disparities to make them 0 at infinity, as far as is known. */
static float disparity_offset(const smrf_frame_t *frame)
{
    return frame->camera.baseline_m > 0 ? (float)frame->camera.doffs : 0;
}

/* Where the matcher found nothing, as beside an edge or in the strip that the right camera does
 * not see, the previous frame may have. Its still points become data for the planes' MRF. */
static bool add_depth_prior(smrf_frame_t *frame)
{
    const smrf_sequence_frame_t *sequence = frame->sequence;
    const smrf_thumbnail_t *previous = &sequence->previous.thumbnail;
    const smrf_matches_t *matches = &frame->matches;
    const smrf_map_u8_t grey = previous->levels[0].grey;
    smrf_warped_t moved;
    if (!smrf_warped_allocate(&moved, &frame->context->scratch, previous))
        return false;
    smrf_warp_rigidly(&moved, frame->context, &previous->levels[0],
                      &sequence->current.header.motion, sequence->current.thumbnail.levels[0].grey);
    const int side = smrf_max(previous->scale / SMRF_CELL, 1);
    const float cells = (float)previous->scale / SMRF_CELL,
                fx = (float)sequence->current.header.camera.fx, offset = disparity_offset(frame);
    for (int y = 0; y < grey.height; y++)
        for (int x = 0; x < grey.width; x++) {
            const float u = SMRF_ROW(moved.x, y)[x], v = SMRF_ROW(moved.y, y)[x];
            if (SMRF_ROW(previous->trust, y)[x] < SMRF_TRUSTED || !smrf_lies_on(&grey, u, v))
                continue;
            const int left = smrf_min((int)(cells * u + 0.5f * (float)(side > 1)),
                                      matches->weight.width - side),
                      top = smrf_min((int)(cells * v + 0.5f * (float)(side > 1)),
                                     matches->weight.height - side);
            if (left < 0 || top < 0 || SMRF_ROW(matches->disparity_q4, top)[left] ||
                abs(SMRF_ROW(grey, y)[x] - SMRF_ROW(moved.grey, y)[x]) > DEPTH_PRIOR_GREY)
                continue;
            const float disparity = SMRF_ROW(moved.inverse_depth, y)[x] * fx - offset;
            for (int row = top; row < top + side && disparity > 0 &&
                                disparity < (float)frame->result->max_disparity;
                 row++)
                for (int column = left; column < left + side; column++)
                    if (!SMRF_ROW(matches->disparity_q4, row)[column]) {
                        SMRF_ROW(matches->guess_q4, row)
                        [column] = (uint16_t)(SMRF_Q4 * disparity + 1);
                        SMRF_ROW(matches->weight, row)[column] = DEPTH_PRIOR_WEIGHT;
                    }
        }
    return true;
}

static smrf_status_t follow_previous(smrf_frame_t *frame)
{
    smrf_context_t *context = frame->context;
    smrf_sequence_frame_t *sequence = frame->sequence;
    smrf_state_t *previous = &sequence->previous;
    previous->header.camera = sequence->current.header.camera;
    const smrf_status_t status =
        smrf_state_read(previous, frame->error, &context->kept, frame->input->previous);
    if (status != SMRF_OK)
        return status;
    smrf_thumbnail_halve_grey(&previous->thumbnail, context->isa);
    smrf_thumbnail_halve_depth(&previous->thumbnail);
    smrf_odometry_t odometry = {.bias = previous->header.bias};
    if (!smrf_odometry_run(&odometry, context, &previous->thumbnail, &sequence->current.thumbnail,
                           &previous->header.motion))
        return smrf_fail_memory(frame->error);
    sequence->follows = odometry.found;
    sequence->current.header.motion = odometry.motion;
    sequence->current.header.bias = odometry.bias;
    sequence->step = odometry.corrected;
    return !odometry.found || !frame->matches.weight.data || add_depth_prior(frame)
               ? SMRF_OK
               : smrf_fail_memory(frame->error);
}

/* Across a cut the camera is taken to go on as it did, which is right if a frame was only blank. */
static void advance(smrf_frame_t *frame)
{
    const smrf_state_header_t *before = &frame->sequence->previous.header;
    smrf_state_header_t *now = &frame->sequence->current.header;
    smrf_sequence_t *out = &frame->result->sequence;
    const smrf_rigid_t *motion =
        frame->sequence->follows ? &frame->sequence->step : &before->motion;
    const smrf_rigid_t step = smrf_rigid_scale(motion, before->camera.baseline_m),
                       back = smrf_rigid_invert(&step);
    const smrf_rigid_t pose = smrf_rigid_compose(&before->pose, &back);
    now->pose = smrf_rigid_is_valid(&pose, SMRF_FARTHEST_M) ? pose : SMRF_RIGID_IDENTITY;
    now->index = before->index + (before->index < INT32_MAX);
    now->tracks_made = before->tracks_made;
    out->link = frame->sequence->follows ? SMRF_LINK_FOLLOWS : SMRF_LINK_CUT;
    if (!frame->sequence->follows)
        return;
    if (now->time_s - before->time_s >= LEAST_INTERVAL_S)
        out->interval_s = fmin(now->time_s - before->time_s, MOST_INTERVAL_S);
    out->speed_mps = sqrt(step.of[0][3] * step.of[0][3] + step.of[1][3] * step.of[1][3] +
                          step.of[2][3] * step.of[2][3]) /
                     out->interval_s;
}

smrf_status_t smrf_sequence_find_motion(smrf_frame_t *frame)
{
    smrf_context_t *context = frame->context;
    const smrf_input_t *input = frame->input;
    smrf_sequence_frame_t *sequence = frame->sequence =
        SMRF_ZERO(&context->kept, smrf_sequence_frame_t, 1);
    if (!sequence)
        return smrf_fail_memory(frame->error);
    smrf_state_t *current = &sequence->current;
    current->header = (smrf_state_header_t){
        .width = frame->width,
        .height = frame->height,
        .camera = camera_of(frame),
        .time_s = input->has_time && isfinite(input->time_s) ? input->time_s : NAN,
        .pose = SMRF_RIGID_IDENTITY,
        .motion = SMRF_RIGID_IDENTITY,
    };
    if (!smrf_thumbnail_allocate(&current->thumbnail, &context->kept, frame->width, frame->height,
                                 &current->header.camera) ||
        !smrf_thumbnail_shrink(&current->thumbnail, context, frame->grey[0]))
        return smrf_fail_memory(frame->error);
    frame->result->sequence.interval_s =
        input->interval_s > 0 ? fmin(fmax(input->interval_s, LEAST_INTERVAL_S), MOST_INTERVAL_S)
                              : USUAL_INTERVAL_S;
    if (!input->previous)
        return SMRF_OK;
    smrf_thumbnail_halve_grey(&current->thumbnail, context->isa);
    smrf_status_t status = smrf_state_read_header(&sequence->previous.header, frame->error,
                                                  input->previous, input->previous_size);
    if (status == SMRF_OK && same_camera(&sequence->previous.header, &current->header))
        status = follow_previous(frame);
    if (status == SMRF_OK)
        advance(frame);
    return status;
}

static void take_depth(const smrf_frame_t *frame)
{
    const smrf_state_t *current = &frame->sequence->current;
    const smrf_map_f32_t depths = current->thumbnail.levels[0].inverse_depth;
    const int scale = current->thumbnail.scale;
    const float offset = disparity_offset(frame), per_px = (float)(1 / current->header.camera.fx);
    smrf_shrink_depth(depths, frame->result->disparity, scale);
    for (int y = 0; y < depths.height; y++) {
        float *row = SMRF_ROW(depths, y);
        uint8_t *trust = SMRF_ROW(current->thumbnail.trust, y);
        const uint8_t *confidence =
            SMRF_ROW(frame->result->confidence, y * scale + scale / 2) + scale / 2;
        for (ptrdiff_t x = 0; x < depths.width; x++) {
            trust[x] = row[x] > 0 ? confidence[x * scale] : 0;
            row[x] = row[x] > 0 ? smrf_maxf(row[x] + offset, 0) * per_px : 0;
        }
        for (int x = 0, u, v; frame->input->mask.data && x < depths.width; x++)
            if (!smrf_sent_pixel(&u, &v, frame, x, y) || SMRF_ROW(frame->input->mask, v)[u])
                trust[x] = 0;
    }
}

smrf_status_t smrf_sequence_find_flow(smrf_frame_t *frame)
{
    smrf_sequence_frame_t *sequence = frame->sequence;
    const smrf_thumbnail_t *thumbnail = &sequence->current.thumbnail;
    take_depth(frame);
    if (!sequence->follows)
        return SMRF_OK;
    smrf_thumbnail_halve_depth(thumbnail);
    if (!smrf_flow_run(&sequence->flow, frame->context, &sequence->previous.thumbnail, thumbnail,
                       &sequence->current.header.motion))
        return smrf_fail_memory(frame->error);
    for (int y = 0; y < thumbnail->trust.height; y++)
        for (int x = 0; x < thumbnail->trust.width; x++)
            SMRF_ROW(thumbnail->trust, y)[x] *= !SMRF_ROW(sequence->flow.moving, y)[x];
    return SMRF_OK;
}

/* Cars and people may move though the flow has not shown it, so the next frame leans on them less.
 */
static smrf_map_u8_t doubt_countable(const smrf_frame_t *frame)
{
    const smrf_map_u8_t trust = frame->sequence->current.thumbnail.trust;
    const smrf_map_u8_t doubted =
        smrf_arena_map_u8(&frame->context->scratch, trust.width, trust.height);
    uint8_t most[SMRF_MAX_CLASSES];
    for (int c = 0; c < frame->result->class_count; c++)
        most[c] = smrf_model_kind(frame->params->model, c) ? SMRF_TRUSTED / 2 : UINT8_MAX;
    for (int y = 0; doubted.data && y < trust.height; y++)
        for (int x = 0; x < trust.width; x++)
            SMRF_ROW(doubted, y)
    [x] = (uint8_t)smrf_min(SMRF_ROW(trust, y)[x],
                            most[frame->result->segment_labels[smrf_segment_under(frame, x, y)]]);
    return doubted;
}

smrf_status_t smrf_sequence_write_state(smrf_frame_t *frame)
{
    smrf_state_t handed_on = frame->sequence->current, *current = &handed_on;
    current->thumbnail.trust = doubt_countable(frame);
    smrf_sequence_t *out = &frame->result->sequence;
    const size_t size = smrf_state_size(&current->header);
    uint8_t *bytes = SMRF_NEW(&frame->context->kept, uint8_t, size);
    if (smrf_context_failed(frame->context) ||
        !smrf_prior_hand_on(smrf_state_write(bytes, current), frame))
        return smrf_fail_memory(frame->error);
    out->index = current->header.index;
    memcpy(out->pose, current->header.pose.of, sizeof out->pose);
    out->state = bytes;
    out->state_size = size;
    return SMRF_OK;
}

size_t smrf_sequence_bytes(int width, int height, const smrf_params_t *params)
{
    if (!(params->want & SMRF_WANT_SEQUENCE) || !params->model)
        return 0;
    const int scale = smrf_thumbnail_scale(width, height);
    const size_t pixels =
        (size_t)smrf_round_up(width / scale, 2 * SMRF_ALIGN) * (size_t)(height / scale);
    /* Costs are held as they are blended, in the state, and by some variants as logits. */
    return 3 * smrf_state_most_bytes(width, height, smrf_model_net_classes(params->model)) +
           THUMBNAIL_BYTES * pixels + FIXED_BYTES;
}
