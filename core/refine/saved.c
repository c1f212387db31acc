#include "core/refine/saved.h"

#include "core/refine/spread.h"
#include "core/refine/undo.h"

#include <string.h>

static bool are_equal(const smrf_hint_t *a, const smrf_hint_t *b)
{
    return a->shape == b->shape && a->label == b->label && a->negative == b->negative &&
           a->exact == b->exact && a->radius == b->radius && a->point_count == b->point_count &&
           memcmp(a->points, b->points, (size_t)a->point_count * sizeof *a->points) == 0;
}

/* Pairs hints with equal saved ones, in the same order. */
static void match(bool *is_saved, bool *kept, const smrf_saved_labels_t *saved,
                  const smrf_hint_t *hints, int count)
{
    for (int i = 0, next = 0; i < count; i++)
        for (int k = next; k < saved->count && !is_saved[i]; k++)
            if (are_equal(&hints[i], &saved->hints[k])) {
                is_saved[i] = kept[k] = true;
                next = k + 1;
            }
}

/* A new hint that comes before a saved one must not change that one's own pixels. */
static void restore_marked(const smrf_editor_t *editor, smrf_map_u8_t saved)
{
    for (int y = 0; y < saved.height; y++) {
        const int *patches = smrf_patches_row(&editor->snapshot->patches, y);
        const uint8_t *was = SMRF_ROW(saved, y);
        uint8_t *labels = SMRF_ROW(editor->labels, y);
        for (int x = editor->marked_rows[y].first; x <= editor->marked_rows[y].last; x++) {
            if (labels[x] == was[x] || smrf_editor_allows(editor, x, y, labels[x]))
                continue;
            const smrf_class_set_t allowed = editor->allowed[SMRF_ROW(editor->marks, y)[x]];
            labels[x] = smrf_editor_allows(editor, x, y, was[x])
                            ? was[x]
                            : (uint8_t)smrf_editor_likeliest(editor, patches[x], allowed);
        }
    }
}

smrf_status_t smrf_resume(smrf_map_u8_t labels, smrf_error_t *error, smrf_context_t *context,
                          const smrf_snapshot_t *snapshot, const smrf_saved_labels_t *saved,
                          const smrf_hint_t *hints, int count)
{
    bool *is_saved = SMRF_ZERO(&context->scratch, bool, count);
    bool *kept = SMRF_ZERO(&context->scratch, bool, saved->count);
    smrf_spreader_t spreader;
    if (!smrf_spreader_init(&spreader, context, snapshot, labels, &snapshot->nets))
        return smrf_fail_memory(error);
    match(is_saved, kept, saved, hints, count);
    smrf_status_t status = smrf_undo(labels, error, context, snapshot, saved, kept);
    for (int i = 0; i < count && status == SMRF_OK; i++)
        status = is_saved[i] ? smrf_editor_mark(&spreader.editor, error, &hints[i], false)
                             : smrf_spreader_apply(&spreader, error, &hints[i]);
    if (status == SMRF_OK)
        restore_marked(&spreader.editor, saved->labels);
    return status;
}
