#include "server/jobs/crew.h"

#include "core/base/clock.h"

#include <stdlib.h>

smrf_status_t smrf_crew_start(smrf_crew_t *crew, smrf_error_t *error, const char *name, int count,
                              void *(*run)(void *data), void *data)
{
    if (!(crew->threads = calloc((size_t)count, sizeof *crew->threads)))
        return smrf_fail_memory(error);
    for (; crew->count < count; crew->count++) {
        if (pthread_create(&crew->threads[crew->count], NULL, run, data) != 0)
            return smrf_fail(error, SMRF_NO_MEMORY, "no_threads", "cannot start thread %s", name);
        pthread_setname_np(crew->threads[crew->count], name);
    }
    return SMRF_OK;
}

bool smrf_crew_stopping(smrf_crew_t *crew)
{
    pthread_mutex_lock(&crew->lock);
    const bool stopping = crew->stopping;
    pthread_mutex_unlock(&crew->lock);
    return stopping;
}

static bool pause_for(smrf_crew_t *crew, double ms, bool wakeable)
{
    const int64_t end_us = (int64_t)(1e3 * (smrf_now_ms() + ms));
    const struct timespec end = {end_us / 1000000, end_us % 1000000 * 1000};
    pthread_mutex_lock(&crew->lock);
    while (!crew->stopping && !(wakeable && crew->woken) &&
           pthread_cond_clockwait(&crew->changed, &crew->lock, CLOCK_MONOTONIC, &end) == 0)
        continue;
    if (wakeable)
        crew->woken = false;
    const bool going = !crew->stopping;
    pthread_mutex_unlock(&crew->lock);
    return going;
}

bool smrf_crew_sleep(smrf_crew_t *crew, double ms)
{
    return pause_for(crew, ms, false);
}

bool smrf_crew_wait(smrf_crew_t *crew, double ms)
{
    return pause_for(crew, ms, true);
}

static void raise_flag(smrf_crew_t *crew, bool *flag)
{
    pthread_mutex_lock(&crew->lock);
    *flag = true;
    pthread_cond_broadcast(&crew->changed);
    pthread_mutex_unlock(&crew->lock);
}

void smrf_crew_wake(smrf_crew_t *crew)
{
    raise_flag(crew, &crew->woken);
}

void smrf_crew_stop(smrf_crew_t *crew)
{
    raise_flag(crew, &crew->stopping);
}

void smrf_crew_join(smrf_crew_t *crew)
{
    smrf_crew_stop(crew);
    while (crew->count)
        pthread_join(crew->threads[--crew->count], NULL);
    free(crew->threads);
    crew->threads = NULL;
}
