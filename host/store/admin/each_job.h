/* One pass over all jobs, for the commands of admin.h. */
#ifndef SMRF_HOST_STORE_ADMIN_EACH_JOB_H
#define SMRF_HOST_STORE_ADMIN_EACH_JOB_H

#include "host/store/admin/admin.h"
#include "host/store/private.h"

typedef struct smrf_store_pass smrf_store_pass_t;

struct smrf_store_pass {
    smrf_store_t *store;
    smrf_db_t *rows; /* whose jobs to visit */
    smrf_store_report_t *report;

    /* Called on several threads, for each of a job's files, with a buffer to use. Damage is
     * reported, a job that has gone or changed is passed over, and any other failure ends the pass.
     */
    smrf_status_t (*visit)(smrf_buffer_t *scratch, smrf_error_t *error,
                           const smrf_store_pass_t *pass, const smrf_job_t *job,
                           smrf_job_file_t file);
    void *data;
};

smrf_status_t smrf_store_each_job(smrf_error_t *error, const smrf_store_pass_t *pass);

void smrf_store_report_file(smrf_store_report_t *report, size_t bytes);
void smrf_store_report_damage(smrf_store_report_t *report, const char *message);

#endif
