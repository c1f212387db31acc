/* The first steps of the job routes, and their query parameters. */
#ifndef SMRF_SERVER_JOBS_ROUTES_ROUTES_H
#define SMRF_SERVER_JOBS_ROUTES_ROUTES_H

#include "server/jobs/running/lifecycle.h"

/* The data of an upload that names a previous job. A failure waits here until the state is needed,
 * because a repeated upload is answered without it. */
typedef struct {
    smrf_job_t job;
    smrf_buffer_t state; /* as it is sent; empty where there is none */
    smrf_status_t status;
    smrf_error_t error;
} smrf_previous_job_t;

/* The first finds that data, and goes on to the second. */
smrf_step_fn smrf_job_submit_after_previous, smrf_job_submit;
extern const smrf_field_t smrf_job_submit_fields[];

smrf_step_fn smrf_job_list, smrf_job_filters, smrf_job_show, smrf_job_cancel, smrf_job_retry,
    smrf_job_delete;
extern const smrf_field_t smrf_job_list_fields[], smrf_job_show_fields[];

smrf_step_fn smrf_job_artifact, smrf_job_inputs, smrf_job_input;
extern const smrf_field_t smrf_job_artifact_fields[];

/* Queues a failed or cancelled job again, or one whose result is damaged. */
smrf_status_t smrf_jobs_retry(smrf_jobs_t *jobs, smrf_error_t *error, const char *id);

/* Stops the run of a job that has been deleted, and tells those who wait for it. */
void smrf_jobs_note_deleted(smrf_jobs_t *jobs, const smrf_job_t *job);

/* Opens the job that the path names, for a route that takes no query. */
smrf_status_t smrf_job_open_path(smrf_job_t *job, smrf_error_t *error,
                                 const smrf_exchange_t *exchange);

/* Appends the job's JSON to a smrf_buffer_t. */
smrf_job_visit_fn smrf_job_write_json;

/* Replies with the job's JSON. */
smrf_status_t smrf_reply_job(smrf_exchange_t *exchange, smrf_error_t *error, int http_status,
                             const char *id);

#endif
