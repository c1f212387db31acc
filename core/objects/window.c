#include "core/objects/window.h"

#include "core/base/exp_log.h"

#define MARGIN 0.2f /* on each side, as a share of the bounds */
#define MARGIN_PX 4
#define NARROWEST 0.55f /* a window's shorter side, as a share of the longer */
#define LEAST_ODDS 1e-3f

bool smrf_window_source_make(smrf_window_source_t *source, const smrf_clusters_t *clusters)
{
    const smrf_frame_t *frame = clusters->frame;
    uint8_t *odds = SMRF_NEW(&frame->context->scratch, uint8_t, frame->segments.count);
    for (int i = 0; odds && i < frame->segments.count; i++) {
        const float belief = clusters->belief[i];
        odds[i] = belief < LEAST_ODDS
                      ? smrf_nn_input_byte(-1)
                      : smrf_nn_input_byte(SMRF_ODDS_ONE / 63.0f *
                                           smrf_log(belief / smrf_maxf(1 - belief, LEAST_ODDS)));
    }
    *source = (smrf_window_source_t){
        .grey = frame->grey[0],
        .chroma = {frame->luv[1], frame->luv[2]},
        .segments = frame->segments.cells,
        .odds = odds,
        .kinds = clusters->kind,
        .disparity = frame->result->disparity,
        .camera = frame->camera,
        .ground = frame->result->ground,
    };
    return odds != NULL;
}

smrf_bounds_t smrf_window_round(smrf_bounds_t bounds)
{
    const float x = (bounds.left + bounds.right) / 2, y = (bounds.top + bounds.bottom) / 2;
    const float across = (0.5f + MARGIN) * (bounds.right - bounds.left) + MARGIN_PX;
    const float down = (0.5f + MARGIN) * (bounds.bottom - bounds.top) + MARGIN_PX;
    const float half_x = smrf_maxf(across, NARROWEST * down);
    const float half_y = smrf_maxf(down, NARROWEST * NARROWEST * across);
    return (smrf_bounds_t){x - half_x, y - half_y, x + half_x, y + half_y};
}

smrf_window_t smrf_window_of_cluster(const smrf_clusters_t *clusters, int cluster)
{
    const smrf_frame_t *frame = clusters->frame;
    const smrf_moments_t *seed = &frame->segments.items[clusters->items[cluster].seed].cells;
    return (smrf_window_t){smrf_window_round(clusters->items[cluster].bounds),
                           smrf_min((int)seed->x, frame->width - 1),
                           smrf_min((int)seed->y, frame->height - 1)};
}

void smrf_window_places(int *places, int count, smrf_bounds_t bounds, int axis, int limit)
{
    const float first = axis ? bounds.top : bounds.left;
    const float step = ((axis ? bounds.bottom : bounds.right) - first) / (float)count;
    for (int i = 0; i < count; i++) {
        const float place = first + ((float)i + 0.5f) * step;
        places[i] = place >= 0 && place < (float)limit ? (int)place : -1;
    }
}
