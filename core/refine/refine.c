/* Refinement, as a list of steps:
 *
 *   marks.c   what the hints demand of pixels, and which segments they speak for
 *   spread.c  what this says about the other segments, as changes to the MRF's energies
 *   mrf/bp.c  beliefs in the frame's own MRF, with the hinted segments held
 *   split.c   pieces for the pixels where a segment's label still breaks a hint
 */
#include "core/base/clock.h"
#include "core/base/numbers.h"
#include "core/label/mrf/bp.h"
#include "core/refine/split.h"
#include "core/refine/spread.h"

#include <stdlib.h>

static smrf_status_t check_hint(smrf_error_t *error, const smrf_result_t *result,
                                const smrf_hint_t *hint, int index)
{
    const bool corners = hint->shape == SMRF_HINT_BOX || hint->shape == SMRF_HINT_OBJECT;
    if (hint->label < 0 || hint->label >= result->class_count || hint->point_count < 1 ||
        (corners && hint->point_count != 2) || hint->radius < 0 ||
        hint->radius > SMRF_MAX_HINT_RADIUS)
        return smrf_fail(error, SMRF_MALFORMED, "bad_hint",
                         "hint %d needs a class below %d, its points, and a radius from 0 to %d",
                         index, result->class_count, SMRF_MAX_HINT_RADIUS);
    bool near = true;
    for (const smrf_pixel_t *p = hint->points; p < hint->points + hint->point_count; p++)
        near = near && smrf_min(p->x, p->y) >= -SMRF_MAX_HINT_COORDINATE &&
               smrf_max(p->x, p->y) <= SMRF_MAX_HINT_COORDINATE;
    const smrf_box_t box =
        near ? smrf_hint_box(hint, result->width, result->height) : (smrf_box_t){.right = -1};
    if (box.left > box.right || box.top > box.bottom)
        return smrf_fail(error, SMRF_UNUSABLE, "hint_outside",
                         "hint %d, at x=%d y=%d, lies outside the %dx%d image", index,
                         hint->points[0].x, hint->points[0].y, result->width, result->height);
    return SMRF_OK;
}

static smrf_status_t check_hints(smrf_error_t *error, const smrf_result_t *result,
                                 const smrf_hint_t *hints, int count)
{
    int64_t points = 0;
    for (int i = 0; i < count; i++)
        points += hints[i].point_count;
    if (count > SMRF_MAX_HINTS || points > SMRF_MAX_HINT_POINTS)
        return smrf_fail(error, SMRF_TOO_LARGE, "too_many_hints",
                         "there are %d hints with %lld points; the limits are %d and %d", count,
                         (long long)points, SMRF_MAX_HINTS, SMRF_MAX_HINT_POINTS);
    smrf_status_t status = SMRF_OK;
    for (int i = 0; i < count && status == SMRF_OK; i++)
        status = check_hint(error, result, &hints[i], i);
    return status;
}

static void forbid(float *energies, smrf_class_set_t allowed, int class_count)
{
    float most = energies[0];
    for (int c = 1; c < class_count; c++)
        most = smrf_maxf(most, energies[c]);
    for (int c = 0; c < class_count; c++)
        if (!smrf_class_set_has(allowed, c))
            energies[c] = most + 2 * SMRF_BP_FORBIDDEN;
}

/* NULL when memory runs out. */
static const float *believe(smrf_context_t *context, const smrf_snapshot_t *snapshot,
                            const smrf_marks_t *marks)
{
    const smrf_result_t *first = &snapshot->result;
    if (marks->seed_count == 0)
        return first->beliefs;
    smrf_arena_t *arena = &context->scratch;
    const int classes = first->class_count, size = first->segment_count * classes;
    float *energies = SMRF_NEW(arena, float, size), *beliefs = SMRF_NEW(arena, float, size);
    float *edge_energy = SMRF_NEW(arena, float, first->edge_count);
    if (arena->failed || !smrf_spread(energies, edge_energy, context, snapshot, marks))
        return NULL;
    for (int i = 0; i < marks->seed_count; i++) {
        const ptrdiff_t segment = marks->seeds[i].segment;
        forbid(energies + segment * classes, marks->allowed[segment], classes);
    }
    const smrf_mrf_t mrf = {
        .node_count = first->segment_count,
        .class_count = classes,
        .edge_count = first->edge_count,
        .edges = first->edges,
        .node_energy = energies,
        .edge_energy = edge_energy,
    };
    return smrf_bp_beliefs(beliefs, arena, &mrf, SMRF_BP_SWEEPS) ? beliefs : NULL;
}

size_t smrf_refine_bytes(const smrf_snapshot_t *snapshot)
{
    const smrf_result_t *result = &snapshot->result;
    const size_t rows = 8 * (size_t)result->segment_count + 2 * (size_t)result->edge_count;
    return ((size_t)4 << 20) + 10 * (size_t)result->width * (size_t)result->height +
           rows * sizeof(float) * (size_t)smrf_round_up(result->class_count, 8);
}

smrf_status_t smrf_refine(smrf_result_t *result, smrf_error_t *error, smrf_context_t *context,
                          const smrf_snapshot_t *snapshot, const smrf_hint_t *hints, int count)
{
    const double start_ms = smrf_now_ms();
    smrf_arena_reset(&context->kept);
    smrf_arena_reset(&context->scratch);
    *result = snapshot->result;

    smrf_marks_t marks;
    smrf_status_t status = check_hints(error, result, hints, count);
    if (status == SMRF_OK)
        status = smrf_marks_make(&marks, error, &context->scratch, snapshot, hints, count);
    if (status == SMRF_OK) {
        const float *beliefs = believe(context, snapshot, &marks);
        status = beliefs ? smrf_split_segments(result, error, context, &marks, snapshot, beliefs)
                         : smrf_fail_memory(error);
    }
    smrf_arena_reset(&context->scratch);
    if (count == 0)
        result->uncertainty = snapshot->result.uncertainty;
    result->compute_ms = smrf_now_ms() - start_ms;
    result->stages[0] = (smrf_timing_t){"refine", result->compute_ms};
    result->stage_count = 1;
    return status;
}
