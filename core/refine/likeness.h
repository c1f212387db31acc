/* How alike a frame's segments are, worked out once for all its hints. */
#ifndef SMRF_REFINE_LIKENESS_H
#define SMRF_REFINE_LIKENESS_H

#include "core/base/numbers.h"
#include "core/frame.h"

#define SMRF_TRAITS 8

typedef struct {
    int *first_link; /* segment i's links are first_link[i] up to first_link[i + 1] */
    int *neighbours;
    float *lengths;
    float *bonds;  /* an edge each: the energy that it gains beside a hint */
    float *traits; /* for each segment SMRF_TRAITS, and one for each class */
} smrf_likeness_t;

/* The likeness belongs to the arena. False when memory runs out. */
bool smrf_likeness_make(smrf_likeness_t *likeness, smrf_arena_t *arena, const smrf_frame_t *frame,
                        const smrf_result_t *result);

/* Close to exp(-distance), but cheaper, and 0 from 8 on. */
static inline float smrf_fade(float distance)
{
    float value = smrf_maxf(1 - distance / 8, 0);
    value *= value;
    value *= value;
    return value * value;
}

#endif
