#include "core/objects/edit.h"

#include "core/base/error.h"
#include "core/base/regions.h"
#include "core/objects/describe.h"
#include "core/refine/shapes.h"

#include <stdlib.h>
#include <string.h>

#define IDS (SMRF_MAX_OBJECTS + 1)
#define LEAST_NEW_PX 30
#define RIM_PX 5 /* by which the labels may reach past an object's mask */
/* An object is gone when its class holds less than this share of the pixels that it had. */
#define LEAST_KEPT_SHARE 0.25f

typedef struct {
    smrf_result_t *result;
    uint8_t kinds[SMRF_NO_LABEL + 1]; /* by label */
    smrf_arena_t *scratch;
} editor_t;

/* An annotator's object is sure. 0 when there is no room. */
static uint16_t add_object(smrf_result_t *result, int label)
{
    if (result->object_count == SMRF_MAX_OBJECTS)
        return 0;
    result->objects[result->object_count] = (smrf_object_t){.label = label, .belief = 1};
    return (uint16_t)++result->object_count;
}

static void renumber(smrf_map_u16_t instances, const uint16_t to[IDS])
{
    for (int y = 0; y < instances.height; y++)
        for (uint16_t *id = SMRF_ROW(instances, y); id < SMRF_ROW(instances, y) + instances.width;
             id++)
            *id = to[*id];
}

/* Paint leaves alone what had its label already. Where that is in no object, it goes with the paint
 * on both sides of it, or as a narrow rim with the paint on one. */
static void fill_gaps(uint16_t *painted, const uint8_t *labels, const uint16_t *ids, int width)
{
    for (int first = 0, end = 0; first < width; first = smrf_max(end, first + 1)) {
        for (end = first;
             end < width && !painted[end] && !ids[end] && labels[end] == labels[first];)
            end++;
        const int paint = labels[first] + 1;
        const int sides =
            (first > 0 && painted[first - 1] == paint) + (end < width && painted[end] == paint);
        for (int x = first; x < end && sides >= (end - first > RIM_PX ? 2 : 1); x++)
            painted[x] = (uint16_t)paint;
    }
}

/* Takes relabelled pixels from their objects. Those of them that are countable get their label + 1
 * in painted, and the others 0. */
static void drop_relabelled(smrf_map_u16_t painted, const editor_t *editor, smrf_map_u8_t found_in)
{
    const smrf_result_t *result = editor->result;
    int had[IDS] = {0}, kept[IDS] = {0};
    for (int y = 0; y < result->height; y++) {
        const uint8_t *before = SMRF_ROW(found_in, y), *now = SMRF_ROW(result->labels, y);
        uint16_t *ids = SMRF_ROW(result->instances, y);
        for (int x = 0; x < result->width; x++) {
            const int label = ids[x] ? result->objects[ids[x] - 1].label : SMRF_NO_LABEL;
            const bool changed = before[x] != now[x] && now[x] != label;
            const bool counted = ids[x] && editor->kinds[before[x]];
            had[ids[x]] += counted;
            kept[ids[x]] += counted && !changed;
            ids[x] = changed ? 0 : ids[x];
            SMRF_ROW(painted, y)[x] = changed && editor->kinds[now[x]] ? now[x] + 1 : 0;
        }
        fill_gaps(SMRF_ROW(painted, y), now, ids, result->width);
    }
    uint16_t to[IDS];
    for (int id = 0; id < IDS; id++)
        to[id] = (float)kept[id] < LEAST_KEPT_SHARE * (float)had[id] ? 0 : (uint16_t)id;
    renumber(result->instances, to);
}

/* An object of this label that is within RIM_PX of the run, or 0. */
static int neighbour_of(const smrf_result_t *result, smrf_run_t run, int y, int label)
{
    for (int row = smrf_max(y - RIM_PX, 0); row <= smrf_min(y + RIM_PX, result->height - 1); row++)
        for (int x = smrf_max(run.first - RIM_PX, 0);
             x <= smrf_min(run.end - 1 + RIM_PX, result->width - 1); x++) {
            const int id = SMRF_ROW(result->instances, row)[x];
            if (id && result->objects[id - 1].label == label)
                return id;
        }
    return 0;
}

