#include "server/work/thread_group.h"

#include "core/base/clock.h"

#include <stdlib.h>

smrf_status_t smrf_thread_group_start(smrf_thread_group_t *group, smrf_error_t *error,
                                      const char *name, int count, void *(*run)(void *data),
                                      void *data)
{
    if (!(group->threads = calloc((size_t)count, sizeof *group->threads)))
        return smrf_fail_memory(error);
    for (; group->count < count; group->count++) {
        if (pthread_create(&group->threads[group->count], NULL, run, data) != 0)
            return smrf_fail(error, SMRF_NO_MEMORY, "no_threads", "cannot start thread %s", name);
        pthread_setname_np(group->threads[group->count], name);
    }
    return SMRF_OK;
}

bool smrf_thread_group_stopping(smrf_thread_group_t *group)
{
    pthread_mutex_lock(&group->lock);
    const bool stopping = group->stopping;
    pthread_mutex_unlock(&group->lock);
    return stopping;
}

static bool pause_for(smrf_thread_group_t *group, double ms, bool wakeable)
{
    const int64_t end_us = (int64_t)(1e3 * (smrf_now_ms() + ms));
    const struct timespec end = {end_us / 1000000, end_us % 1000000 * 1000};
    pthread_mutex_lock(&group->lock);
    while (!group->stopping && !(wakeable && group->woken) &&
           pthread_cond_clockwait(&group->changed, &group->lock, CLOCK_MONOTONIC, &end) == 0)
        continue;
    if (wakeable)
        group->woken = false;
    const bool going = !group->stopping;
    pthread_mutex_unlock(&group->lock);
    return going;
}

bool smrf_thread_group_sleep(smrf_thread_group_t *group, double ms)
{
    return pause_for(group, ms, false);
}

bool smrf_thread_group_wait(smrf_thread_group_t *group, double ms)
{
    return pause_for(group, ms, true);
}

static void raise_flag(smrf_thread_group_t *group, bool *flag)
{
    pthread_mutex_lock(&group->lock);
    *flag = true;
    pthread_cond_broadcast(&group->changed);
    pthread_mutex_unlock(&group->lock);
}

void smrf_thread_group_wake(smrf_thread_group_t *group)
{
    raise_flag(group, &group->woken);
}

void smrf_thread_group_stop(smrf_thread_group_t *group)
{
    raise_flag(group, &group->stopping);
}

void smrf_thread_group_join(smrf_thread_group_t *group)
{
    smrf_thread_group_stop(group);
    while (group->count)
        pthread_join(group->threads[--group->count], NULL);
    free(group->threads);
    group->threads = NULL;
}
