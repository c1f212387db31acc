/* The objects that go with a job's corrected labels, for an export. */
#ifndef SMRF_ANNOTATE_JOB_INSTANCES_H
#define SMRF_ANNOTATE_JOB_INSTANCES_H

#include "server/annotate/saved.h"

/* Zero-initialise, and release on failure too. */
typedef struct {
    smrf_buffer_t saved;       /* a PNG file, where objects were saved with the corrections */
    smrf_job_request_t inputs; /* or else the pair, to find them in */
} smrf_job_instances_t;

/* Reads the job's files. */
smrf_status_t smrf_job_instances_load(smrf_job_instances_t *source, smrf_error_t *error,
                                      smrf_server_t *server, const smrf_job_t *job);
void smrf_job_instances_release(smrf_job_instances_t *source);

/* On a worker. labels has the job's own classes. The map borrows from scratch or the worker. It has
 * no data where the job's model cannot be run here, as when its backbone is missing. */
smrf_status_t smrf_job_instances_make(smrf_map_u16_t *instances, smrf_error_t *error,
                                      smrf_exchange_t *exchange, smrf_arena_t *scratch,
                                      const smrf_job_instances_t *source, smrf_map_u8_t labels);

#endif
