/* From a map of segments to their sizes, colours, borders and graph. */
#include "core/frame/segments.h"

#include "core/base/numbers.h"
#include "core/base/regions.h"
#include "core/frame/frame.h"

#include <string.h>

/* Exact sums over points whose coordinates count half cells, which are pixels. */
typedef struct {
    int64_t count, x, y, xx, xy, yy;
} sums_t;

/* Adds count points: (x, y), (x + 2, y) and so on. */
static inline void add_points(sums_t *sums, int64_t x, int64_t y, int64_t count)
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

/* A stretch of border: count points from (x, y) on. */
typedef struct {
    smrf_edge_t edge;
    uint16_t x, y, count;
} piece_t;

enum {
    PIECES_A_RUN = 3, /* at most */
    SEGMENTS_A_TASK = 128,
};

typedef struct {
    smrf_segments_t *segments;
    const smrf_map_u8_t *luv;
    segment_sums_t *sums; /* a segment each */
    piece_t *found;       /* in the order of the rows */
    piece_t *sorted;      /* by their first segment */
    int *piece_start,
        *edge_start;     /* a segment each: of the pieces and edges in which it is first */
    int *edge_to;        /* a segment each: one past its latest edge */
    int *edge_of;        /* a sorted piece each */
    sums_t *border_sums; /* an edge each */
} job_t;

static bool drop_empty(smrf_segments_t *segments, smrf_arena_t *scratch)
{
    const smrf_runs_t *runs = &segments->runs;
    const int given = segments->count;
    uint16_t *renumbered = SMRF_ZERO(scratch, uint16_t, given);
    if (!renumbered)
        return false;
    for (int y = 0; y < segments->cells.height; y++)
        for (int i = runs->row_start[y]; i < runs->row_start[y + 1]; i++)
            renumbered[SMRF_ROW(segments->cells, y)[runs->items[i].first]] = 1;
    segments->count = 0;
    for (int i = 0; i < given; i++) {
        const int used = renumbered[i];
        renumbered[i] = (uint16_t)segments->count;
        segments->count += used;
    }
    for (int y = 0; segments->count < given && y < segments->cells.height; y++) {
        uint16_t *row = SMRF_ROW(segments->cells, y);
        for (int x = 0; x < segments->cells.width; x++)
            row[x] = renumbered[row[x]];
    }
    return true;
}

static void describe_items(const job_t *job)
{
    const smrf_segments_t *segments = job->segments;
    const smrf_runs_t *runs = &segments->runs;
    const smrf_map_u8_t *luv = job->luv;
    /* The three channels' running totals along a row share a word, 21 bits each. */
    uint64_t totals[SMRF_MAX_SIDE / SMRF_CELL + 1] = {0};
    for (int y = 0; y < segments->cells.height; y++) {
        const uint8_t *l = SMRF_ROW(luv[0], y), *u = SMRF_ROW(luv[1], y), *v = SMRF_ROW(luv[2], y);
        uint64_t total = 0;
        for (int x = 0; x < luv->width; x++)
            totals[x + 1] = total += l[x] | (uint64_t)u[x] << 21 | (uint64_t)v[x] << 42;
        for (int i = runs->row_start[y]; i < runs->row_start[y + 1]; i++) {
            const smrf_run_t run = runs->items[i];
            segment_sums_t *sum = &job->sums[SMRF_ROW(segments->cells, y)[run.first]];
            add_points(&sum->cells, (int64_t)run.first * 2, (int64_t)y * 2, run.end - run.first);
            const uint64_t colour = totals[run.end] - totals[run.first];
            for (int c = 0; c < 3; c++)
                sum->luv[c] += (int64_t)(colour >> 21 * c & 0x1fffff);
        }
    }
    for (int i = 0; i < segments->count; i++) {
        smrf_segment_t *item = &segments->items[i];
        item->cells = moments_of(&job->sums[i].cells);
        for (int c = 0; c < 3; c++)
            item->luv[c] = (float)job->sums[i].luv[c] / item->cells.count;
    }
}

