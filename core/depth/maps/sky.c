/* Open sky has nothing to match, so it takes the disparity of the trees and roofs around it and
 * hangs over the street as a ceiling. This puts it back at infinity.
 *
 * Sky is a connected set of blank, light segments that reaches the top of the image and lies above
 * the optical axis. Its hue is no sign, since that goes by the weather and the camera. A wall can
 * be all that too, so some of the set must also have been placed far away already. That takes a
 * calibration; without one nothing changes.
 */
#include "core/depth/maps/sky.h"

#include <math.h>
#include <stdlib.h>

#define FAR_M 60.0
#define FAR_SHARE 0.05

/* In the units of smrf_frame_t.luv. */
#define DARKEST 140
#define LIKE_NEIGHBOUR 24
#define LIKE_SEGMENT 20
#define BLANK_STEP 2 /* in lightness, from one cell to the next */
#define BLANK_SHARE 0.6f

typedef struct {
    int cells, blank; /* counted only where it could be sky */
    bool reached;
} tally_t;

static bool could_be_sky(const smrf_segment_t *segment, const smrf_camera_t *camera)
{
    return segment->cells.y < camera->cy && segment->luv[0] >= DARKEST;
}

static void tally_blanks(tally_t *tallies, const smrf_frame_t *frame)
{
    const smrf_segments_t *segments = &frame->segments;
    for (int y = 0; y < segments->cells.height; y += 2) {
        const uint8_t *lightness = SMRF_ROW(frame->luv[0], y);
        for (int i = segments->runs.row_start[y]; i < segments->runs.row_start[y + 1]; i++) {
            const smrf_run_t run = segments->runs.items[i];
            const int segment = SMRF_ROW(segments->cells, y)[run.first];
            if (!could_be_sky(&segments->items[segment], &frame->camera))
                continue;
            tallies[segment].cells += run.end - run.first - 1;
            for (int x = run.first + 1; x < run.end; x++)
                tallies[segment].blank += abs(lightness[x] - lightness[x - 1]) <= BLANK_STEP;
        }
    }
}

static bool may_join(const tally_t *tally)
{
    return !tally->reached && (float)tally->blank > BLANK_SHARE * (float)tally->cells;
}

static float colour_distance(const float a[3], const float b[3])
{
    return fabsf(a[0] - b[0]) + fabsf(a[1] - b[1]) + fabsf(a[2] - b[2]);
}

/* Lists the set that holds the first segment, and returns its size. */
static int spread(int *set, tally_t *tallies, const smrf_segments_t *segments, int first)
{
    int count = 0;
    set[count++] = first;
    tallies[first].reached = true;
    for (int done = 0; done < count; done++) {
        const int from = set[done];
        for (int i = segments->incident_start[from]; i < segments->incident_start[from + 1]; i++) {
            const int to = smrf_edge_other(segments->edges[segments->incident[i]], from);
            if (may_join(&tallies[to]) &&
                colour_distance(segments->items[from].luv, segments->items[to].luv) <=
                    LIKE_NEIGHBOUR) {
                tallies[to].reached = true;
                set[count++] = to;
            }
        }
    }
    return count;
}

static bool reaches_far(const int *set, int count, const smrf_frame_t *frame)
{
    const smrf_camera_t *camera = &frame->camera;
    const double far = camera->fx * camera->baseline_m / FAR_M - camera->doffs;
    int beyond = 0;
    for (int i = 0; i < count; i++)
        beyond += frame->planes[set[i]].c < far;
    return beyond > FAR_SHARE * count;
}

/* A wire or a twig within a segment of sky keeps its own disparity. */
static void clear_row(uint16_t *cells_q4, const bool *is_sky, const smrf_frame_t *frame, int y)
{
    const smrf_segments_t *segments = &frame->segments;
    const uint8_t *l = SMRF_ROW(frame->luv[0], y), *v = SMRF_ROW(frame->luv[2], y);
    for (int i = segments->runs.row_start[y]; i < segments->runs.row_start[y + 1]; i++) {
        const smrf_run_t run = segments->runs.items[i];
        const int segment = SMRF_ROW(segments->cells, y)[run.first];
        if (!is_sky[segment])
            continue;
        const float *luv = segments->items[segment].luv;
        for (int x = run.first; x < run.end; x++)
            if (abs(l[x] - (int)luv[0]) + abs(v[x] - (int)luv[2]) <= LIKE_SEGMENT)
                cells_q4[x] = 1;
    }
}

bool smrf_clear_sky(const smrf_map_u16_t *cells_q4, const smrf_frame_t *frame)
{
    if (!(frame->camera.baseline_m > 0))
        return true;
    smrf_arena_t *scratch = &frame->context->scratch;
    const smrf_segments_t *segments = &frame->segments;
    tally_t *tallies = SMRF_ZERO(scratch, tally_t, segments->count);
    bool *is_sky = SMRF_ZERO(scratch, bool, segments->count);
    int *set = SMRF_NEW(scratch, int, segments->count);
    if (scratch->failed)
        return false;
    tally_blanks(tallies, frame);
    for (int x = 0; x < segments->cells.width; x++) {
        const int top = segments->cells.data[x];
        const int count = may_join(&tallies[top]) ? spread(set, tallies, segments, top) : 0;
        if (reaches_far(set, count, frame))
            for (int i = 0; i < count; i++)
                is_sky[set[i]] = true;
    }
    for (int y = 0; y < cells_q4->height; y++)
        clear_row(SMRF_ROW(*cells_q4, y), is_sky, frame, y);
    return true;
}
