/* Label Studio's brush masks: the bit-packed runs of npm's @thi.ng/rle-pack, over an RGBA image. */
#ifndef SMRF_PROTO_MASKS_BRUSH_H
#define SMRF_PROTO_MASKS_BRUSH_H

#include "proto/masks/painter.h"

/* Appends the code of the pixels that hold label. Label Studio takes the bytes as a JSON array of
 * numbers. Returns the number of those pixels. */
int smrf_brush_write(smrf_buffer_t *out, smrf_map_u8_t labels, int label);

/* Adds the pixels that are at least half opaque to the painter's shape. False unless the code is of
 * the painter's size. */
bool smrf_brush_read(smrf_painter_t *painter, smrf_bytes_t code);

#endif
