/* Jobs as a zip of the plain layout, which `stereomrf train` reads. A frame's files are named by
 * its job's id, so several exports can be unpacked into one folder; manifest.json says what each
 * is.
 *
 *   init -> add, add, ... -> finish -> release (after a failure too)
 */
#ifndef SMRF_ANNOTATE_TRAINING_FOLDER_H
#define SMRF_ANNOTATE_TRAINING_FOLDER_H

#include "host/privacy/blurring.h"
#include "proto/bytes/zip.h"
#include "server/annotate/class_union.h"

typedef struct {
    smrf_zip_t zip;
    smrf_buffer_t manifest;
} smrf_training_folder_t;

void smrf_training_folder_init(smrf_training_folder_t *folder, smrf_buffer_t *out);

/* The images go in as they were sent, except that a pair in one file is split, and a mosaic is
 * demosaiced. With blurring, which is optional, no file goes in as it was sent. */
smrf_status_t smrf_training_folder_add(smrf_training_folder_t *folder, smrf_error_t *error,
                                       smrf_arena_t *scratch, const smrf_job_t *job,
                                       const smrf_request_t *inputs, smrf_map_u8_t labels,
                                       const smrf_blurring_t *blurring);

/* After at least one frame. */
smrf_status_t smrf_training_folder_finish(smrf_training_folder_t *folder, smrf_error_t *error,
                                          const smrf_class_union_t *classes);
void smrf_training_folder_release(smrf_training_folder_t *folder);

#endif
