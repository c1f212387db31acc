#include "core/render/trace.h"

#include "core/base/numbers.h"
#include "core/render/texture.h"

#include <math.h>
#include <stdlib.h>

enum {
    GRID = 96 /* cells along each side */
};

#define NEAREST_M 0.05f

/* The stretch of a ray that lies inside a solid, and the normal where it enters. */
typedef struct {
    float enter, leave;
    smrf_xyz_t normal;
} span_t;

static float nearest_z(const smrf_solid_t *solid)
{
    return solid->centre[2] - solid->half[2];
}

/* Ties are broken, since qsort need not be stable. */
static int compare_solids(const void *first, const void *second)
{
    const smrf_solid_t *a = first, *b = second;
    float difference = nearest_z(a) - nearest_z(b);
    for (int axis = 0; axis < 3 && difference == 0; axis++)
        difference = a->centre[axis] - b->centre[axis];
    return (difference > 0) - (difference < 0);
}

void smrf_scene_sort(smrf_scene_t *scene)
{
    qsort(scene->solids, (size_t)scene->count, sizeof scene->solids[0], compare_solids);
}

/* The cell, along one side of the grid, of the ray through a point. */
static int cell_of(const smrf_tracer_t *tracer, smrf_xyz_t point, int side)
{
    const smrf_xyz_t sun = tracer->scene->sun, seen = point - tracer->eye;
    const int axis = 2 * side;
    const float place = tracer->parallel ? point[axis] - point[1] * sun[axis] / sun[1]
                                         : seen[side] / smrf_maxf(seen[2], NEAREST_M);
    const float share = (place - tracer->low[side]) / (tracer->high[side] - tracer->low[side]);
    return (int)smrf_clampf(share * GRID, 0, GRID - 1);
}

/* Counts the solid in each cell that its box touches or, once there are lists, enters it. */
static void spread(smrf_tracer_t *tracer, int index)
{
    const smrf_solid_t *solid = &tracer->scene->solids[index];
    if (tracer->parallel && solid->label == SMRF_STREET_GROUND)
        return;
    if (!tracer->parallel && solid->centre[2] + solid->half[2] < tracer->eye[2])
        return;
    int first[2] = {GRID, GRID}, last[2] = {0, 0};
    for (int corner = 0; corner < 8; corner++) {
        smrf_xyz_t point = solid->centre;
        for (int axis = 0; axis < 3; axis++)
            point[axis] += corner >> axis & 1 ? solid->half[axis] : -solid->half[axis];
        for (int side = 0; side < 2; side++) {
            first[side] = smrf_min(first[side], cell_of(tracer, point, side));
            last[side] = smrf_max(last[side], cell_of(tracer, point, side));
        }
    }
    for (int row = first[1]; row <= last[1]; row++)
        for (int cell = row * GRID + first[0]; cell <= row * GRID + last[0]; cell++) {
            if (tracer->solids)
                tracer->solids[--tracer->starts[cell]] = (uint16_t)index;
            else
                tracer->starts[cell]++;
        }
}

bool smrf_tracer_build(smrf_tracer_t *tracer, smrf_arena_t *arena)
{
    const int cells = GRID * GRID;
    tracer->solids = NULL;
    tracer->starts = SMRF_ZERO(arena, int, cells + 1);
    if (!tracer->starts)
        return false;
    for (int i = 0; i < tracer->scene->count; i++)
        spread(tracer, i);
    for (int cell = 1; cell <= cells; cell++)
        tracer->starts[cell] += tracer->starts[cell - 1];
    tracer->solids = SMRF_NEW(arena, uint16_t, tracer->starts[cells]);
    if (!tracer->solids)
        return false;
    for (int i = tracer->scene->count - 1; i >= 0; i--)
        spread(tracer, i);
    return true;
}

/* Keeps the part of the span where dot(normal, q) <= 1. */
static void clip_to_plane(span_t *span, smrf_xyz_t normal, smrf_xyz_t origin, smrf_xyz_t direction)
{
    const float room = 1 - smrf_xyz_dot(normal, origin), rate = smrf_xyz_dot(normal, direction);
    if (rate > 0) {
        span->leave = smrf_minf(span->leave, room / rate);
    } else if (rate == 0) {
        span->leave = room < 0 ? -1 : span->leave;
    } else if (room / rate > span->enter) {
        span->enter = room / rate;
        span->normal = normal;
    }
}

/* Keeps the part where |round * q| <= 1. Solving about the closest point keeps float precise. */
static void clip_to_round(span_t *span, smrf_xyz_t round, smrf_xyz_t origin, smrf_xyz_t direction)
{
    const smrf_xyz_t from = origin * round, along = direction * round;
    const float rate = smrf_xyz_dot(along, along);
    if (rate == 0)
        return;
    const float middle = -smrf_xyz_dot(from, along) / rate;
    const smrf_xyz_t closest = from + along * middle;
    const float room = 1 - smrf_xyz_dot(closest, closest);
    if (room < 0) {
        span->leave = -1;
        return;
    }
    const float reach = sqrtf(room / rate);
    span->leave = smrf_minf(span->leave, middle + reach);
    if (middle - reach > span->enter) {
        span->enter = middle - reach;
        span->normal = (closest - along * reach) * round;
    }
}

/* Whether the ray enters the solid before the distance in span->leave. */
static bool intersect(span_t *span, const smrf_solid_t *solid, smrf_xyz_t origin,
                      smrf_xyz_t direction)
{
    origin = (origin - solid->centre) / solid->half;
    direction /= solid->half;
    clip_to_round(span, solid->round, origin, direction);
    for (int axis = 0; axis < 3 && span->enter < span->leave; axis++) {
        smrf_xyz_t face = {0};
        face[axis] = 1;
        clip_to_plane(span, face, origin, direction);
        clip_to_plane(span, -face, origin, direction);
    }
    for (int i = 0; i < solid->cut_count && span->enter < span->leave; i++)
        clip_to_plane(span, solid->cuts[i], origin, direction);
    return span->enter > 0 && span->enter < span->leave;
}

static bool is_gap(const smrf_solid_t *solid, smrf_xyz_t point)
{
    return solid->material == SMRF_MATERIAL_LEAVES &&
           smrf_texture_noise(point * 2.1f) + smrf_texture_noise(point * 6.7f) < -0.08f;
}

smrf_hit_t smrf_trace(const smrf_tracer_t *tracer, smrf_xyz_t origin, smrf_xyz_t direction)
{
    const int cell =
        cell_of(tracer, origin + direction, 1) * GRID + cell_of(tracer, origin + direction, 0);
    smrf_hit_t hit = {.distance = INFINITY};
    for (int i = tracer->starts[cell]; i < tracer->starts[cell + 1]; i++) {
        const smrf_solid_t *solid = &tracer->scene->solids[tracer->solids[i]];
        if (!tracer->parallel && nearest_z(solid) > origin[2] + hit.distance)
            break;
        span_t span = {.leave = hit.distance};
        if (!intersect(&span, solid, origin, direction))
            continue;
        const smrf_xyz_t point = origin + direction * span.enter;
        if (!is_gap(solid, point - solid->moved))
            hit = (smrf_hit_t){solid, point, span.normal / solid->half, span.enter};
    }
    if (hit.solid)
        hit.normal = smrf_xyz_unit(hit.normal);
    return hit;
}
