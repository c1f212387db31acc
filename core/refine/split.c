#include "core/refine/split.h"

#include "core/base/numbers.h"
#include "core/frame/stages.h"
#include "core/label/mrf/bp.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

/* A step to the next pixel costs this, plus the change of colour in grey levels. */
#define STEP_COST 2
#define SHARING_SWEEPS 4
#define UNREACHED (INT_MAX / 2)

/* The pixels of a segment that one set of classes is allowed in. */
typedef struct {
    smrf_class_set_t allowed;
    int parent, area;
    int next; /* the parent's next piece, or 0 */
} piece_t;

typedef struct {
    const smrf_snapshot_t *snapshot;
    smrf_marks_t *marks;
    int *distances;  /* a pixel each, while segments are shared out */
    piece_t *pieces; /* first the segments themselves, each heading the list of its pieces */
    int count;
} splitter_t;

static int colour_change(const smrf_image_t *image, int x, int y, int to_x, int to_y)
{
    const uint8_t *a = SMRF_ROW(*image, y) + (ptrdiff_t)x * image->channels;
    const uint8_t *b = SMRF_ROW(*image, to_y) + (ptrdiff_t)to_x * image->channels;
    int change = 0;
    for (int c = 0; c < image->channels; c++)
        change = smrf_max(change, abs(a[c] - b[c]));
    return change;
}

/* Lets a pixel take the mark of a neighbour in its segment, if that is the shorter way to a hint.
 */
static void relax(const splitter_t *splitter, int x, int y, int from_x, int from_y)
{
    const smrf_map_u16_t segments = splitter->snapshot->result.segments;
    const smrf_map_u16_t map = splitter->marks->map;
    if (from_x < 0 || from_x >= map.width || from_y < 0 || from_y >= map.height ||
        SMRF_ROW(segments, from_y)[from_x] != SMRF_ROW(segments, y)[x])
        return;
    const ptrdiff_t here = y * map.stride + x, from = from_y * map.stride + from_x;
    const int distance = splitter->distances[from] + STEP_COST +
                         colour_change(&splitter->snapshot->left, x, y, from_x, from_y);
    if (distance < splitter->distances[here]) {
        splitter->distances[here] = distance;
        map.data[here] = map.data[from];
    }
}

/* Gives each unmarked pixel of a segment the mark that is nearest along a path of even colour.
 * Sweep 0 sets the distances; the others run forwards and backwards in turn. */
static void share_out(const splitter_t *splitter, int segment, int sweep)
{
    smrf_marks_t *marks = splitter->marks;
    const smrf_box_t box = splitter->snapshot->footprints[segment].box;
    const int step = sweep % 2 ? 1 : -1;
    for (int y = step > 0 ? box.top : box.bottom; y >= box.top && y <= box.bottom; y += step) {
        smrf_span_t *marked = &marks->rows[y];
        *marked =
            (smrf_span_t){smrf_min(marked->first, box.left), smrf_max(marked->last, box.right)};
        for (int x = step > 0 ? box.left : box.right; x >= box.left && x <= box.right; x += step) {
            const ptrdiff_t here = y * marks->map.stride + x;
            if (SMRF_ROW(splitter->snapshot->result.segments, y)[x] != segment)
                continue;
            const uint16_t mark = marks->map.data[here];
            if (sweep == 0) {
                splitter->distances[here] = marks->items[mark].spreads ? 0 : UNREACHED;
            } else if (!mark || marks->items[mark].spreads) {
                relax(splitter, x, y, x - step, y);
                relax(splitter, x, y, x, y - step);
            }
        }
    }
}

/* 0 where there are too many. */
static int find_piece(splitter_t *splitter, int segment, smrf_class_set_t allowed)
{
    piece_t *pieces = splitter->pieces;
    for (int i = pieces[segment].next; i; i = pieces[i].next)
        if (pieces[i].allowed == allowed)
            return i;
    if (splitter->count == SMRF_NO_SEGMENT)
        return 0;
    pieces[splitter->count] = (piece_t){allowed, segment, 0, pieces[segment].next};
    return pieces[segment].next = splitter->count++;
}

