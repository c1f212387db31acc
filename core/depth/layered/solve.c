/* Layered stereo: the front end of Yu et al. (ICIP 2010, section 2.1), after Bleyer and Gelautz.
 *
 * Every segment lies on a plane, so its disparity is d = a x + b y + c.
 * 1. Each segment gets the warping parameters (a, b, c) that suit it best, by optical flow
 * (flow.c).
 * 2. All are pooled, and an MRF gives each segment one from the pool (assign.c).
 *
 * Departures: the left image is the reference, not the right. Flow reaches only a pixel or two, so
 * it starts from an exhaustive search over c, at each of a few tilts. The cost of a warp is
 * core/depth/match/photo.h's; its truncation stands in for Bleyer and Gelautz's occlusion labels.
 */
#include "core/base/numbers.h"
#include "core/depth/layered/layered.h"
#include "core/depth/match/range.h"
#include "core/depth/pcbp/soft_min.h"
#include "core/depth/plane/boundary.h"
#include "core/frame/stages.h"

#include <math.h>

#define TILT 0.3f         /* in pixels of disparity a row: a floor, or a ceiling */
#define TILT_PENALTY 1.0f /* in the cost of a cell */
#define CONFIDENCE_GAIN 600.0f

/* Keeps an even spread of each list's cells. */
static void thin_out(smrf_cell_lists_t *lists, int count)
{
    for (int i = 0; i < count; i++) {
        const smrf_cells_t cells = smrf_cell_list(lists, i);
        const int wanted = smrf_min(cells.count, SMRF_LAYERED_SAMPLES);
        lists->end[i] = lists->start[i];
        for (int k = 0; k < wanted; k++)
            lists->items[lists->end[i]++] = cells.items[(int64_t)k * cells.count / wanted];
    }
}

static smrf_plane_t search(const smrf_layered_t *layered, int segment)
{
    const float tilts[] = {0, TILT, -TILT};
    const smrf_moments_t *cells = &layered->frame->segments.items[segment].cells;
    const int last = smrf_min(layered->frame->result->max_disparity, (int)cells->x);
    smrf_particles_t planes = {.x0 = cells->x, .y0 = cells->y};
    smrf_plane_t best = smrf_particle_get(&planes, 0);
    float least = INFINITY;
    for (int tilt = 0; tilt < SMRF_COUNT(tilts); tilt++)
        for (int first = 0; first <= last; first += SMRF_PARTICLES) {
            for (int k = 0; k < SMRF_PARTICLES; k++) {
                planes.b[k] = tilts[tilt];
                planes.c[k] = (float)smrf_min(first + k, last);
            }
            smrf_by_particle_t costs;
            smrf_layered_costs(costs, layered, &planes, (smrf_layer_members_t){&segment, 1});
            const int k = smrf_arg_min(costs, SMRF_PARTICLES);
            const float cost = costs[k] + (tilt ? TILT_PENALTY : 0);
            if (cost < least) {
                least = cost;
                best = smrf_particle_get(&planes, k);
            }
        }
    return best;
}

static void warp_segments(void *job, int first, int end, int thread)
{
    (void)thread;
    smrf_layered_t *layered = job;
    for (int i = first; i < end && !smrf_frame_cancelled(layered->frame); i++) {
        layered->pool[i] =
            smrf_layered_flow(layered, search(layered, i), (smrf_layer_members_t){&i, 1});
        layered->layers[i] = i;
    }
}

/* Gives the segment its layer's plane, and returns how well that maps it, from 1 to 255. */
static uint8_t take_plane(const smrf_layered_t *layered, int segment)
{
    const smrf_moments_t *cells = &layered->frame->segments.items[segment].cells;
    smrf_particles_t planes = {.x0 = cells->x, .y0 = cells->y};
    smrf_particle_set(&planes, 0, layered->pool[layered->layers[segment]]);
    layered->frame->planes[segment] = smrf_particle_get(&planes, 0);
    smrf_by_particle_t costs;
    smrf_layered_costs(costs, layered, &planes, (smrf_layer_members_t){&segment, 1});
    return (uint8_t)smrf_clampf(CONFIDENCE_GAIN * (1 - costs[0] / cells->count), 1, 255);
}

static bool publish(const smrf_layered_t *layered)
{
    smrf_frame_t *frame = layered->frame;
    smrf_context_t *context = frame->context;
    const smrf_map_u16_t cells = frame->segments.cells;
    uint8_t *confidence = SMRF_NEW(&context->scratch, uint8_t, frame->segments.count);
    frame->planes = SMRF_NEW(&context->kept, smrf_plane_t, frame->segments.count);
    frame->matches = (smrf_matches_t){
        .disparity_q4 = smrf_arena_map_u16(&context->kept, cells.width, cells.height),
        .confidence = smrf_arena_map_u8(&context->kept, cells.width, cells.height)};
    if (smrf_context_failed(context))
        return false;
    for (int i = 0; i < frame->segments.count; i++)
        confidence[i] = take_plane(layered, i);
    const float most_q4 = (float)(SMRF_Q4 * frame->result->max_disparity);
    for (int y = 0; y < cells.height; y++)
        for (int x = 0; x < cells.width; x++) {
            const int segment = SMRF_ROW(cells, y)[x];
            const float value =
                smrf_plane_at(&frame->planes[segment], smrf_cell_centre(x), smrf_cell_centre(y));
            SMRF_ROW(frame->matches.disparity_q4, y)
            [x] = (uint16_t)smrf_clampf(SMRF_Q4 * value + 0.5f, 1, most_q4);
            SMRF_ROW(frame->matches.confidence, y)[x] = confidence[segment];
        }
    return smrf_label_boundaries(frame) == SMRF_OK;
}

/* Every disparity up to the limit is tried. With SLIC the matcher has found the lower end. */
static bool set_range(smrf_frame_t *frame)
{
    smrf_range_t range = smrf_usual_range(frame->width, frame->height, frame->params);
    const int high = range.high;
    if (!frame->matches.disparity_q4.data) {
        if (!smrf_range_find_negative(&range, frame))
            return false;
        smrf_arena_reset(&frame->context->scratch);
        smrf_frame_shift(frame, -range.low);
    }
    frame->result->max_disparity = high + frame->shift;
    return true;
}

smrf_status_t smrf_layered_solve(smrf_frame_t *frame)
{
    smrf_arena_t *arena = &frame->context->scratch;
    const int count = frame->segments.count;
    if (!set_range(frame))
        return smrf_fail_memory(frame->error);
    smrf_layered_t layered = {.frame = frame,
                              .pool = SMRF_NEW(arena, smrf_plane_t, count),
                              .layers = SMRF_NEW(arena, int, count)};
    if (arena->failed || !smrf_photo_init(&layered.photo, arena, frame) ||
        !smrf_list_segment_cells(&layered.samples, arena, &frame->segments))
        return smrf_fail_memory(frame->error);
    thin_out(&layered.samples, count);
    smrf_pool_spans(frame->context->pool, count, 16, warp_segments, &layered);
    if (smrf_frame_cancelled(frame))
        return SMRF_CANCELLED;
    return smrf_layered_assign(&layered) && publish(&layered) ? SMRF_OK
                                                              : smrf_fail_memory(frame->error);
}
