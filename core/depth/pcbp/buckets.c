#include "core/depth/pcbp/buckets.h"

bool smrf_buckets_fill(smrf_buckets_t *buckets, smrf_arena_t *arena, int bucket_count,
                       const int *keys, int key_count)
{
    int *start = SMRF_ZERO(arena, int, bucket_count + 1);
    if (!start)
        return false;
    for (int i = 0; i < key_count; i++)
        if (keys[i] >= 0)
            start[keys[i]]++;
    for (int k = 0; k < bucket_count; k++)
        start[k + 1] += start[k];
    int *items = SMRF_NEW(arena, int, start[bucket_count]);
    if (!items)
        return false;
    for (int i = key_count - 1; i >= 0; i--)
        if (keys[i] >= 0)
            items[--start[keys[i]]] = i;
    *buckets = (smrf_buckets_t){bucket_count, start, items};
    return true;
}
