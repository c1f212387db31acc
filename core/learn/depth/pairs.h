/* The pairs that a training draws from: the caller's, with their truth or a teacher's answers, and
 * rooms and collages that are rendered as it goes. */
#ifndef SMRF_LEARN_DEPTH_PAIRS_H
#define SMRF_LEARN_DEPTH_PAIRS_H

#include "core/base/random.h"
#include "core/depth/refiner/refiner.h"
#include "core/learn/depth/pair.h"
#include "core/learn/depth/train.h"

#define SMRF_RENDERED_PAIRS 48 /* at a time */

/* Zero-initialise, and release. */
typedef struct {
    smrf_arena_t memory;
    int count, true_count; /* those with truth come first */
    smrf_depth_pair_t *items;
    smrf_image_t *photos;
    int photo_count;
    int rendered_percent; /* of the draws */
    int rendered_drawn, rendered_made;
    smrf_depth_pair_t rendered[SMRF_RENDERED_PAIRS];
    smrf_arena_t rendered_memory[SMRF_RENDERED_PAIRS];
} smrf_depth_pairs_t;

smrf_status_t smrf_depth_pairs_load(smrf_depth_pairs_t *pairs, smrf_error_t *error,
                                    smrf_context_t *context, const smrf_depth_training_t *training);
void smrf_depth_pairs_release(smrf_depth_pairs_t *pairs);

/* Borrowed until the next call. NULL when memory runs out. */
const smrf_depth_pair_t *smrf_depth_pairs_draw(smrf_depth_pairs_t *pairs, smrf_pool_t *pool,
                                               smrf_random_t *random, bool taught_too);
/* Likewise, but always a collage or a room. */
const smrf_depth_pair_t *smrf_depth_pairs_render(smrf_depth_pairs_t *pairs, smrf_pool_t *pool,
                                                 smrf_random_t *random);

/* Matches a pair, with no negative disparities, and runs the refiner on it. The refiner's frame
 * points at the result. Both live until the context's next call. */
smrf_status_t smrf_depth_refine(smrf_refiner_t *refiner, smrf_result_t *result, smrf_error_t *error,
                                smrf_context_t *context, const smrf_input_t *input,
                                int max_disparity, const smrf_refiner_plan_t *plan);

#endif
