/* The threads that look after the store: retention, sweeping and the checks behind /readyz. */
#ifndef SMRF_SERVER_JOBS_RUNNING_UPKEEP_H
#define SMRF_SERVER_JOBS_RUNNING_UPKEEP_H

#include "server/jobs/running/lifecycle.h"

/* Stop them on failure too. */
smrf_status_t smrf_upkeep_start(smrf_jobs_t *jobs, smrf_error_t *error);
void smrf_upkeep_stop(smrf_jobs_t *jobs);

#endif