/* A painted region joins the largest object that it touches, unless it is larger itself. Otherwise
 * it is a new one. */
static bool add_painted(const editor_t *editor, smrf_map_u16_t painted)
{
    smrf_result_t *result = editor->result;
    smrf_regions_t regions;
    if (!smrf_regions_find(&regions, editor->scratch, &painted, 0))
        return false;
    uint16_t *owners = SMRF_ZERO(editor->scratch, uint16_t, regions.runs.count);
    for (int pass = 0; owners && pass < 2; pass++) {
        for (int y = 0; y < result->height; y++) {
            for (int i = regions.runs.row_start[y]; i < regions.runs.row_start[y + 1]; i++) {
                const smrf_run_t run = regions.runs.items[i];
                const int label = SMRF_ROW(painted, y)[run.first] - 1, root = regions.root[i];
                const int id = label >= 0 && pass == 0 ? neighbour_of(result, run, y, label) : 0;
                const int least =
                    owners[root] ? result->objects[owners[root] - 1].pixels : regions.cells[root];
                if (id && result->objects[id - 1].pixels > least)
                    owners[root] = (uint16_t)id;
                if (label < 0 || pass == 0)
                    continue;
                if (!owners[root] && regions.cells[root] >= LEAST_NEW_PX)
                    owners[root] = add_object(result, label);
                for (int x = run.first; x < run.end; x++)
                    SMRF_ROW(result->instances, y)[x] = owners[root];
            }
        }
    }
    return owners != NULL;
}

/* A found object that a new one of its class mostly surrounds was a fragment of that. The ids up to
 * found are the found ones. */
static void absorb_fragments(const smrf_result_t *result, int found)
{
    const smrf_map_u16_t map = result->instances;
    int border[IDS] = {0}, shared[IDS] = {0};
    uint16_t to[IDS] = {0};
    for (int y = 1; y < map.height - 1; y++)
        for (int x = 1; x < map.width - 1; x++) {
            const uint16_t *id = SMRF_ROW(map, y) + x;
            const uint16_t around[] = {id[-1], id[1], id[-map.stride], id[map.stride]};
            for (int k = 0; k < SMRF_COUNT(around) && *id && *id <= found; k++) {
                const bool is_new = around[k] > found && result->objects[around[k] - 1].label ==
                                                             result->objects[*id - 1].label;
                border[*id] += around[k] != *id;
                shared[*id] += is_new;
                to[*id] = is_new ? around[k] : to[*id];
            }
        }
    for (int id = 0; id < IDS; id++)
        to[id] = 2 * shared[id] > border[id] ? to[id] : (uint16_t)id;
    renumber(map, to);
}

static void merge(const smrf_result_t *result, const smrf_object_edit_t *edit)
{
    uint16_t to[IDS], first = 0;
    for (int id = 0; id < IDS; id++)
        to[id] = (uint16_t)id;
    for (const smrf_pixel_t *p = edit->points; p < edit->points + edit->point_count; p++) {
        const bool inside = p->x >= 0 && p->x < result->width && p->y >= 0 && p->y < result->height;
        const uint16_t id = inside ? SMRF_ROW(result->instances, p->y)[p->x] : 0;
        first = first ? first : id;
        to[id] = id ? first : 0;
    }
    renumber(result->instances, to);
}

/* A pixel's owner is its object, or if it has none IDS + its label. */
typedef struct {
    const editor_t *editor;
    int counts[IDS + SMRF_NO_LABEL + 1];
    int owner;
    uint16_t id; /* that the owner's pixels get */
} split_t;

static int owner_at(const smrf_result_t *result, int x, int y)
{
    const int id = SMRF_ROW(result->instances, y)[x];
    return id ? id : IDS + SMRF_ROW(result->labels, y)[x];
}

static void count_span(void *data, int y, smrf_span_t span)
{
    split_t *split = data;
    for (int x = span.first; x <= span.last; x++)
        split->counts[owner_at(split->editor->result, x, y)]++;
}

static void move_span(void *data, int y, smrf_span_t span)
{
    const split_t *split = data;
    for (int x = span.first; x <= span.last; x++)
        if (owner_at(split->editor->result, x, y) == split->owner)
            SMRF_ROW(split->editor->result->instances, y)[x] = split->id;
}

