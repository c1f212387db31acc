/* Crops of the examples, changed at random as another camera or another street might. */
#ifndef SMRF_LEARN_NET_AUGMENT_H
#define SMRF_LEARN_NET_AUGMENT_H

#include "core/base/random.h"
#include "core/learn/net/examples.h"

/* A piece of an example that has a label. */
typedef struct {
    int example, piece;
} smrf_anchor_t;

typedef struct {
    smrf_anchor_t *of;
    int count;
} smrf_anchors_t;

/* What crops are drawn from. */
typedef struct {
    const smrf_example_t *examples;
    int class_count, crop_width, crop_height;
    smrf_anchors_t by_depth[2], by_class[SMRF_MAX_CLASSES];
    float rarity[SMRF_MAX_CLASSES]; /* minus the log of a class's share of the labelled pixels */
} smrf_stock_t;

typedef struct {
    smrf_scene_t scene;
    smrf_truth_t *truths; /* a piece each */
} smrf_crop_t;

/* Borrows the examples, of which each has a label somewhere. False when memory runs out. */
bool smrf_stock_make(smrf_stock_t *stock, smrf_arena_t *arena, const smrf_example_t *examples,
                     int count, int class_count, bool with_held_out);

/* Makes a crop in the context's scratch arena. False when memory runs out. */
bool smrf_crop_draw(smrf_crop_t *crop, smrf_context_t *context, smrf_random_t *random,
                    const smrf_stock_t *stock);

#endif
