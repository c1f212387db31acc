/* One call to predict takes its tasks in turn, so it holds one pair and one place in one queue:
 *
 *   start -> next_task -> download (network) -> label (worker) -> next_task ... -> reply
 *
 * A call with prompts has one task, and skips the download where its frame is cached. */
#include "server/adapters/label_studio_predict.h"

#include "core/base/clock.h"
#include "proto/bytes/json.h"
#include "proto/label_studio/prediction.h"
#include "server/adapters/label_studio_fetch.h"
#include "server/annotate/snapshot_cache.h"
#include "server/infer/infer.h"

#include <math.h>
#include <sodium.h>
#include <stdlib.h>
#include <string.h>

/* Label Studio waits 100 s and then drops the whole batch, so a long one is answered in part. */
#define STUDIO_PATIENCE_S 100
#define SHARE_OF_PATIENCE 0.75
#define DIGEST_BYTES 16

typedef char digest_t[2 * DIGEST_BYTES + 1];

typedef struct {
    smrf_server_t *server;
    const smrf_held_model_t *held;
    char version[SMRF_LS_VERSION_BYTES];
    json_t *body;
    const json_t *tasks, *prompts; /* in the body; prompts is NULL for a batch */
    smrf_ls_config_t config;
    smrf_ls_fetcher_t fetcher;
    double stop_ms;
    smrf_buffer_t results, errors; /* the items of the reply's two lists */

    size_t done; /* the rest describe the task at this index */
    smrf_ls_task_t task;
    char *camera;
    digest_t key;
    smrf_cached_frame_t *frame;
} batch_t;

static void hash_texts(digest_t digest, const char *const *texts, int count)
{
    crypto_generichash_state state;
    unsigned char hash[DIGEST_BYTES];
    crypto_generichash_init(&state, NULL, 0, sizeof hash);
    for (int i = 0; i < count; i++) {
        const char *text = texts[i] ? texts[i] : "";
        crypto_generichash_update(&state, (const unsigned char *)text, strlen(text) + 1);
    }
    crypto_generichash_final(&state, hash, sizeof hash);
    sodium_bin2hex(digest, sizeof(digest_t), hash, sizeof hash);
}

/* name may be NULL for the default. With no default either, *text is NULL. */
static smrf_status_t find_camera(char **text, smrf_error_t *error, const smrf_server_t *server,
                                 const char *name)
{
    *text = NULL;
    name = name ? name : server->settings->label_studio_camera;
    if (!*name)
        return SMRF_OK;
    return smrf_camera_store_get(text, error, server->cameras, name);
}

smrf_status_t smrf_ls_hold_model(const smrf_held_model_t **held,
                                 char version[SMRF_LS_VERSION_BYTES], smrf_error_t *error,
                                 const smrf_exchange_t *exchange)
{
    const smrf_server_t *server = exchange->server;
    const smrf_status_t status =
        smrf_registry_hold(held, error, server->models, smrf_exchange_path(exchange, "model"));
    if (status != SMRF_OK)
        return status;
    char *camera;
    smrf_error_t left_to_the_tasks;
    find_camera(&camera, &left_to_the_tasks, server, NULL);
    digest_t digest;
    hash_texts(digest,
               (const char *[]){SMRF_VERSION, camera, server->settings->label_studio_right_key}, 3);
    free(camera);
    snprintf(version, SMRF_LS_VERSION_BYTES, "%s-%s-%.8s", (*held)->name, (*held)->version, digest);
    return SMRF_OK;
}

static void release_batch(void *data)
{
    batch_t *batch = data;
    smrf_snapshots_release(batch->server, batch->frame);
    free(batch->camera);
    smrf_buffer_release(&batch->results);
    smrf_buffer_release(&batch->errors);
    smrf_ls_fetcher_release(&batch->fetcher);
    smrf_ls_config_release(&batch->config);
    json_decref(batch->body);
    smrf_registry_release(batch->held);
    free(batch);
}

static smrf_step_fn next_task;

/* Label Studio needs an entry for every task. An empty list stores nothing, and so leaves the task
 * open to another try. */
static void skip_task(batch_t *batch, const smrf_error_t *error)
{
    const json_t *task = json_array_get(batch->tasks, batch->done);
    smrf_buffer_puts(&batch->results, batch->done++ ? ",[]" : "[]");
    if (!error)
        return;
    const json_int_t id = json_integer_value(json_object_get(task, "id"));
    json_t *report = json_pack("{sI ss so}", "task", id, "code", error->code, "detail",
                               smrf_json_text(error->detail));
    smrf_log_object(SMRF_LOG_WARNING, "label_studio_task_failed", json_deep_copy(report));
    smrf_buffer_puts(&batch->errors, batch->errors.size ? "," : "");
    smrf_json_write(&batch->errors, report);
}

