/* From a map of segments to their sizes, colours, borders and graph. */
#include "core/segment/segments.h"

#include "core/base/numbers.h"
#include "core/frame.h"
#include "core/image/regions.h"

#include <string.h>

/* Exact sums over points whose coordinates count half cells, which are pixels. */
typedef struct {
    int64_t count, x, y, xx, xy, yy;
} sums_t;

/* Adds count points: (x, y), (x + 2, y) and so on. */
static void add_points(sums_t *sums, int64_t x, int64_t y, int64_t count)
{
    const int64_t middle = x + count - 1, sum_x = count * middle;
    sums->count += count;
    sums->x += sum_x;
    sums->y += count * y;
    sums->xx += sum_x * middle + count * (count * count - 1) / 3;
    sums->xy += sum_x * y;
    sums->yy += count * y * y;
}

static smrf_moments_t moments_of(const sums_t *sums)
{
    const double scale = 1 / (double)sums->count;
    const double x = (double)sums->x * scale, y = (double)sums->y * scale;
    return (smrf_moments_t){
        .count = (float)sums->count,
        .x = (float)x + smrf_cell_centre(0),
        .y = (float)y + smrf_cell_centre(0),
        .xx = (float)((double)sums->xx * scale - x * x),
        .xy = (float)((double)sums->xy * scale - x * y),
        .yy = (float)((double)sums->yy * scale - y * y),
    };
}

typedef struct {
    sums_t cells;
    int64_t luv[3];
} segment_sums_t;

static void sum_segments(segment_sums_t *sums, const smrf_segments_t *segments,
                         const smrf_runs_t *runs, const smrf_map_u8_t luv[3])
{
    /* The three channels' running totals along a row share a word, 21 bits each. */
    uint64_t totals[SMRF_MAX_SIDE / SMRF_CELL + 1] = {0};
    for (int y = 0; y < segments->cells.height; y++) {
        const uint8_t *l = SMRF_ROW(luv[0], y), *u = SMRF_ROW(luv[1], y), *v = SMRF_ROW(luv[2], y);
        uint64_t total = 0;
        for (int x = 0; x < luv->width; x++)
            totals[x + 1] = total += l[x] | (uint64_t)u[x] << 21 | (uint64_t)v[x] << 42;
        for (int i = runs->row_start[y]; i < runs->row_start[y + 1]; i++) {
            const smrf_run_t run = runs->items[i];
            segment_sums_t *sum = &sums[SMRF_ROW(segments->cells, y)[run.first]];
            add_points(&sum->cells, (int64_t)run.first * 2, (int64_t)y * 2, run.end - run.first);
            const uint64_t colour = totals[run.end] - totals[run.first];
            for (int c = 0; c < 3; c++)
                sum->luv[c] += (int64_t)(colour >> 21 * c & 0x1fffff);
        }
    }
}

static bool describe_items(smrf_segments_t *segments, smrf_context_t *context,
                           const smrf_runs_t *runs, const smrf_map_u8_t luv[3])
{
    const int given = segments->count;
    segment_sums_t *sums = SMRF_ZERO(&context->scratch, segment_sums_t, given);
    uint16_t *renumbered = SMRF_NEW(&context->scratch, uint16_t, given);
    segments->items = SMRF_NEW(&context->kept, smrf_segment_t, given);
    if (smrf_context_failed(context))
        return false;
    sum_segments(sums, segments, runs, luv);
    segments->count = 0;
    for (int i = 0; i < given; i++) {
        if (sums[i].cells.count == 0)
            continue;
        renumbered[i] = (uint16_t)segments->count;
        smrf_segment_t *item = &segments->items[segments->count++];
        item->cells = moments_of(&sums[i].cells);
        for (int c = 0; c < 3; c++)
            item->luv[c] = (float)sums[i].luv[c] / item->cells.count;
    }
    for (int y = 0; segments->count < given && y < segments->cells.height; y++) {
        uint16_t *row = SMRF_ROW(segments->cells, y);
        for (int x = 0; x < segments->cells.width; x++)
            row[x] = renumbered[row[x]];
    }
    return true;
}

/* A stretch of border: count points from (x, y) on. */
typedef struct {
    smrf_edge_t edge;
    uint16_t x, y, count;
} piece_t;

static piece_t piece_between(int a, int b, int x, int y, int count)
{
    return (piece_t){{(uint16_t)smrf_min(a, b), (uint16_t)smrf_max(a, b)},
                     (uint16_t)x,
                     (uint16_t)y,
                     (uint16_t)count};
}

