#include "server/jobs/review/describe.h"

#include "host/log.h"
#include "host/store/descriptors.h"
#include "proto/masks/label_map.h"

#include <semaphore.h>

#define BYTES_PER_PIXEL 48 /* a bound: both views as files and decoded, and the labels */
#define RETRY_MS 2000      /* after a lack of memory, or a bucket that did not answer */

/* Zero-initialise, but for the first two. */
typedef struct {
    smrf_server_t *server;
    const smrf_job_t *job;
    smrf_job_request_t inputs;
    smrf_buffer_t labels; /* a PNG file; empty where the job has none */
    smrf_status_t status;
    smrf_error_t error;
    sem_t finished;
} work_t;

static smrf_status_t read_files(work_t *work, smrf_error_t *error)
{
    const smrf_status_t status = smrf_job_stored_map(
        &work->labels, error, smrf_jobs_store(work->server), work->job->id, "labels.png");
    return status == SMRF_OK || status == SMRF_NOT_FOUND
               ? smrf_job_request_load(&work->inputs, error, work->server, work->job)
               : status;
}

static void release_files(work_t *work)
{
    smrf_job_request_release(&work->inputs);
    smrf_buffer_release(&work->labels);
}

static smrf_status_t describe(const work_t *work, smrf_error_t *error, smrf_worker_t *worker)
{
    const smrf_job_t *job = work->job;
    const smrf_model_t *model = smrf_model_view(work->inputs.request.model, job->classes);
    smrf_arena_t scratch = {0};
    smrf_image_t views[2];
    smrf_map_u8_t labels = {0};
    smrf_status_t status = smrf_worker_reserve(
        worker, error, BYTES_PER_PIXEL * (size_t)job->width * (size_t)job->height);
    if (status == SMRF_OK)
        status = smrf_request_decode_views(views, error, &scratch, &work->inputs.request);
    if (status == SMRF_OK && work->labels.size && model) {
        const smrf_image_file_t file = {"labels.png", smrf_buffer_bytes(&work->labels)};
        labels = smrf_arena_map_u8(&scratch, job->width, job->height);
        status = smrf_label_map_decode(labels, error, &scratch, file, model->class_count);
    }
    if (status == SMRF_OK) {
        uint8_t descriptor[SMRF_MAX_DESCRIPTOR_BYTES];
        const size_t size = smrf_descriptor_make(descriptor, views[0], labels, model);
        status = smrf_store_describe(error, smrf_jobs_store(work->server), job->id,
                                     (smrf_bytes_t){descriptor, size});
    }
    smrf_arena_release(&scratch);
    return status;
}

smrf_status_t smrf_describe_job(smrf_error_t *error, smrf_server_t *server, smrf_worker_t *worker,
                                const smrf_job_t *job)
{
    work_t work = {.server = server, .job = job};
    smrf_status_t status = read_files(&work, error);
    if (status == SMRF_OK)
        status = describe(&work, error, worker);
    release_files(&work);
    return status;
}

static void finish_task(smrf_task_t *task)
{
    work_t *work = task->data;
    sem_post(&work->finished);
}

static void run_task(smrf_task_t *task, smrf_worker_t *worker)
{
    work_t *work = task->data;
    work->status = describe(work, &work->error, worker);
}

/* The files are read here, so that no worker waits for a bucket. */
static void describe_in_backlog(work_t *work)
{
    work->status = read_files(work, &work->error);
    if (work->status == SMRF_OK) {
        smrf_task_t task = {run_task, finish_task, finish_task, work, .lane = SMRF_LANE_BACKLOG};
        work->status = SMRF_CANCELLED;
        sem_init(&work->finished, 0, 0);
        if (smrf_queue_submit(work->server->queues[SMRF_ON_WORKER], &task))
            while (sem_wait(&work->finished) != 0)
                continue;
        sem_destroy(&work->finished);
    }
    release_files(work);
}

void smrf_describe_old_jobs(smrf_server_t *server, smrf_thread_group_t *group)
{
    int described = 0;
    for (int64_t below = INT64_MAX; !smrf_thread_group_stopping(group);) {
        smrf_job_t job;
        int64_t number = below;
        work_t work = {.server = server, .job = &job};
        if (smrf_store_find_undescribed(&job, &number, &work.error, smrf_jobs_store(server)) !=
            SMRF_OK)
            break;
        describe_in_backlog(&work);
        described += work.status == SMRF_OK;
        if (work.status == SMRF_BUSY || work.status == SMRF_NO_MEMORY ||
            work.status == SMRF_CANCELLED)
            smrf_thread_group_sleep(group, RETRY_MS);
        else
            below = number;
    }
    if (described)
        smrf_log(SMRF_LOG_INFO, "jobs_described",
                 "%d older jobs can now be compared by their looks", described);
}
