/* The candidates that the choice net meets on a lesson, each with its distance from the truth. */
#ifndef SMRF_LEARN_PCBP_EXAMPLES_H
#define SMRF_LEARN_PCBP_EXAMPLES_H

#include "core/base/random.h"
#include "core/depth/pcbp/choice/net.h"
#include "core/learn/pcbp/lesson.h"

typedef struct {
    smrf_features_t features;
    float shortfall; /* the truth less the candidate, in pixels */
} smrf_choice_example_t;

/* A fair sample of those that were offered. */
typedef struct {
    smrf_choice_example_t *items;
    int count, capacity, offered;
    smrf_random_t random;
} smrf_choice_examples_t;

/* Runs the net over the lesson for some rounds, and offers this share of what it has to think
 * about. False when memory runs out. */
bool smrf_choice_examples_gather(smrf_choice_examples_t *examples, smrf_lesson_t *lesson,
                                 const smrf_choice_net_t *net, int rounds, float share);

#endif
