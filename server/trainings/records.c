#include "server/trainings/records.h"

#include "host/catalog/folder.h"
#include "host/file.h"
#include "host/json_file.h"
#include "host/log.h"
#include "proto/api/problem.h"

#include <pthread.h>
#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MAX_UNFINISHED 32

struct smrf_training_records {
    char folder[PATH_MAX];
    atomic_bool stop, interrupted;

    pthread_mutex_t lock; /* guards the rest, and is held while a record is written */
    json_t *all;          /* oldest first */
    char running[SMRF_TRAINING_ID_LENGTH + 1]; /* "" where none is, or it has been cancelled */
    bool ending;                               /* it has had its last update */
    const char *stage;
    double share;
};

smrf_job_status_t smrf_training_status(const json_t *record)
{
    int status = 0;
    while (status < SMRF_JOB_CANCELLED &&
           strcmp(smrf_job_status_names[status], smrf_json_string_of(record, "status")) != 0)
        status++;
    return (smrf_job_status_t)status;
}

static smrf_status_t locate(size_t *index, smrf_error_t *error,
                            const smrf_training_records_t *records, const char *id)
{
    for (*index = 0; *index < json_array_size(records->all); ++*index)
        if (strcmp(smrf_json_string_of(json_array_get(records->all, *index), "id"), id) == 0)
            return SMRF_OK;
    return smrf_fail(error, SMRF_NOT_FOUND, "unknown_training",
                     "there is no training \"%.80s\"; GET /v1/trainings lists them", id);
}

static smrf_status_t path_of(char path[PATH_MAX], smrf_error_t *error,
                             const smrf_training_records_t *records, const json_t *record)
{
    return smrf_path_format(path, error, "%s/%s.json", records->folder,
                            smrf_json_string_of(record, "id"));
}

static smrf_status_t save(smrf_error_t *error, const smrf_training_records_t *records,
                          json_t *record)
{
    char path[PATH_MAX];
    const smrf_status_t status = path_of(path, error, records, record);
    return status == SMRF_OK ? smrf_json_file_write(error, path, record) : status;
}

/* The record in memory changes only once its file has. */
static smrf_status_t change(smrf_error_t *error, smrf_training_records_t *records, size_t index,
                            json_t *members)
{
    json_t *changed = json_copy(json_array_get(records->all, index));
    const smrf_status_t status = json_object_update_new(changed, members) == 0
                                     ? save(error, records, changed)
                                     : smrf_fail_memory(error);
    if (status == SMRF_OK)
        json_array_set(records->all, index, changed);
    json_decref(changed);
    return status;
}

static json_t *copy_with_progress(const smrf_training_records_t *records, size_t index)
{
    json_t *copy = json_deep_copy(json_array_get(records->all, index));
    const smrf_job_status_t status = smrf_training_status(copy);
    const bool running = status == SMRF_JOB_RUNNING;
    json_t *members =
        json_pack("{sf ss?}", "progress", running ? records->share : status == SMRF_JOB_DONE,
                  "stage", running ? records->stage : NULL);
    if (json_object_update_new(copy, members) == 0)
        return copy;
    json_decref(copy);
    return NULL;
}

static json_int_t number_of(const json_t *record)
{
    return json_integer_value(json_object_get(record, "number"));
}

static void load(smrf_training_records_t *records, const char *path)
{
    json_t *record;
    smrf_error_t error;
    char own_path[PATH_MAX];
    if (smrf_json_file_read(&record, &error, path) != SMRF_OK ||
        path_of(own_path, &error, records, record) != SMRF_OK || strcmp(own_path, path) != 0) {
        smrf_log(SMRF_LOG_ERROR, "training_damaged", "%s cannot be read, and is left out", path);
        json_decref(record);
        return;
    }
    if (smrf_training_status(record) == SMRF_JOB_RUNNING)
        json_object_set_new(record, "status", json_string("queued"));
    size_t index = json_array_size(records->all);
    while (index > 0 && number_of(json_array_get(records->all, index - 1)) > number_of(record))
        index--;
    json_array_insert_new(records->all, index, record);
}

