/* Crops of the examples, changed at random as another camera or another street might. */
#ifndef SMRF_LEARN_LABEL_AUGMENT_H
#define SMRF_LEARN_LABEL_AUGMENT_H

#include "core/learn/label/stock.h"

typedef struct {
    smrf_scene_t scene;
    smrf_truth_t *truths; /* a piece each */
} smrf_crop_t;

/* Makes a crop in the context's scratch arena. False when memory runs out. */
bool smrf_crop_draw(smrf_crop_t *crop, smrf_context_t *context, smrf_random_t *random,
                    const smrf_stock_t *stock);

#endif
