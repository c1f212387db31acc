/* Patches: superpixels of a few pixels a side, each within one of the model's labels. They are what
 * a hint spreads over. Everything here is in the pixels of the left image as it was sent. */
#ifndef SMRF_REFINE_PATCHES_H
#define SMRF_REFINE_PATCHES_H

#include "core/refine/shapes.h"

#include <math.h>

#define SMRF_NO_PATCH (-1)
#define SMRF_MAX_PATCH_LINKS 9 /* the rare patch with more neighbours goes without the last */

typedef struct {
    int patch;
    float border; /* its share of this patch's outline */
} smrf_link_t;

typedef struct {
    smrf_box_t box;
    int area;
    float x, y;      /* its centre */
    float colour[3]; /* mean brightness, red less green, and blue less green, in grey levels */
    float texture;   /* the standard deviation of brightness */
    float disparity, confidence; /* means; the second is from 0 to 1 */
    int segment;                 /* the one at its centre */
    int label;                   /* the model's */
    int region, region_area;     /* the connected pixels of that label: their first patch */
    float inset;                 /* about how far it is from a patch of another label */
    int link_count;
    smrf_link_t links[SMRF_MAX_PATCH_LINKS];
} smrf_patch_t;

typedef struct {
    int count, width;
    int *map; /* a pixel each, with no gaps between rows; SMRF_NO_PATCH where it has no label */
    smrf_patch_t *items; /* in the order of their first pixels */
    /* A row a patch, and a column a class: */
    float *log_beliefs; /* the mean over its pixels */
    int *nearest; /* about the nearest patch that the model gave the class, or SMRF_NO_PATCH */
    float class_shares[SMRF_MAX_CLASSES]; /* of the image */
} smrf_patches_t;

/* The result needs labels, segments and beliefs; without a disparity map, that counts as unknown.
 * The patches belong to the arena. False when memory runs out. */
bool smrf_patches_make(smrf_patches_t *patches, smrf_arena_t *arena, const smrf_result_t *result,
                       const smrf_image_t *left, int side_px);

static inline int *smrf_patches_row(const smrf_patches_t *patches, int y)
{
    return patches->map + (ptrdiff_t)y * patches->width;
}

/* Between their centres, in pixels. */
static inline float smrf_patch_distance(const smrf_patch_t *a, const smrf_patch_t *b)
{
    return sqrtf((a->x - b->x) * (a->x - b->x) + (a->y - b->y) * (a->y - b->y));
}

#endif
