/* The two moves of smooth.c, with one segment in each lane. */
#include "core/depth/plane/smooth_kernel.h"

#include "core/simd/vec.h"

#define MATCH_CAP 1.3f   /* px: a sample further from the plane is an outlier */
#define FIRST_REACH 7.0f /* px: the same, for the first fit round a level plane */
#define INLIER_REACH 1.5f
#define OCCLUSION_CAP 4.0f /* px: a gap at a border costs no more than this */
#define HINGE_CAP 1.0f     /* px: nor a change of slope, across one segment, than this */
#define HINGE_REACH 4.5f
#define COPLANAR_REACH 3.0f
#define BORDER_PULL 1.8f
#define SLOPE_PULL 1.35f
#define LEVEL_PULL 0.2f /* keeps a plane level where nothing tilts it */

typedef struct {
    vec_f32_t a, b, c;
} plane_t;

/* The normal equations of a weighted fit. */
typedef struct {
    vec_f32_t xx, xy, yy, x, y, one, xd, yd, d;
} system_t;

#define LANES(field) vec_load_f32((field) + lane)

VEC_INLINE vec_f32_t plane_at(plane_t plane, vec_f32_t x, vec_f32_t y)
{
    return plane.a * x + plane.b * y + plane.c;
}

VEC_INLINE vec_f32_t capped(vec_f32_t value, float cap)
{
    return vec_min_f32(vec_abs_f32(value), vec_splat_f32(cap));
}

/* Falls from 1 at 0 to 0 at reach. */
VEC_INLINE vec_f32_t closeness(vec_f32_t value, float reach)
{
    return vec_max_f32(1.0f - value * value * (1 / (reach * reach)), (vec_f32_t){0});
}

VEC_INLINE vec_f32_t match_energy(plane_t plane, const smrf_batch_t *batch, int lane)
{
    vec_f32_t energy = {0};
    for (int k = 0; k < SMRF_SAMPLES; k++) {
        const vec_f32_t residual =
            plane_at(plane, LANES(batch->samples[k].x), LANES(batch->samples[k].y)) -
            LANES(batch->samples[k].disparity);
        energy += LANES(batch->samples[k].weight) * capped(residual, MATCH_CAP);
    }
    return energy;
}

/* The difference in slope, as disparity across one segment. */
VEC_INLINE vec_f32_t bend(plane_t p, plane_t q, float span_px)
{
    return (vec_abs_f32(p.a - q.a) + vec_abs_f32(p.b - q.b)) * span_px;
}

VEC_INLINE vec_f32_t boundary_energy(plane_t plane, const plane_t around[SMRF_NEIGHBOURS],
                                     const smrf_batch_t *batch, int lane, float span_px)
{
    vec_f32_t energy = {0};
    for (int n = 0; n < SMRF_NEIGHBOURS; n++) {
        const plane_t apart = {plane.a - around[n].a, plane.b - around[n].b, plane.c - around[n].c};
        const vec_f32_t gap =
            plane_at(apart, LANES(batch->neighbours[n].x), LANES(batch->neighbours[n].y));
        const vec_f32_t joined =
            vec_abs_f32(gap) + capped(bend(plane, around[n], span_px), HINGE_CAP);
        energy += LANES(batch->neighbours[n].weight) * capped(joined, OCCLUSION_CAP);
    }
    return energy;
}

VEC_INLINE void keep_better(plane_t *best, vec_f32_t *least, plane_t plane, vec_f32_t energy)
{
    const vec_i32_t better = energy < *least;
    *best = (plane_t){vec_select_f32(better, plane.a, best->a),
                      vec_select_f32(better, plane.b, best->b),
                      vec_select_f32(better, plane.c, best->c)};
    *least = vec_min_f32(energy, *least);
}

VEC_INLINE void add_point(system_t *system, vec_f32_t x, vec_f32_t y, vec_f32_t d, vec_f32_t weight)
{
    const vec_f32_t wx = weight * x, wy = weight * y;
    system->xx += wx * x;
    system->xy += wx * y;
    system->yy += wy * y;
    system->x += wx;
    system->y += wy;
    system->one += weight;
    system->xd += wx * d;
    system->yd += wy * d;
    system->d += weight * d;
}

/* The system for a change to plane, from the samples within reach of it. */
VEC_INLINE system_t inlier_system(plane_t plane, const smrf_batch_t *batch, int lane, float reach)
{
    const vec_f32_t pull = vec_splat_f32(LEVEL_PULL);
    system_t system = {.xx = pull,
                       .yy = pull,
                       .one = vec_splat_f32(1e-3f),
                       .xd = -pull * plane.a,
                       .yd = -pull * plane.b};
    for (int k = 0; k < SMRF_SAMPLES; k++) {
        const vec_f32_t x = LANES(batch->samples[k].x), y = LANES(batch->samples[k].y);
        const vec_f32_t residual = LANES(batch->samples[k].disparity) - plane_at(plane, x, y);
        add_point(&system, x, y, residual,
                  LANES(batch->samples[k].weight) * closeness(residual, reach));
    }
    return system;
}

