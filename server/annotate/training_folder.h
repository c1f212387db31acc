/* Jobs as a zip of the plain layout, which `stereomrf train` reads. A frame's name is its job's id,
 * so several exports can be unpacked into one folder. */
#ifndef SMRF_ANNOTATE_TRAINING_FOLDER_H
#define SMRF_ANNOTATE_TRAINING_FOLDER_H

#include "core/base/arena.h"
#include "core/model/model.h"
#include "host/inference.h"
#include "proto/bytes/zip.h"

smrf_status_t smrf_training_folder_add_classes(smrf_zip_t *zip, smrf_error_t *error,
                                               const smrf_model_t *classes);

/* The images go in as they were sent, except that a side-by-side frame is cut in two. */
smrf_status_t smrf_training_folder_add(smrf_zip_t *zip, smrf_error_t *error, smrf_arena_t *scratch,
                                       const char *id, const smrf_request_t *inputs,
                                       smrf_map_u8_t labels);

#endif
