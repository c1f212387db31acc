/* One file that holds both views: an MPO, or any other picture with the two side by side. */
#ifndef SMRF_PROTO_IMAGE_PAIR_H
#define SMRF_PROTO_IMAGE_PAIR_H

#include "proto/image/image.h"

/* As smrf_image_probe, but the size is that of one view. */
smrf_status_t smrf_pair_probe(smrf_image_header_t *header, smrf_error_t *error,
                              smrf_image_file_t file);

/* As smrf_image_decode_pair. */
smrf_status_t smrf_pair_decode(smrf_image_t views[2], smrf_error_t *error,
                               smrf_arena_t *const arenas[2], smrf_pool_t *pool,
                               smrf_image_file_t file);

/* The JPEGs of an MPO's left and right views. For any other file views[0] is the file, and views[1]
 * has no name. */
smrf_status_t smrf_pair_split(smrf_image_file_t views[2], smrf_error_t *error,
                              smrf_image_file_t file);

#endif