static piece_t piece_between(int a, int b, int x, int y, int count)
{
    return (piece_t){{(uint16_t)smrf_min(a, b), (uint16_t)smrf_max(a, b)},
                     (uint16_t)x,
                     (uint16_t)y,
                     (uint16_t)count};
}

/* Returns their number. */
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

static void find_edges(const job_t *job)
{
    smrf_segments_t *segments = job->segments;
    const int count = find_pieces(job->found, &segments->cells, &segments->runs);
    int *start = job->piece_start;
    for (int i = 0; i < count; i++)
        start[job->found[i].edge.first + 2]++;
    accumulate(start, segments->count);
    for (int i = 0; i < count; i++)
        job->sorted[start[job->found[i].edge.first + 1]++] = job->found[i];

    int edges = 0;
    for (int first = 0; first < segments->count; first++) {
        const int earlier_edges = job->edge_start[first] = edges;
        for (int i = start[first], end = start[first + 1]; i < end; i++) {
            int *latest = &job->edge_to[job->sorted[i].edge.second];
            const bool is_new = *latest <= earlier_edges;
            edges += is_new;
            *latest = is_new ? edges : *latest;
            job->edge_of[i] = *latest - 1;
        }
    }
    segments->edge_count = job->edge_start[segments->count] = edges;
}

static void survey(void *job, int task, int thread)
{
    (void)thread;
    if (task == 0)
        find_edges(job);
    else
        describe_items(job);
}

static void describe_borders(void *argument, int first, int end, int thread)
{
    (void)thread;
    const job_t *job = argument;
    const int first_edge = job->edge_start[first], end_edge = job->edge_start[end];
    memset(job->border_sums + first_edge, 0, (size_t)(end_edge - first_edge) * sizeof(sums_t));
    for (int i = job->piece_start[first]; i < job->piece_start[end]; i++) {
        const piece_t piece = job->sorted[i];
        job->segments->edges[job->edge_of[i]] = piece.edge;
        add_points(&job->border_sums[job->edge_of[i]], piece.x, piece.y, piece.count);
    }
    for (int e = first_edge; e < end_edge; e++)
        job->segments->borders[e] = moments_of(&job->border_sums[e]);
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
    smrf_arena_t *scratch = &context->scratch, *kept = &context->kept;
    if (!smrf_runs_find(&segments->runs, kept, &segments->cells, 0) ||
        !drop_empty(segments, scratch))
        return false;
    const size_t most_pieces = PIECES_A_RUN * (size_t)segments->runs.count;
    job_t job = {
        .segments = segments,
        .luv = luv,
        .sums = SMRF_ZERO(scratch, segment_sums_t, segments->count),
        .found = SMRF_NEW(scratch, piece_t, most_pieces),
        .sorted = SMRF_NEW(scratch, piece_t, most_pieces),
        .piece_start = SMRF_ZERO(scratch, int, segments->count + 2),
        .edge_start = SMRF_NEW(scratch, int, segments->count + 1),
        .edge_to = SMRF_ZERO(scratch, int, segments->count),
        .edge_of = SMRF_NEW(scratch, int, most_pieces),
    };
    segments->items = SMRF_NEW(kept, smrf_segment_t, segments->count);
    if (smrf_context_failed(context))
        return false;
    smrf_pool_run(context->pool, 2, survey, &job);

    job.border_sums = SMRF_NEW(scratch, sums_t, segments->edge_count);
    segments->edges = SMRF_NEW(kept, smrf_edge_t, segments->edge_count);
    segments->borders = SMRF_NEW(kept, smrf_moments_t, segments->edge_count);
    if (smrf_context_failed(context))
        return false;
    smrf_pool_spans(context->pool, segments->count, SEGMENTS_A_TASK, describe_borders, &job);
    return list_incident(segments, kept);
}
