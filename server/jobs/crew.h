/* A few threads that run one function until they are told to stop, and can be woken meanwhile. */
#ifndef SMRF_JOBS_CREW_H
#define SMRF_JOBS_CREW_H

#include "core/base/error.h"

#include <pthread.h>

/* Zero-initialise: a crew that was never started can be woken, stopped and joined. */
typedef struct {
    pthread_t *threads;
    int count;
    pthread_mutex_t lock; /* guards the rest */
    pthread_cond_t changed;
    bool woken, stopping;
} smrf_crew_t;

/* Join the crew on failure too. */
smrf_status_t smrf_crew_start(smrf_crew_t *crew, smrf_error_t *error, const char *name, int count,
                              void *(*run)(void *data), void *data);

bool smrf_crew_stopping(smrf_crew_t *crew);

/* Both end early when the crew is stopping, and then return false. A wait also ends on a wake-up,
 * even one that came before it. */
bool smrf_crew_sleep(smrf_crew_t *crew, double ms);
bool smrf_crew_wait(smrf_crew_t *crew, double ms);

/* Ends one thread's wait. */
void smrf_crew_wake(smrf_crew_t *crew);

/* Stopping does not block. Joining stops the crew and waits for it. */
void smrf_crew_stop(smrf_crew_t *crew);
void smrf_crew_join(smrf_crew_t *crew);

#endif
