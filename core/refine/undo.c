/* Where applying the saved hints to the base gives the saved labels again, undoing some is applying
 * the others. But the labels may come from a release or a model that spread hints differently.
 * Then they must stay as they are, except for what the dropped hints did:
 *
 * - Those hints' own pixels are theirs.
 * - So is each pixel that differs from the base and is blamed on one of them. The blame goes to a
 *   hint that could have made the change, by its class and shape; to one that lies in the same
 *   connected change, if there is one; and among those, to the nearest.
 *
 * These pixels get what the kept hints give today. Where a dropped stroke ran across a kept hint's
 * change, that change closes over it.
 */
#include "core/refine/undo.h"

#include "core/base/regions.h"
#include "core/refine/spread.h"

#include <float.h>
#include <string.h>

/* Added to a hint's distance in pixels, so that each outweighs any distance. */
#define ELSEWHERE 2e4f
#define OTHER_CLASS 8e4f

#define UNCHANGED 256 /* in the map of changes, whose other values are labels */

typedef struct {
    smrf_box_t box;
    int region; /* the change that it starts in */
} place_t;

typedef struct {
    const smrf_saved_labels_t *saved;
    const bool *kept;
    const smrf_editor_t *with, *without; /* all the saved hints and the kept ones, applied today */
    smrf_map_u8_t labels;
    smrf_map_u8_t own;      /* not 0 at the dropped hints' own pixels */
    smrf_map_u16_t changes; /* the saved labels where they differ from the base */
    smrf_regions_t regions; /* of those */
    place_t *places;        /* a hint each */
    /* A patch each: the labels whose pixels there have been blamed, and blamed on a dropped hint.
     */
    smrf_class_set_t *blamed, *freed;
} undo_t;

static bool are_equal(smrf_map_u8_t a, smrf_map_u8_t b)
{
    for (int y = 0; y < a.height; y++)
        if (memcmp(SMRF_ROW(a, y), SMRF_ROW(b, y), (size_t)a.width) != 0)
            return false;
    return true;
}

/* Applies saved hints to the base: the kept ones, or with NULL all. */
static smrf_status_t replay(smrf_spreader_t *spreader, smrf_error_t *error, smrf_context_t *context,
                            const smrf_snapshot_t *snapshot, const smrf_saved_labels_t *saved,
                            const bool *kept)
{
    const smrf_map_u8_t labels =
        smrf_arena_map_u8(&context->scratch, saved->base.width, saved->base.height);
    if (!smrf_spreader_init(spreader, context, snapshot, labels, &snapshot->nets))
        return smrf_fail_memory(error);
    smrf_copy_labels(labels, saved->base);
    smrf_status_t status = SMRF_OK;
    for (int i = 0; i < saved->count && status == SMRF_OK; i++)
        if (!kept || kept[i])
            status = smrf_spreader_apply(spreader, error, &saved->hints[i]);
    return status;
}

/* Along one row or column, a run of hints' own pixels that has one change at both ends is taken to
 * lie over that change. */
static void bridge_strokes(const undo_t *undo, bool vertical, int line)
{
    const int length = vertical ? undo->labels.height : undo->labels.width;
    for (int i = 0, last = -1, before = UNCHANGED; i < length; i++) {
        smrf_pixel_t at = {vertical ? line : i, vertical ? i : line};
        if (SMRF_ROW(undo->with->marks, at.y)[at.x])
            continue;
        const int change = SMRF_ROW(undo->changes, at.y)[at.x];
        for (int k = last + 1; k < i && change == before && change != UNCHANGED; k++) {
            *(vertical ? &at.y : &at.x) = k;
            SMRF_ROW(undo->changes, at.y)[at.x] = (uint16_t)change;
            SMRF_ROW(undo->own, at.y)[at.x] = 0;
        }
        last = i;
        before = change;
    }
}

static bool find_changes(undo_t *undo, smrf_arena_t *arena)
{
    const smrf_saved_labels_t *saved = undo->saved;
    const smrf_map_u16_t map = undo->changes;
    for (int y = 0; y < map.height; y++) {
        for (int x = 0; x < map.width; x++) {
            const uint8_t label = SMRF_ROW(saved->labels, y)[x];
            SMRF_ROW(map, y)[x] = label == SMRF_ROW(saved->base, y)[x] ? UNCHANGED : label;
        }
        bridge_strokes(undo, false, y);
    }
    for (int x = 0; x < map.width; x++)
        bridge_strokes(undo, true, x);
    return smrf_regions_find(&undo->regions, arena, &map, 0);
}

static place_t place_of(const undo_t *undo, const smrf_hint_t *hint)
{
    const smrf_box_t box = smrf_hint_box(hint, undo->labels.width, undo->labels.height);
    const smrf_pixel_t at =
        hint->shape == SMRF_HINT_STROKE
            ? hint->points[0]
            : (smrf_pixel_t){(box.left + box.right) / 2, (box.top + box.bottom) / 2};
    const smrf_runs_t *runs = &undo->regions.runs;
    int run = runs->row_start[smrf_clamp(at.y, 0, undo->labels.height - 1)];
    while (runs->items[run].end <= smrf_min(at.x, undo->labels.width - 1))
        run++;
    return (place_t){box, undo->regions.root[run]};
}

