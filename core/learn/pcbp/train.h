/* Learning what stereo=pcbp needs from pairs with true disparity. */
#ifndef SMRF_LEARN_PCBP_TRAIN_H
#define SMRF_LEARN_PCBP_TRAIN_H

#include "core/model/pcbp_weights.h"
#include "core/stereomrf.h"

/* What can be left out: each group of energy terms. Ends with NULL. */
extern const char *const smrf_pcbp_parts[];

typedef struct {
    smrf_input_t input;
    smrf_map_f32_t truth; /* by pixel of the left image, which is rectified; 0 is unknown */
} smrf_pcbp_pair_t;

typedef struct {
    int pair_count; /* at least 1; ten of them are used, evenly spread */
    /* Fills in a pair, which must stay valid until the next call. Called at most once an index. */
    smrf_status_t (*load)(smrf_pcbp_pair_t *pair, smrf_error_t *error, void *user, int index);
    void (*progress)(void *user, int done, int total); /* optional */
    void *user;
    unsigned without; /* bit i leaves out smrf_pcbp_parts[i] */
    uint64_t seed;
} smrf_pcbp_training_t;

/* The same pairs and seed give the same weights, on any number of threads and any instruction set.
 * Ends the life of the context's last result. */
smrf_status_t smrf_pcbp_learn(smrf_pcbp_weights_t *weights, smrf_error_t *error,
                              smrf_context_t *context, const smrf_pcbp_training_t *training);

#endif
