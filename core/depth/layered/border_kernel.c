/* The smoothness term of assign.c. The boundary's label plays no part in it. */
#include "core/depth/layered/border_kernel.h"

#include "core/depth/plane/samples_vec.h"

#define MEETING_SHARE 0.2f /* of the penalty, for two layers that meet at the border */
#define APART_PX 3.0f      /* from here on they pay all of it */

static void edge_table(smrf_edge_table_t *table, const void *source, int edge, int side)
{
    const smrf_layer_borders_t *borders = source;
    const smrf_edge_t ends = borders->segments->edges[edge];
    const smrf_offer_t *own = &borders->offers[side ? ends.second : ends.first];
    const smrf_offer_t *other = &borders->offers[side ? ends.first : ends.second];
    const smrf_moments_t *line = &borders->segments->borders[edge];
    const float most = borders->penalties[edge];
    const float least = most * MEETING_SHARE, slope = (most - least) / APART_PX;
    smrf_by_particle_t there;
    for (int b = 0; b < SMRF_PARTICLES; b += VEC_32S)
        vec_store_f32(there + b, planes_at(&other->planes, b, line->x, line->y));
    for (int a = 0; a < SMRF_PARTICLES; a += VEC_32S) {
        const vec_f32_t here = planes_at(&own->planes, a, line->x, line->y);
        const vec_i32_t layers = vec_load_i32(own->layers + a);
        for (int b = 0; b < SMRF_PARTICLES; b++) {
            const vec_f32_t apart =
                vec_min_f32(least + slope * vec_abs_f32(here - there[b]), vec_splat_f32(most));
            const vec_f32_t cost =
                vec_select_f32(layers != other->layers[b], apart, (vec_f32_t){0});
            for (int label = 0; label < SMRF_BOUNDARY_LABELS; label++)
                vec_store_f32(&table->of[label][b][a], cost);
        }
    }
}

const smrf_border_kernels_t SMRF_TIER(smrf_border_kernels) = {edge_table};
