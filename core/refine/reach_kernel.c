#include "core/refine/reach_kernel.h"

#include "core/simd/vec.h"

#define LANES ((ptrdiff_t)SMRF_REACH_LANES)
#define SWEEPS 4 /* forwards and backwards in turn; a path that winds more is found too long */
#define FAR 1e6f

/* For one vector of the lanes, as is blend. */
static void shorten_paths(float *paths, const smrf_likeness_t *likeness, bool backwards)
{
    for (int step = 0; step < likeness->count; step++) {
        const int i = backwards ? likeness->count - 1 - step : step;
        vec_f32_t own = vec_load_f32(paths + i * LANES);
        for (int k = likeness->first_link[i]; k < likeness->first_link[i + 1]; k++)
            own = vec_min_f32(own, vec_load_f32(paths + likeness->neighbours[k] * LANES) +
                                       likeness->lengths[k]);
        vec_store_f32(paths + i * LANES, own);
    }
}

/* Close to exp(-distance), but cheaper, and 0 from 8 on. */
VEC_INLINE vec_f32_t fade(vec_f32_t distance)
{
    vec_f32_t value = vec_max_f32(1 - distance / 8, vec_splat_f32(0));
    value *= value;
    value *= value;
    return value * value;
}

static void blend(float *paths, const smrf_likeness_t *likeness, const float *seed_traits,
                  vec_f32_t joined_share)
{
    const float *traits = likeness->traits;
    for (int i = 0; i < likeness->count; i++) {
        vec_f32_t looks = {0};
        for (int t = 0; t < likeness->trait_count; t++) {
            const vec_f32_t gap = *traits++ - vec_load_f32(seed_traits + t * LANES);
            looks += gap * gap;
        }
        vec_store_f32(paths + i * LANES, joined_share * fade(vec_load_f32(paths + i * LANES)) +
                                             (1 - joined_share) * fade(looks));
    }
}

static void reach(float *out, const smrf_likeness_t *likeness, const smrf_reach_block_t *block)
{
    float seed_traits[(SMRF_TRAITS + SMRF_MAX_CLASSES) * LANES] = {0};
    for (ptrdiff_t i = 0; i < likeness->count * LANES; i++)
        out[i] = FAR;
    for (int lane = 0; lane < block->count; lane++) {
        const ptrdiff_t seed = block->segments[lane];
        out[seed * LANES + lane] = 0;
        for (int t = 0; t < likeness->trait_count; t++)
            seed_traits[t * LANES + lane] = likeness->traits[seed * likeness->trait_count + t];
    }
    for (int lane = 0; lane < block->count; lane += VEC_32S) {
        for (int sweep = 0; sweep < SWEEPS; sweep++)
            shorten_paths(out + lane, likeness, sweep % 2);
        blend(out + lane, likeness, seed_traits + lane, vec_load_f32(block->joined_share + lane));
    }
}

const smrf_reach_kernels_t SMRF_TIER(smrf_reach_kernels) = {reach};
