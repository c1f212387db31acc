/* Each loop is walked along the pixels' edges with its region on the right hand, and thinned by
 * Douglas and Peucker's method. Loops are met in reading order, so a region's outline comes before
 * its holes. */
#include "proto/masks/polygons.h"

#include "core/base/regions.h"

#include <stdlib.h>
#include <string.h>

#define CUT_CANDIDATES 256   /* corners of an outline that are tried for each hole */
#define THINNED_AT_ONCE 1024 /* corners; thinning a zigzag takes their number squared */

typedef struct loop loop_t;

struct loop {
    smrf_corner_t *corners;
    int count;
    int cut;      /* of a hole: the corner of the outline that it is joined to */
    loop_t *next; /* the region's other holes */
};

typedef struct {
    smrf_arena_t *arena;
    smrf_map_u8_t labels;
    smrf_map_u8_t walked; /* pixels whose top edge is in a loop already */
    double tolerance_px;
    smrf_corner_t *corners; /* room for the longest loop, and its first corner again */
    int *pending;           /* as long */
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

/* Walks from the top edge of a pixel until it is back, and returns the number of corners. */
static int walk(tracer_t *tracer, int start_x, int start_y)
{
    const int label = SMRF_ROW(tracer->labels, start_y)[start_x];
    int x = start_x, y = start_y, direction = 0, count = 0;
    do {
        if (direction == 0)
            SMRF_ROW(tracer->walked, y)[x] = 1;
        x += step_x[direction];
        y += step_y[direction];
        const int left = (direction + 3) % 4;
        const int next = !is_on_right(&tracer->labels, label, x, y, direction) ? (direction + 1) % 4
                         : is_on_right(&tracer->labels, label, x, y, left)     ? left
                                                                               : direction;
        if (next != direction)
            tracer->corners[count++] = (smrf_corner_t){(uint16_t)x, (uint16_t)y};
        direction = next;
    } while (x != start_x || y != start_y || direction != 0);
    tracer->corners[count] = tracer->corners[0];
    return count;
}

static double squared_distance(smrf_corner_t point, smrf_corner_t from, smrf_corner_t to)
{
    const double dx = to.x - from.x, dy = to.y - from.y, px = point.x - from.x,
                 py = point.y - from.y;
    const double length = dx * dx + dy * dy, along = px * dx + py * dy;
    const double share = along <= 0 ? 0 : along >= length ? 1 : along / length;
    return (px - share * dx) * (px - share * dx) + (py - share * dy) * (py - share * dy);
}

/* Writes the corners that are needed to kept, and returns their number. */
static int thin(smrf_corner_t *kept, const tracer_t *tracer, int count)
{
    const smrf_corner_t *corners = tracer->corners;
    int kept_count = 0, depth = 0;
    for (int last = count; last > 0; last -= THINNED_AT_ONCE)
        tracer->pending[depth++] = last;
    for (int first = 0; depth > 0;) {
        const int last = tracer->pending[depth - 1];
        int farthest = 0;
        double most = tracer->tolerance_px * tracer->tolerance_px;
        for (int i = first + 1; i < last; i++) {
            const double distance = squared_distance(corners[i], corners[first], corners[last]);
            if (distance > most) {
                most = distance;
                farthest = i;
            }
        }
        if (farthest) {
            tracer->pending[depth++] = farthest;
        } else {
            kept[kept_count++] = corners[first];
            first = tracer->pending[--depth];
        }
    }
    return kept_count;
}

static loop_t *trace_loop(tracer_t *tracer, int x, int y)
{
    const int count = walk(tracer, x, y);
    loop_t *loop = SMRF_ZERO(tracer->arena, loop_t, 1);
    smrf_corner_t *corners = SMRF_NEW(tracer->arena, smrf_corner_t, count);
    if (!loop || !corners)
        return NULL;
    *loop = (loop_t){.corners = corners, .count = thin(corners, tracer, count)};
    if (loop->count < 4) { /* too small to lose a corner */
        loop->count = count;
        memcpy(corners, tracer->corners, (size_t)count * sizeof *corners);
    }
    return loop;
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

/* At each cut the ring goes to the hole, round it, and back the same way. */
static bool join_loops(smrf_polygon_t *polygon, tracer_t *tracer, const loop_t *outline)
{
    int *places = tracer->pending; /* first the room that each corner needs, then where it starts */
    for (int i = 0; i < outline->count; i++)
        places[i] = 1;
    for (const loop_t *hole = outline->next; hole; hole = hole->next)
        places[hole->cut] += hole->count + 2;
    for (int i = 0; i < outline->count; i++) {
        polygon->count += places[i];
        places[i] = polygon->count - places[i];
    }
    polygon->corners = SMRF_NEW(tracer->arena, smrf_corner_t, polygon->count);
    if (!polygon->corners)
        return false;
    for (int i = 0; i < outline->count; i++)
        polygon->corners[places[i]++] = outline->corners[i];
    for (const loop_t *hole = outline->next; hole; hole = hole->next) {
        for (int i = 0; i <= hole->count; i++)
            polygon->corners[places[hole->cut]++] = hole->corners[i < hole->count ? i : 0];
        polygon->corners[places[hole->cut]++] = outline->corners[hole->cut];
    }
    return true;
}

static bool trace_run(loop_t **outline, tracer_t *tracer, smrf_run_t run, int y)
{
    const uint8_t *row = SMRF_ROW(tracer->labels, y);
    for (int x = run.first; x < run.end; x++) {
        if ((y > 0 && row[x - tracer->labels.stride] == row[x]) || SMRF_ROW(tracer->walked, y)[x])
            continue;
        loop_t *loop = trace_loop(tracer, x, y);
        if (!loop)
            return false;
        if (*outline)
            add_hole(*outline, loop);
        else
            *outline = loop;
    }
    return true;
}

static bool find_regions(smrf_regions_t *regions, tracer_t *tracer)
{
    const smrf_map_u8_t labels = tracer->labels;
    const smrf_map_u16_t wide = smrf_arena_map_u16(tracer->arena, labels.width, labels.height);
    tracer->walked = smrf_arena_map_u8(tracer->arena, labels.width, labels.height);
    if (tracer->arena->failed)
        return false;
    for (int y = 0; y < labels.height; y++) {
        memset(SMRF_ROW(tracer->walked, y), 0, (size_t)labels.width);
        for (int x = 0; x < labels.width; x++)
            SMRF_ROW(wide, y)[x] = SMRF_ROW(labels, y)[x];
    }
    return smrf_regions_find(regions, tracer->arena, &wide, 0);
}

bool smrf_polygons_trace(smrf_polygons_t *polygons, smrf_arena_t *arena, smrf_map_u8_t labels,
                         double tolerance_px)
{
    *polygons = (smrf_polygons_t){0};
    tracer_t tracer = {.arena = arena, .labels = labels, .tolerance_px = tolerance_px};
    smrf_regions_t regions;
    if (!find_regions(&regions, &tracer))
        return false;
    const smrf_runs_t *runs = &regions.runs;
    tracer.corners = SMRF_NEW(arena, smrf_corner_t, 4 * runs->count + 1);
    tracer.pending = SMRF_NEW(arena, int, 4 * runs->count + 1);
    /* Both are indexed by a region's first run, until the polygons are packed together. */
    smrf_polygon_t *items = SMRF_ZERO(arena, smrf_polygon_t, runs->count);
    loop_t **outlines = SMRF_ZERO(arena, loop_t *, runs->count);
    if (arena->failed)
        return false;

    for (int y = 0; y < labels.height; y++)
        for (int i = runs->row_start[y]; i < runs->row_start[y + 1]; i++) {
            const smrf_run_t run = runs->items[i];
            smrf_polygon_t *polygon = &items[regions.root[i]];
            polygon->label = SMRF_ROW(labels, y)[run.first];
            smrf_extent_add(&polygon->extent, run.first, y, run.end, y + 1);
            if (polygon->label != SMRF_NO_LABEL &&
                !trace_run(&outlines[regions.root[i]], &tracer, run, y))
                return false;
        }
    int count = 0;
    for (int i = 0; i < runs->count; i++) {
        if (!outlines[i])
            continue;
        items[count] = items[i];
        if (!join_loops(&items[count++], &tracer, outlines[i]))
            return false;
    }
    *polygons = (smrf_polygons_t){count, items};
    return true;
}
