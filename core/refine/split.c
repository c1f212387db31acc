/* The pixels of a segment that have been given one new label are a piece, which is certain of that
 * label. Pieces follow the frame's own segments, but where none of a segment's pixels keeps its
 * label, its first piece takes its place. */
#include "core/refine/split.h"

#include <string.h>

typedef struct {
    const smrf_result_t *first;
    smrf_result_t *result;
    int *changed; /* a segment each, and one for masked pixels: those with another label now */
    int *pieces;  /* the same rows, by label: first the piece's area, and then its index */
    bool *rows;   /* of the image: those with a change */
} splitter_t;

static int *piece_of(const splitter_t *splitter, int segment, int label)
{
    const ptrdiff_t row = smrf_min(segment, splitter->first->segment_count);
    return &splitter->pieces[row * splitter->first->class_count + label];
}

/* Returns the number of pieces, or -1 where nothing has changed. */
static int measure_pieces(const splitter_t *splitter)
{
    const smrf_result_t *first = splitter->first;
    int count = 0;
    bool any = false;
    for (int y = 0; y < first->height; y++) {
        const uint8_t *now = SMRF_ROW(splitter->result->labels, y),
                      *was = SMRF_ROW(first->labels, y);
        const uint16_t *segments = SMRF_ROW(first->segments, y);
        splitter->rows[y] = memcmp(now, was, (size_t)first->width) != 0;
        any |= splitter->rows[y];
        for (int x = 0; splitter->rows[y] && x < first->width; x++) {
            if (now[x] == was[x])
                continue;
            splitter->changed[smrf_min(segments[x], first->segment_count)]++;
            if (now[x] != SMRF_NO_LABEL)
                count += (*piece_of(splitter, segments[x], now[x]))++ == 0;
        }
    }
    return any ? count : -1;
}

static bool describe_pieces(const splitter_t *splitter, smrf_arena_t *arena, const int *areas,
                            int piece_count)
{
    const smrf_result_t *first = splitter->first;
    smrf_result_t *result = splitter->result;
    const size_t classes = (size_t)first->class_count, whole = (size_t)first->segment_count;
    const size_t room = whole + (size_t)piece_count;
    float *beliefs = SMRF_NEW(arena, float, room *classes);
    smrf_plane_t *planes = SMRF_ZERO(arena, smrf_plane_t, room);
    uint8_t *labels = SMRF_NEW(arena, uint8_t, room);
    if (arena->failed)
        return false;
    result->beliefs = memcpy(beliefs, first->beliefs, whole * classes * sizeof *beliefs);
    result->planes = memcpy(planes, first->planes, whole * sizeof *planes);
    result->segment_labels = memcpy(labels, first->segment_labels, whole);
    double wrong = 0, area = 0;
    for (size_t segment = 0; segment <= whole; segment++) {
        const int left = segment < whole ? areas[segment] - splitter->changed[segment] : 0;
        bool vacant = segment < whole && left == 0;
        if (left)
            wrong += (double)left * smrf_maxf(1 - beliefs[segment * classes + labels[segment]], 0);
        area += left;
        for (int label = 0; label < (int)classes && splitter->changed[segment]; label++) {
            int *piece = piece_of(splitter, (int)segment, label);
            if (!*piece)
                continue;
            area += *piece;
            *piece = vacant ? (int)segment : result->segment_count++;
            vacant = false;
            for (size_t c = 0; c < classes; c++)
                beliefs[(size_t)*piece * classes + c] = (int)c == label;
            labels[*piece] = (uint8_t)label;
            if (segment < whole)
                planes[*piece] = first->planes[segment];
        }
    }
    result->uncertainty = area > 0 ? (float)(wrong / area) : 0;
    return true;
}

static void paint_pieces(const splitter_t *splitter)
{
    const smrf_result_t *first = splitter->first;
    for (int y = 0; y < first->height; y++) {
        const uint8_t *now = SMRF_ROW(splitter->result->labels, y),
                      *was = SMRF_ROW(first->labels, y);
        uint16_t *row = SMRF_ROW(splitter->result->segments, y);
        memcpy(row, SMRF_ROW(first->segments, y), (size_t)first->width * sizeof *row);
        for (int x = 0; splitter->rows[y] && x < first->width; x++)
            if (now[x] != was[x])
                row[x] = now[x] == SMRF_NO_LABEL ? SMRF_NO_SEGMENT
                                                 : (uint16_t)*piece_of(splitter, row[x], now[x]);
    }
}

smrf_status_t smrf_split_segments(smrf_result_t *result, smrf_error_t *error,
                                  smrf_context_t *context, const smrf_snapshot_t *snapshot)
{
    const ptrdiff_t rows = result->segment_count + 1;
    const splitter_t splitter = {
        .first = &snapshot->result,
        .result = result,
        .changed = SMRF_ZERO(&context->scratch, int, rows),
        .pieces = SMRF_ZERO(&context->scratch, int, rows * result->class_count),
        .rows = SMRF_NEW(&context->scratch, bool, result->height),
    };
    if (context->scratch.failed)
        return smrf_fail_memory(error);
    const int piece_count = measure_pieces(&splitter);
    if (piece_count < 0)
        return SMRF_OK;
    result->segments = smrf_arena_map_u16(&context->kept, result->width, result->height);
    if (!describe_pieces(&splitter, &context->kept, snapshot->segment_areas, piece_count))
        return smrf_fail_memory(error);
    if (result->segment_count > SMRF_NO_SEGMENT)
        return smrf_fail(error, SMRF_TOO_LARGE, "too_many_hints",
                         "the corrections split the frame into more than %d segments",
                         SMRF_NO_SEGMENT);
    paint_pieces(&splitter);
    return SMRF_OK;
}
