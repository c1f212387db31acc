/* The examples' labelled pieces, listed so that crops can be drawn round them. */
#ifndef SMRF_LEARN_LABEL_STOCK_H
#define SMRF_LEARN_LABEL_STOCK_H

#include "core/base/random.h"
#include "core/learn/label/examples.h"

#define SMRF_STOCK_BANDS 14 /* of elevation, half of them above the horizon */

typedef struct {
    int example, piece;
} smrf_anchor_t;

typedef struct {
    smrf_anchor_t *of;
    int count;
} smrf_anchors_t;

typedef struct {
    const smrf_example_t *examples;
    int class_count, crop_width, crop_height;
    bool any_depth;
    float rarity[SMRF_MAX_CLASSES]; /* minus the log of a class's share of the labelled pixels */
    /* In both of these, row class_count lists every class. */
    smrf_anchors_t by_class[SMRF_MAX_CLASSES + 1];
    smrf_anchors_t lenders[SMRF_MAX_CLASSES + 1][SMRF_STOCK_BANDS]; /* those with depth */
} smrf_stock_t;

/* Borrows the examples, of which each has a label somewhere. False when memory runs out. */
bool smrf_stock_make(smrf_stock_t *stock, smrf_arena_t *arena, const smrf_example_t *examples,
                     int count, int class_count, bool with_held_out);

/* Depth cues that a piece of a lone image might have had. */
smrf_depth_cues_t smrf_stock_lend_depth(const smrf_stock_t *stock, smrf_random_t *random,
                                        const smrf_example_t *example, int piece);

static inline smrf_anchor_t smrf_anchors_any(const smrf_anchors_t *anchors, smrf_random_t *random)
{
    return anchors->of[smrf_random_below(random, anchors->count)];
}

#endif
