/* Training the refiner's nets. */
#ifndef SMRF_LEARN_DEPTH_TRAIN_H
#define SMRF_LEARN_DEPTH_TRAIN_H

#include "core/depth/refiner/nets.h"

/* Borrowed until the next is loaded. */
typedef struct {
    smrf_input_t input;
    smrf_map_f32_t truth; /* optional, for rectified pairs; 0 is unknown */
    smrf_map_u8_t labels; /* optional: where the sky is */
    int sky_class;        /* in labels, or -1 */
} smrf_depth_frame_t;

typedef struct {
    int frame_count;
    /* Called at most once for each index: of a set too large to hold, an even spread is read. */
    smrf_status_t (*load)(smrf_depth_frame_t *frame, smrf_error_t *error, void *user, int index);
    /* Optional. task is static, and done runs from 0 to total. */
    void (*progress)(void *user, const char *task, int done, int total);
    void *user;

    const smrf_nn_t *const *start; /* optional, borrowed: nets to train further */
    /* For the nets of stereo=fast, and then those that stereo=best adds. The second need pairs with
     * truth; the first also learn from the answers of start's stereo=best on pairs with none. */
    int fast_steps, best_steps;
    int edge_steps;       /* for the edge net, which learns from dense truth and rendered pairs */
    float rendered_share; /* of the pairs that are drawn: collages and rooms */
    float learning_rate;
    uint64_t seed;
} smrf_depth_training_t;

/* The caller owns the nets, unless this fails. The same frames and seed give the same nets, on any
 * number of threads and any instruction set. Ends the life of the context's last result. */
smrf_status_t smrf_depth_learn(smrf_nn_t *nets[SMRF_REFINER_NETS], smrf_error_t *error,
                               smrf_context_t *context, const smrf_depth_training_t *training);

#endif