/* There are at most three pieces a run. Returns their number. */
static int find_pieces(piece_t *pieces, const smrf_map_u16_t *cells, const smrf_runs_t *runs)
{
    int count = 0;
    for (int y = 0; y < cells->height; y++) {
        const uint16_t *row = SMRF_ROW(*cells, y);
        for (int i = runs->row_start[y] + 1; i < runs->row_start[y + 1]; i++) {
            const int x = runs->items[i].first;
            pieces[count++] = piece_between(row[x - 1], row[x], 2 * x - 1, 2 * y, 1);
        }
        if (y == 0)
            continue;
        const uint16_t *upper = row - cells->stride;
        int above = runs->row_start[y - 1], below = runs->row_start[y];
        for (int x = 0; x < cells->width;) {
            const int above_end = runs->items[above].end, below_end = runs->items[below].end;
            const int end = smrf_min(above_end, below_end);
            pieces[count] = piece_between(upper[x], row[x], 2 * x, 2 * y - 1, end - x);
            count += upper[x] != row[x];
            above += above_end == end;
            below += below_end == end;
            x = end;
        }
    }
    return count;
}

/* Turns counts at start[i + 2] into starts at start[i + 1], which filling then moves to start[i].
 */
static void accumulate(int *start, int groups)
{
    for (int i = 0; i < groups; i++)
        start[i + 2] += start[i + 1];
}

static bool describe_borders(smrf_segments_t *segments, smrf_context_t *context,
                             const smrf_runs_t *runs)
{
    smrf_arena_t *scratch = &context->scratch;
    piece_t *pieces = SMRF_NEW(scratch, piece_t, 3 * (size_t)runs->count);
    int *start = SMRF_ZERO(scratch, int, segments->count + 2);
    int *edge_to = SMRF_ZERO(scratch, int, segments->count); /* one past its latest edge */
    if (scratch->failed)
        return false;
    const int count = find_pieces(pieces, &segments->cells, runs);
    piece_t *sorted = SMRF_NEW(scratch, piece_t, count);
    int *edge_of = SMRF_NEW(scratch, int, count);
    if (scratch->failed)
        return false;
    for (int i = 0; i < count; i++)
        start[pieces[i].edge.first + 2]++;
    accumulate(start, segments->count);
    for (int i = 0; i < count; i++)
        sorted[start[pieces[i].edge.first + 1]++] = pieces[i];

    int edges = 0;
    for (int i = 0, first = -1, earlier_edges = 0; i < count; i++) {
        earlier_edges = sorted[i].edge.first != first ? edges : earlier_edges;
        first = sorted[i].edge.first;
        int *latest = &edge_to[sorted[i].edge.second];
        const bool is_new = *latest <= earlier_edges;
        edges += is_new;
        *latest = is_new ? edges : *latest;
        edge_of[i] = *latest - 1;
    }
    sums_t *sums = SMRF_ZERO(scratch, sums_t, edges);
    segments->edge_count = edges;
    segments->edges = SMRF_NEW(&context->kept, smrf_edge_t, edges);
    segments->borders = SMRF_NEW(&context->kept, smrf_moments_t, edges);
    if (smrf_context_failed(context))
        return false;
    for (int i = 0; i < count; i++) {
        segments->edges[edge_of[i]] = sorted[i].edge;
        add_points(&sums[edge_of[i]], sorted[i].x, sorted[i].y, sorted[i].count);
    }
    for (int e = 0; e < edges; e++)
        segments->borders[e] = moments_of(&sums[e]);
    return true;
}

static bool list_incident(smrf_segments_t *segments, smrf_arena_t *arena)
{
    int *start = segments->incident_start = SMRF_ZERO(arena, int, segments->count + 2);
    segments->incident = SMRF_NEW(arena, int, 2 * (size_t)segments->edge_count);
    if (arena->failed)
        return false;
    for (int e = 0; e < segments->edge_count; e++) {
        start[segments->edges[e].first + 2]++;
        start[segments->edges[e].second + 2]++;
    }
    accumulate(start, segments->count);
    for (int e = 0; e < segments->edge_count; e++) {
        segments->incident[start[segments->edges[e].first + 1]++] = e;
        segments->incident[start[segments->edges[e].second + 1]++] = e;
    }
    return true;
}

bool smrf_segments_describe(smrf_segments_t *segments, smrf_context_t *context,
                            const smrf_map_u8_t luv[3])
{
    return smrf_runs_find(&segments->runs, &context->kept, &segments->cells, 0) &&
           describe_items(segments, context, &segments->runs, luv) &&
           describe_borders(segments, context, &segments->runs) &&
           list_incident(segments, &context->kept);
}
