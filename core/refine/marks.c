#include "core/refine/marks.h"

#include "core/base/numbers.h"

#include <string.h>

/* Only "not" hints that overlap in thousands of different ways need more. */
#define MAX_MARKS 2048

typedef struct {
    smrf_marks_t *marks;
    const smrf_snapshot_t *snapshot;
    smrf_tracer_t tracer;
    const smrf_hint_t *hint;
    smrf_class_set_t wanted; /* by that hint */

    uint16_t successors[MAX_MARKS]; /* what the hint turns each mark into; 0 until that is known */
    bool overflowed;

    int *covered; /* a segment each: the hint's pixels there */
    int *touched, touched_count;
} painter_t;

static void take_hint(painter_t *painter, const smrf_hint_t *hint)
{
    const smrf_class_set_t own = (smrf_class_set_t)1 << hint->label;
    painter->hint = hint;
    painter->wanted =
        hint->negative ? smrf_every_class(painter->snapshot->result.class_count) & ~own : own;
}

static uint16_t find_successor(painter_t *painter, int before)
{
    smrf_marks_t *marks = painter->marks;
    const smrf_class_set_t both = marks->items[before].allowed & painter->wanted;
    if (painter->hint->negative && both == marks->items[before].allowed)
        return (uint16_t)before;
    const smrf_mark_t mark = {both ? both : painter->wanted, !painter->hint->exact};
    for (int i = 1; i < marks->count; i++)
        if (marks->items[i].allowed == mark.allowed && marks->items[i].spreads == mark.spreads)
            return (uint16_t)i;
    painter->overflowed |= marks->count == MAX_MARKS;
    if (painter->overflowed)
        return 1;
    marks->items[marks->count] = mark;
    return (uint16_t)marks->count++;
}

static void paint_span(void *data, int y, smrf_span_t span)
{
    painter_t *painter = data;
    uint16_t *row = SMRF_ROW(painter->marks->map, y), *successors = painter->successors;
    for (int x = span.first; x <= span.last; x++) {
        if (!successors[row[x]])
            successors[row[x]] = find_successor(painter, row[x]);
        row[x] = successors[row[x]];
    }
    smrf_span_t *marked = &painter->marks->rows[y];
    *marked = (smrf_span_t){smrf_min(marked->first, span.first), smrf_max(marked->last, span.last)};
}

/* Counts the pixels where no later hint has overruled this one. */
static void count_span(void *data, int y, smrf_span_t span)
{
    painter_t *painter = data;
    const uint16_t *row = SMRF_ROW(painter->marks->map, y);
    const uint16_t *segments = SMRF_ROW(painter->snapshot->result.segments, y);
    for (int x = span.first; x <= span.last; x++)
        if (segments[x] != SMRF_NO_SEGMENT &&
            !(painter->marks->items[row[x]].allowed & ~painter->wanted) &&
            painter->covered[segments[x]]++ == 0)
            painter->touched[painter->touched_count++] = segments[x];
}

/* The first hint keeps a segment, so that a later one cannot undo all that it spread to. */
static void claim(painter_t *painter, int segment)
{
    smrf_marks_t *marks = painter->marks;
    if (marks->allowed[segment] == marks->items[0].allowed)
        marks->seeds[marks->seed_count++] = (smrf_seed_t){segment, painter->hint};
    if (marks->allowed[segment] & painter->wanted)
        marks->allowed[segment] &= painter->wanted;
    else
        marks->contested[segment] = true;
}

/* A hint speaks for the segments that it lies on, and not for those that it only grazes. */
static void find_seeds(painter_t *painter)
{
    painter->touched_count = 0;
    smrf_trace_hint(&painter->tracer, painter->hint, count_span, painter);
    int most = 0;
    for (int i = 0; i < painter->touched_count; i++)
        most = smrf_max(most, painter->covered[painter->touched[i]]);
    for (int i = 0; i < painter->touched_count; i++) {
        const int segment = painter->touched[i];
        if (2 * painter->covered[segment] >=
            smrf_min(most, painter->snapshot->footprints[segment].area))
            claim(painter, segment);
        painter->covered[segment] = 0;
    }
}

static bool start(painter_t *painter, smrf_arena_t *arena)
{
    const smrf_result_t *result = &painter->snapshot->result;
    const int width = result->width, height = result->height, count = result->segment_count;
    smrf_marks_t *marks = painter->marks;
    *marks = (smrf_marks_t){
        .map = {SMRF_ZERO(arena, uint16_t, (size_t)width * (size_t)height), width, height, width},
        .items = SMRF_NEW(arena, smrf_mark_t, MAX_MARKS),
        .rows = SMRF_NEW(arena, smrf_span_t, height),
        .allowed = SMRF_NEW(arena, smrf_class_set_t, count),
        .contested = SMRF_ZERO(arena, bool, count),
        .seeds = SMRF_NEW(arena, smrf_seed_t, count),
    };
    painter->covered = SMRF_ZERO(arena, int, count);
    painter->touched = SMRF_NEW(arena, int, count);
    if (!smrf_tracer_init(&painter->tracer, arena, width, height) || arena->failed)
        return false;
    marks->items[marks->count++] = (smrf_mark_t){smrf_every_class(result->class_count), false};
    for (int y = 0; y < height; y++)
        marks->rows[y] = (smrf_span_t){width, -1};
    for (int i = 0; i < count; i++)
        marks->allowed[i] = marks->items[0].allowed;
    return true;
}

smrf_status_t smrf_marks_make(smrf_marks_t *marks, smrf_error_t *error, smrf_arena_t *arena,
                              const smrf_snapshot_t *snapshot, const smrf_hint_t *hints, int count)
{
    painter_t painter = {.marks = marks, .snapshot = snapshot};
    if (!start(&painter, arena))
        return smrf_fail_memory(error);
    for (int i = 0; i < count; i++) {
        take_hint(&painter, &hints[i]);
        memset(painter.successors, 0, sizeof painter.successors);
        smrf_trace_hint(&painter.tracer, &hints[i], paint_span, &painter);
        if (painter.tracer.work > SMRF_MAX_TRACE_WORK)
            return smrf_fail(error, SMRF_TOO_LARGE, "too_many_hints",
                             "hints 0 to %d cover more than %lld pixels, overlaps included; leave "
                             "out those that later ones paint over",
                             i, (long long)SMRF_MAX_TRACE_WORK);
        if (painter.overflowed)
            return smrf_fail(error, SMRF_TOO_LARGE, "too_many_hints",
                             "hints 0 to %d rule out more than %d different sets of classes", i,
                             MAX_MARKS);
    }
    painter.tracer.work = 0;
    for (int i = 0; i < count; i++) {
        take_hint(&painter, &hints[i]);
        if (!hints[i].exact)
            find_seeds(&painter);
    }
    return SMRF_OK;
}
