/* The annotators' routes: refining a job, saving and approving corrections, and exporting. */
#ifndef SMRF_ANNOTATE_ANNOTATE_H
#define SMRF_ANNOTATE_ANNOTATE_H

#include "proto/api/hints.h"
#include "server/annotate/snapshot_cache.h"
#include "server/jobs/jobs.h"

extern const smrf_module_t smrf_annotate_module;

/* A job labelled again under the hints in a request's body. Zero-initialise, and release on failure
 * too. */
typedef struct {
    smrf_job_t job;
    smrf_cached_frame_t *frame;
    smrf_hints_t hints;
    smrf_answer_t answer;
} smrf_refinement_t;

/* On a worker. The job is the path's. */
smrf_status_t smrf_refinement_run(smrf_refinement_t *refinement, smrf_error_t *error,
                                  smrf_exchange_t *exchange);
void smrf_refinement_release(smrf_refinement_t *refinement, smrf_server_t *server);

/* The path's job, which must be done. */
smrf_status_t smrf_annotate_open(smrf_job_t *job, smrf_error_t *error,
                                 const smrf_exchange_t *exchange);

/* Appends a done job's labels.png with its saved corrections, and brings job up to that moment. */
smrf_status_t smrf_corrected_labels(smrf_buffer_t *out, smrf_job_t *job, smrf_error_t *error,
                                    smrf_store_t *store);

extern const smrf_field_t smrf_refine_fields[], smrf_export_fields[];

smrf_step_fn smrf_refine_job;
smrf_step_fn smrf_corrections_show, smrf_corrections_save, smrf_corrections_labels;
smrf_step_fn smrf_corrections_approve, smrf_corrections_withdraw;
smrf_step_fn smrf_export;

#endif
