/* What an operator does to a whole store. Its daemon may be running. Each reads every job, with
 * several threads, and goes on past a damaged one. */
#ifndef SMRF_HOST_STORE_ADMIN_ADMIN_H
#define SMRF_HOST_STORE_ADMIN_ADMIN_H

#include "host/store/store.h"

#include <stdatomic.h>

/* Zero-initialise, and set the first three members. Any thread makes the calls. */
typedef struct {
    void (*job_done)(void *data);
    void (*damage_found)(void *data, const char *message);
    void *data;

    _Atomic int64_t files, bytes; /* that were checked, copied or moved */
    _Atomic int64_t damaged;
    int64_t strays; /* files in the data folder that belong to no job; only a check counts them */
} smrf_store_report_t;

/* Checks the database, and every job's inputs, result, corrections and model. */
smrf_status_t smrf_store_check(smrf_store_report_t *report, smrf_error_t *error,
                               smrf_store_t *store);

/* Fills a new or empty folder with a data folder that holds the jobs of one moment, less those that
 * are deleted meanwhile. It has its frames in it, unless without_bucket leaves out those that are
 * in the bucket. Its jobs.db comes last, so no daemon starts on half a backup. */
smrf_status_t smrf_store_backup(smrf_store_report_t *report, smrf_error_t *error,
                                smrf_store_t *store, const char *target, bool without_bucket);

/* Moves the data folder's blobs to the bucket. Each goes from the folder only once it has been read
 * back whole, so it can be stopped and run again at any point. */
smrf_status_t smrf_store_move(smrf_store_report_t *report, smrf_error_t *error,
                              smrf_store_t *store);

#endif
