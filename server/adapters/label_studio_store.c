#include "server/adapters/label_studio_store.h"

#include "host/log.h"
#include "proto/label_studio/annotation.h"
#include "server/annotate/import/import.h"

#include <sodium.h>
#include <stdio.h>

/* The client of the jobs, and the start of their author. No token can have a space in its name. */
#define STUDIO "Label Studio"
#define LOCAL_FILES "/local-files/?d="
#define KEY_BYTES 16

typedef struct {
    const smrf_ls_submission_t *submission;
    const smrf_held_model_t *held;
    smrf_ls_config_t config;
    smrf_corrections_t corrections;
    smrf_job_classes_t classes;
    smrf_painter_t painter;
} storing_t;

/* The image's path, without a query that may be a signature. The caller curl_frees it. */
static char *name_of(const char *url)
{
    const char *local = strstr(url, LOCAL_FILES), *scheme = strstr(url, "://");
    const char *path = local ? local + strlen(LOCAL_FILES) : scheme ? scheme + strlen("://") : url;
    path += scheme && !local ? strcspn(path, "/") : 0;
    path += strspn(path, "/");
    const size_t length = strcspn(path, local ? "&" : "?");
    return length && length <= SMRF_MAX_FRAME_NAME && strncmp(url, "data:", strlen("data:")) != 0
               ? curl_easy_unescape(NULL, path, (int)length, NULL)
               : NULL;
}

/* By content, since a signed URL changes. */
static void make_key(char key[2 * KEY_BYTES + 1], const storing_t *storing)
{
    char text[2 * SMRF_MAX_NAME];
    uint8_t hash[KEY_BYTES];
    crypto_generichash_state state;
    crypto_generichash_init(&state, NULL, 0, sizeof hash);
    const int size =
        snprintf(text, sizeof text, "%lld %d %s", smrf_ls_id_of(storing->submission->project),
                 storing->config.finer, storing->submission->model);
    crypto_generichash_update(&state, (const uint8_t *)text, (size_t)size + 1);
    for (int side = 0; side < 2; side++) {
        const smrf_buffer_t *image = &storing->submission->fetcher->images[side];
        crypto_generichash_update(&state, image->data, image->size);
    }
    crypto_generichash_final(&state, hash, sizeof hash);
    sodium_bin2hex(key, 2 * KEY_BYTES + 1, hash, sizeof hash);
}

static smrf_status_t add_job(smrf_job_t *job, smrf_error_t *error, const storing_t *storing,
                             const smrf_ls_task_t *task)
{
    const smrf_ls_submission_t *submission = storing->submission;
    smrf_options_t options = smrf_options_default();
    snprintf(options.model, sizeof options.model, "%s", storing->held->name);
    snprintf(options.classes, sizeof options.classes, "%s",
             storing->config.finer ? storing->held->model->fine.name : "");
    const char *camera =
        task->camera ? task->camera : submission->server->settings->label_studio_camera;
    smrf_status_t status =
        *camera ? smrf_fields_set(&options, error, smrf_option_fields, "camera", camera) : SMRF_OK;

    char key[2 * KEY_BYTES + 1], metadata[128], *name = name_of(task->images[0]);
    make_key(key, storing);
    snprintf(metadata, sizeof metadata, "{\"label_studio\":{\"project\":%lld,\"task\":%lld}}",
             smrf_ls_id_of(submission->project), task->id);
    smrf_parts_t parts = {0};
    for (int side = 0; side < 2 && status == SMRF_OK; side++)
        status = smrf_parts_add(&parts, error, side ? "right" : "left", side ? NULL : name,
                                smrf_buffer_bytes(&submission->fetcher->images[side]));
    if (status == SMRF_OK)
        status = smrf_jobs_add(job, error, submission->server,
                               &(smrf_own_job_t){STUDIO, key, metadata, &options, &parts});
    smrf_parts_release(&parts);
    curl_free(name);
    return status;
}

static smrf_status_t find_job(smrf_job_t *job, smrf_error_t *error, const storing_t *storing)
{
    const smrf_ls_submission_t *submission = storing->submission;
    const char *id =
        json_string_value(json_object_get(json_object_get(submission->task, "data"), "job"));
    if (id && smrf_store_find(job, error, smrf_jobs_store(submission->server), id) == SMRF_OK)
        return SMRF_OK;
    smrf_ls_task_t task;
    smrf_status_t status = smrf_ls_task_read(&task, error, submission->task, &storing->config,
                                             submission->server->settings->label_studio_right_key);
    if (status == SMRF_OK)
        status = smrf_ls_fetch_pair(submission->fetcher, error, task.images, task.id);
    return status == SMRF_OK ? add_job(job, error, storing, &task) : status;
}

