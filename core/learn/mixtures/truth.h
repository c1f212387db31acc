/* The true classes of segments. */
#ifndef SMRF_LEARN_MIXTURES_TRUTH_H
#define SMRF_LEARN_MIXTURES_TRUTH_H

#include "core/base/arena.h"

#define SMRF_TRUTH_CLASSES 3

/* A segment's commonest classes, in order, with the share of its pixels that each has. Pixels with
 * no label are in no share, so a segment that has none has shares of 0. */
typedef struct {
    uint8_t labels[SMRF_TRUTH_CLASSES];
    float shares[SMRF_TRUTH_CLASSES];
} smrf_truth_t;

/* One for each of a result's segments, from the arena. classes gives each label value's class, or
 * SMRF_NO_LABEL. NULL when memory runs out. */
smrf_truth_t *smrf_truth_make(smrf_arena_t *arena, const smrf_result_t *result,
                              smrf_map_u8_t labels, const uint8_t classes[256], int class_count);

#endif
