#ifndef SMRF_PROTO_IMAGE_COMPLETE_H
#define SMRF_PROTO_IMAGE_COMPLETE_H

#include "proto/image/image.h"

/* Fails unless the file has a good header and goes on to the end that its format demands. Nothing
 * is decoded, so damage within it goes unseen. */
smrf_status_t smrf_image_check_complete(smrf_error_t *error, smrf_image_file_t file);

/* The same for a file that holds both views. */
smrf_status_t smrf_pair_check_complete(smrf_error_t *error, smrf_image_file_t file);

#endif
