/* The terms that energy.c defines, with a particle in each lane. */
#include "core/depth/pcbp/energy_kernel.h"

#include "core/depth/plane/samples_vec.h"

#include <math.h>

#define ORDER_SLACK 0.5f /* px */

static void match(smrf_by_particle_t costs, const smrf_evidence_t *evidence,
                  const smrf_particles_t *planes, smrf_cells_t cells)
{
    vec_f32_t sums[SMRF_PARTICLES / VEC_32S] = {0};
    const float cap = SMRF_MATCH_CAP * SMRF_MATCH_CAP;
    for (int i = 0; i < cells.count; i++) {
        const smrf_cell_t cell = cells.items[i];
        const smrf_reading_t seen = smrf_reading_at(evidence, cell);
        for (int k = 0; k < SMRF_PARTICLES; k += VEC_32S) {
            const vec_f32_t residual =
                planes_at(planes, k, smrf_cell_centre(cell.x), smrf_cell_centre(cell.y)) -
                seen.disparity;
            sums[k / VEC_32S] += seen.weight * vec_min_f32(residual * residual, vec_splat_f32(cap));
        }
    }
    for (int k = 0; k < SMRF_PARTICLES; k += VEC_32S)
        vec_store_f32(costs + k, sums[k / VEC_32S] * (evidence->per_cell / cap));
}

/* One segment's particles, as an edge sees them. */
typedef struct {
    /* Coordinates in which the weighted mean squared gap of two planes is a squared distance. */
    smrf_by_particle_t both[3], border[3];
    smrf_by_particle_t ends[2];
    smrf_by_particle_t joined, front, back; /* what depends on this plane alone, by its role */
} view_t;

VEC_INLINE void whiten(smrf_by_particle_t out[3], const smrf_particles_t *planes, int k,
                       const smrf_spread_t *spread, float scale)
{
    const vec_f32_t a = vec_load_f32(planes->a + k), b = vec_load_f32(planes->b + k);
    vec_store_f32(out[0] + k, scale * planes_at(planes, k, spread->x, spread->y));
    vec_store_f32(out[1] + k, scale * (spread->xx * a + spread->yx * b));
    vec_store_f32(out[2] + k, scale * (spread->yy * b));
}

VEC_INLINE vec_f32_t where(vec_i32_t mask, float value)
{
    return (vec_f32_t)(mask & (vec_i32_t)vec_splat_f32(value));
}

VEC_INLINE void look(view_t *view, const smrf_pcbp_energy_t *energy, int edge, int side)
{
    const smrf_edge_t ends = energy->graph->segments.edges[edge];
    const smrf_particles_t *planes = &energy->particles[side ? ends.second : ends.first];
    const smrf_border_t *border = &energy->borders[edge];
    const float *weight = energy->weights;
    const float coplanar_scale = sqrtf(border->length * weight[SMRF_TERM_COPLANAR_GAP]);
    const float hinge_scale = sqrtf(border->length * weight[SMRF_TERM_HINGE_GAP]);
    for (int k = 0; k < SMRF_PARTICLES; k += VEC_32S) {
        whiten(view->both, planes, k, &border->both, coplanar_scale);
        whiten(view->border, planes, k, &border->border, hinge_scale);
        vec_i32_t negative = {0};
        for (int end = 0; end < 2; end++) {
            const vec_f32_t value =
                planes_at(planes, k, border->ends[end][0], border->ends[end][1]);
            vec_store_f32(view->ends[end] + k, value);
            negative |= value < -ORDER_SLACK;
        }
        const vec_f32_t behind_camera = where(negative, border->length * weight[SMRF_TERM_ORDER]);
        const vec_f32_t band =
            weight[SMRF_TERM_BOUNDARY_MATCH] * vec_load_f32(energy->band_match[edge][side] + k);
        vec_store_f32(view->back + k, behind_camera);
        vec_store_f32(view->joined + k, behind_camera + 0.5f * band);
        vec_store_f32(view->front + k, behind_camera + band);
    }
}

VEC_INLINE vec_f32_t gap(smrf_by_particle_t own[3], int a, smrf_by_particle_t other[3], int b)
{
    const vec_f32_t level = vec_load_f32(own[0] + a) - other[0][b];
    const vec_f32_t across = vec_load_f32(own[1] + a) - other[1][b];
    const vec_f32_t down = vec_load_f32(own[2] + a) - other[2][b];
    return level * level + across * across + down * down;
}

static void edge_table(smrf_edge_table_t *table, const void *source, int edge, int side)
{
    const smrf_pcbp_energy_t *energy = source;
    const smrf_border_t *border = &energy->borders[edge];
    const float *weight = energy->weights;
    view_t own, other;
    look(&own, energy, edge, side);
    look(&other, energy, edge, !side);
    const float colour = border->length * weight[SMRF_TERM_COLOUR];
    const float coplanar = colour * border->colour;
    const float hinge = colour + border->length * weight[SMRF_TERM_HINGE];
    const float occlusion =
        colour + border->length *
                     (weight[SMRF_TERM_OCCLUSION] + weight[SMRF_TERM_LIKENESS] * border->likeness);
    const float order = border->length * weight[SMRF_TERM_ORDER], slack = ORDER_SLACK;
    for (int a = 0; a < SMRF_PARTICLES; a += VEC_32S) {
        const vec_f32_t as_coplanar = vec_load_f32(own.joined + a) + coplanar;
        const vec_f32_t as_hinge = vec_load_f32(own.joined + a) + hinge;
        const vec_f32_t as_front = vec_load_f32(own.front + a) + occlusion;
        const vec_f32_t as_back = vec_load_f32(own.back + a) + occlusion;
        for (int b = 0; b < SMRF_PARTICLES; b++) {
            const vec_f32_t start = vec_load_f32(own.ends[0] + a) - other.ends[0][b];
            const vec_f32_t end = vec_load_f32(own.ends[1] + a) - other.ends[1][b];
            vec_store_f32(&table->of[SMRF_COPLANAR][b][a],
                          as_coplanar + other.joined[b] + gap(own.both, a, other.both, b));
            vec_store_f32(&table->of[SMRF_HINGE][b][a],
                          as_hinge + other.joined[b] + gap(own.border, a, other.border, b));
            vec_store_f32(&table->of[SMRF_FIRST_IN_FRONT + side][b][a],
                          as_front + other.back[b] +
                              where(vec_min_f32(start, end) < -slack, order));
            vec_store_f32(&table->of[SMRF_SECOND_IN_FRONT - side][b][a],
                          as_back + other.front[b] + where(vec_max_f32(start, end) > slack, order));
        }
    }
}

const smrf_energy_kernels_t SMRF_TIER(smrf_energy_kernels) = {match, edge_table};
