/* The query parameters that select jobs, which are the same on every route that works on many. */
#ifndef SMRF_SERVER_JOBS_JOB_QUERY_H
#define SMRF_SERVER_JOBS_JOB_QUERY_H

#include "server/jobs/jobs.h"

/* The filter points into the rest and into the exchange, so this cannot be moved. */
typedef struct {
    smrf_job_filter_t filter;
    int given; /* the number of filters that the request set */

    char vehicle[SMRF_MAX_VEHICLE + 1], client[SMRF_MAX_NAME + 1], class_name[SMRF_MAX_NAME + 1];
    char model[SMRF_MAX_NAME + 1], model_version[SMRF_MAX_NAME + 1];
    char object[SMRF_MAX_NAME + 1];
    char since[SMRF_TIMESTAMP_SIZE], until[SMRF_TIMESTAMP_SIZE];
    int64_t since_ns, until_ns;
    bool approved, corrected, labelled;
} smrf_job_query_t;

/* For a route's document. Any name that starts with "metadata." is a filter too. */
extern const smrf_field_t smrf_job_query_fields[];

/* Reads the filters, and the route's own parameters through an optional table. A filter with an
 * empty text sets no condition. An upload token selects only its own jobs. */
smrf_status_t smrf_job_query_read(smrf_job_query_t *query, smrf_error_t *error,
                                  const smrf_exchange_t *exchange, const smrf_field_t *own_table,
                                  void *own_target);

#endif