static void set_span(void *map, int y, smrf_span_t span)
{
    memset(SMRF_ROW(*(smrf_map_u8_t *)map, y) + span.first, 1,
           (size_t)(span.last - span.first) + 1);
}

/* Whether the change at this pixel is blamed on a dropped hint. */
static bool blame(const undo_t *undo, int x, int y, int region)
{
    const smrf_saved_labels_t *saved = undo->saved;
    float least = FLT_MAX;
    bool dropped = false;
    for (int i = 0; i < saved->count; i++) {
        const smrf_hint_t *hint = &saved->hints[i];
        const smrf_box_t box = undo->places[i].box;
        const float dx = (float)(x - smrf_clamp(x, box.left, box.right)),
                    dy = (float)(y - smrf_clamp(y, box.top, box.bottom));
        const int label =
            hint->negative ? SMRF_ROW(saved->base, y)[x] : SMRF_ROW(undo->changes, y)[x];
        const float cost = sqrtf(dx * dx + dy * dy) +
                           (undo->places[i].region == region ? 0 : ELSEWHERE) +
                           (hint->label == label ? 0 : OTHER_CLASS);
        if (!hint->exact && cost < least) {
            least = cost;
            dropped = !undo->kept[i];
        }
    }
    return dropped;
}

/* One answer serves all of a patch's changes to one label, which bounds the time. */
static bool is_freed(const undo_t *undo, int x, int y, int region)
{
    const int patch = smrf_patches_row(&undo->without->snapshot->patches, y)[x];
    const int label = SMRF_ROW(undo->changes, y)[x];
    if (SMRF_ROW(undo->own, y)[x])
        return true;
    if (label >= SMRF_NO_LABEL || patch == SMRF_NO_PATCH)
        return false;
    const smrf_class_set_t bit = (smrf_class_set_t)1 << label;
    if (!(undo->blamed[patch] & bit) && blame(undo, x, y, region))
        undo->freed[patch] |= bit;
    undo->blamed[patch] |= bit;
    return undo->freed[patch] & bit;
}

static void undo_row(const undo_t *undo, int y)
{
    const smrf_editor_t *without = undo->without;
    const smrf_runs_t *runs = &undo->regions.runs;
    const uint16_t *changes = SMRF_ROW(undo->changes, y);
    uint8_t *labels = SMRF_ROW(undo->labels, y);
    for (int run = runs->row_start[y]; run < runs->row_start[y + 1]; run++)
        for (int x = runs->items[run].first; x < runs->items[run].end; x++) {
            if (SMRF_ROW(without->marks, y)[x] && smrf_editor_allows(without, x, y, labels[x]))
                continue;
            if (is_freed(undo, x, y, undo->regions.root[run]))
                labels[x] = SMRF_ROW(without->labels, y)[x];
            else if (changes[x] != UNCHANGED)
                labels[x] = (uint8_t)changes[x];
        }
}

static bool undo_by_blame(undo_t *undo, smrf_arena_t *arena)
{
    const smrf_saved_labels_t *saved = undo->saved;
    const int width = undo->labels.width, height = undo->labels.height;
    const int patch_count = undo->without->snapshot->patches.count;
    undo->own =
        (smrf_map_u8_t){SMRF_ZERO(arena, uint8_t, (ptrdiff_t)width * height), width, height, width};
    undo->places = SMRF_NEW(arena, place_t, saved->count);
    undo->blamed = SMRF_ZERO(arena, smrf_class_set_t, patch_count);
    undo->freed = SMRF_ZERO(arena, smrf_class_set_t, patch_count);
    undo->changes = smrf_arena_map_u16(arena, width, height);
    smrf_tracer_t tracer;
    if (!smrf_tracer_init(&tracer, arena, width, height) || arena->failed)
        return false;
    for (int i = 0; i < saved->count; i++)
        if (!undo->kept[i])
            smrf_trace_hint(&tracer, &saved->hints[i], set_span, &undo->own);
    if (!find_changes(undo, arena))
        return false;
    for (int i = 0; i < saved->count; i++)
        undo->places[i] = place_of(undo, &saved->hints[i]);
    smrf_copy_labels(undo->labels, saved->labels);
    for (int y = 0; y < height; y++)
        undo_row(undo, y);
    return true;
}

smrf_status_t smrf_undo(smrf_map_u8_t labels, smrf_error_t *error, smrf_context_t *context,
                        const smrf_snapshot_t *snapshot, const smrf_saved_labels_t *saved,
                        const bool *kept)
{
    int kept_count = 0;
    for (int i = 0; i < saved->count; i++)
        kept_count += kept[i];
    if (kept_count == saved->count || kept_count == 0) {
        smrf_copy_labels(labels, kept_count == saved->count ? saved->labels : saved->base);
        return SMRF_OK;
    }
    smrf_spreader_t with, without;
    smrf_status_t status = replay(&with, error, context, snapshot, saved, NULL);
    if (status == SMRF_OK)
        status = replay(&without, error, context, snapshot, saved, kept);
    if (status != SMRF_OK)
        return status;
    if (are_equal(with.editor.labels, saved->labels)) {
        smrf_copy_labels(labels, without.editor.labels);
        return SMRF_OK;
    }
    undo_t undo = {.saved = saved,
                   .kept = kept,
                   .with = &with.editor,
                   .without = &without.editor,
                   .labels = labels};
    return undo_by_blame(&undo, &context->scratch) ? SMRF_OK : smrf_fail_memory(error);
}
