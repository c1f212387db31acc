/* A job's saved labels, with the hints that made them.
 *
 * They are stored as a pack. Its head has "hints", "author", "saved_at" and, where the labels under
 * the hints were uploaded, "mask". Its part "labels" is what was saved, and what all further work
 * starts from: no later program may get it again by applying the hints. Its part "base" is what
 * lies under the hints; without one, that is the job's own labels. Its part "instances", if any, is
 * the objects as they were saved. */
#ifndef SMRF_ANNOTATE_SAVED_H
#define SMRF_ANNOTATE_SAVED_H

#include "server/jobs/jobs.h"

#include <string.h>

/* Zero-initialise, and release on failure too. At version 0 there is nothing but the job. */
typedef struct {
    smrf_job_t job;
    smrf_buffer_t file;
    smrf_pack_t pack;
    smrf_bytes_t labels, base, instances; /* PNG files in the pack, or empty */
} smrf_corrections_t;

/* Reads the database. */
smrf_status_t smrf_corrections_load(smrf_corrections_t *corrections, smrf_error_t *error,
                                    smrf_store_t *store, const char *id);
void smrf_corrections_release(smrf_corrections_t *corrections);

/* All borrowed. */
typedef struct {
    json_t *hints; /* NULL for none */
    const char *author;
    bool is_mask;
    smrf_map_u8_t labels;
    smrf_bytes_t base; /* empty where that is the job's labels, or for a mask the mask itself */
    smrf_map_u16_t instances; /* optional */
} smrf_new_corrections_t;

/* Makes the file, the pack and its parts, in place of those that corrections held. */
smrf_status_t smrf_corrections_write(smrf_corrections_t *corrections, smrf_error_t *error,
                                     const smrf_new_corrections_t *fresh);

/* Appends a done job's labels.png with its saved corrections, and brings job up to that moment.
 * Reads the job's files. */
smrf_status_t smrf_corrected_labels(smrf_buffer_t *out, smrf_job_t *job, smrf_error_t *error,
                                    smrf_store_t *store);

/* Whether a call failed because its job has been deleted. */
static inline bool smrf_job_is_gone(smrf_status_t status, const smrf_error_t *error)
{
    return status == SMRF_NOT_FOUND && strcmp(error->code, "unknown_job") == 0;
}

#endif
