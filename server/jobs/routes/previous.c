/* POST /v1/jobs?previous_job=ID. The state of that job's frame is found first, and is stored among
 * the new job's inputs. So the new job needs no other, and runs again to the same result. */
#include "proto/api/state.h"
#include "proto/bytes/base64.h"
#include "proto/bytes/json_span.h"
#include "server/infer/infer.h"
#include "server/jobs/routes/routes.h"

#include <stdlib.h>

static void destroy(void *data)
{
    smrf_previous_job_t *previous = data;
    smrf_buffer_release(&previous->state);
    free(previous);
}

/* Leaves the state empty where the job's result holds none. */
static smrf_status_t read_state(smrf_previous_job_t *previous, smrf_store_t *store)
{
    smrf_buffer_t result = {0};
    smrf_status_t status =
        smrf_store_read(&result, &previous->error, store, previous->job.id, SMRF_JOB_RESULT);
    const smrf_bytes_t text =
        smrf_json_member(smrf_json_member(smrf_buffer_bytes(&result), "sequence"), "state");
    if (status == SMRF_OK && text.size > 2)
        status = smrf_base64_decode(&previous->state, &previous->error, "the stored state",
                                    (smrf_bytes_t){text.data + 1, text.size - 2});
    smrf_buffer_release(&result);
    return status;
}

/* A frame that has no result, such as a damaged or swapped pair, hands on the state that it was
 * given, as if it had been dropped. */
static smrf_status_t compute_state(smrf_exchange_t *exchange, smrf_error_t *error)
{
    smrf_previous_job_t *previous = exchange->data;
    smrf_job_request_t loaded = {0};
    const smrf_artifact_t *artifact;
    smrf_answer_t answer;
    smrf_status_t status = smrf_artifact_find(&artifact, error, "state.bin");
    if (status == SMRF_OK)
        status = smrf_job_request_load(&loaded, error, exchange->server, &previous->job);
    if (status == SMRF_OK) {
        smrf_request_want(&loaded.request, artifact);
        status =
            smrf_worker_run(&answer, error, exchange->server, exchange->worker, &loaded.request);
        if (status == SMRF_OK) {
            status = smrf_artifact_write(&previous->state, error, exchange->worker->workspace,
                                         artifact, &answer);
        } else if (status == SMRF_MALFORMED || status == SMRF_UNUSABLE ||
                   status == SMRF_UNSUPPORTED) {
            const smrf_bytes_t given = smrf_parts_take(&loaded.pack.parts, SMRF_PREVIOUS_PART);
            smrf_buffer_append(&previous->state, given.data, given.size);
            status = smrf_buffer_check(&previous->state, error);
        }
    }
    smrf_job_request_release(&loaded);
    previous->status = status;
    previous->error = *error;
    return smrf_exchange_then(exchange, SMRF_ON_FRAMES, smrf_job_submit);
}

smrf_status_t smrf_job_submit_after_previous(smrf_exchange_t *exchange, smrf_error_t *error)
{
    const char *id = smrf_exchange_query(exchange, SMRF_PREVIOUS_JOB);
    if (!id || !*id)
        return smrf_job_submit(exchange, error);
    smrf_previous_job_t *previous = exchange->data = calloc(1, sizeof *previous);
    if (!previous)
        return smrf_fail_memory(error);
    exchange->release = destroy;
    previous->status = smrf_job_open(&previous->job, &previous->error, exchange, id);
    if (previous->status == SMRF_OK && previous->job.status == SMRF_JOB_DONE)
        previous->status = read_state(previous, smrf_jobs_store(exchange->server));
    return previous->status == SMRF_OK && !previous->state.size
               ? smrf_exchange_then(exchange, SMRF_ON_WORKER, compute_state)
               : smrf_job_submit(exchange, error);
}
