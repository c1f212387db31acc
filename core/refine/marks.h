/* What the hints demand of each pixel, and of each segment as a whole. */
#ifndef SMRF_REFINE_MARKS_H
#define SMRF_REFINE_MARKS_H

#include "core/refine/snapshot.h"

typedef struct {
    smrf_class_set_t allowed; /* never empty */
    bool spreads;
} smrf_mark_t;

/* A segment that a hint speaks for. */
typedef struct {
    int segment;
    const smrf_hint_t *hint;
} smrf_seed_t;

typedef struct {
    smrf_map_u16_t map; /* an index into items; 0 allows every class */
    smrf_mark_t *items;
    int count;
    smrf_span_t *rows; /* each row's marks lie within its span */

    smrf_class_set_t *allowed; /* a segment each, by the hints that speak for it */
    bool *contested;           /* a segment each: hints that contradict each other speak for it */
    smrf_seed_t *seeds;        /* in the order of the hints; at most one a segment */
    int seed_count;
} smrf_marks_t;

/* The hints must be valid for the snapshot. The marks belong to the arena. */
smrf_status_t smrf_marks_make(smrf_marks_t *marks, smrf_error_t *error, smrf_arena_t *arena,
                              const smrf_snapshot_t *snapshot, const smrf_hint_t *hints, int count);

#endif
