/* Durable jobs: the module, and what other modules' routes need of it. */
#ifndef SMRF_JOBS_JOBS_H
#define SMRF_JOBS_JOBS_H

#include "server/exchange.h"
#include "server/jobs/job_request.h"

extern const smrf_module_t smrf_jobs_module;

smrf_store_t *smrf_jobs_store(const smrf_server_t *server);

/* The job of this id, if the caller may see it: an upload token sees only its own, and another's is
 * SMRF_NOT_FOUND. Reads the database. */
smrf_status_t smrf_job_open(smrf_job_t *job, smrf_error_t *error, const smrf_exchange_t *exchange,
                            const char *id);

/* A pair that the daemon itself has fetched. All borrowed. */
typedef struct {
    const char *client, *key, *metadata;
    const smrf_options_t *options;
    const smrf_parts_t *parts;
} smrf_own_job_t;

/* Checks, stores and queues it, as POST /v1/jobs does. Where the client has used the key before,
 * job is that earlier one. Writes the job's files. */
smrf_status_t smrf_jobs_add(smrf_job_t *job, smrf_error_t *error, smrf_server_t *server,
                            const smrf_own_job_t *own);

/* SMRF_CONFLICT, naming the job's status, unless it is done. */
smrf_status_t smrf_job_require_done(smrf_error_t *error, const smrf_job_t *job);

/* Appends labels.png, disparity.png or segments.png as a done job's result holds it, with no
 * computing. SMRF_NOT_FOUND where it does not. Reads the disk. */
smrf_status_t smrf_job_stored_map(smrf_buffer_t *out, smrf_error_t *error, smrf_store_t *store,
                                  const char *id, const char *artifact);

#endif
