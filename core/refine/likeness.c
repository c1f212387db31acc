/* Two measures of whether segments belong together.
 *
 * A link joins two that touch. Its length adds up the step between them, their change of colour,
 * the jump in disparity at their border as a share of the disparity, a fixed cost at an occlusion,
 * and how far the model's beliefs about them differ (one minus Bhattacharyya's coefficient).
 *
 * Traits place each segment in a space where distance means looking different, wherever the two
 * may be: colour, depth, place, height and the square roots of the beliefs.
 *
 * Lengths are in sides of a typical segment, so the weights suit any image size. They were fitted
 * to simulated clicks, as docs/refinement.md describes.
 */
#include "core/refine/likeness.h"

#include "core/base/exp_log.h"
#include "core/base/numbers.h"
#include "core/depth/plane/boundary.h"
#include "core/label/surface/surfaces.h"

#include <math.h>

#define LINK_STEP 0.05f
#define LINK_LIGHT 0.002f
#define LINK_CHROMA 0.012f
#define LINK_GAP 40.0f
#define LINK_OCCLUSION 1.0f
#define LINK_BELIEF 0.7f
#define LINK_FLOOR 1.6f

#define BOND_ENERGY 2.0f
#define BOND_FADE 1.6f

#define TRAIT_LIGHT 0.0015f
#define TRAIT_CHROMA 0.012f
#define TRAIT_DEPTH 0.9f
#define TRAIT_FLOOR 0.3f
#define TRAIT_X 0.05f
#define TRAIT_Y 0.06f
#define TRAIT_HEIGHT 0.25f
#define TRAIT_BELIEF 0.2f

/* With a floor, since the disparity of far things is mostly noise. */
static float disparity_of(const smrf_frame_t *frame, int segment, float floor)
{
    return smrf_maxf(frame->planes[segment].c, 0) + floor * frame->segments.step_px;
}

static float belief_gap(const smrf_result_t *result, ptrdiff_t i, ptrdiff_t j)
{
    const int classes = result->class_count;
    float overlap = 0;
    for (int c = 0; c < classes; c++)
        overlap += sqrtf(result->beliefs[i * classes + c] * result->beliefs[j * classes + c]);
    return smrf_maxf(1 - overlap, 0);
}

static float link_length(const smrf_frame_t *frame, const smrf_result_t *result, int index)
{
    const smrf_segments_t *segments = &frame->segments;
    const int i = segments->edges[index].first, j = segments->edges[index].second;
    const smrf_segment_t *a = &segments->items[i], *b = &segments->items[j];
    const float dx = a->cells.x - b->cells.x, dy = a->cells.y - b->cells.y;
    const float light = LINK_LIGHT * (a->luv[0] - b->luv[0]);
    const float u = LINK_CHROMA * (a->luv[1] - b->luv[1]),
                v = LINK_CHROMA * (a->luv[2] - b->luv[2]);
    const float gap = sqrtf(smrf_maxf(
        smrf_plane_gap(&frame->planes[i], &frame->planes[j], &segments->borders[index]), 0));
    return LINK_STEP * sqrtf(dx * dx + dy * dy) / segments->step_px +
           sqrtf(light * light + u * u + v * v) +
           LINK_GAP * gap /
               smrf_maxf(disparity_of(frame, i, LINK_FLOOR), disparity_of(frame, j, LINK_FLOOR)) +
           (frame->boundaries[index] >= SMRF_FIRST_IN_FRONT ? LINK_OCCLUSION : 0) +
           LINK_BELIEF * belief_gap(result, i, j);
}

static void set_traits(float *traits, const smrf_frame_t *frame, const smrf_result_t *result,
                       const smrf_surface_t *surfaces, ptrdiff_t i)
{
    const smrf_segment_t *segment = &frame->segments.items[i];
    traits[0] = TRAIT_LIGHT * segment->luv[0];
    traits[1] = TRAIT_CHROMA * segment->luv[1];
    traits[2] = TRAIT_CHROMA * segment->luv[2];
    traits[3] = TRAIT_DEPTH * smrf_log(disparity_of(frame, (int)i, TRAIT_FLOOR));
    traits[4] = TRAIT_X * segment->cells.x / frame->segments.step_px;
    traits[5] = TRAIT_Y * segment->cells.y / frame->segments.step_px;
    traits[6] = surfaces ? TRAIT_HEIGHT * surfaces[i].centre.of[1] : 0;
    for (int c = 0; c < result->class_count; c++)
        traits[SMRF_TRAITS + c] =
            TRAIT_BELIEF * sqrtf(result->beliefs[i * result->class_count + c]);
}

bool smrf_likeness_make(smrf_likeness_t *likeness, smrf_arena_t *arena, const smrf_frame_t *frame,
                        const smrf_result_t *result)
{
    const smrf_segments_t *segments = &frame->segments;
    const ptrdiff_t traits = SMRF_TRAITS + result->class_count;
    *likeness = (smrf_likeness_t){
        .count = segments->count,
        .trait_count = (int)traits,
        .first_link = SMRF_ZERO(arena, int, segments->count + 1),
        .neighbours = SMRF_NEW(arena, int, 2 * segments->edge_count),
        .lengths = SMRF_NEW(arena, float, 2 * segments->edge_count),
        .bonds = SMRF_NEW(arena, float, segments->edge_count),
        .traits = SMRF_NEW(arena, float, segments->count *traits),
    };
    const smrf_surface_t *surfaces =
        frame->camera.baseline_m > 0 ? smrf_surfaces_make(arena, frame) : NULL;
    if (arena->failed)
        return false;
    for (int i = 0; i < segments->count; i++) {
        likeness->first_link[i + 1] = segments->incident_start[i + 1];
        for (int k = segments->incident_start[i]; k < segments->incident_start[i + 1]; k++) {
            const int edge = segments->incident[k];
            const float border = segments->borders[edge].count * SMRF_CELL / segments->step_px;
            likeness->neighbours[k] = smrf_edge_other(segments->edges[edge], i);
            likeness->lengths[k] = link_length(frame, result, edge);
            likeness->bonds[edge] =
                BOND_ENERGY * border * smrf_exp(-BOND_FADE * likeness->lengths[k]);
        }
        set_traits(likeness->traits + i * traits, frame, result, surfaces, i);
    }
    return true;
}