/* Someone is waiting on a prompt, so its failure is the call's. */
static smrf_status_t end_task(smrf_exchange_t *exchange, smrf_error_t *error, smrf_status_t status)
{
    batch_t *batch = exchange->data;
    if (status == SMRF_OK)
        batch->done++;
    else if (batch->prompts || status == SMRF_CANCELLED || status == SMRF_NO_MEMORY)
        return status;
    else
        skip_task(batch, error);
    return smrf_exchange_then(exchange, SMRF_ON_DISK, next_task);
}

static smrf_status_t write_prediction(batch_t *batch, smrf_error_t *error,
                                      const smrf_answer_t *answer, const smrf_ls_prompts_t *prompts)
{
    const smrf_ls_prediction_t prediction = {&batch->config, batch->version, &answer->result,
                                             prompts, answer->model};
    smrf_arena_t scratch = {0};
    smrf_buffer_puts(&batch->results, batch->done ? "," : "");
    const smrf_status_t status =
        smrf_ls_prediction_write(&batch->results, error, &scratch, &prediction);
    smrf_arena_release(&scratch);
    return status;
}

static smrf_status_t answer_prompts(smrf_exchange_t *exchange, smrf_error_t *error)
{
    batch_t *batch = exchange->data;
    smrf_answer_t answer;
    smrf_ls_prompts_t prompts;
    /* Prompts are percentages of a size that only the frame can be trusted for. */
    smrf_status_t status = smrf_snapshots_refine(&answer, error, exchange, batch->frame, NULL, 0);
    if (status == SMRF_OK)
        status = smrf_ls_prompts_read(&prompts, error, batch->prompts, &batch->config,
                                      answer.result.width, answer.result.height);
    if (status == SMRF_OK)
        status = smrf_snapshots_refine(&answer, error, exchange, batch->frame, prompts.hints,
                                       prompts.count);
    if (status == SMRF_OK)
        status = smrf_snapshots_correct_objects(&answer, error, exchange, batch->frame, NULL, 0);
    if (status == SMRF_OK)
        status = write_prediction(batch, error, &answer, &prompts);
    return end_task(exchange, error, status);
}

/* The value of the option `classes`. */
static const char *classes_of(const batch_t *batch)
{
    return batch->config.finer ? batch->held->model->fine.name : "";
}

static smrf_status_t run_pair(smrf_exchange_t *exchange, smrf_error_t *error,
                              const smrf_parts_t *parts)
{
    batch_t *batch = exchange->data;
    smrf_request_t request = {
        .options = smrf_options_default(),
        .model = batch->held->model,
        .model_name = batch->held->name,
        .stored_camera = batch->camera ? smrf_bytes_of(batch->camera) : (smrf_bytes_t){0},
        .parts = parts,
        .want = SMRF_WANT_LABELS | SMRF_WANT_SEGMENTS | SMRF_WANT_BELIEFS | SMRF_WANT_OBJECTS,
    };
    snprintf(request.options.classes, sizeof request.options.classes, "%s", classes_of(batch));
    if (batch->prompts)
        return smrf_snapshots_compute(&batch->frame, error, exchange, batch->key, &request);
    smrf_answer_t answer;
    const smrf_status_t status =
        smrf_worker_run(&answer, error, exchange->server, exchange->worker, &request);
    return status == SMRF_OK ? write_prediction(batch, error, &answer, NULL) : status;
}

static smrf_status_t label(smrf_exchange_t *exchange, smrf_error_t *error)
{
    const batch_t *batch = exchange->data;
    smrf_parts_t parts = {0};
    smrf_status_t status = SMRF_OK;
    for (int side = 0; side < 2 && status == SMRF_OK; side++)
        status = smrf_parts_add(&parts, error, side ? "right" : "left", NULL,
                                smrf_buffer_bytes(&batch->fetcher.images[side]));
    if (status == SMRF_OK)
        status = run_pair(exchange, error, &parts);
    smrf_parts_release(&parts);
    if (status != SMRF_OK && strcmp(error->code, "calibration_required") == 0)
        status = smrf_fail(error, SMRF_UNUSABLE, "calibration_required",
                           "the task names no camera; store one with PUT /v1/cameras/{name}, and "
                           "put its name in the task's data as \"camera\" or in the setting "
                           "label-studio-camera");
    if (status == SMRF_OK && batch->prompts)
        return smrf_exchange_then(exchange, SMRF_ON_WORKER, answer_prompts);
    return end_task(exchange, error, status);
}

static smrf_status_t download(smrf_exchange_t *exchange, smrf_error_t *error)
{
    batch_t *batch = exchange->data;
    const smrf_status_t status =
        smrf_ls_fetch_pair(&batch->fetcher, error, batch->task.images, batch->task.id);
    return status == SMRF_OK ? smrf_exchange_then(exchange, SMRF_ON_WORKER, label)
                             : end_task(exchange, error, status);
}

