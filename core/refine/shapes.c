#include "core/refine/shapes.h"

#include "core/base/numbers.h"

#include <limits.h>
#include <math.h>

static const smrf_span_t NO_SPAN = {INT_MAX, INT_MIN};

/* A row of a stroke costs about as much as this many pixels. */
#define ROW_WORK 16

typedef struct {
    smrf_tracer_t *tracer;
    smrf_span_visit_fn *visit;
    void *data;
} trace_t;

bool smrf_tracer_init(smrf_tracer_t *tracer, smrf_arena_t *arena, int width, int height)
{
    *tracer = (smrf_tracer_t){width, height, SMRF_NEW(arena, smrf_span_t, height),
                              SMRF_ZERO(arena, bool, width + 1), 0};
    for (int y = 0; tracer->pending && y < height; y++)
        tracer->pending[y] = NO_SPAN;
    return tracer->pending && tracer->crossed;
}

static smrf_span_t join(smrf_span_t a, smrf_span_t b)
{
    return (smrf_span_t){smrf_min(a.first, b.first), smrf_max(a.last, b.last)};
}

static void flush(const trace_t *trace, int y)
{
    smrf_span_t *pending = &trace->tracer->pending[y];
    if (pending->first <= pending->last) {
        trace->tracer->work += pending->last - pending->first + 1;
        trace->visit(trace->data, y, *pending);
    }
    *pending = NO_SPAN;
}

static void add(const trace_t *trace, int y, smrf_span_t span)
{
    smrf_tracer_t *tracer = trace->tracer;
    tracer->work += ROW_WORK;
    span = (smrf_span_t){smrf_max(span.first, 0), smrf_min(span.last, tracer->width - 1)};
    if (span.first > span.last)
        return;
    if (span.first - 1 > tracer->pending[y].last || span.last + 1 < tracer->pending[y].first)
        flush(trace, y);
    tracer->pending[y] = join(tracer->pending[y], span);
}

static smrf_span_t span_between(double low, double high)
{
    return ceil(low) <= high ? (smrf_span_t){(int)ceil(low), (int)floor(high)} : NO_SPAN;
}

static smrf_span_t disc_row(smrf_pixel_t centre, double radius, int y)
{
    const double rest = radius * radius - (double)(y - centre.y) * (y - centre.y);
    return rest < 0 ? NO_SPAN : span_between(centre.x - sqrt(rest), centre.x + sqrt(rest));
}

/* Narrows [*low, *high] to the u for which least <= slope * u <= most. */
static void narrow(double *low, double *high, double slope, double least, double most)
{
    if (slope != 0) {
        *low = fmax(*low, (slope > 0 ? least : most) / slope);
        *high = fmin(*high, (slope > 0 ? most : least) / slope);
    } else if (least > 0 || most < 0) {
        *low = INFINITY;
    }
}

/* The rectangle that a disc sweeps between its two ends. */
static smrf_span_t band_row(smrf_pixel_t from, smrf_pixel_t to, double radius, int y)
{
    const double dx = to.x - from.x, dy = to.y - from.y, v = y - from.y;
    const double square = dx * dx + dy * dy, half = radius * sqrt(square);
    double low = -INFINITY, high = INFINITY;
    narrow(&low, &high, dx, -v * dy, square - v * dy);
    narrow(&low, &high, dy, v * dx - half, v * dx + half);
    return square > 0 ? span_between(from.x + low, from.x + high) : NO_SPAN;
}

static void trace_step(const trace_t *trace, smrf_pixel_t from, smrf_pixel_t to, int radius)
{
    if (trace->tracer->work > SMRF_MAX_TRACE_WORK)
        return;
    /* Half a pixel keeps the thinnest line unbroken. */
    const double reach = radius ? radius : 0.5;
    const int bottom = smrf_min(smrf_max(from.y, to.y) + radius, trace->tracer->height - 1);
    for (int y = smrf_max(smrf_min(from.y, to.y) - radius, 0); y <= bottom; y++)
        add(trace, y,
            join(join(disc_row(from, reach, y), disc_row(to, reach, y)),
                 band_row(from, to, reach, y)));
}

/* A pixel is inside where an odd number of sides cross its row at or before it. */
static void fill_row(const trace_t *trace, const smrf_hint_t *polygon, smrf_box_t box, int y)
{
    bool *crossed = trace->tracer->crossed;
    const smrf_pixel_t *end = polygon->points + polygon->point_count;
    for (const smrf_pixel_t *from = end - 1, *to = polygon->points; to < end; from = to++) {
        if ((from->y <= y) == (to->y <= y))
            continue;
        const double x = from->x + (double)(y - from->y) * (to->x - from->x) / (to->y - from->y);
        crossed[smrf_clamp((int)ceil(x), box.left, box.right + 1)] ^= true;
    }
    bool inside = false;
    for (int x = box.left, first = 0; x <= box.right + 1; x++) {
        if (!crossed[x])
            continue;
        crossed[x] = false;
        inside = !inside;
        if (inside)
            first = x;
        else
            add(trace, y, (smrf_span_t){first, x - 1});
    }
    trace->tracer->work += polygon->point_count + box.right - box.left;
}

static void trace_polygon(const trace_t *trace, const smrf_hint_t *polygon, smrf_box_t box)
{
    for (int y = box.top; y <= box.bottom && trace->tracer->work <= SMRF_MAX_TRACE_WORK; y++)
        fill_row(trace, polygon, box, y);
    for (int i = 0; i < polygon->point_count; i++)
        trace_step(trace, polygon->points[i], polygon->points[(i + 1) % polygon->point_count], 0);
}

void smrf_trace_hint(smrf_tracer_t *tracer, const smrf_hint_t *hint, smrf_span_visit_fn *visit,
                     void *data)
{
    const trace_t trace = {tracer, visit, data};
    const smrf_pixel_t *points = hint->points;
    const smrf_box_t box = smrf_hint_box(hint, tracer->width, tracer->height);
    if (box.left > box.right)
        return;
    if (hint->shape == SMRF_HINT_POLYGON)
        trace_polygon(&trace, hint, box);
    else if (hint->shape == SMRF_HINT_STROKE)
        for (int i = 0; i < hint->point_count; i++)
            trace_step(&trace, points[smrf_max(i - 1, 0)], points[i], hint->radius);
    else if (hint->shape == SMRF_HINT_BOX)
        for (int y = box.top; y <= box.bottom; y++)
            add(&trace, y, (smrf_span_t){box.left, box.right});
    else
        add(&trace, (box.top + box.bottom) / 2,
            (smrf_span_t){(box.left + box.right) / 2, (box.left + box.right) / 2});
    for (int y = box.top; y <= box.bottom; y++)
        flush(&trace, y);
}

smrf_box_t smrf_hint_box(const smrf_hint_t *hint, int width, int height)
{
    const int radius = hint->shape == SMRF_HINT_STROKE ? hint->radius : 0;
    smrf_span_t x = NO_SPAN, y = NO_SPAN;
    for (const smrf_pixel_t *p = hint->points; p < hint->points + hint->point_count; p++) {
        x = join(x, (smrf_span_t){p->x - radius, p->x + radius});
        y = join(y, (smrf_span_t){p->y - radius, p->y + radius});
    }
    return (smrf_box_t){smrf_max(x.first, 0), smrf_max(y.first, 0), smrf_min(x.last, width - 1),
                        smrf_min(y.last, height - 1)};
}
