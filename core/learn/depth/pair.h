/* What the refiner learns from. */
#ifndef SMRF_LEARN_DEPTH_PAIR_H
#define SMRF_LEARN_DEPTH_PAIR_H

#include "core/base/arena.h"

#include <string.h>

typedef enum {
    SMRF_SKY_UNKNOWN,
    SMRF_SKY_NO,
    SMRF_SKY_YES,
} smrf_sky_truth_t;

/* A rectified pair. The maps are by pixel of the left image. */
typedef struct {
    smrf_image_t views[2];
    smrf_map_f32_t truth; /* 0 is unknown */
    smrf_map_u8_t sky;    /* optional: smrf_sky_truth_t */
    double focal_px;      /* 0 is unknown */
    float weight;         /* of each true value */
    bool sparse;          /* a laser's or a teacher's, which says little about edges */
} smrf_depth_pair_t;

/* What a cell should come out as. */
typedef struct {
    float disparity;
    uint8_t weight; /* in 64ths; 0 where the disparity is unknown */
    uint8_t sky;    /* smrf_sky_truth_t */
} smrf_cell_target_t;

/* The arena owns the copy, which has no data when memory runs out. */
static inline smrf_image_t smrf_image_copy(smrf_arena_t *arena, const smrf_image_t *image)
{
    smrf_image_t copy = *image;
    copy.stride = (ptrdiff_t)image->width * image->channels;
    copy.data = SMRF_NEW(arena, uint8_t, copy.stride * image->height);
    for (int y = 0; y < image->height && copy.data; y++)
        memcpy(SMRF_ROW(copy, y), SMRF_ROW(*image, y), (size_t)copy.stride);
    return copy;
}

/* The mean of those of a cell's four true values that lie on the surface of one of them, or 0.
 * Which one changes with the cell, so that neither side of an edge is favoured. */
static inline float smrf_cell_truth(const float pixels[4], int x, int y)
{
    float first = 0, sum = 0, count = 0;
    for (int i = x + 2 * y; i < x + 2 * y + 4; i++) {
        const float value = pixels[i % 4];
        if (!(value > 0 && value <= SMRF_MAX_DISPARITY))
            continue;
        first = first > 0 ? first : value;
        if (value > first - 2 && value < first + 2) {
            sum += value;
            count++;
        }
    }
    return count > 0 ? sum / count : 0;
}

#endif
