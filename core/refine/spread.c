#include "core/refine/spread.h"

#include "core/base/exp_log.h"
#include "core/label/surfaces.h"
#include "core/plane/boundary.h"

#include <math.h>

#define LANES 8
#define MAX_BLOCKS 256
#define PASSES 2
#define SWEEPS 4
#define FAR 1e6f

#define LINK_STEP 0.05f
#define LINK_LIGHT 0.01f
#define LINK_CHROMA 0.03f
#define LINK_GAP 2.0f
#define LINK_OCCLUSION 0.3f
#define LINK_BELIEF 1.0f
#define TRAIT_LIGHT 0.015f
#define TRAIT_CHROMA 0.05f
#define TRAIT_DEPTH 1.5f
#define TRAIT_X 0.04f
#define TRAIT_Y 0.1f
#define TRAIT_HEIGHT 0.2f
#define TRAIT_NORMAL 0.3f
#define TRAIT_BELIEF 1.0f
#define JOINED_SHARE 0.6f
#define JOINED_LOOKS 0.1f
#define MARGIN 2.0f
#define RAISE_SHARE 0.6f
#define LEAST_BELIEF 0.002f
#define DISPARITY_FLOOR 0.3f
#define OBJECT_REACH 2.0f
#define OBJECT_EVIDENCE 10.0f

static float disparity_of(const smrf_frame_t *frame, int segment)
{
    return smrf_maxf(frame->planes[segment].c, 0) + DISPARITY_FLOOR * frame->segments.step_px;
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
           LINK_GAP * gap / smrf_maxf(disparity_of(frame, i), disparity_of(frame, j)) +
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
    traits[3] = TRAIT_DEPTH * smrf_log(disparity_of(frame, (int)i));
    traits[4] = TRAIT_X * segment->cells.x / frame->segments.step_px;
    traits[5] = TRAIT_Y * segment->cells.y / frame->segments.step_px;
    traits[6] = surfaces ? TRAIT_HEIGHT * surfaces[i].centre.of[1] : 0;
    traits[7] = surfaces ? TRAIT_NORMAL * surfaces[i].normal.of[1] : 0;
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
        .first_link = SMRF_ZERO(arena, int, segments->count + 1),
        .neighbours = SMRF_NEW(arena, int, 2 * segments->edge_count),
        .lengths = SMRF_NEW(arena, float, 2 * segments->edge_count),
        .traits = SMRF_NEW(arena, float, segments->count *traits),
    };
    const smrf_surface_t *surfaces =
        frame->camera.baseline_m > 0 ? smrf_surfaces_make(arena, frame) : NULL;
    if (arena->failed)
        return false;
    for (int i = 0; i < segments->count; i++) {
        likeness->first_link[i + 1] = segments->incident_start[i + 1];
        for (int k = segments->incident_start[i]; k < segments->incident_start[i + 1]; k++) {
            likeness->neighbours[k] = smrf_edge_other(segments->edges[segments->incident[k]], i);
            likeness->lengths[k] = link_length(frame, result, segments->incident[k]);
        }
        set_traits(likeness->traits + i * traits, frame, result, surfaces, i);
    }
    return true;
}

typedef struct {
    float of[LANES];
} lanes_t;

typedef struct {
    const smrf_snapshot_t *snapshot;
    const smrf_marks_t *marks;
    float *evidence;
    const smrf_seed_t *block[LANES];
    int size, pass;
    lanes_t *kernel; /* a segment each */
} spreader_t;

typedef struct {
    int right, wrong;
    float shortfall;
} verdict_t;

static verdict_t judge(const spreader_t *spreader, const smrf_seed_t *seed)
{
    const smrf_result_t *first = &spreader->snapshot->result;
    const ptrdiff_t segment = seed->segment;
    const float *evidence = spreader->evidence + segment * first->class_count;
    float best[2] = {-FAR, -FAR};
    int label[2] = {0, 0};
    for (int c = 0; c < first->class_count; c++) {
        const bool allowed = smrf_class_set_has(spreader->marks->allowed[segment], c);
        const float score =
            smrf_log(first->beliefs[segment * first->class_count + c] + LEAST_BELIEF) + evidence[c];
        if (score > best[allowed]) {
            best[allowed] = score;
            label[allowed] = c;
        }
    }
    const bool object = seed->hint->shape == SMRF_HINT_OBJECT && spreader->pass == 0;
    return (verdict_t){label[1], label[0],
                       smrf_maxf(MARGIN - (best[1] - best[0]), object ? OBJECT_EVIDENCE : 0)};
}