static int64_t time_in(const json_t *object, const char *name)
{
    const char *text = json_string_value(json_object_get(object, name));
    int64_t ns = 0;
    return text && smrf_timestamp_parse(&ns, &(smrf_error_t){0}, name, text) == SMRF_OK ? ns : 0;
}

/* Whether someone has corrected the job here since the annotation was made. */
static bool is_outdated(const json_t *annotation, const smrf_corrections_t *corrections)
{
    const smrf_bytes_t author = smrf_bytes_of(smrf_pack_text(&corrections->pack, "author"));
    return corrections->pack.head && !smrf_bytes_start_with(author, STUDIO) &&
           time_in(corrections->pack.head, "saved_at") > time_in(annotation, "updated_at");
}

/* An event gives a user's id, and the API an object that has it. */
static void name_author(char author[SMRF_MAX_NAME + 1], const json_t *annotation)
{
    const json_t *user = json_object_get(annotation, "updated_by");
    if (!user || json_is_null(user))
        user = json_object_get(annotation, "completed_by");
    snprintf(author, SMRF_MAX_NAME + 1, STUDIO " user %lld",
             json_is_object(user) ? smrf_ls_id_of(user) : json_integer_value(user));
}

static smrf_status_t save(storing_t *storing, smrf_error_t *error, const smrf_job_t *job)
{
    const smrf_ls_submission_t *submission = storing->submission;
    smrf_store_t *store = smrf_jobs_store(submission->server);
    smrf_status_t status = smrf_corrections_load(&storing->corrections, error, store, job->id);
    if (status == SMRF_OK && is_outdated(submission->annotation, &storing->corrections))
        return smrf_fail(error, SMRF_CONFLICT, "corrections_exist",
                         "job %s has been corrected here since, and is left as it is", job->id);
    if (status == SMRF_OK)
        status = smrf_job_classes_hold(&storing->classes, error, submission->server, job);
    if (status == SMRF_OK)
        status = smrf_painter_init(&storing->painter, error, job->width, job->height);
    if (status == SMRF_OK)
        status = smrf_ls_annotation_paint(
            &storing->painter, error, json_object_get(submission->annotation, "result"),
            &storing->config, storing->held->model, storing->classes.model);
    char author[SMRF_MAX_NAME + 1];
    name_author(author, submission->annotation);
    bool changed = false;
    if (status == SMRF_OK)
        status = smrf_import_labels(&changed, &storing->corrections, error, storing->painter.labels,
                                    author);
    if (status == SMRF_OK && changed) /* else an approval that was withdrawn here would come back */
        status = smrf_import_commit(&storing->corrections, error, store, true, author);
    if (status == SMRF_OK)
        smrf_log_object(SMRF_LOG_INFO, "label_studio_annotation_stored",
                        json_pack("{sI ss sb}", "task", smrf_ls_id_of(submission->task), "job",
                                  job->id, "changed", changed));
    return status;
}

smrf_status_t smrf_ls_submission_store(smrf_error_t *error, const smrf_ls_submission_t *submission)
{
    const char *xml = json_string_value(json_object_get(submission->project, "label_config"));
    if (!xml)
        return smrf_fail(error, SMRF_MALFORMED, "bad_request", "the project has no label_config");
    storing_t storing = {.submission = submission};
    smrf_job_t job;
    smrf_status_t status =
        smrf_registry_hold(&storing.held, error, submission->server->models, submission->model);
    if (status == SMRF_OK)
        status = smrf_ls_config_read(&storing.config, error, xml, storing.held->model);
    if (status == SMRF_OK)
        status = find_job(&job, error, &storing);
    if (status == SMRF_OK)
        status = save(&storing, error, &job);
    smrf_painter_release(&storing.painter);
    smrf_job_classes_release(&storing.classes);
    smrf_corrections_release(&storing.corrections);
    smrf_ls_config_release(&storing.config);
    smrf_registry_release(storing.held);
    return status;
}
