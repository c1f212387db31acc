/* Gives descriptors to the jobs that were done before results came with one. */
#ifndef SMRF_SERVER_JOBS_REVIEW_DESCRIBE_H
#define SMRF_SERVER_JOBS_REVIEW_DESCRIBE_H

#include "server/jobs/jobs.h"
#include "server/work/thread_group.h"

/* On a worker: makes and stores the descriptor of a done job. Reads the job's files. */
smrf_status_t smrf_describe_job(smrf_error_t *error, smrf_server_t *server, smrf_worker_t *worker,
                                const smrf_job_t *job);

/* Does so for every job that needs it, newest first and behind all requests, until the group stops.
 */
void smrf_describe_old_jobs(smrf_server_t *server, smrf_thread_group_t *group);

#endif
