/* As in OpenCV's stereoRectify, each raw image has an inner box, which it fills, and an outer box,
 * which holds it. Boxes are in the rectified plane z = 1.
 *
 * Cameras that are turned well towards each other see one scene in two different parts of that
 * plane. Each rectified image is then centred on its own part, and doffs is the distance between.
 */
#include "core/camera/view.h"

#include <math.h>

#define WIDEST_HALF_VIEW 1.7 /* a fisheye is cut to about 120 degrees */
#define EDGE_SAMPLES 8
#define MOST_APART 0.4 /* in lengths of the shorter inner box, for the two to share a centre */

enum {
    X,
    Y
};

typedef struct {
    double low[2], high[2];
} box_t;

typedef struct {
    box_t inner, outer;
    double centre[2]; /* the mean of the corners */
} outline_t;

static const box_t widest = {{-WIDEST_HALF_VIEW, -WIDEST_HALF_VIEW},
                             {WIDEST_HALF_VIEW, WIDEST_HALF_VIEW}};

static double extent(const box_t *box, int axis)
{
    return box->high[axis] - box->low[axis];
}

static double middle(const box_t *box, int axis)
{
    return (box->low[axis] + box->high[axis]) / 2;
}

/* A point of an edge whose place is NaN lies beyond what the lens model covers. fmin and fmax pass
 * over it, so it does not narrow the inner box; the outer one takes all that the model does. */
static outline_t find_outline(const smrf_lens_t *lens, const double last[2])
{
    const smrf_optics_t optics = smrf_optics_make(lens);
    outline_t outline = {widest, {{INFINITY, INFINITY}, {-INFINITY, -INFINITY}}, {0, 0}};
    box_t *inner = &outline.inner, *outer = &outline.outer;
    for (int edge = 0; edge < 4; edge++) {
        const int axis = edge / 2, is_high = edge % 2;
        for (int i = 0; i <= EDGE_SAMPLES; i++) {
            double at[2];
            at[axis] = is_high * last[axis];
            at[!axis] = last[!axis] * i / EDGE_SAMPLES;
            const smrf_point_t point = smrf_optics_unproject(&optics, (smrf_point_t){at[X], at[Y]});
            const double place[2] = {point.x, point.y};
            if (is_high) {
                inner->high[axis] = fmin(inner->high[axis], place[axis]);
                outer->high[axis] = fmax(outer->high[axis], fmin(place[axis], optics.max_radius));
            } else {
                inner->low[axis] = fmax(inner->low[axis], place[axis]);
                outer->low[axis] = fmin(outer->low[axis], fmax(place[axis], -optics.max_radius));
            }
            for (int k = 0; k < 2 && axis == X && i % EDGE_SAMPLES == 0; k++)
                outline.centre[k] += place[k] / 4;
        }
    }
    for (int axis = 0; axis < 2; axis++) {
        outer->low[axis] = fmax(outer->low[axis], widest.low[axis]);
        outer->high[axis] = fmin(outer->high[axis], widest.high[axis]);
    }
    return outline;
}

static outline_t combine(const outline_t *a, const outline_t *b)
{
    outline_t both;
    for (int axis = 0; axis < 2; axis++) {
        both.inner.low[axis] = fmax(a->inner.low[axis], b->inner.low[axis]);
        both.inner.high[axis] = fmin(a->inner.high[axis], b->inner.high[axis]);
        both.outer.low[axis] = fmin(a->outer.low[axis], b->outer.low[axis]);
        both.outer.high[axis] = fmax(a->outer.high[axis], b->outer.high[axis]);
        both.centre[axis] = (a->centre[axis] + b->centre[axis]) / 2;
    }
    return both;
}

typedef struct {
    double focal, centre[2];
} view_t;

/* OpenCV centres the view on the corners' mean, which is kept where it costs little. */
static view_t inner_view(const outline_t *outline, const double last[2])
{
    const box_t *box = &outline->inner;
    bool near_middle = true;
    for (int axis = 0; axis < 2; axis++)
        near_middle &= fabs(outline->centre[axis] - middle(box, axis)) < extent(box, axis) / 20;
    view_t view = {0};
    for (int axis = 0; axis < 2; axis++) {
        const double c = view.centre[axis] =
            near_middle ? outline->centre[axis] : middle(box, axis);
        view.focal =
            fmax(view.focal, last[axis] / 2 / fmin(c - box->low[axis], box->high[axis] - c));
    }
    return view;
}

/* A pixel to spare on each side allows for what lies between the samples of an edge. */
static view_t outer_view(const box_t *box, const double last[2])
{
    return (view_t){fmin((last[X] - 2) / extent(box, X), (last[Y] - 2) / extent(box, Y)),
                    {middle(box, X), middle(box, Y)}};
}

bool smrf_rig_fit_view(smrf_rig_t *rig, double alpha)
{
    const double last[2] = {rig->width - 1, rig->height - 1};
    const int along = rig->layout == SMRF_LAYOUT_BESIDE ? X : Y;
    const outline_t left = find_outline(&rig->lens[0], last);
    outline_t right = find_outline(&rig->lens[1], last);
    double apart = middle(&left.inner, along) - middle(&right.inner, along);
    if (fabs(apart) <= MOST_APART * fmin(extent(&left.inner, along), extent(&right.inner, along))) {
        apart = 0;
    } else {
        right.inner.low[along] += apart;
        right.inner.high[along] += apart;
        right.centre[along] += apart;
        right.outer = left.outer;
    }
    const outline_t both = combine(&left, &right);
    if (!(extent(&both.inner, X) > 0 && extent(&both.inner, Y) > 0))
        return false;

    alpha = isnan(alpha) ? apart != 0 : alpha;
    view_t view = inner_view(&both, last);
    if (alpha > 0) {
        const view_t outer = outer_view(&both.outer, last);
        view.focal += alpha * (outer.focal - view.focal);
        for (int axis = 0; axis < 2; axis++)
            view.centre[axis] += alpha * (outer.centre[axis] - view.centre[axis]);
    }
    rig->camera.fx = rig->camera.fy = view.focal;
    rig->camera.cx = last[X] / 2 - view.focal * view.centre[X];
    rig->camera.cy = last[Y] / 2 - view.focal * view.centre[Y];
    rig->camera.doffs = view.focal * (rig->layout == SMRF_LAYOUT_ABOVE ? 0 - apart : apart);
    return view.focal >= 1;
}
