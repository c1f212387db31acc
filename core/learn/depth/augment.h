/* A pair as another rig might have taken it. */
#ifndef SMRF_LEARN_DEPTH_AUGMENT_H
#define SMRF_LEARN_DEPTH_AUGMENT_H

#include "core/base/random.h"
#include "core/learn/depth/pair.h"

typedef struct {
    smrf_input_t input;
    smrf_cell_target_t *targets; /* row after row of cells */
    smrf_map_f32_t truth;        /* by pixel; 0 is unknown */
} smrf_augmented_pair_t;

/* The arena owns the result. False when memory runs out. */
bool smrf_augment_pair(smrf_augmented_pair_t *augmented, smrf_arena_t *arena, smrf_random_t *random,
                       const smrf_depth_pair_t *pair);

#endif