static smrf_status_t reply(smrf_exchange_t *exchange, smrf_error_t *error)
{
    batch_t *batch = exchange->data;
    const size_t count = json_array_size(batch->tasks), left = count - batch->done;
    if (left > 0) {
        smrf_error_set(error, SMRF_TIMED_OUT, "batch_cut_short",
                       "this task and the %zu after it were not reached; ask for them again",
                       left - 1);
        skip_task(batch, error);
    }
    while (batch->done < count)
        skip_task(batch, NULL);
    smrf_buffer_puts(&batch->results, "],\"errors\":[");
    smrf_buffer_append(&batch->results, batch->errors.data, batch->errors.size);
    smrf_buffer_puts(&batch->results, "]}");
    batch->results.failed |= batch->errors.failed;
    return smrf_reply_buffer(exchange, error, 200, SMRF_JSON_TYPE, &batch->results);
}

static bool must_stop(const batch_t *batch)
{
    const size_t most_bytes = (size_t)batch->server->settings->max_body_mb << 20;
    return batch->done == json_array_size(batch->tasks) ||
           (batch->done > 0 && (smrf_now_ms() > batch->stop_ms || batch->server->draining ||
                                batch->results.size + batch->errors.size > most_bytes));
}

static smrf_status_t next_task(smrf_exchange_t *exchange, smrf_error_t *error)
{
    batch_t *batch = exchange->data;
    if (must_stop(batch))
        return reply(exchange, error);
    free(batch->camera);
    batch->camera = NULL;
    const smrf_ls_task_t *task = &batch->task;
    smrf_status_t status =
        smrf_ls_task_read(&batch->task, error, json_array_get(batch->tasks, batch->done),
                          &batch->config, batch->server->settings->label_studio_right_key);
    if (status == SMRF_OK)
        status = find_camera(&batch->camera, error, batch->server, task->camera);
    if (status != SMRF_OK)
        return end_task(exchange, error, status);
    if (batch->prompts) {
        hash_texts(batch->key,
                   (const char *[]){batch->version, batch->camera, classes_of(batch),
                                    task->images[0], task->images[1]},
                   5);
        batch->frame = smrf_snapshots_find(batch->server, batch->key);
    }
    return batch->frame ? smrf_exchange_then(exchange, SMRF_ON_WORKER, answer_prompts)
                        : smrf_exchange_then(exchange, SMRF_ON_NETWORK, download);
}

static smrf_status_t read_call(batch_t *batch, smrf_error_t *error)
{
    const char *xml = json_string_value(json_object_get(batch->body, "label_config"));
    const json_t *context = json_object_get(json_object_get(batch->body, "params"), "context");
    const json_t *prompts = json_object_get(context, "result");
    batch->tasks = json_object_get(batch->body, "tasks");
    batch->prompts = json_is_array(prompts) ? prompts : NULL;
    if (!xml || !json_is_array(batch->tasks))
        return smrf_fail(error, SMRF_MALFORMED, "bad_request",
                         "the body needs tasks, a list, and label_config, the labelling XML");
    if (batch->prompts && json_array_size(batch->tasks) != 1)
        return smrf_fail(error, SMRF_MALFORMED, "bad_request",
                         "prompts go with one task, but there are %zu",
                         json_array_size(batch->tasks));
    return smrf_ls_config_read(&batch->config, error, xml, batch->held->model);
}

smrf_status_t smrf_ls_predict(smrf_exchange_t *exchange, smrf_error_t *error)
{
    batch_t *batch = exchange->data = calloc(1, sizeof *batch);
    if (!batch)
        return smrf_fail_memory(error);
    exchange->release = release_batch;
    smrf_ls_backend_t *backend = exchange->state;
    const smrf_settings_t *settings = exchange->server->settings;
    batch->server = exchange->server;
    batch->fetcher = (smrf_ls_fetcher_t){
        .settings = settings,
        .hosts = &backend->hosts,
        .cancel = exchange->cancel,
        .held_by_all = &backend->downloaded_bytes,
    };
    batch->stop_ms = smrf_now_ms() - exchange->queue_ms +
                     1e3 * SHARE_OF_PATIENCE * fmin(STUDIO_PATIENCE_S, settings->request_timeout_s);
    smrf_buffer_puts(&batch->results, "{\"results\":[");

    smrf_status_t status = smrf_ls_hold_model(&batch->held, batch->version, error, exchange);
    if (status == SMRF_OK)
        status = smrf_json_parse(&batch->body, error, "the body",
                                 (smrf_bytes_t){exchange->body, exchange->body_size});
    if (status == SMRF_OK)
        status = read_call(batch, error);
    return status == SMRF_OK ? next_task(exchange, error) : status;
}