static void load_file(void *records, const char *name)
{
    char path[PATH_MAX];
    smrf_error_t ignored;
    if (smrf_path_format(path, &ignored, "%s/%s.json", ((smrf_training_records_t *)records)->folder,
                         name) == SMRF_OK)
        load(records, path);
}

smrf_status_t smrf_training_records_open(smrf_training_records_t **opened, smrf_error_t *error,
                                         const char *data_dir)
{
    smrf_training_records_t *records = *opened = calloc(1, sizeof *records);
    if (!records)
        return smrf_fail_memory(error);
    pthread_mutex_init(&records->lock, NULL);
    records->all = json_array();
    const smrf_status_t status =
        records->all ? smrf_path_format(records->folder, error, "%s/trainings", data_dir)
                     : smrf_fail_memory(error);
    if (status == SMRF_OK)
        smrf_folder_each(records->folder, ".json", load_file, records);
    return status;
}

void smrf_training_records_close(smrf_training_records_t *records)
{
    if (!records)
        return;
    json_decref(records->all);
    pthread_mutex_destroy(&records->lock);
    free(records);
}

static void count_locked(int counts[SMRF_JOB_STATUS_COUNT], const smrf_training_records_t *records)
{
    memset(counts, 0, SMRF_JOB_STATUS_COUNT * sizeof *counts);
    for (size_t i = 0; i < json_array_size(records->all); i++)
        counts[smrf_training_status(json_array_get(records->all, i))]++;
}

void smrf_training_count(int counts[SMRF_JOB_STATUS_COUNT], smrf_training_records_t *records)
{
    pthread_mutex_lock(&records->lock);
    count_locked(counts, records);
    pthread_mutex_unlock(&records->lock);
}

static smrf_status_t append(smrf_error_t *error, smrf_training_records_t *records, json_t *members)
{
    int counts[SMRF_JOB_STATUS_COUNT];
    count_locked(counts, records);
    if (counts[SMRF_JOB_QUEUED] + counts[SMRF_JOB_RUNNING] >= MAX_UNFINISHED)
        return smrf_fail(error, SMRF_CONFLICT, "too_many_trainings",
                         "%d trainings are waiting already; cancel some, or wait", MAX_UNFINISHED);
    uint8_t random[SMRF_TRAINING_ID_LENGTH / 2];
    char id[SMRF_TRAINING_ID_LENGTH + 1];
    randombytes_buf(random, sizeof random);
    const json_t *newest = json_array_get(records->all, json_array_size(records->all) - 1);
    json_t *fresh = json_pack("{ss ss sI so sn sn si sn}", "id",
                              sodium_bin2hex(id, sizeof id, random, sizeof random), "status",
                              "queued", "number", number_of(newest) + 1, "created_at",
                              smrf_json_now(), "started_at", "finished_at", "attempts", 0, "error");
    smrf_status_t status = json_object_update(fresh, members) == 0 ? save(error, records, fresh)
                                                                   : smrf_fail_memory(error);
    if (status == SMRF_OK && json_array_append(records->all, fresh) != 0)
        status = smrf_fail_memory(error);
    json_decref(fresh);
    return status;
}

/* Ends a call that has the lock and gives a record. */
static smrf_status_t give(json_t **record, smrf_error_t *error, smrf_training_records_t *records,
                          size_t index, smrf_status_t status)
{
    *record = status == SMRF_OK ? copy_with_progress(records, index) : NULL;
    pthread_mutex_unlock(&records->lock);
    return status == SMRF_OK && !*record ? smrf_fail_memory(error) : status;
}

static bool repeats(const json_t *members, const json_t *record)
{
    return *smrf_json_string_of(members, "key") &&
           json_equal(json_object_get(members, "key"), json_object_get(record, "key")) &&
           json_equal(json_object_get(members, "created_by"),
                      json_object_get(record, "created_by"));
}

smrf_status_t smrf_training_add(json_t **record, smrf_error_t *error,
                                smrf_training_records_t *records, json_t *members)
{
    pthread_mutex_lock(&records->lock);
    const size_t count = json_array_size(records->all);
    size_t index = 0;
    while (index < count && !repeats(members, json_array_get(records->all, index)))
        index++;
    const smrf_status_t status = index == count ? append(error, records, members) : SMRF_OK;
    json_decref(members);
    return give(record, error, records, index, status);
}

