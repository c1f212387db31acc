/* Applying hints, with what they say about the pixels that they do not touch. */
#ifndef SMRF_REFINE_SPREAD_H
#define SMRF_REFINE_SPREAD_H

#include "core/refine/editor.h"
#include "core/refine/scorer.h"

/* A patch that the hint in hand has reached. */
typedef struct {
    int patch;
    int seed;            /* the visit that its path starts from */
    float path, barrier; /* the length of that path, and of its longest link */
    float score;         /* the net's, once done */
    int misses;          /* steps since a patch that may have the mistake */
    int label;           /* the one in question */
    bool done;
} smrf_visit_t;

typedef struct {
    float path;
    int visit;
} smrf_heap_item_t;

/* An editor, and room for one hint's work. */
typedef struct {
    smrf_editor_t editor;
    smrf_scorer_t click_scorer, object_scorer;
    smrf_visit_t *visits;
    int visit_count;
    int *visit_of; /* a patch each: an index into visits, if the visit there is this patch's */
    smrf_heap_item_t *heap;
    int heap_count;
    int64_t work; /* visits by all hints so far */
} smrf_spreader_t;

/* As smrf_editor_init. The nets are borrowed. */
bool smrf_spreader_init(smrf_spreader_t *spreader, smrf_context_t *context,
                        const smrf_snapshot_t *snapshot, smrf_map_u8_t labels,
                        const smrf_hint_nets_t *nets);

/* Spreads the hint, unless it is exact, and paints its own pixels. It must be valid. */
smrf_status_t smrf_spreader_apply(smrf_spreader_t *spreader, smrf_error_t *error,
                                  const smrf_hint_t *hint);

/* NULL where the hint has not reached the patch. */
static inline smrf_visit_t *smrf_spreader_find(const smrf_spreader_t *spreader, int patch)
{
    const int index = spreader->visit_of[patch];
    return index < spreader->visit_count && spreader->visits[index].patch == patch
               ? &spreader->visits[index]
               : NULL;
}

static inline smrf_visit_t *smrf_spreader_add(smrf_spreader_t *spreader, smrf_visit_t visit)
{
    spreader->visit_of[visit.patch] = spreader->visit_count;
    spreader->visits[spreader->visit_count] = visit;
    return &spreader->visits[spreader->visit_count++];
}

/* For an object hint; see object.c. */
void smrf_spread_in_box(smrf_spreader_t *spreader, const smrf_hint_t *hint);

#endif
