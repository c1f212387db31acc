#include "server/jobs/running/upkeep.h"

#include "host/log.h"
#include "host/store/upkeep.h"

#include <math.h>
#include <string.h>
#include <time.h>

#define TICK_MS 1000
#define DAY_MS 86400e3
#define BUCKET_SWEEPERS 4 /* each removal waits for a round trip */
#define BUCKET_CHECK_MS 3000
#define BUCKET_RECHECK_MS 500
#define DATABASE_CHECK_MS 3000
#define DATABASE_CHECK_SHARE 500 /* checking takes at most one part in this many of a core */

static bool model_in_use(void *store, const char *version)
{
    return smrf_store_uses_model(store, version);
}

/* Applies retention, and lets go of the model versions that no job names any more. */
static void *expire(void *state)
{
    smrf_jobs_t *jobs = state;
    const double days = jobs->server->settings->retention_days;
    int expired = 0;
    while (smrf_thread_group_sleep(&jobs->expiry, expired ? 0 : TICK_MS)) {
        if (days > 0)
            expired =
                smrf_store_expire(jobs->store, smrf_timestamp_now_ms() - (int64_t)(days * DAY_MS));
        if (expired)
            smrf_log(SMRF_LOG_INFO, "jobs_expired", "%d jobs were past retention-days", expired);
        if (atomic_exchange(&jobs->deleted, false) || expired)
            smrf_registry_prune(jobs->server->models, model_in_use, jobs->store);
    }
    return NULL;
}

static void *sweep(void *state)
{
    smrf_jobs_t *jobs = state;
    while (smrf_thread_group_wait(&jobs->sweepers, smrf_store_sweep(jobs->store) ? 0 : TICK_MS))
        continue;
    return NULL;
}

static double processor_ms(void)
{
    struct timespec used;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    return 1e3 * (double)used.tv_sec + 1e-6 * (double)used.tv_nsec;
}

static void *check_database(void *state)
{
    smrf_jobs_t *jobs = state;
    double pause_ms = 0;
    while (smrf_thread_group_sleep(&jobs->database_check, pause_ms)) {
        const double start_ms = processor_ms();
        smrf_error_t error;
        const smrf_status_t status = smrf_store_check_database(&error, jobs->store, false);
        if (status != SMRF_OK)
            smrf_log(SMRF_LOG_ERROR, error.code, "%s", error.detail);
        if (status != SMRF_OK && strcmp(error.code, "store_damaged") == 0)
            break;
        pause_ms = fmax(DATABASE_CHECK_MS, DATABASE_CHECK_SHARE * (processor_ms() - start_ms));
    }
    return NULL;
}

static void *check_bucket(void *state)
{
    smrf_jobs_t *jobs = state;
    smrf_status_t last = SMRF_CANCELLED; /* neither answer, so the first is logged */
    do {
        smrf_error_t error;
        const smrf_status_t status = smrf_store_check_bucket(&error, jobs->store);
        if (status != last && status == SMRF_OK)
            smrf_log(SMRF_LOG_INFO, "bucket_connected", "frames are kept in the bucket");
        else if (status != last && !smrf_thread_group_stopping(&jobs->bucket_check))
            smrf_log(SMRF_LOG_ERROR, "bucket_failed", "%s; trying again", error.detail);
        last = status;
    } while (smrf_thread_group_sleep(&jobs->bucket_check,
                                     last == SMRF_OK ? BUCKET_CHECK_MS : BUCKET_RECHECK_MS));
    return NULL;
}

static void *add_checksums(void *state)
{
    smrf_jobs_t *jobs = state;
    int64_t next = 0;
    while (!smrf_thread_group_stopping(&jobs->checksums) &&
           smrf_store_add_checksums(&next, jobs->store))
        continue;
    return NULL;
}

smrf_status_t smrf_upkeep_start(smrf_jobs_t *jobs, smrf_error_t *error)
{
    const struct {
        smrf_thread_group_t *group;
        const char *name;
        int count;
        void *(*run)(void *state);
    } threads[] = {
        {&jobs->expiry, "expiry", 1, expire},
        {&jobs->sweepers, "sweep", jobs->bucket ? BUCKET_SWEEPERS : 1, sweep},
        {&jobs->database_check, "database check", 1, check_database},
        {&jobs->bucket_check, "bucket check", jobs->bucket != NULL, check_bucket},
        {&jobs->checksums, "checksums", 1, add_checksums},
    };
    smrf_status_t status = SMRF_OK;
    for (size_t i = 0; status == SMRF_OK && i < sizeof threads / sizeof *threads; i++)
        if (threads[i].count)
            status = smrf_thread_group_start(threads[i].group, error, threads[i].name,
                                             threads[i].count, threads[i].run, jobs);
    return status;
}

void smrf_upkeep_stop(smrf_jobs_t *jobs)
{
    smrf_thread_group_stop(&jobs->bucket_check);
    smrf_bucket_interrupt(jobs->bucket);
    smrf_thread_group_join(&jobs->expiry);
    smrf_thread_group_join(&jobs->sweepers);
    smrf_thread_group_join(&jobs->database_check);
    smrf_thread_group_join(&jobs->bucket_check);
    smrf_thread_group_join(&jobs->checksums);
}
