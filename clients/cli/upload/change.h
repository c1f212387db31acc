/* How much of a picture differs from another, to tell frames that show nothing new.
 *
 * Both are shrunk to a small grey thumbnail, which averages away noise, and brought to one
 * brightness. A cell has changed where its value lies outside the range of the 3x3 cells around it
 * in the other thumbnail, so shaking and swaying by less than a cell count for nothing. */
#ifndef SMRF_CLI_UPLOAD_CHANGE_H
#define SMRF_CLI_UPLOAD_CHANGE_H

#include "core/stereomrf.h"

#define SMRF_THUMBNAIL_CELLS 8192 /* at most: 8 pixels a cell in 1242x375 */

/* All zero is like no picture. */
typedef struct {
    int width, height;
    uint8_t cells[SMRF_THUMBNAIL_CELLS];
} smrf_thumbnail_t;

void smrf_thumbnail_make(smrf_thumbnail_t *thumbnail, const smrf_image_t *image);

/* The share of cells that have changed, in percent; 100 where the sizes differ. */
double smrf_thumbnail_change(const smrf_thumbnail_t *first, const smrf_thumbnail_t *second);

#endif
