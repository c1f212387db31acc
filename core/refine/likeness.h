/* How unlike two patches are, in several ways. Each is 0 for equals, and about 1 for patches that
 * clearly belong to different things. */
#ifndef SMRF_REFINE_LIKENESS_H
#define SMRF_REFINE_LIKENESS_H

#include "core/base/exp_log.h"
#include "core/refine/snapshot.h"

#define SMRF_SHORTEST_LINK 0.03f /* between equals */

static inline float smrf_brightness_gap(const smrf_patch_t *a, const smrf_patch_t *b)
{
    return fabsf(a->colour[0] - b->colour[0]) / 64;
}

static inline float smrf_chroma_gap(const smrf_patch_t *a, const smrf_patch_t *b)
{
    return (fabsf(a->colour[1] - b->colour[1]) + fabsf(a->colour[2] - b->colour[2])) / 32;
}

/* Positive where a is nearer. It is relative, with a floor, since small disparities are noisy. */
static inline float smrf_depth_gap(const smrf_snapshot_t *snapshot, float a, float b)
{
    return 10 * (a - b) / (fabsf(a) + fabsf(b) + snapshot->unit_px);
}

/* How fast disparity grows down the image: about 1 on level ground, and 0 on an upright thing. */
static inline float smrf_lean(const smrf_snapshot_t *snapshot, const smrf_patch_t *patch)
{
    return 3 * snapshot->result.planes[patch->segment].b;
}

/* The length of a step between two patches that touch, in a path that should stay on one thing. */
static inline float smrf_link_length(const smrf_snapshot_t *snapshot, const smrf_patch_t *a,
                                     const smrf_patch_t *b)
{
    const float gap = 0.7f * (smrf_brightness_gap(a, b) + smrf_chroma_gap(a, b)) +
                      2 * fabsf(smrf_depth_gap(snapshot, a->disparity, b->disparity));
    return SMRF_SHORTEST_LINK +
           gap * smrf_minf(gap + 0.2f, 1); /* a gradual change counts for less than an edge */
}

#endif
