/* Refinement, as a list of steps:
 *
 *   saved.c   which hints are in the saved labels already, and the undoing of those left out
 *   editor.c  each new hint's own pixels
 *   spread.c  the pixels around a click or stroke that share its mistake
 *   object.c  the object in a box
 *   split.c   segments and beliefs that agree with the new labels
 */
#include "core/base/clock.h"
#include "core/base/numbers.h"
#include "core/refine/saved.h"
#include "core/refine/split.h"

#define BYTES_PER_PIXEL 32 /* three editors, and the regions that undoing looks for */
#define BYTES_PER_PATCH 384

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

size_t smrf_refine_bytes(const smrf_snapshot_t *snapshot)
{
    const smrf_result_t *result = &snapshot->result;
    const size_t rows = 8 * (size_t)result->segment_count;
    return ((size_t)4 << 20) + BYTES_PER_PIXEL * (size_t)result->width * (size_t)result->height +
           BYTES_PER_PATCH * (size_t)snapshot->patches.count +
           rows * sizeof(float) * (size_t)result->class_count;
}

smrf_status_t smrf_refine(smrf_result_t *result, smrf_error_t *error, smrf_context_t *context,
                          const smrf_snapshot_t *snapshot, const smrf_saved_labels_t *saved,
                          const smrf_hint_t *hints, int count)
{
    const double start_ms = smrf_now_ms();
    smrf_arena_reset(&context->kept);
    smrf_arena_reset(&context->scratch);
    *result = snapshot->result;
    const smrf_saved_labels_t unsaved = {.labels = result->labels, .base = result->labels};
    result->labels = smrf_arena_map_u8(&context->kept, result->width, result->height);

    smrf_status_t status =
        result->labels.data ? check_hints(error, result, hints, count) : smrf_fail_memory(error);
    if (status == SMRF_OK)
        status = smrf_resume(result->labels, error, context, snapshot, saved ? saved : &unsaved,
                             hints, count);
    if (status == SMRF_OK)
        status = smrf_split_segments(result, error, context, snapshot);
    smrf_arena_reset(&context->scratch);
    result->compute_ms = smrf_now_ms() - start_ms;
    result->stages[0] = (smrf_timing_t){"refine", result->compute_ms};
    result->stage_count = 1;
    return status;
}
