/* Each loop is walked along the pixels' edges with its region on the right hand, and thinned by
 * Douglas and Peucker's method. Loops are met in reading order, so a region's outline comes before
 * its holes. */
#include "proto/masks/polygons.h"

#include "core/base/error.h"
#include "core/base/regions.h"

#include <stdlib.h>
#include <string.h>

#define CUT_CANDIDATES 256   /* corners of an outline that are tried for each hole */
#define THINNED_AT_ONCE 1024 /* corners; thinning a zigzag takes their number squared */
#define PIXELS_A_CORNER 8    /* a street has about a hundred */
#define SPARE_CORNERS 10000  /* for small images */

typedef struct loop loop_t;

struct loop {
    smrf_corner_t *corners;
    int count;
    int cut;      /* of a hole: the corner of the outline that it is joined to */
    loop_t *next; /* the region's other holes */
};

/* The arrays have room for most_corners, or the loops and polygons that so many can make. */
typedef struct {
    const smrf_polygon_params_t *params;
    smrf_map_u8_t labels;
    smrf_map_u8_t walked;                    /* pixels whose top edge is in a loop already */
    smrf_corner_t walk[THINNED_AT_ONCE + 1]; /* the corners that have yet to be thinned */
    int most_corners, corner_count, loop_count;
    smrf_corner_t *corners;
    loop_t *loops;
    loop_t **outlines; /* a polygon each */
} tracer_t;

/* East, south, west, north: turning right adds one. */
static const int step_x[] = {1, 0, -1, 0}, step_y[] = {0, 1, 0, -1};

/* Whether the pixel to the right of the edge that leaves (x, y) in this direction holds label. */
static bool is_on_right(const smrf_map_u8_t *labels, int label, int x, int y, int direction)
{
    x -= direction == 1 || direction == 2;
    y -= direction >= 2;
    return x >= 0 && y >= 0 && x < labels->width && y < labels->height &&
           SMRF_ROW(*labels, y)[x] == label;
}

static double squared_distance(smrf_corner_t point, smrf_corner_t from, smrf_corner_t to)
{
    const double dx = to.x - from.x, dy = to.y - from.y, px = point.x - from.x,
                 py = point.y - from.y;
    const double length = dx * dx + dy * dy, along = px * dx + py * dy;
    const double share = along <= 0 ? 0 : along >= length ? 1 : along / length;
    return (px - share * dx) * (px - share * dx) + (py - share * dy) * (py - share * dy);
}

static bool is_cancelled(const tracer_t *tracer)
{
    return tracer->params->cancel && atomic_load(tracer->params->cancel);
}

static bool must_stop(const tracer_t *tracer)
{
    return tracer->corner_count > tracer->most_corners || is_cancelled(tracer);
}

/* Keeps those of the walk's corners before end that are needed. */
static void thin(tracer_t *tracer, int end)
{
    const smrf_corner_t *corners = tracer->walk;
    int pending[THINNED_AT_ONCE + 1], depth = 0;
    pending[depth++] = end;
    for (int first = 0; depth > 0;) {
        const int last = pending[depth - 1];
        int farthest = 0;
        double most = tracer->params->tolerance_px * tracer->params->tolerance_px;
        for (int i = first + 1; i < last; i++) {
            const double distance = squared_distance(corners[i], corners[first], corners[last]);
            if (distance > most) {
                most = distance;
                farthest = i;
            }
        }
        if (farthest) {
            pending[depth++] = farthest;
        } else {
            tracer->corners[tracer->corner_count++] = corners[first];
            first = pending[--depth];
        }
    }
}

/* Walks from the top edge of a pixel until it is back, and keeps the loop's corners. Returns the
 * area that it encloses, or 0 where it had to stop. */
