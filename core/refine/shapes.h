/* The pixels of a hint, as spans of rows. */
#ifndef SMRF_REFINE_SHAPES_H
#define SMRF_REFINE_SHAPES_H

#include "core/base/arena.h"
#include "core/base/numbers.h"
#include "core/refine/refine.h"

typedef struct {
    int first, last; /* included */
} smrf_span_t;

typedef struct {
    int left, top, right, bottom; /* included */
} smrf_box_t;

/* Inside out where there is none. */
static inline smrf_box_t smrf_box_overlap(smrf_box_t a, smrf_box_t b)
{
    return (smrf_box_t){smrf_max(a.left, b.left), smrf_max(a.top, b.top),
                        smrf_min(a.right, b.right), smrf_min(a.bottom, b.bottom)};
}

static inline int smrf_box_area(smrf_box_t box)
{
    return smrf_max(box.right - box.left + 1, 0) * smrf_max(box.bottom - box.top + 1, 0);
}

typedef void smrf_span_visit_fn(void *data, int y, smrf_span_t span);

/* Of pixels gone over, overlaps included: a frame many times over, and under a second. */
#define SMRF_MAX_TRACE_WORK ((int64_t)1 << 28)

typedef struct {
    int width, height;
    smrf_span_t *pending; /* one a row, for joining the overlapping steps of a stroke */
    bool *crossed;        /* one a column and one more, for a row of a polygon */
    int64_t work;         /* so far; past SMRF_MAX_TRACE_WORK, shapes are left unfinished */
} smrf_tracer_t;

/* False when memory runs out. */
bool smrf_tracer_init(smrf_tracer_t *tracer, smrf_arena_t *arena, int width, int height);

/* Visits the hint's pixels that are in the image. Some may come twice. */
void smrf_trace_hint(smrf_tracer_t *tracer, const smrf_hint_t *hint, smrf_span_visit_fn *visit,
                     void *data);

/* The part of an image that the hint's shape reaches; inside out where there is none. */
smrf_box_t smrf_hint_box(const smrf_hint_t *hint, int width, int height);

#endif
