/* A few threads that run one function until they are told to stop, and can be woken meanwhile. */
#ifndef SMRF_SERVER_WORK_THREAD_GROUP_H
#define SMRF_SERVER_WORK_THREAD_GROUP_H

#include "core/base/error.h"

#include <pthread.h>

/* Zero-initialise: a group that was never started can be woken, stopped and joined. */
typedef struct {
    pthread_t *threads;
    int count;
    pthread_mutex_t lock; /* guards the rest */
    pthread_cond_t changed;
    bool woken, stopping;
} smrf_thread_group_t;

/* Join the group on failure too. */
smrf_status_t smrf_thread_group_start(smrf_thread_group_t *group, smrf_error_t *error,
                                      const char *name, int count, void *(*run)(void *data),
                                      void *data);

bool smrf_thread_group_stopping(smrf_thread_group_t *group);

/* Both end early when the group is stopping, and then return false. A wait also ends on a wake-up,
 * even one that came before it. */
bool smrf_thread_group_sleep(smrf_thread_group_t *group, double ms);
bool smrf_thread_group_wait(smrf_thread_group_t *group, double ms);

/* Ends one thread's wait. */
void smrf_thread_group_wake(smrf_thread_group_t *group);

/* Stopping does not block. Joining stops the group and waits for it. */
void smrf_thread_group_stop(smrf_thread_group_t *group);
void smrf_thread_group_join(smrf_thread_group_t *group);

#endif
