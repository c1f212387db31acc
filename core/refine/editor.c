#include "core/refine/editor.h"

#include "core/base/numbers.h"

#include <float.h>

/* Only "not" hints that overlap in thousands of different ways need more. */
#define MAX_MARKS 2048

typedef struct {
    smrf_editor_t *editor;
    smrf_class_set_t wanted; /* by the hint */
    bool paint, overflowed;
    uint16_t successors[MAX_MARKS]; /* what the hint turns each mark into; 0 until that is known */
} marker_t;

bool smrf_editor_init(smrf_editor_t *editor, smrf_context_t *context,
                      const smrf_snapshot_t *snapshot, smrf_map_u8_t labels)
{
    smrf_arena_t *arena = &context->scratch;
    const int width = labels.width, height = labels.height;
    *editor = (smrf_editor_t){
        .snapshot = snapshot,
        .labels = labels,
        .patch_labels = SMRF_ZERO(arena, smrf_patch_labels_t, snapshot->patches.count),
        .marks = {SMRF_ZERO(arena, uint16_t, (ptrdiff_t)width * height), width, height, width},
        .allowed = SMRF_NEW(arena, smrf_class_set_t, MAX_MARKS),
        .marked_rows = SMRF_NEW(arena, smrf_span_t, height),
    };
    if (!smrf_tracer_init(&editor->tracer, arena, width, height) || arena->failed)
        return false;
    editor->allowed[editor->allowed_count++] =
        UINT64_MAX >> (SMRF_MAX_CLASSES - snapshot->result.class_count);
    for (int y = 0; y < height; y++)
        editor->marked_rows[y] = (smrf_span_t){width, -1};
    return true;
}

static uint16_t find_successor(marker_t *marker, int before)
{
    smrf_editor_t *editor = marker->editor;
    const smrf_class_set_t both = editor->allowed[before] & marker->wanted;
    const smrf_class_set_t allowed = both ? both : marker->wanted;
    for (int i = 1; i < editor->allowed_count; i++)
        if (editor->allowed[i] == allowed)
            return (uint16_t)i;
    marker->overflowed |= editor->allowed_count == MAX_MARKS;
    if (marker->overflowed)
        return 1;
    editor->allowed[editor->allowed_count] = allowed;
    return (uint16_t)editor->allowed_count++;
}

static void mark_span(void *data, int y, smrf_span_t span)
{
    marker_t *marker = data;
    smrf_editor_t *editor = marker->editor;
    const int *patches = smrf_patches_row(&editor->snapshot->patches, y);
    uint16_t *marks = SMRF_ROW(editor->marks, y), *successors = marker->successors;
    uint8_t *labels = SMRF_ROW(editor->labels, y);
    for (int x = span.first; x <= span.last; x++) {
        if (patches[x] == SMRF_NO_PATCH)
            continue;
        if (!successors[marks[x]])
            successors[marks[x]] = find_successor(marker, marks[x]);
        marks[x] = successors[marks[x]];
        if (marker->paint && !smrf_editor_allows(editor, x, y, labels[x])) {
            labels[x] =
                (uint8_t)smrf_editor_likeliest(editor, patches[x], editor->allowed[marks[x]]);
            editor->patch_labels[patches[x]].known = false;
        }
    }
    smrf_span_t *marked = &editor->marked_rows[y];
    *marked = (smrf_span_t){smrf_min(marked->first, span.first), smrf_max(marked->last, span.last)};
}

smrf_status_t smrf_editor_mark(smrf_editor_t *editor, smrf_error_t *error, const smrf_hint_t *hint,
                               bool paint)
{
    const smrf_class_set_t own = (smrf_class_set_t)1 << hint->label;
    marker_t marker = {editor, hint->negative ? editor->allowed[0] & ~own : own, .paint = paint};
    smrf_trace_hint(&editor->tracer, hint, mark_span, &marker);
    if (editor->tracer.work > SMRF_MAX_TRACE_WORK)
        return smrf_fail(error, SMRF_TOO_LARGE, "too_many_hints",
                         "the hints cover more than %lld pixels, overlaps included; leave out "
                         "those that later ones paint over",
                         (long long)SMRF_MAX_TRACE_WORK);
    if (marker.overflowed)
        return smrf_fail(error, SMRF_TOO_LARGE, "too_many_hints",
                         "the hints rule out more than %d different sets of classes", MAX_MARKS);
    return SMRF_OK;
}

int smrf_editor_likeliest(const smrf_editor_t *editor, int patch, smrf_class_set_t set)
{
    const smrf_snapshot_t *snapshot = editor->snapshot;
    const float *beliefs =
        snapshot->patches.log_beliefs + (ptrdiff_t)patch * snapshot->result.class_count;
    float most = -FLT_MAX;
    int best = 0;
    for (; set; set &= set - 1) {
        const int label = __builtin_ctzll(set);
        best = beliefs[label] > most ? label : best;
        most = smrf_maxf(beliefs[label], most);
    }
    return best;
}

smrf_patch_labels_t smrf_editor_count_labels(const smrf_editor_t *editor, int patch)
{
    const smrf_box_t box = editor->snapshot->patches.items[patch].box;
    uint16_t counts[SMRF_MAX_CLASSES + 1] = {0}; /* the last is for SMRF_NO_LABEL */
    for (int y = box.top; y <= box.bottom; y++) {
        const int *patches = smrf_patches_row(&editor->snapshot->patches, y);
        const uint8_t *labels = SMRF_ROW(editor->labels, y);
        for (int x = box.left; x <= box.right; x++)
            counts[smrf_min(labels[x], SMRF_MAX_CLASSES)] += patches[x] == patch;
    }
    int most = counts[SMRF_MAX_CLASSES], next = 0, first = SMRF_NO_LABEL, second = SMRF_NO_LABEL;
    for (int label = 0; label < editor->snapshot->result.class_count; label++)
        if (counts[label] > most) {
            next = most;
            second = first;
            most = counts[label];
            first = label;
        } else if (counts[label] > next) {
            next = counts[label];
            second = label;
        }
    return (smrf_patch_labels_t){true, (uint8_t)first, (uint8_t)(next ? second : first)};
}

float smrf_editor_border_share(const smrf_editor_t *editor, int patch, int label)
{
    const smrf_patch_t *item = &editor->snapshot->patches.items[patch];
    float share = 0;
    for (int k = 0; k < item->link_count; k++)
        if (smrf_editor_labels(editor, item->links[k].patch).first == label)
            share += item->links[k].border;
    return share;
}

void smrf_editor_relabel(smrf_editor_t *editor, int patch, smrf_box_t within, int from, int to)
{
    const smrf_box_t box = smrf_box_overlap(editor->snapshot->patches.items[patch].box, within);
    for (int y = box.top; y <= box.bottom; y++) {
        const int *patches = smrf_patches_row(&editor->snapshot->patches, y);
        uint8_t *labels = SMRF_ROW(editor->labels, y);
        for (int x = box.left; x <= box.right; x++)
            if (patches[x] == patch && labels[x] == from && smrf_editor_allows(editor, x, y, to))
                labels[x] = (uint8_t)to;
    }
    editor->patch_labels[patch].known = false;
}
