/* Puts frames in order: by what a model would learn from their labels, or by likeness to one. */
#ifndef SMRF_SELECT_RANKING_H
#define SMRF_SELECT_RANKING_H

#include "core/select/descriptor.h"

#define SMRF_RANKED_CLASSES 128 /* of all the frames' models; any further ones are not counted */

typedef struct {
    int64_t number;    /* the caller's name for it; of two that tie, the lower comes first */
    float uncertainty; /* negative for a frame that cannot be reviewed */
    uint64_t vehicle;  /* a hash of its name; 0 where the vehicle or the capture time is unknown */
    int64_t time_ns;
    const uint8_t *descriptor; /* borrowed; NULL for a frame that has none yet */
    size_t descriptor_size;
} smrf_candidate_t;

typedef enum {
    SMRF_REASON_NONE, /* it is far down the list, or cannot be reviewed */
    SMRF_REASON_UNCERTAIN,
    SMRF_REASON_NEW,
    SMRF_REASON_RARE_CLASS,
    SMRF_REASON_RANDOM,
} smrf_reason_t;

typedef struct {
    int64_t number;
    float score; /* by value: the higher, the earlier. By likeness: the distance, or infinity */
    smrf_reason_t reason;
} smrf_ranked_t;

/* Fills in one entry for each candidate. approved lists the newest last. Memory comes from the
 * arena; false when that runs out. */
bool smrf_rank_by_value(smrf_ranked_t *order, smrf_arena_t *arena,
                        const smrf_candidate_t *candidates, int count,
                        const smrf_candidate_t *approved, int approved_count);

/* Distances are in units of SMRF_UNRELATED_DISTANCE. */
void smrf_rank_by_likeness(smrf_ranked_t *order, const smrf_candidate_t *candidates, int count,
                           const smrf_appearance_t *example);

#endif