static int64_t walk(tracer_t *tracer, int start_x, int start_y)
{
    const int label = SMRF_ROW(tracer->labels, start_y)[start_x], before = tracer->corner_count;
    int x = start_x, y = start_y, direction = 0, count = 0;
    int64_t area = 0;
    do {
        if (direction == 0)
            SMRF_ROW(tracer->walked, y)[x] = 1;
        x += step_x[direction];
        y += step_y[direction];
        area += (int64_t)x * step_y[direction];
        const int left = (direction + 3) % 4;
        const int next = !is_on_right(&tracer->labels, label, x, y, direction) ? (direction + 1) % 4
                         : is_on_right(&tracer->labels, label, x, y, left)     ? left
                                                                               : direction;
        if (next != direction)
            tracer->walk[count++] = (smrf_corner_t){(uint16_t)x, (uint16_t)y};
        direction = next;
        if (count > THINNED_AT_ONCE) {
            thin(tracer, THINNED_AT_ONCE);
            tracer->walk[0] = tracer->walk[THINNED_AT_ONCE];
            count = 1;
            if (must_stop(tracer))
                return 0;
        }
    } while (x != start_x || y != start_y || direction != 0);
    const bool in_one_piece = tracer->corner_count == before;
    tracer->walk[count] = in_one_piece ? tracer->walk[0] : tracer->corners[before];
    thin(tracer, count);
    if (in_one_piece && tracer->corner_count - before < 4) { /* too thin to lose a corner */
        memcpy(tracer->corners + before, tracer->walk, (size_t)count * sizeof *tracer->walk);
        tracer->corner_count = before + count;
    }
    return llabs(area);
}

static void add_hole(loop_t *outline, loop_t *hole)
{
    const smrf_corner_t start = hole->corners[0];
    for (int i = 0; i < outline->count; i += 1 + outline->count / CUT_CANDIDATES)
        if (squared_distance(outline->corners[i], start, start) <
            squared_distance(outline->corners[hole->cut], start, start))
            hole->cut = i;
    hole->next = outline->next;
    outline->next = hole;
}

/* At each cut the ring goes to the hole, round it, and back the same way. places has room for the
 * outline's corners: first the room that each needs, then where it starts. */
static void join_loops(smrf_polygon_t *polygon, int *places, const loop_t *outline)
{
    for (int i = 0; i < outline->count; i++)
        places[i] = 1;
    for (const loop_t *hole = outline->next; hole; hole = hole->next)
        places[hole->cut] += hole->count + 2;
    for (int i = 0; i < outline->count; i++) {
        polygon->count += places[i];
        places[i] = polygon->count - places[i];
    }
    for (int i = 0; i < outline->count; i++)
        polygon->corners[places[i]++] = outline->corners[i];
    for (const loop_t *hole = outline->next; hole; hole = hole->next) {
        for (int i = 0; i <= hole->count; i++)
            polygon->corners[places[hole->cut]++] = hole->corners[i < hole->count ? i : 0];
        polygon->corners[places[hole->cut]++] = outline->corners[hole->cut];
    }
}

/* False where the tracing must stop. */
static bool trace_run(loop_t **outline, tracer_t *tracer, smrf_run_t run, int y)
{
    const uint8_t *row = SMRF_ROW(tracer->labels, y);
    for (int x = run.first; x < run.end; x++) {
        if ((y > 0 && row[x - tracer->labels.stride] == row[x]) || SMRF_ROW(tracer->walked, y)[x])
            continue;
        const int before = tracer->corner_count;
        const int64_t area = walk(tracer, x, y);
        if (must_stop(tracer))
            return false;
        if (area < tracer->params->least_area_px) {
            tracer->corner_count = before;
            continue;
        }
        loop_t *loop = &tracer->loops[tracer->loop_count++];
        *loop = (loop_t){tracer->corners + before, tracer->corner_count - before, 0, NULL};
        if (*outline)
            add_hole(*outline, loop);
        else
            *outline = loop;
    }
    return true;
}

