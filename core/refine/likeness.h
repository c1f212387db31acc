/* How alike a frame's segments are, worked out once for all its hints. */
#ifndef SMRF_REFINE_LIKENESS_H
#define SMRF_REFINE_LIKENESS_H

#include "core/frame/frame.h"

#define SMRF_TRAITS 7

typedef struct {
    int count, trait_count; /* of segments, and of traits for each */
    int *first_link;        /* segment i's links are first_link[i] up to first_link[i + 1] */
    int *neighbours;
    float *lengths;
    float *bonds;  /* an edge each: the energy that it gains beside a hint */
    float *traits; /* a row a segment: SMRF_TRAITS, and one for each class */
} smrf_likeness_t;

/* The likeness belongs to the arena. False when memory runs out. */
bool smrf_likeness_make(smrf_likeness_t *likeness, smrf_arena_t *arena, const smrf_frame_t *frame,
                        const smrf_result_t *result);

#endif