/* A hinge ties the two planes along their border; a coplanar boundary ties their slopes too. */
VEC_INLINE void add_boundaries(system_t *system, plane_t plane,
                               const plane_t around[SMRF_NEIGHBOURS], const smrf_batch_t *batch,
                               int lane, float span_px)
{
    for (int n = 0; n < SMRF_NEIGHBOURS; n++) {
        const vec_f32_t x = LANES(batch->neighbours[n].x), y = LANES(batch->neighbours[n].y);
        const plane_t apart = {around[n].a - plane.a, around[n].b - plane.b, around[n].c - plane.c};
        const vec_f32_t gap = plane_at(apart, x, y);
        const vec_f32_t hinge =
            LANES(batch->neighbours[n].weight) * closeness(gap, HINGE_REACH) * BORDER_PULL;
        const vec_f32_t coplanar = hinge * (SLOPE_PULL * span_px * span_px) *
                                   closeness(bend(plane, around[n], span_px), COPLANAR_REACH);
        add_point(system, x, y, gap, hinge);
        const vec_f32_t xx = hinge * LANES(batch->neighbours[n].xx) + coplanar;
        const vec_f32_t xy = hinge * LANES(batch->neighbours[n].xy);
        const vec_f32_t yy = hinge * LANES(batch->neighbours[n].yy) + coplanar;
        system->xx += xx;
        system->xy += xy;
        system->yy += yy;
        system->xd += xx * apart.a + xy * apart.b;
        system->yd += xy * apart.a + yy * apart.b;
    }
}

/* No surface that both cameras see is steeper than this, in pixels of disparity a pixel. */
VEC_INLINE vec_f32_t plausible_slope(vec_f32_t slope)
{
    return vec_max_f32(vec_min_f32(slope, vec_splat_f32(2)), vec_splat_f32(-2));
}

/* Eliminates c, and solves for the slopes. The floors guard against rounding alone. */
VEC_INLINE plane_t solve(plane_t plane, const system_t *s)
{
    const vec_f32_t scale = 1.0f / s->one, x = s->x * scale, y = s->y * scale;
    const vec_f32_t xx = s->xx - x * s->x, xy = s->xy - x * s->y, yy = s->yy - y * s->y;
    const vec_f32_t xd = s->xd - x * s->d, yd = s->yd - y * s->d;
    const vec_f32_t inverse =
        1.0f / vec_max_f32(xx * yy - xy * xy, 1e-4f * vec_abs_f32(xx * yy) + 1e-3f);
    const vec_f32_t a = plausible_slope(plane.a + (xd * yy - yd * xy) * inverse);
    const vec_f32_t b = plausible_slope(plane.b + (yd * xx - xd * xy) * inverse);
    return (plane_t){a, b, plane.c + s->d * scale - (a - plane.a) * x - (b - plane.b) * y};
}

VEC_INLINE void store_plane(smrf_batch_planes_t *result, int lane, plane_t plane)
{
    vec_store_f32(result->a + lane, plane.a);
    vec_store_f32(result->b + lane, plane.b);
    vec_store_f32(result->c + lane, plane.c);
}

static void start(smrf_batch_planes_t *result, const smrf_batch_t *batch)
{
    for (int lane = 0; lane < SMRF_BATCH; lane += VEC_32S) {
        plane_t best = {.c = LANES(batch->samples[0].disparity)};
        vec_f32_t least = match_energy(best, batch, lane);
        for (int k = 3; k < SMRF_SAMPLES; k += 3) {
            const plane_t level = {.c = LANES(batch->samples[k].disparity)};
            keep_better(&best, &least, level, match_energy(level, batch, lane));
        }
        const system_t wide = inlier_system(best, batch, lane, FIRST_REACH);
        best = solve(best, &wide);
        const system_t narrow = inlier_system(best, batch, lane, INLIER_REACH);
        store_plane(result, lane, solve(best, &narrow));
    }
}

VEC_INLINE plane_t gather(const smrf_plane_t *planes, const int32_t *segments)
{
    float a[VEC_32S], b[VEC_32S], c[VEC_32S];
    for (int lane = 0; lane < VEC_32S; lane++) {
        a[lane] = planes[segments[lane]].a;
        b[lane] = planes[segments[lane]].b;
        c[lane] = planes[segments[lane]].c;
    }
    return (plane_t){vec_load_f32(a), vec_load_f32(b), vec_load_f32(c)};
}

static void improve(smrf_batch_planes_t *result, const smrf_batch_t *batch,
                    const smrf_plane_t *planes, float span_px, bool adopt)
{
    for (int lane = 0; lane < SMRF_BATCH; lane += VEC_32S) {
        plane_t around[SMRF_NEIGHBOURS];
        for (int n = 0; n < SMRF_NEIGHBOURS; n++) {
            around[n] = gather(planes, batch->neighbours[n].segment + lane);
            around[n].c = plane_at(around[n], -LANES(batch->neighbours[n].centre_x),
                                   -LANES(batch->neighbours[n].centre_y));
        }
        plane_t best = gather(planes, batch->segment + lane);
        if (adopt) {
            vec_f32_t least = match_energy(best, batch, lane) +
                              boundary_energy(best, around, batch, lane, span_px);
            for (int n = 0; n < SMRF_NEIGHBOURS; n++)
                keep_better(&best, &least, around[n],
                            match_energy(around[n], batch, lane) +
                                boundary_energy(around[n], around, batch, lane, span_px));
        }
        system_t system = inlier_system(best, batch, lane, INLIER_REACH);
        add_boundaries(&system, best, around, batch, lane, span_px);
        store_plane(result, lane, solve(best, &system));
    }
}

const smrf_smooth_kernels_t SMRF_TIER(smrf_smooth_kernels) = {start, improve};
