#include "server/jobs/running/runner.h"

#include "core/base/clock.h"
#include "core/select/descriptor.h"
#include "proto/api/problem.h"
#include "proto/bytes/base64.h"
#include "server/infer/infer.h"
#include "server/jobs/job_request.h"

#include <string.h>

int smrf_runner_threads(const smrf_server_t *server)
{
    const int workers = server->settings->workers;

    /* A thread spends longer on a bucket than on a disk, and meanwhile another feeds its worker. */
    return *server->settings->s3_url ? 3 * workers + 1 : workers + 1 + workers / 2;
}

static bool is_passing(const smrf_error_t *error)
{
    static const char *const codes[] = {"memory_budget_exceeded", "file_error", "store_error",
                                        "store_damaged"};
    for (size_t i = 0; i < sizeof codes / sizeof *codes; i++)
        if (strcmp(error->code, codes[i]) == 0)
            return true;
    return error->status == SMRF_NO_MEMORY || error->status == SMRF_NO_SPACE ||
           error->status == SMRF_BUSY;
}

json_t *smrf_failure_summary(const smrf_error_t *error)
{
    return json_pack("{s{si ss so} sb}", "problem", "status", smrf_http_status(error->status),
                     "code", error->code, "detail", smrf_json_text(error->detail), "passing",
                     is_passing(error));
}

bool smrf_summary_is_passing(const json_t *summary)
{
    return json_is_true(json_object_get(summary, "passing"));
}

/* Takes over both. NULL where memory ran out, now or for either. */
static json_t *with_item(json_t *list, json_t *item)
{
    if (json_array_append_new(list, item) == 0)
        return list;
    json_decref(list);
    return NULL;
}

static json_t *classes_present(const smrf_answer_t *answer)
{
    bool present[UINT8_MAX + 1] = {0};
    for (int i = 0; i < answer->result.segment_count; i++)
        present[answer->result.segment_labels[i]] = true;
    json_t *names = json_array();
    for (int i = 0; i < answer->result.class_count; i++)
        if (present[i])
            names = with_item(names, json_string(answer->model->class_names[i]));
    return names;
}

static json_t *descriptor_of(const smrf_answer_t *answer)
{
    uint8_t descriptor[SMRF_MAX_DESCRIPTOR_BYTES];
    const size_t size =
        smrf_descriptor_make(descriptor, answer->left, answer->result.labels, answer->model);
    smrf_buffer_t text = {0};
    smrf_base64_encode(&text, (smrf_bytes_t){descriptor, size});
    json_t *value = text.failed ? NULL : json_stringn((const char *)text.data, text.size);
    smrf_buffer_release(&text);
    return value;
}

/* An object of a finer class is listed under its group too. model is the one that has the groups.
 */
static json_t *objects_present(const smrf_answer_t *answer, const smrf_model_t *model)
{
    json_t *list = json_array();
    for (int i = 0; i < answer->result.object_count; i++) {
        const smrf_object_t *object = &answer->result.objects[i];
        const char *names[] = {answer->model->class_names[object->label],
                               model->class_names[model->fine.group_of[object->label]]};
        for (int k = 0; k <= (answer->model == model->fine_view); k++)
            list = with_item(list, json_pack("[so]", names[k],
                                             object->distance_m > 0 ? json_real(object->distance_m)
                                                                    : json_null()));
    }
    return list;
}

/* NULL where memory runs out, since a job with half a summary would be missing from searches. */
static json_t *summarise(const smrf_answer_t *answer, const smrf_model_t *model)
{
    const smrf_result_t *result = &answer->result;
    json_t *summary = json_pack("{so so}", "objects", objects_present(answer, model), "descriptor",
                                descriptor_of(answer));
    int failed = 0;
    if (result->camera.baseline_m > 0)
        failed |= json_object_set_new(summary, "camera", smrf_camera_json(&result->camera));
    if (result->segment_labels) {
        failed |= json_object_set_new(summary, "classes", classes_present(answer));
        failed |= json_object_set_new(summary, "uncertainty", json_real(result->uncertainty));
    }
    if (failed)
        json_decref(summary);
    return failed ? NULL : summary;
}

