/* The crop sampler: the examples' labelled places, listed by class so that crops can be drawn round
 * them. */
#ifndef SMRF_LEARN_LABEL_SAMPLER_H
#define SMRF_LEARN_LABEL_SAMPLER_H

#include "core/base/random.h"
#include "core/learn/label/examples.h"

/* A pixel of an example's scene. */
typedef struct {
    int example;
    uint16_t x, y;
} smrf_anchor_t;

typedef struct {
    const smrf_example_t *examples;
    bool rehearsed;
    bool with_held_out; /* may change between draws */
    int class_count, crop_width, crop_height;
    double pixels;                  /* of all the examples, at the usual fineness */
    float rarity[SMRF_MAX_CLASSES]; /* minus the log of a class's share of the labelled pixels */
    float *chances;                 /* an example each, up to 1 */
    smrf_anchor_t *anchors;
    int first[SMRF_MAX_CLASSES + 1]; /* class c has anchors first[c] up to first[c + 1] */
} smrf_sampler_t;

/* Over the examples that are rehearsed, or over those that are not. Borrows them. False when memory
 * runs out. */
bool smrf_sampler_make(smrf_sampler_t *sampler, smrf_arena_t *arena, const smrf_example_t *examples,
                       int count, int class_count, bool rehearsed);

static inline bool smrf_sampler_empty(const smrf_sampler_t *sampler)
{
    return sampler->first[sampler->class_count] == 0;
}

/* Any labelled place; or one of a class that is drawn the more often the rarer it is. */
smrf_anchor_t smrf_sampler_any(const smrf_sampler_t *sampler, smrf_random_t *random);
smrf_anchor_t smrf_sampler_rare(const smrf_sampler_t *sampler, smrf_random_t *random);

#endif
