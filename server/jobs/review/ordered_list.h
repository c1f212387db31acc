/* Listings in an order that is computed from all the jobs at once: the review list, and the frames
 * that look like one. The order is made for the first page and kept in memory for the later ones,
 * so approvals and uploads in between neither repeat a job nor skip one. */
#ifndef SMRF_SERVER_JOBS_REVIEW_ORDERED_LIST_H
#define SMRF_SERVER_JOBS_REVIEW_ORDERED_LIST_H

#include "server/jobs/jobs.h"

/* Comes straight after smrf_jobs_module, whose bucket it interrupts as it stops. */
extern const smrf_module_t smrf_review_module;

/* All borrowed. */
typedef struct {
    const smrf_job_filter_t *filter;
    const char *like; /* the id of a job that has a descriptor; NULL for the review order */
    int limit;
    smrf_job_visit_fn *write; /* appends a job's JSON object to the page */
} smrf_ordered_list_t;

/* Appends the next page's jobs, each with its "reason" or "distance", and moves the cursor on.
 * Reads the database. */
smrf_status_t smrf_ordered_list_page(smrf_buffer_t *page, smrf_job_cursor_t *cursor,
                                     smrf_error_t *error, smrf_server_t *server,
                                     const smrf_ordered_list_t *list);

#endif