smrf_status_t smrf_training_find(json_t **record, smrf_error_t *error,
                                 smrf_training_records_t *records, const char *id)
{
    size_t index;
    pthread_mutex_lock(&records->lock);
    const smrf_status_t status = locate(&index, error, records, id);
    return give(record, error, records, index, status);
}

json_t *smrf_training_list(smrf_training_records_t *records, int limit)
{
    json_t *list = json_array();
    pthread_mutex_lock(&records->lock);
    for (size_t i = json_array_size(records->all); list && i-- > 0 && limit-- > 0;) {
        if (json_array_append_new(list, copy_with_progress(records, i)) != 0) {
            json_decref(list);
            list = NULL;
        }
    }
    pthread_mutex_unlock(&records->lock);
    return list;
}

/* Finds a training whose status is one of these bits. verb completes the message. */
static smrf_status_t locate_in(size_t *index, smrf_error_t *error,
                               const smrf_training_records_t *records, const char *id,
                               unsigned statuses, const char *verb)
{
    const smrf_status_t status = locate(index, error, records, id);
    const smrf_job_status_t now = smrf_training_status(json_array_get(records->all, *index));
    if (status != SMRF_OK || statuses >> now & 1)
        return status;
    return smrf_fail(error, SMRF_CONFLICT, "wrong_training_status",
                     "training %s has the status %s, and so cannot be %s", id,
                     smrf_job_status_names[now], verb);
}

smrf_status_t smrf_training_requeue(smrf_error_t *error, smrf_training_records_t *records,
                                    const char *id, json_t *members)
{
    size_t index;
    pthread_mutex_lock(&records->lock);
    smrf_status_t status = locate_in(&index, error, records, id, 1u << SMRF_JOB_DONE, "compared");
    if (status == SMRF_OK &&
        json_object_update_new(members, json_pack("{ss sn si sn}", "status", "queued",
                                                  "finished_at", "attempts", 0, "error")) != 0)
        status = smrf_fail_memory(error);
    if (status == SMRF_OK)
        status = change(error, records, index, json_incref(members));
    pthread_mutex_unlock(&records->lock);
    json_decref(members);
    return status;
}

/* A training that has made its model stays done, whatever becomes of a later comparison. */
static json_t *ending_of(const json_t *record, smrf_job_status_t status, json_t *problem)
{
    const bool has_model = *smrf_json_string_of(record, "version");
    return json_pack("{ss so so? sn}", "status",
                     smrf_job_status_names[has_model ? SMRF_JOB_DONE : status], "finished_at",
                     smrf_json_now(), "error", problem, "comparing");
}

smrf_status_t smrf_training_cancel(smrf_error_t *error, smrf_training_records_t *records,
                                   const char *id)
{
    size_t index;
    pthread_mutex_lock(&records->lock);
    const bool running = strcmp(records->running, id) == 0;
    smrf_status_t status = locate_in(&index, error, records, id,
                                     ~(1u << SMRF_JOB_DONE | 1u << SMRF_JOB_FAILED), "cancelled");
    const json_t *record = json_array_get(records->all, index);
    if (status == SMRF_OK && running && records->ending)
        status = smrf_fail(error, SMRF_CONFLICT, "wrong_training_status",
                           "training %s is just finishing, and so cannot be cancelled", id);
    if (status == SMRF_OK && smrf_training_status(record) != SMRF_JOB_CANCELLED)
        status = change(error, records, index, ending_of(record, SMRF_JOB_CANCELLED, NULL));
    if (status == SMRF_OK && running) {
        *records->running = 0;
        atomic_store(&records->stop, true);
    }
    pthread_mutex_unlock(&records->lock);
    return status;
}

