/* A picture of class indices, as we store labels and as people send finished masks. */
#ifndef SMRF_PROTO_MASKS_LABEL_MAP_H
#define SMRF_PROTO_MASKS_LABEL_MAP_H

#include "proto/image/image.h"

#define SMRF_LABEL_MAP_BYTES_PER_PIXEL 16 /* of the arena, at most */

/* Fills labels, whose data is NULL if memory ran out, from a file of the same size. It may be grey,
 * in any depth or saved as colour, or have a palette, whose indices count unless it shows greys
 * that are classes. Transparent pixels are SMRF_NO_LABEL. Any value but a class's or that one is an
 * error. */
smrf_status_t smrf_label_map_decode(smrf_map_u8_t labels, smrf_error_t *error,
                                    smrf_arena_t *scratch, smrf_image_file_t file, int class_count);

#endif
