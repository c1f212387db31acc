/* Indices grouped by a key. */
#ifndef SMRF_DEPTH_PCBP_BUCKETS_H
#define SMRF_DEPTH_PCBP_BUCKETS_H

#include "core/base/arena.h"

/* Bucket k holds items[start[k]] up to items[start[k + 1]], in rising order. */
typedef struct {
    int count;
    int *start, *items;
} smrf_buckets_t;

/* Puts each index below key_count in the bucket that its key names, or in none if that is
 * negative. False when memory runs out. */
bool smrf_buckets_fill(smrf_buckets_t *buckets, smrf_arena_t *arena, int bucket_count,
                       const int *keys, int key_count);

#endif
