#include "core/render/trace/trace.h"

#include "core/base/numbers.h"

#include <math.h>

enum {
    GRID = 128 /* cells along each side */
};

#define NEAREST_M 0.05f
#define FLAT_M 0.2f /* what is lower, as a kerb is, casts no shadow */
/* The sun's grid is finest this far down the street, and half its cells lie within as much of
 * there.
 */
#define SHADOWS_M 16.0f

/* The cell, along one side of the grid, of the ray through a point. */
static int cell_of(const smrf_tracer_t *tracer, smrf_xyz_t point, int side)
{
    float share;
    if (tracer->to_sun) {
        const smrf_xyz_t sun = tracer->scene->sun;
        const int axis = 2 * side;
        const float place = point[axis] - point[1] * sun[axis] / sun[1] - (float)side * SHADOWS_M;
        share = 0.5f + 0.5f * place / (fabsf(place) + SHADOWS_M);
    } else {
        const smrf_xyz_t seen = point - tracer->eye;
        share = (seen[side] / smrf_maxf(seen[2], NEAREST_M) - tracer->low[side]) /
                (tracer->high[side] - tracer->low[side]);
    }
    return (int)smrf_clampf(share * GRID, 0, GRID - 1);
}

/* Counts the solid in each cell that its box touches or, once there are lists, enters it. */
static void spread(smrf_tracer_t *tracer, int index)
{
    const smrf_solid_t *solid = &tracer->scene->solids[index];
    const smrf_xyz_t top = solid->centre + solid->reach;
    if (tracer->to_sun ? top[1] < FLAT_M : top[2] < tracer->eye[2])
        return;
    int first[2] = {GRID, GRID}, last[2] = {0, 0};
    for (int corner = 0; corner < 8; corner++) {
        smrf_xyz_t point = solid->centre;
        for (int axis = 0; axis < 3; axis++)
            point[axis] += corner >> axis & 1 ? solid->reach[axis] : -solid->reach[axis];
        for (int side = 0; side < 2; side++) {
            const int cell = cell_of(tracer, point, side);
            first[side] = smrf_min(first[side], cell);
            last[side] = smrf_max(last[side], cell);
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
static void clip_to_plane(smrf_span_t *span, smrf_xyz_t normal, smrf_xyz_t origin,
                          smrf_xyz_t direction)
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

/* Keeps the part where q is within [-1, 1]. A ray along a face has infinite ends there. */
static void clip_to_box(smrf_span_t *span, smrf_xyz_t origin, smrf_xyz_t direction)
{
    const smrf_xyz_t high = (1 - origin) / direction, low = (-1 - origin) / direction;
    for (int axis = 0; axis < 3; axis++) {
        const float enter = smrf_minf(high[axis], low[axis]);
        span->leave = smrf_minf(smrf_maxf(high[axis], low[axis]), span->leave);
        if (enter > span->enter) {
            static const smrf_xyz_t faces[3] = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}};
            span->enter = enter;
            span->normal = direction[axis] > 0 ? -faces[axis] : faces[axis];
        }
    }
}

/* Keeps the part where |round * q| <= 1. Solving about the closest point keeps float precise. */
static void clip_to_round(smrf_span_t *span, smrf_xyz_t round, smrf_xyz_t origin,
                          smrf_xyz_t direction)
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

/* Whether the ray meets the solid before the distance in span->leave. */
static bool intersect(smrf_span_t *span, const smrf_solid_t *solid)
{
    const smrf_xyz_t origin = span->origin / solid->half, direction = span->direction / solid->half;
    clip_to_round(span, solid->round, origin, direction);
    if (span->enter < span->leave)
        clip_to_box(span, origin, direction);
    for (int i = 0; i < solid->cut_count && span->enter < span->leave; i++)
        clip_to_plane(span, solid->cuts[i], origin, direction);
    if (span->enter >= span->leave)
        return false;
    span->normal /= solid->half;
    return solid->material->carve ? solid->material->carve(span, solid) : span->enter > 0;
}

smrf_hit_t smrf_trace(const smrf_tracer_t *tracer, smrf_xyz_t origin, smrf_xyz_t direction)
{
    const int cell =
        cell_of(tracer, origin + direction, 1) * GRID + cell_of(tracer, origin + direction, 0);
    smrf_hit_t hit = {.distance = INFINITY};
    float labelled_at = INFINITY;
    for (int i = tracer->starts[cell]; i < tracer->starts[cell + 1]; i++) {
        const smrf_solid_t *solid = &tracer->scene->solids[tracer->solids[i]];
        if (!tracer->to_sun && solid->centre[2] - solid->reach[2] > origin[2] + hit.distance)
            break;
        if (tracer->to_sun && solid->centre[1] + solid->reach[1] < origin[1])
            continue;
        smrf_span_t span = {.origin = smrf_along_axes(solid, origin - solid->centre),
                            .direction = smrf_along_axes(solid, direction),
                            .leave = hit.distance,
                            .to_sun = tracer->to_sun};
        const bool met = intersect(&span, solid);
        if ((met || span.cover >= 1) && span.enter < labelled_at) {
            hit.labelled = solid;
            labelled_at = span.enter;
        }
        hit.cover += met ? 1 : span.cover;
        if (met) {
            hit.solid = solid;
            hit.normal = span.normal;
            hit.distance = span.enter;
        }
        if (tracer->any_hit && hit.cover >= 1)
            return hit;
    }
    if (hit.solid) {
        hit.point = origin + direction * hit.distance;
        hit.normal = smrf_xyz_unit(smrf_from_axes(hit.solid, hit.normal));
    }
    return hit;
}
