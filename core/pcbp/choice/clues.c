#include "core/pcbp/choice/clues.h"

#include "core/base/numbers.h"
#include "core/image/colour.h"

#include <math.h>
#include <string.h>

#define VOLUME_BYTES ((size_t)64 << 20)
#define ON_PLANE_PX 1.0f /* a match this near its plane only adds noise */
#define SURE 64

static bool match_view(smrf_winners_t *winners, const smrf_frame_t *frame,
                       const smrf_map_u8_t grey[2])
{
    smrf_context_t *context = frame->context;
    const smrf_map_u8_t guide = smrf_halve(&context->scratch, context, &grey[0]);
    const smrf_sgm_input_t input = {.grey = grey,
                                    .guide = &guide,
                                    .guide_channels = 1,
                                    .disparities = frame->result->max_disparity + 1,
                                    .volume_bytes = VOLUME_BYTES,
                                    .cancel = frame->params->cancel};
    return guide.data && smrf_sgm(winners, context, &input);
}

/* In a mirror, the right image is a left one. */
static bool match_right_view(smrf_winners_t *winners, const smrf_frame_t *frame)
{
    smrf_map_u8_t mirrored[2];
    for (int side = 0; side < 2; side++) {
        mirrored[side] = smrf_arena_map_u8(&frame->context->scratch, frame->width, frame->height);
        if (!mirrored[side].data)
            return false;
        for (int y = 0; y < frame->height; y++) {
            const uint8_t *from = SMRF_ROW(frame->grey[!side], y) + frame->width - 1;
            uint8_t *to = SMRF_ROW(mirrored[side], y);
            for (int x = 0; x < frame->width; x++)
                to[x] = from[-x];
        }
    }
    return match_view(winners, frame, mirrored);
}

static int8_t packed_slope(float slope)
{
    return (int8_t)lrintf(smrf_clampf(slope * SMRF_SLOPE_ONE, -127, 127));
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
            clues->beliefs[(ptrdiff_t)y * clues->width + x] = (smrf_belief_t){
                .disparity =
                    smrf_clampf(apart ? match : on_plane, SMRF_MIN_DISPARITY, SMRF_MAX_DISPARITY),
                .slope = {packed_slope(apart ? 0 : plane->a), packed_slope(apart ? 0 : plane->b)},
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
    *clues = (smrf_clues_t){.frame = frame,
                            .width = width,
                            .height = height,
                            .beliefs = SMRF_NEW(arena, smrf_belief_t, width * height)};
    if (!clues->beliefs || !smrf_photo_init(&clues->photo, arena, frame) ||
        !match_view(&clues->left, frame, frame->grey) || !match_right_view(&clues->mirrored, frame))
        return false;
    smrf_pool_spans(frame->context->pool, height, 16, start_rows, clues);
    return true;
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