static void compute(smrf_task_t *task, smrf_worker_t *worker)
{
    smrf_job_run_t *run = task->data;
    const double queue_ms = smrf_now_ms() - run->queued_ms;
    const smrf_artifact_t *result_json = &smrf_artifacts[0];
    smrf_request_t request = *run->request;
    smrf_job_request_want(&request);

    smrf_answer_t answer;
    smrf_error_t error;
    smrf_buffer_clear(&run->result);
    smrf_status_t status = smrf_worker_run(&answer, &error, run->runner->server, worker, &request);
    answer.queue_ms = queue_ms;
    if (status == SMRF_OK)
        status = smrf_artifact_write(&run->result, &error, worker->workspace, result_json, &answer);
    if (status == SMRF_OK && !(run->summary = summarise(&answer, request.model)))
        status = smrf_fail_memory(&error);
    if (status != SMRF_OK && status != SMRF_CANCELLED)
        run->summary = smrf_failure_summary(&error);
}

static void wake_owner(smrf_task_t *task)
{
    smrf_job_run_t *run = task->data;
    sem_post(&run->finished);
}

static bool must_wait(const smrf_runner_t *runner, const smrf_job_run_t *run)
{
    for (const smrf_job_run_t *earlier = runner->runs; earlier != run; earlier = earlier->next)
        if (earlier->alone || run->alone)
            return true;
    return false;
}

void smrf_runner_enter(smrf_runner_t *runner, smrf_job_run_t *run, const char *id, bool suspect)
{
    *run = (smrf_job_run_t){.id = smrf_run_id_create(id), .alone = suspect, .runner = runner};
    run->task = (smrf_task_t){compute, wake_owner, wake_owner, run, .lane = SMRF_LANE_BACKLOG};
    pthread_mutex_lock(&runner->lock);
    smrf_job_run_t **link = &runner->runs;
    while (*link)
        link = &(*link)->next;
    *link = run;
    while (must_wait(runner, run))
        pthread_cond_wait(&runner->changed, &runner->lock);
    pthread_mutex_unlock(&runner->lock);
}

void smrf_runner_leave(smrf_job_run_t *run)
{
    smrf_runner_t *runner = run->runner;
    pthread_mutex_lock(&runner->lock);
    smrf_job_run_t **link = &runner->runs;
    while (*link != run)
        link = &(*link)->next;
    *link = run->next;
    pthread_cond_broadcast(&runner->changed);
    pthread_mutex_unlock(&runner->lock);
}

static bool submit(smrf_job_run_t *run)
{
    smrf_runner_t *runner = run->runner;
    pthread_mutex_lock(&runner->lock);
    atomic_store(&run->task.cancel, false);
    const bool submitted = !runner->draining && !run->cancelled &&
                           smrf_queue_submit(runner->server->queues[SMRF_ON_WORKER], &run->task);
    pthread_mutex_unlock(&runner->lock);
    return submitted;
}

void smrf_runner_compute(smrf_job_run_t *run, const smrf_request_t *request)
{
    sem_init(&run->finished, 0, 0);
    run->request = request;
    run->queued_ms = smrf_now_ms();
    while (submit(run)) {
        while (sem_wait(&run->finished) != 0)
            continue;
        /* A run that an interactive request has interrupted starts over. */
        if (run->summary || !atomic_load(&run->task.cancel))
            break;
    }
    sem_destroy(&run->finished);
}

void smrf_job_run_release(smrf_job_run_t *run)
{
    json_decref(run->summary);
    smrf_buffer_release(&run->result);
}

static void withdraw(smrf_runner_t *runner, smrf_job_run_t *run)
{
    if (smrf_queue_withdraw(runner->server->queues[SMRF_ON_WORKER], &run->task))
        wake_owner(&run->task);
}

void smrf_runner_cancel(smrf_runner_t *runner, const char *id)
{
    pthread_mutex_lock(&runner->lock);
    for (smrf_job_run_t *run = runner->runs; run; run = run->next) {
        if (!id || strcmp(run->id.job, id) == 0) {
            run->cancelled = true;
            atomic_store(&run->task.cancel, true);
            withdraw(runner, run);
        }
    }
    pthread_mutex_unlock(&runner->lock);
}

void smrf_runner_drain(smrf_runner_t *runner)
{
    pthread_mutex_lock(&runner->lock);
    runner->draining = true;
    for (smrf_job_run_t *run = runner->runs; run; run = run->next)
        withdraw(runner, run);
    pthread_mutex_unlock(&runner->lock);
}

bool smrf_runner_is_busy(smrf_runner_t *runner)
{
    pthread_mutex_lock(&runner->lock);
    const bool busy = runner->runs;
    pthread_mutex_unlock(&runner->lock);
    return busy;
}