static void move_one_side(const split_t *split, smrf_pixel_t a, smrf_pixel_t b)
{
    const smrf_result_t *result = split->editor->result;
    for (int y = 0; y < result->height; y++)
        for (int x = 0; x < result->width; x++)
            if (SMRF_ROW(result->instances, y)[x] == split->owner &&
                (int64_t)(b.x - a.x) * (y - a.y) < (int64_t)(b.y - a.y) * (x - a.x))
                SMRF_ROW(result->instances, y)[x] = split->id;
}

/* It acts on the object that has most of the shape's pixels. A polygon may also make an object of
 * countable pixels that were in none. */
static void split_object(const editor_t *editor, smrf_tracer_t *tracer,
                         const smrf_object_edit_t *edit)
{
    smrf_result_t *result = editor->result;
    const bool line = edit->point_count == 2;
    const smrf_hint_t shape = {line ? SMRF_HINT_STROKE : SMRF_HINT_POLYGON, edit->points,
                               .point_count = edit->point_count};
    split_t split = {.editor = editor};
    smrf_trace_hint(tracer, &shape, count_span, &split);
    for (int owner = 1; owner < (line ? IDS : SMRF_COUNT(split.counts)); owner++)
        if (split.counts[owner] > split.counts[split.owner] &&
            (owner < IDS || editor->kinds[owner - IDS]))
            split.owner = owner;
    if (split.owner)
        split.id = add_object(result, split.owner < IDS ? result->objects[split.owner - 1].label
                                                        : split.owner - IDS);
    if (split.id && line)
        move_one_side(&split, edit->points[0], edit->points[1]);
    else if (split.id)
        smrf_trace_hint(tracer, &shape, move_span, &split);
}

/* Gives the result its own objects, each at the index of its id - 1, and its own map. */
static bool take_copies(smrf_result_t *result, smrf_arena_t *kept)
{
    const smrf_result_t found = *result;
    result->instances = smrf_arena_map_u16(kept, found.width, found.height);
    result->objects = SMRF_ZERO(kept, smrf_object_t, SMRF_MAX_OBJECTS);
    if (kept->failed)
        return false;
    for (int i = 0; i < found.object_count; i++) {
        result->objects[found.objects[i].id - 1] = found.objects[i];
        result->object_count = smrf_max(result->object_count, found.objects[i].id);
    }
    for (int y = 0; y < found.height; y++)
        memcpy(SMRF_ROW(result->instances, y), SMRF_ROW(found.instances, y),
               sizeof(uint16_t) * (size_t)found.width);
    return true;
}

smrf_status_t smrf_objects_correct(smrf_result_t *result, smrf_error_t *error,
                                   smrf_context_t *context,
                                   const smrf_object_corrections_t *corrections)
{
    editor_t editor = {result, .scratch = &context->scratch};
    for (int label = 0; label < corrections->model->class_count; label++)
        editor.kinds[label] = smrf_model_kind(corrections->model, label);
    const smrf_map_u16_t painted =
        smrf_arena_map_u16(editor.scratch, result->width, result->height);
    smrf_tracer_t tracer;
    if (!painted.data || !take_copies(result, &context->kept) ||
        !smrf_tracer_init(&tracer, editor.scratch, result->width, result->height))
        return smrf_fail_memory(error);
    drop_relabelled(painted, &editor, corrections->found_in);
    const int found = result->object_count;
    if (!add_painted(&editor, painted))
        return smrf_fail_memory(error);
    if (result->object_count > found)
        absorb_fragments(result, found);
    for (int i = 0; i < corrections->edit_count; i++) {
        if (corrections->edits[i].merge)
            merge(result, &corrections->edits[i]);
        else
            split_object(&editor, &tracer, &corrections->edits[i]);
    }
    smrf_arena_reset(editor.scratch);
    if (tracer.work > SMRF_MAX_TRACE_WORK)
        return smrf_fail(error, SMRF_TOO_LARGE, "too_many_hints",
                         "the splits cover the frame too many times over");
    smrf_objects_describe(result, corrections->model, corrections->rectifier);
    return SMRF_OK;
}