static void find_paths(const spreader_t *spreader)
{
    const smrf_likeness_t *likeness = &spreader->snapshot->likeness;
    const int count = spreader->snapshot->result.segment_count;
    lanes_t *paths = spreader->kernel;
    for (int i = 0; i < count; i++)
        for (int lane = 0; lane < LANES; lane++)
            paths[i].of[lane] = FAR;
    for (int lane = 0; lane < spreader->size; lane++)
        paths[spreader->block[lane]->segment].of[lane] = 0;
    for (int sweep = 0; sweep < SWEEPS; sweep++)
        for (int step = 0; step < count; step++) {
            const int i = sweep % 2 ? count - 1 - step : step;
            lanes_t own = paths[i];
            for (int k = likeness->first_link[i]; k < likeness->first_link[i + 1]; k++)
                for (int lane = 0; lane < LANES; lane++)
                    own.of[lane] = smrf_minf(own.of[lane], paths[likeness->neighbours[k]].of[lane] +
                                                               likeness->lengths[k]);
            paths[i] = own;
        }
}

static inline float fade(float distance)
{
    float value = smrf_maxf(1 - distance / 8, 0);
    value *= value;
    value *= value;
    return value * value;
}

static void find_kernel(const spreader_t *spreader)
{
    const smrf_snapshot_t *snapshot = spreader->snapshot;
    const ptrdiff_t trait_count = SMRF_TRAITS + snapshot->result.class_count;
    const float *traits = snapshot->likeness.traits;
    lanes_t seeds[SMRF_TRAITS + SMRF_MAX_CLASSES] = {0};
    for (int lane = 0; lane < spreader->size; lane++)
        for (int t = 0; t < trait_count; t++)
            seeds[t].of[lane] = traits[spreader->block[lane]->segment * trait_count + t];
    find_paths(spreader);
    for (int i = 0; i < snapshot->result.segment_count; i++) {
        lanes_t looks = {0};
        for (int t = 0; t < trait_count; t++)
            for (int lane = 0; lane < LANES; lane++) {
                const float gap = traits[i * trait_count + t] - seeds[t].of[lane];
                looks.of[lane] += gap * gap;
            }
        float *kernel = spreader->kernel[i].of;
        for (int lane = 0; lane < LANES; lane++)
            kernel[lane] = JOINED_SHARE * fade(kernel[lane] + JOINED_LOOKS * looks.of[lane]) +
                           (1 - JOINED_SHARE) * fade(looks.of[lane]);
    }
}

/* The box says how far its object goes: nothing passes it, and inside it a weak likeness will do.
 */
static void confine(const spreader_t *spreader, int lane)
{
    const smrf_result_t *first = &spreader->snapshot->result;
    const smrf_box_t box = smrf_hint_box(spreader->block[lane]->hint, first->width, first->height);
    for (int i = 0; i < first->segment_count; i++) {
        const smrf_box_t own = spreader->snapshot->footprints[i].box;
        const int x = (own.left + own.right) / 2, y = (own.top + own.bottom) / 2;
        float *likeness = &spreader->kernel[i].of[lane];
        const bool inside = x >= box.left && x <= box.right && y >= box.top && y <= box.bottom;
        *likeness = inside ? smrf_minf(OBJECT_REACH * *likeness, 1) : 0;
    }
}

static void apply_block(spreader_t *spreader)
{
    const smrf_result_t *first = &spreader->snapshot->result;
    const ptrdiff_t classes = first->class_count;
    find_kernel(spreader);
    for (int lane = 0; lane < spreader->size; lane++) {
        const smrf_seed_t *seed = spreader->block[lane];
        const verdict_t verdict = judge(spreader, seed);
        if (seed->hint->shape == SMRF_HINT_OBJECT)
            confine(spreader, lane);
        const float raise = seed->hint->negative ? 0 : RAISE_SHARE * verdict.shortfall;
        const float lower = verdict.shortfall - raise;
        for (int i = 0; verdict.shortfall > 0 && i < first->segment_count; i++) {
            spreader->evidence[i * classes + verdict.right] += raise * spreader->kernel[i].of[lane];
            spreader->evidence[i * classes + verdict.wrong] -= lower * spreader->kernel[i].of[lane];
        }
    }
    spreader->size = 0;
}

float *smrf_spread(smrf_arena_t *arena, const smrf_snapshot_t *snapshot, const smrf_marks_t *marks)
{
    const ptrdiff_t count = snapshot->result.segment_count, classes = snapshot->result.class_count;
    spreader_t spreader = {
        .snapshot = snapshot,
        .marks = marks,
        .evidence = SMRF_ZERO(arena, float, count *classes),
        .kernel = SMRF_NEW(arena, lanes_t, count),
    };
    if (arena->failed)
        return NULL;
    for (int blocks = 0; spreader.pass < PASSES; spreader.pass++)
        for (int i = 0; i < marks->seed_count && blocks < MAX_BLOCKS; i++) {
            const smrf_seed_t *seed = &marks->seeds[i];
            if (judge(&spreader, seed).shortfall > 0.01f)
                spreader.block[spreader.size++] = seed;
            if (spreader.size == LANES || (spreader.size > 0 && i == marks->seed_count - 1)) {
                apply_block(&spreader);
                blocks++;
            }
        }
    return spreader.evidence;
}
