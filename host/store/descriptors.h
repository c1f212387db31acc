/* The jobs' descriptors, and the queries behind listings whose order the store cannot give. A job's
 * number is unique, and rises with each upload. */
#ifndef SMRF_HOST_STORE_DESCRIPTORS_H
#define SMRF_HOST_STORE_DESCRIPTORS_H

#include "core/select/ranking.h"
#include "host/store/store.h"

/* Appends an smrf_candidate_t for each job that the filter selects, oldest first. Their descriptors
 * are in the arena. Approved jobs have a negative uncertainty, like those with no labels. */
smrf_status_t smrf_store_candidates(smrf_buffer_t *candidates, smrf_error_t *error,
                                    smrf_arena_t *arena, smrf_store_t *store,
                                    const smrf_job_filter_t *filter);

/* Visits the job of this number, if there is one and the filter selects it. */
smrf_status_t smrf_store_visit_number(smrf_error_t *error, smrf_store_t *store, int64_t number,
                                      const smrf_job_filter_t *filter, smrf_job_visit_fn *visit,
                                      void *data);

/* *found is false for a job that has no descriptor. */
smrf_status_t smrf_store_appearance(smrf_appearance_t *appearance, bool *found, smrf_error_t *error,
                                    smrf_store_t *store, const char *id);

/* The newest done job below *number that has no descriptor; *number becomes its own. SMRF_NOT_FOUND
 * where none is left. */
smrf_status_t smrf_store_find_undescribed(smrf_job_t *job, int64_t *number, smrf_error_t *error,
                                          smrf_store_t *store);

/* Does nothing unless the job is done, and has none yet. A power cut may undo it. */
smrf_status_t smrf_store_describe(smrf_error_t *error, smrf_store_t *store, const char *id,
                                  smrf_bytes_t descriptor);

#endif