/* Each root's size gives way to the index of its polygon, or to -1 where it gets none. */
static bool trace_regions(smrf_polygons_t *polygons, tracer_t *tracer,
                          const smrf_regions_t *regions)
{
    const smrf_runs_t *runs = &regions->runs;
    for (int y = 0; y < tracer->labels.height; y++)
        for (int i = runs->row_start[y]; i < runs->row_start[y + 1]; i++) {
            const smrf_run_t run = runs->items[i];
            const int label = SMRF_ROW(tracer->labels, y)[run.first];
            int *index = &regions->cells[regions->root[i]];
            if (regions->root[i] == i) {
                const bool wanted =
                    label != SMRF_NO_LABEL && *index >= tracer->params->least_area_px;
                *index = wanted ? polygons->count++ : -1;
                if (wanted) {
                    polygons->items[*index] = (smrf_polygon_t){.label = label};
                    tracer->outlines[*index] = NULL;
                }
            }
            if (*index < 0)
                continue;
            smrf_extent_add(&polygons->items[*index].extent, run.first, y, run.end, y + 1);
            if (!trace_run(&tracer->outlines[*index], tracer, run, y))
                return false;
        }
    return true;
}

static bool find_regions(smrf_regions_t *regions, tracer_t *tracer, smrf_arena_t *arena)
{
    const smrf_map_u8_t labels = tracer->labels;
    const smrf_map_u16_t wide = smrf_arena_map_u16(arena, labels.width, labels.height);
    tracer->walked = smrf_arena_map_u8(arena, labels.width, labels.height);
    if (arena->failed)
        return false;
    for (int y = 0; y < labels.height; y++) {
        memset(SMRF_ROW(tracer->walked, y), 0, (size_t)labels.width);
        for (int x = 0; x < labels.width; x++)
            SMRF_ROW(wide, y)[x] = SMRF_ROW(labels, y)[x];
    }
    return smrf_regions_find(regions, arena, &wide, 0);
}

smrf_status_t smrf_polygons_trace(smrf_polygons_t *polygons, smrf_error_t *error,
                                  smrf_arena_t *arena, smrf_map_u8_t labels,
                                  const smrf_polygon_params_t *params)
{
    const int most_corners = labels.width * labels.height / PIXELS_A_CORNER + SPARE_CORNERS;
    /* Only a loop of over a thousand steps can be thinned to fewer than four corners. */
    const int most_loops = most_corners / 4 + labels.width * labels.height / 256 + 1;
    tracer_t tracer = {
        .params = params,
        .labels = labels,
        .most_corners = most_corners,
        .corners = SMRF_NEW(arena, smrf_corner_t, most_corners + THINNED_AT_ONCE),
        .loops = SMRF_NEW(arena, loop_t, most_loops),
        .outlines = SMRF_NEW(arena, loop_t *, most_loops),
    };
    smrf_polygons_t traced = {.items = SMRF_NEW(arena, smrf_polygon_t, most_loops)};
    *polygons = (smrf_polygons_t){0};
    smrf_regions_t regions;
    if (!find_regions(&regions, &tracer, arena))
        return smrf_fail_memory(error);
    if (!trace_regions(&traced, &tracer, &regions))
        return is_cancelled(&tracer)
                   ? smrf_fail(error, SMRF_CANCELLED, "cancelled",
                               "cancelled while tracing polygons")
                   : smrf_fail(error, SMRF_TOO_LARGE, "too_many_polygons",
                               "the polygons of these %dx%d labels have more than the limit of %d "
                               "corners; coco.json has the same labels as masks",
                               labels.width, labels.height, most_corners);
    smrf_corner_t *rings =
        SMRF_NEW(arena, smrf_corner_t, tracer.corner_count + 2 * tracer.loop_count);
    int *places = SMRF_NEW(arena, int, tracer.corner_count);
    if (arena->failed)
        return smrf_fail_memory(error);
    for (int i = 0; i < traced.count; rings += traced.items[i++].count) {
        traced.items[i].corners = rings;
        join_loops(&traced.items[i], places, tracer.outlines[i]);
    }
    *polygons = traced;
    return SMRF_OK;
}
