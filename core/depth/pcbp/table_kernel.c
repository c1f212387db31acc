/* A lane is one of the segment's own particles, so sums across lanes are left to scalar code. */
#include "core/depth/pcbp/table_kernel.h"

#include "core/depth/pcbp/soft_min.h"
#include "core/simd/vec.h"

#include <float.h>

/* e^x for x near or below 0, to about one part in a million. */
VEC_INLINE vec_f32_t exp_f32(vec_f32_t x)
{
    const vec_f32_t power = vec_max_f32(x, vec_splat_f32(-40)) * 1.44269504f;
    const vec_i32_t whole = vec_to_i32(power - 0.5f);
    const vec_f32_t t = (power - vec_to_f32(whole)) * 0.69314718f;
    const vec_f32_t series =
        1 + t * (1 + t * (0.5f + t * (1.0f / 6 + t * (1.0f / 24 + t * (1.0f / 120)))));
    return series * (vec_f32_t)((whole + 127) << 23);
}

/* The soft minimum over the other segment's particles, and over labels first to end - 1. */
VEC_INLINE void reduce(smrf_by_particle_t out, const smrf_edge_table_t *table, int first, int end,
                       smrf_edge_inputs_t inputs, float temperature)
{
    for (int a = 0; a < SMRF_PARTICLES; a += VEC_32S) {
        vec_f32_t least = vec_splat_f32(FLT_MAX);
        for (int label = first; label < end; label++) {
            vec_f32_t of_label = vec_splat_f32(FLT_MAX);
            for (int b = 0; b < SMRF_PARTICLES; b++)
                of_label =
                    vec_min_f32(of_label, vec_load_f32(&table->of[label][b][a]) + inputs.other[b]);
            least = vec_min_f32(least, of_label + inputs.label[label]);
        }
        vec_store_f32(&out[a], least);
        if (temperature == 0)
            continue;
        vec_f32_t sum = {0};
        for (int label = first; label < end; label++)
            for (int b = 0; b < SMRF_PARTICLES; b++) {
                const vec_f32_t energy =
                    vec_load_f32(&table->of[label][b][a]) + inputs.other[b] + inputs.label[label];
                sum += exp_f32((least - energy) * (1 / temperature));
            }
        float sums[VEC_32S];
        vec_store_f32(sums, sum);
        for (int lane = 0; lane < VEC_32S; lane++)
            out[a + lane] -= temperature * smrf_log(sums[lane]);
    }
}

static void to_plane(smrf_by_particle_t message, const smrf_edge_table_t *table,
                     smrf_edge_inputs_t inputs, float temperature)
{
    reduce(message, table, 0, SMRF_BOUNDARY_LABELS, inputs, temperature);
}

static void to_label(smrf_by_label_t message, const smrf_edge_table_t *table,
                     smrf_edge_inputs_t inputs, float temperature)
{
    static const smrf_by_label_t nothing;
    inputs.label = nothing;
    for (int label = 0; label < SMRF_BOUNDARY_LABELS; label++) {
        smrf_by_particle_t rest;
        reduce(rest, table, label, label + 1, inputs, temperature);
        for (int a = 0; a < SMRF_PARTICLES; a++)
            rest[a] += inputs.own[a];
        message[label] = smrf_soft_min(rest, SMRF_PARTICLES, temperature);
    }
}

static void to_beliefs(smrf_edge_table_t *table, smrf_edge_inputs_t inputs, float soft_min,
                       float temperature)
{
    for (int label = 0; label < SMRF_BOUNDARY_LABELS; label++)
        for (int b = 0; b < SMRF_PARTICLES; b++)
            for (int a = 0; a < SMRF_PARTICLES; a += VEC_32S) {
                float *entries = &table->of[label][b][a];
                const vec_f32_t energy = vec_load_f32(entries) + inputs.other[b] +
                                         vec_load_f32(&inputs.own[a]) + inputs.label[label];
                vec_store_f32(entries, exp_f32((soft_min - energy) * (1 / temperature)));
            }
}

static float expect(const smrf_edge_table_t *table, const smrf_edge_table_t beliefs[2])
{
    float mean = 0;
    for (int a = 0; a < SMRF_PARTICLES; a += VEC_32S) {
        vec_f32_t sums[SMRF_BOUNDARY_LABELS] = {0};
        for (int b = 0; b < SMRF_PARTICLES; b++)
            for (int label = 0; label < SMRF_BOUNDARY_LABELS; label++)
                sums[label] += vec_load_f32(&table->of[label][b][a]) *
                               (vec_load_f32(&beliefs[0].of[label][b][a]) -
                                vec_load_f32(&beliefs[1].of[label][b][a]));
        const vec_f32_t sum = (sums[0] + sums[1]) + (sums[2] + sums[3]);
        for (int lane = 0; lane < VEC_32S; lane++)
            mean += sum[lane];
    }
    return mean;
}

const smrf_table_kernels_t SMRF_TIER(smrf_table_kernels) = {to_plane, to_label, to_beliefs, expect};