smrf_status_t smrf_training_delete(smrf_error_t *error, smrf_training_records_t *records,
                                   const char *id)
{
    size_t index;
    char path[PATH_MAX];
    pthread_mutex_lock(&records->lock);
    smrf_status_t status = locate_in(&index, error, records, id,
                                     ~(1u << SMRF_JOB_QUEUED | 1u << SMRF_JOB_RUNNING), "deleted");
    if (status == SMRF_OK)
        status = path_of(path, error, records, json_array_get(records->all, index));
    if (status == SMRF_OK)
        status = smrf_file_remove(error, path);
    if (status == SMRF_OK)
        json_array_remove(records->all, index);
    pthread_mutex_unlock(&records->lock);
    return status;
}

static json_int_t attempts_of(const json_t *record)
{
    return json_integer_value(json_object_get(record, "attempts"));
}

smrf_status_t smrf_training_take(json_t **record, smrf_error_t *error,
                                 smrf_training_records_t *records)
{
    size_t index = 0;
    pthread_mutex_lock(&records->lock);
    const json_t *next;
    while ((next = json_array_get(records->all, index)) &&
           smrf_training_status(next) != SMRF_JOB_QUEUED)
        index++;
    if (!next)
        return give(record, error, records, index,
                    smrf_fail(error, SMRF_NOT_FOUND, "no_training", "no training is waiting"));
    snprintf(records->running, sizeof records->running, "%s", smrf_json_string_of(next, "id"));
    records->ending = false;
    records->stage = NULL;
    records->share = 0;
    atomic_store(&records->stop, false);
    if (atomic_load(&records->interrupted)) /* read second, so that no interruption is lost */
        atomic_store(&records->stop, true);
    const smrf_status_t status =
        change(error, records, index,
               json_pack("{ss so sI}", "status", "running", "started_at", smrf_json_now(),
                         "attempts", attempts_of(next) + 1));
    if (status != SMRF_OK)
        *records->running = 0;
    return give(record, error, records, index, status);
}

const atomic_bool *smrf_training_stop_flag(const smrf_training_records_t *records)
{
    return &records->stop;
}

void smrf_training_interrupt(smrf_training_records_t *records)
{
    atomic_store(&records->interrupted, true);
    atomic_store(&records->stop, true);
}

void smrf_training_set_progress(smrf_training_records_t *records, const char *stage, double share)
{
    pthread_mutex_lock(&records->lock);
    records->stage = stage;
    records->share = share > records->share ? share : records->share;
    pthread_mutex_unlock(&records->lock);
}

smrf_status_t smrf_training_update(smrf_error_t *error, smrf_training_records_t *records,
                                   json_t *members, bool last)
{
    size_t index;
    pthread_mutex_lock(&records->lock);
    const smrf_status_t status =
        locate(&index, error, records, records->running) == SMRF_OK
            ? change(error, records, index, json_incref(members))
            : smrf_fail(error, SMRF_CANCELLED, "cancelled", "the training was cancelled");
    records->ending = last;
    pthread_mutex_unlock(&records->lock);
    json_decref(members);
    return status;
}

static json_t *problem_of(const smrf_error_t *failure)
{
    smrf_buffer_t text = {0};
    smrf_problem_write(&text, failure);
    json_t *problem = json_loadb((const char *)text.data, text.size, 0, NULL);
    smrf_buffer_release(&text);
    return problem;
}

void smrf_training_finish(smrf_training_records_t *records, const smrf_error_t *failure)
{
    size_t index;
    smrf_error_t error;
    pthread_mutex_lock(&records->lock);
    if (locate(&index, &error, records, records->running) == SMRF_OK) {
        json_t *record = json_array_get(records->all, index);
        json_t *members =
            failure && atomic_load(&records->interrupted)
                ? json_pack("{ss sI}", "status", "queued", "attempts", attempts_of(record) - 1)
                : ending_of(record, failure ? SMRF_JOB_FAILED : SMRF_JOB_DONE,
                            failure ? problem_of(failure) : NULL);
        /* On a full disk it must still end for those who wait. */
        json_object_update_new(record, members);
        if (save(&error, records, record) != SMRF_OK)
            smrf_log(SMRF_LOG_ERROR, "training_unsaved", "%s", error.detail);
    }
    *records->running = 0;
    pthread_mutex_unlock(&records->lock);
}