static bool cut_pieces(splitter_t *splitter, smrf_map_u16_t segments, const uint8_t *labels)
{
    const smrf_marks_t *marks = splitter->marks;
    for (int y = 0; y < segments.height; y++) {
        uint16_t *row = SMRF_ROW(segments, y);
        memcpy(row, SMRF_ROW(splitter->snapshot->result.segments, y),
               (size_t)segments.width * sizeof *row);
        for (int x = marks->rows[y].first; x <= marks->rows[y].last; x++) {
            const smrf_class_set_t allowed = marks->items[SMRF_ROW(marks->map, y)[x]].allowed;
            if (row[x] == SMRF_NO_SEGMENT || smrf_class_set_has(allowed, labels[row[x]]))
                continue;
            const int piece = find_piece(splitter, row[x], allowed);
            if (!piece)
                return false;
            splitter->pieces[piece].area++;
            splitter->pieces[row[x]].area--;
            row[x] = (uint16_t)piece;
        }
    }
    return true;
}

/* The parent may have ruled out all that the piece allows, so the frame's first beliefs count a
 * little too. */
static void restrict_beliefs(float *row, const float *now, const float *first,
                             smrf_class_set_t allowed, int class_count)
{
    float sum = 0;
    for (int c = 0; c < class_count; c++) {
        row[c] = smrf_class_set_has(allowed, c) ? now[c] + 1e-6f * first[c] + 1e-30f : 0;
        sum += row[c];
    }
    for (int c = 0; c < class_count; c++)
        row[c] /= sum;
}

static bool describe_pieces(smrf_result_t *result, uint8_t *labels, smrf_arena_t *arena,
                            const splitter_t *splitter, const float *whole_beliefs)
{
    const smrf_result_t *first = &splitter->snapshot->result;
    const int classes = first->class_count;
    float *beliefs = SMRF_NEW(arena, float, (size_t)splitter->count *(size_t)classes);
    smrf_plane_t *planes = SMRF_NEW(arena, smrf_plane_t, splitter->count);
    if (arena->failed)
        return false;
    memcpy(beliefs, whole_beliefs, sizeof(float) * (size_t)first->segment_count * (size_t)classes);
    double wrong = 0, area = 0;
    for (ptrdiff_t i = 0; i < splitter->count; i++) {
        const piece_t *piece = &splitter->pieces[i];
        const ptrdiff_t parent_row = (ptrdiff_t)piece->parent * classes;
        float *row = beliefs + i * classes;
        if (i >= first->segment_count) {
            restrict_beliefs(row, whole_beliefs + parent_row, first->beliefs + parent_row,
                             piece->allowed, classes);
            labels[i] = (uint8_t)smrf_likeliest(row, classes);
        }
        planes[i] = first->planes[piece->parent];
        wrong += (double)piece->area * smrf_maxf(1 - row[labels[i]], 0);
        area += piece->area;
    }
    result->segment_count = splitter->count;
    result->beliefs = beliefs;
    result->planes = planes;
    result->segment_labels = labels;
    result->uncertainty = area > 0 ? (float)(wrong / area) : 0;
    return true;
}

smrf_status_t smrf_split_segments(smrf_result_t *result, smrf_error_t *error,
                                  smrf_context_t *context, smrf_marks_t *marks,
                                  const smrf_snapshot_t *snapshot, const float *beliefs)
{
    const int classes = result->class_count;
    splitter_t splitter = {
        .snapshot = snapshot,
        .marks = marks,
        .distances = SMRF_NEW(&context->scratch, int, marks->map.stride * result->height),
        .pieces = SMRF_NEW(&context->scratch, piece_t, SMRF_NO_SEGMENT),
        .count = result->segment_count,
    };
    uint8_t *labels = SMRF_NEW(&context->kept, uint8_t, SMRF_NO_SEGMENT);
    result->segments = smrf_arena_map_u16(&context->kept, result->width, result->height);
    if (smrf_context_failed(context))
        return smrf_fail_memory(error);
    for (int i = 0; i < splitter.count; i++) {
        labels[i] = (uint8_t)smrf_likeliest(beliefs + (ptrdiff_t)i * classes, classes);
        splitter.pieces[i] = (piece_t){.parent = i, .area = snapshot->footprints[i].area};
        for (int sweep = 0; marks->contested[i] && sweep <= SHARING_SWEEPS; sweep++)
            share_out(&splitter, i, sweep);
    }
    if (!cut_pieces(&splitter, result->segments, labels))
        return smrf_fail(error, SMRF_TOO_LARGE, "too_many_hints",
                         "the hints split the frame into more than %d segments", SMRF_NO_SEGMENT);
    if (!describe_pieces(result, labels, &context->kept, &splitter, beliefs))
        return smrf_fail_memory(error);
    return smrf_paint_labels(&(smrf_frame_t){.context = context,
                                             .result = result,
                                             .error = error,
                                             .segments.count = result->segment_count});
}
