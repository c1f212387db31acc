#include "core/depth/pcbp/choice/clues.h"

#include "core/base/numbers.h"
#include "core/image/colour.h"

#include <math.h>
#include <string.h>

#define ON_PLANE_PX 1.0f    /* a match this near its plane only adds noise */
#define ALONG_PLANE_PX 4.0f /* and one this near has its slope */
#define SURE 64

/* In a mirror, the right image is a left one. */
static bool match_right_view(smrf_winners_t *winners, const smrf_frame_t *frame)
{
    smrf_context_t *context = frame->context;
    smrf_map_u8_t mirrored[2];
    for (int side = 0; side < 2; side++) {
        mirrored[side] = smrf_arena_map_u8(&context->scratch, frame->width, frame->height);
        if (!mirrored[side].data)
            return false;
        for (int y = 0; y < frame->height; y++) {
            const uint8_t *from = SMRF_ROW(frame->grey[!side], y) + frame->width - 1;
            uint8_t *to = SMRF_ROW(mirrored[side], y);
            for (int x = 0; x < frame->width; x++)
                to[x] = from[-x];
        }
    }
    const smrf_map_u8_t guide = smrf_halve(&context->scratch, context, &mirrored[0]);
    const smrf_sgm_input_t input = {.grey = mirrored,
                                    .guide = &guide,
                                    .guide_channels = 1,
                                    .disparities = frame->result->max_disparity + 1,
                                    .volume_bytes = SMRF_RIGHT_VIEW_VOLUME_BYTES,
                                    .cancel = frame->params->cancel};
    return guide.data && smrf_sgm(winners, context, &input);
}

static void start_rows(void *job, int first, int end, int thread)
{
    (void)thread;
    const smrf_clues_t *clues = job;
    const smrf_frame_t *frame = clues->frame;
    for (int y = first; y < end; y++)
        for (int x = 0; x < clues->width; x++) {
            const uint16_t segment = SMRF_ROW(frame->segments.cells, y)[x];
            const smrf_plane_t *plane = &frame->planes[segment];
            const float on_plane = smrf_plane_at(plane, smrf_cell_centre(x), smrf_cell_centre(y));
            const float match = (float)SMRF_ROW(frame->matches.disparity_q4, y)[x] / SMRF_Q4;
            const bool apart = match > 0 && fabsf(match - on_plane) > ON_PLANE_PX;
            const bool level = apart && fabsf(match - on_plane) > ALONG_PLANE_PX;
            clues->beliefs[(ptrdiff_t)y * clues->width + x] = (smrf_belief_t){
                .disparity = smrf_within_range(frame, apart ? match : on_plane),
                .slope = {smrf_packed_slope(level ? 0 : plane->a),
                          smrf_packed_slope(level ? 0 : plane->b)},
                .segment = segment,
                .luv = {SMRF_ROW(frame->luv[0], y)[x], SMRF_ROW(frame->luv[1], y)[x],
                        SMRF_ROW(frame->luv[2], y)[x]},
                .sureness = SMRF_ROW(frame->matches.confidence, y)[x],
            };
        }
}

bool smrf_clues_init(smrf_clues_t *clues, const smrf_frame_t *frame)
{
    smrf_arena_t *arena = &frame->context->scratch;
    const int width = frame->luv->width, height = frame->luv->height;
    *clues =
        (smrf_clues_t){.frame = frame,
                       .width = width,
                       .height = height,
                       .segments = SMRF_ZERO(arena, smrf_segment_clues_t, frame->segments.count),
                       .beliefs = SMRF_NEW(arena, smrf_belief_t, width * height)};
    if (arena->failed || !smrf_photo_init(&clues->photo, arena, frame) ||
        !match_right_view(&clues->mirrored, frame))
        return false;
    smrf_pool_spans(frame->context->pool, height, 16, start_rows, clues);
    return true;
}

void smrf_clues_of_segments(smrf_clues_t *clues)
{
    const smrf_frame_t *frame = clues->frame;
    for (int y = 0; y < clues->height; y++)
        for (int x = 0; x < clues->width; x++) {
            const smrf_belief_t *belief = &smrf_beliefs_of_row(clues, y)[x];
            const int i = belief->segment;
            const float match = (float)SMRF_ROW(frame->matches.disparity_q4, y)[x] / SMRF_Q4;
            const float share = 1 / frame->segments.items[i].cells.count;
            smrf_segment_clues_t *segment = &clues->segments[i];
            segment->bits += share * (float)belief->bits;
            if (match == 0)
                continue;
            segment->matched += share;
            for (int k = 0; k < 2; k++) {
                const smrf_plane_t *plane = &(k ? frame->first_planes : frame->planes)[i];
                const float on_plane =
                    smrf_plane_at(plane, smrf_cell_centre(x), smrf_cell_centre(y));
                segment->support[k] += fabsf(match - on_plane) <= ON_PLANE_PX ? share : 0;
            }
        }
}

static void find_sure_cells(smrf_row_clues_t *row, const smrf_belief_t *beliefs, int width)
{
    int16_t last[2] = {-1, -1};
    for (int i = 0; i < width; i++)
        for (int side = 0; side < 2; side++) {
            const int x = side ? width - 1 - i : i;
            row->sure[side][x] = last[side];
            if (beliefs[x].sureness >= SURE)
                last[side] = (int16_t)x;
        }
}

void smrf_clues_of_row(smrf_row_clues_t *row, const smrf_clues_t *clues, int y)
{
    const int width = clues->width;
    const smrf_belief_t *beliefs = smrf_beliefs_of_row(clues, y);
    const uint16_t *mirrored_q4 = SMRF_ROW(clues->mirrored.disparity_q4, y);
    row->y = y;
    find_sure_cells(row, beliefs, width);
    memset(row->from_right_q4, 0, (size_t)width * sizeof *row->from_right_q4);
    memset(row->nearest, -1, (size_t)width * sizeof *row->nearest);
    memset(row->surest, -1, (size_t)width * sizeof *row->surest);
    for (int x = 0; x < width; x++) {
        const int seen = smrf_landing(x, (float)mirrored_q4[x] / SMRF_Q4);
        if (seen >= 0)
            row->from_right_q4[width - 1 - seen] = mirrored_q4[x];
        const int place = smrf_landing(x, beliefs[x].disparity);
        if (place < 0)
            continue;
        row->nearest[place] = (int16_t)x;
        if (row->surest[place] < 0 || beliefs[x].sureness > beliefs[row->surest[place]].sureness)
            row->surest[place] = (int16_t)x;
    }
}
