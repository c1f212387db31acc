/* Drawing the windows that the object net learns from. */
#ifndef SMRF_LEARN_OBJECTS_SAMPLES_H
#define SMRF_LEARN_OBJECTS_SAMPLES_H

#include "core/base/random.h"
#include "core/learn/objects/examples.h"

#define SMRF_WINDOW_PIXELS (SMRF_WINDOW_SIDE * SMRF_WINDOW_SIDE)

typedef struct {
    uint8_t input[SMRF_WINDOW_PIXELS * SMRF_WINDOW_CHANNELS];
    /* The share of each pixel that is the seed's object, and any; below 0 outside the frame. */
    float own[SMRF_WINDOW_PIXELS], any[SMRF_WINDOW_PIXELS];
    float whole; /* the object's area in the window's pixels, past its edges too; 0 for none */
} smrf_object_sample_t;

static inline smrf_nn_tensor_t smrf_sample_tensor(smrf_object_sample_t *sample)
{
    return (smrf_nn_tensor_t){SMRF_WINDOW_SIDE,     SMRF_WINDOW_SIDE,
                              SMRF_WINDOW_CHANNELS, SMRF_WINDOW_SIDE * SMRF_WINDOW_CHANNELS,
                              sample->input,        NULL};
}

/* Some example must have an object. */
void smrf_object_sample_draw(smrf_object_sample_t *sample, smrf_random_t *random,
                             const smrf_object_examples_t *examples, smrf_isa_t isa);

#endif
