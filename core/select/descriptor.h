/* What is kept of a frame to compare it with others: how it looks, and how much of each class its
 * labels hold. The look depends on no model, so frames of any two models can be compared. */
#ifndef SMRF_SELECT_DESCRIPTOR_H
#define SMRF_SELECT_DESCRIPTOR_H

#include "core/model/model.h"

#include <stdlib.h>

#define SMRF_APPEARANCE_BYTES 64

typedef struct {
    uint8_t of[SMRF_APPEARANCE_BYTES];
} smrf_appearance_t;

/* Stored as these bytes: the appearance, then for each class that is present its share of the
 * frame (16 bits, low byte first) and its name with a NUL. */
#define SMRF_MAX_DESCRIPTOR_BYTES                                                                  \
    (SMRF_APPEARANCE_BYTES + SMRF_MAX_CLASSES * (2 + SMRF_CLASS_NAME_BYTES))

/* Returns the number of bytes. labels hold the model's classes; their data may be NULL. */
size_t smrf_descriptor_make(uint8_t descriptor[SMRF_MAX_DESCRIPTOR_BYTES], smrf_image_t left,
                            smrf_map_u8_t labels, const smrf_model_t *model);

/* Reads the class at *at, which starts as SMRF_APPEARANCE_BYTES, and moves that on. The name is
 * borrowed, and NULL after the last class. Any bytes are safe. */
const char *smrf_descriptor_class(float *share, size_t *at, const uint8_t *descriptor, size_t size);

/* 0 for the same picture. Unrelated streets are about SMRF_UNRELATED_DISTANCE apart. */
#define SMRF_UNRELATED_DISTANCE 1000

static inline int smrf_appearance_distance(const smrf_appearance_t *a, const smrf_appearance_t *b)
{
    int sum = 0;
    for (int i = 0; i < SMRF_APPEARANCE_BYTES; i++)
        sum += abs(a->of[i] - b->of[i]);
    return sum;
}

/* From 0 for a picture that shows nothing, as with a covered lens, to 1 for any ordinary one. */
float smrf_appearance_detail(const smrf_appearance_t *appearance);

#endif
