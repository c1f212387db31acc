/* Progress on stderr: a bar on a terminal, and elsewhere a line every few seconds. */
#ifndef SMRF_CLIENTS_CLI_COMMON_PROGRESS_H
#define SMRF_CLIENTS_CLI_COMMON_PROGRESS_H

#include <pthread.h>

/* Any thread may advance it. */
typedef struct {
    const char *label; /* borrowed */
    long done, total;
    double start_ms, shown_ms;
    pthread_mutex_t lock; /* guards done, total and shown_ms */
} smrf_progress_t;

/* total is 0 where it is not known. */
void smrf_progress_start(smrf_progress_t *progress, const char *label, long total);
void smrf_progress_advance(smrf_progress_t *progress, long count);

/* For work that reports its own position, or whose total changes. */
void smrf_progress_set(smrf_progress_t *progress, long done, long total);

/* Leaves one line with the count and the time taken. */
void smrf_progress_finish(smrf_progress_t *progress);

#endif
