/* The first steps of the job routes, which all run on a disk thread, and their query parameters. */
#ifndef SMRF_SERVER_JOBS_ROUTES_ROUTES_H
#define SMRF_SERVER_JOBS_ROUTES_ROUTES_H

#include "server/jobs/running/lifecycle.h"

#define SMRF_MAX_VEHICLE 128 /* bytes */

smrf_step_fn smrf_job_submit;
extern const smrf_field_t smrf_job_submit_fields[];

smrf_step_fn smrf_job_list, smrf_job_show, smrf_job_cancel, smrf_job_retry, smrf_job_delete;
extern const smrf_field_t smrf_job_list_fields[], smrf_job_show_fields[];

smrf_step_fn smrf_job_artifact, smrf_job_input;
extern const smrf_field_t smrf_job_artifact_fields[];

/* Opens the job that the path names, for a route that takes no query. */
smrf_status_t smrf_job_open_path(smrf_job_t *job, smrf_error_t *error,
                                 const smrf_exchange_t *exchange);

/* Replies with the job's JSON. */
smrf_status_t smrf_reply_job(smrf_exchange_t *exchange, smrf_error_t *error, int status,
                             const char *id);

#endif
