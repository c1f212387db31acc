/* The annotators' routes: refining a job, saving and approving corrections, and exporting. */
#ifndef SMRF_ANNOTATE_ANNOTATE_H
#define SMRF_ANNOTATE_ANNOTATE_H

#include "proto/api/hints.h"
#include "server/annotate/saved.h"
#include "server/annotate/snapshot_cache.h"

extern const smrf_module_t smrf_annotate_module;

/* The data of an exchange that works on the labels of the path's job. */
typedef struct {
    smrf_server_t *server;
    smrf_corrections_t corrections;
    smrf_cached_frame_t *frame;
    smrf_job_request_t inputs; /* these two are read where the frame is not in the cache */
    smrf_buffer_t job_labels;
    smrf_hints_t hints, saved_hints;
} smrf_refinement_t;

/* Makes that data, with the job's corrections. Reads the database. */
smrf_status_t smrf_refinement_open(smrf_exchange_t *exchange, smrf_error_t *error);

/* Finds the frame, or else reads the job's files. */
smrf_status_t smrf_refinement_fetch(smrf_refinement_t *refinement, smrf_error_t *error);

/* On a worker, after those: the saved labels under the hints in the request's body. */
smrf_status_t smrf_refinement_run(smrf_answer_t *answer, smrf_error_t *error,
                                  smrf_exchange_t *exchange);

/* The path's job, which must be done. */
smrf_status_t smrf_annotate_open(smrf_job_t *job, smrf_error_t *error,
                                 const smrf_exchange_t *exchange);

/* A model that has a job's classes. Zero-initialise, and release on failure too. */
typedef struct {
    const smrf_held_model_t *held;
    const smrf_model_t *model;
} smrf_job_classes_t;

/* May read the disk. */
smrf_status_t smrf_job_classes_hold(smrf_job_classes_t *classes, smrf_error_t *error,
                                    smrf_server_t *server, const smrf_job_t *job);
void smrf_job_classes_release(smrf_job_classes_t *classes);

/* Adds "approved_by" and "approved_at" to the object, and returns it; NULL on failure. */
json_t *smrf_add_approval(json_t *object, const smrf_job_t *job);

/* The version that the request's If-Match names, on a route that takes no query; and SMRF_STALE
 * unless that is the job's. */
smrf_status_t smrf_read_if_match(int *version, smrf_error_t *error,
                                 const smrf_exchange_t *exchange);
smrf_status_t smrf_require_version(smrf_error_t *error, const smrf_job_t *job, int version);

/* Replies with their JSON and their ETag. */
smrf_status_t smrf_reply_corrections(smrf_exchange_t *exchange, smrf_error_t *error,
                                     const smrf_corrections_t *corrections);

extern const smrf_field_t smrf_if_match_fields[], smrf_refine_fields[], smrf_carry_fields[],
    smrf_export_fields[];

smrf_step_fn smrf_refine_job;
smrf_step_fn smrf_corrections_show, smrf_corrections_save;
smrf_step_fn smrf_corrections_labels, smrf_corrections_save_mask;
smrf_step_fn smrf_corrections_approve, smrf_corrections_withdraw;
smrf_step_fn smrf_corrections_carry;
smrf_step_fn smrf_export;

#endif
