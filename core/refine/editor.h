/* A label map that hints are applied to, one after another. What a hint does depends on the labels
 * and the earlier hints' own pixels alone, so work can be saved after any hint and go on alike. */
#ifndef SMRF_REFINE_EDITOR_H
#define SMRF_REFINE_EDITOR_H

#include "core/refine/snapshot.h"

/* A bit for each class that a pixel may have. */
typedef uint64_t smrf_class_set_t;

/* The two commonest labels among a patch's pixels now. They are the same where it has only one. */
typedef struct {
    bool known;
    uint8_t first, second;
} smrf_patch_labels_t;

typedef struct {
    const smrf_snapshot_t *snapshot;
    smrf_tracer_t tracer;
    smrf_map_u8_t labels;
    smrf_patch_labels_t *patch_labels;

    /* What the hints so far demand of each pixel: an index into allowed, or 0 for nothing. */
    smrf_map_u16_t marks;
    smrf_class_set_t *allowed; /* never empty */
    int allowed_count;
    smrf_span_t *marked_rows; /* each row's marks lie within its span */
} smrf_editor_t;

/* Edits labels in place. Memory comes from the context's scratch arena; false when that runs out.
 */
bool smrf_editor_init(smrf_editor_t *editor, smrf_context_t *context,
                      const smrf_snapshot_t *snapshot, smrf_map_u8_t labels);

/* Makes later spreading respect the hint at its own pixels, and with paint, makes their labels obey
 * it. A hint replaces the earlier ones that it contradicts. */
smrf_status_t smrf_editor_mark(smrf_editor_t *editor, smrf_error_t *error, const smrf_hint_t *hint,
                               bool paint);

static inline bool smrf_editor_allows(const smrf_editor_t *editor, int x, int y, int label)
{
    const int mark = SMRF_ROW(editor->marks, y)[x];
    return !mark || (label != SMRF_NO_LABEL && editor->allowed[mark] >> label & 1);
}

/* The class of the set that the model believes in most, at this patch. */
int smrf_editor_likeliest(const smrf_editor_t *editor, int patch, smrf_class_set_t set);

smrf_patch_labels_t smrf_editor_count_labels(const smrf_editor_t *editor, int patch);

static inline smrf_patch_labels_t smrf_editor_labels(const smrf_editor_t *editor, int patch)
{
    smrf_patch_labels_t *labels = &editor->patch_labels[patch];
    return labels->known ? *labels : (*labels = smrf_editor_count_labels(editor, patch));
}

/* The share of the patch's outline along which its neighbours mostly have this label. */
float smrf_editor_border_share(const smrf_editor_t *editor, int patch, int label);

/* Changes one label to another in the part of a patch that is within the box, as far as the hints
 * allow. */
void smrf_editor_relabel(smrf_editor_t *editor, int patch, smrf_box_t within, int from, int to);

#endif
