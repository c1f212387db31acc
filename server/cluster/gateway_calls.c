/* The gateway's second half: it answers worker nodes. Each call and each answer is a pack, and
 * repeating a call does no harm.
 *
 *   {"call": "start", "id", "run", "bucket"}
 *       The job's stored inputs. A node that has the bucket may get {"stored": [size, checksum]}.
 *   {"call": "model", "model", "model_version"}
 *       The part "model", or a failure's {"summary"}.
 *   {"call": "finish", "id", "run", "summary"}, with the part "result" or with "stored"
 *       {} once it is recorded. With no summary it gives the job back.
 *
 * Any may get {"refused": true}. */
#include "server/cluster/gateway.h"
#include "server/cluster/http_rpc.h"
#include "server/cluster/nats_rpc.h"
#include "server/jobs/running/runner.h"

#include <string.h>

#define IDLE_MS 60000

typedef struct {
    smrf_gateway_t *gateway;
    smrf_pack_t question;
    smrf_buffer_t answer;
} call_t;

static void refuse(call_t *call)
{
    smrf_buffer_release(&call->answer);
    smrf_pack_write(&call->answer, json_pack("{sb}", "refused", true), NULL);
}

static bool finish_run(call_t *call, const smrf_run_id_t *id, const json_t *summary,
                       smrf_bytes_t result, const smrf_blob_t *uploaded)
{
    const bool recorded = smrf_jobs_finish(call->gateway->jobs, id, summary, result, uploaded);
    smrf_thread_group_wake(&call->gateway->broker.thread);
    return recorded;
}

/* A node takes the model from the inputs, so a relabelled job's get a head that names its new one.
 */
static smrf_status_t read_inputs(smrf_buffer_t *out, smrf_error_t *error, smrf_store_t *store,
                                 const smrf_job_t *job)
{
    if (!job->relabelled)
        return smrf_store_read(out, error, store, job->id, SMRF_JOB_INPUTS);
    smrf_buffer_t stored = {0};
    smrf_pack_t pack = {0};
    smrf_status_t status = smrf_store_read(&stored, error, store, job->id, SMRF_JOB_INPUTS);
    if (status == SMRF_OK)
        status = smrf_pack_parse(&pack, error, smrf_buffer_bytes(&stored));
    if (status == SMRF_OK) {
        smrf_pack_write(out,
                        json_pack("{ss ss ss}", "model", job->model, "model_version",
                                  job->model_version, "options", smrf_pack_text(&pack, "options")),
                        &pack.parts);
        status = smrf_buffer_check(out, error);
    }
    smrf_pack_release(&pack);
    smrf_buffer_release(&stored);
    return status;
}

static void answer_start(call_t *call, const smrf_run_id_t *id)
{
    smrf_jobs_t *jobs = call->gateway->jobs;
    smrf_job_t job;
    smrf_error_t error;
    if (atomic_load(&call->gateway->draining)) {
        finish_run(call, id, NULL, (smrf_bytes_t){0}, NULL); /* the call may be a repeat */
        refuse(call);
    } else if (smrf_jobs_begin(jobs, &job, id) != SMRF_OK) {
        refuse(call);
    } else if (json_is_true(json_object_get(call->question.head, "bucket")) && !job.relabelled &&
               smrf_store_inputs_are_in_bucket(jobs->store, &job)) {
        smrf_pack_write(&call->answer,
                        json_pack("{so}", "stored", smrf_blob_to_json(&job.files[SMRF_JOB_INPUTS])),
                        NULL);
    } else if (read_inputs(&call->answer, &error, jobs->store, &job) != SMRF_OK) {
        json_t *summary = smrf_failure_summary(&error);
        finish_run(call, id, summary, (smrf_bytes_t){0}, NULL);
        json_decref(summary);
        refuse(call);
    }
}

static void answer_model(call_t *call, const char *name, const char *version)
{
    const smrf_held_model_t *held = NULL;
    smrf_error_t error;
    if (!smrf_name_is_valid(name) || !smrf_name_is_valid(version)) {
        refuse(call);
    } else if (smrf_registry_hold_version(&held, &error, call->gateway->jobs->server->models, name,
                                          version) != SMRF_OK) {
        smrf_pack_write(&call->answer, json_pack("{so}", "summary", smrf_failure_summary(&error)),
                        NULL);
    } else {
        const smrf_parts_t parts = {.count = 1,
                                    .items = {{"model", .bytes = {held->file, held->file_size}}}};
        smrf_pack_write(&call->answer, json_object(), &parts);
    }
    smrf_registry_release(held);
}

static void answer_finish(call_t *call, const smrf_run_id_t *id)
{
    const json_t *summary = json_object_get(call->question.head, "summary");
    const smrf_bytes_t result = smrf_parts_take(&call->question.parts, "result");
    smrf_blob_t stored = {0};
    smrf_blob_from_json(&stored, json_object_get(call->question.head, "stored"));
    const smrf_blob_t *uploaded = call->gateway->jobs->bucket && stored.size > 0 ? &stored : NULL;
    const bool whole = !summary || result.size || uploaded || json_object_get(summary, "problem");
    if (whole && finish_run(call, id, summary, result, uploaded))
        smrf_pack_write(&call->answer, json_object(), NULL);
    else
        refuse(call);
}

static void answer(call_t *call, smrf_bytes_t bytes)
{
    smrf_pack_t *question = &call->question;
    smrf_error_t error;
    const bool readable = smrf_pack_parse(question, &error, bytes) == SMRF_OK;
    const char *kind = readable ? smrf_pack_text(question, "call") : "";
    smrf_run_id_t id;
    const bool names_run =
        smrf_run_id_parse(&id, smrf_pack_text(question, "id"), smrf_pack_text(question, "run"));
    if (strcmp(kind, "start") == 0 && names_run)
        answer_start(call, &id);
    else if (strcmp(kind, "model") == 0)
        answer_model(call, smrf_pack_text(question, "model"),
                     smrf_pack_text(question, "model_version"));
    else if (strcmp(kind, "finish") == 0 && names_run)
        answer_finish(call, &id);
    else
        refuse(call);
    smrf_pack_release(question);
}

static void answer_over_nats(smrf_gateway_t *gateway, smrf_nats_rpc_t *rpc, natsMsg *first)
{
    call_t call = {.gateway = gateway};
    smrf_buffer_t question = {0};
    if (smrf_nats_rpc_accept(&question, rpc, first) == NATS_OK) {
        answer(&call, smrf_buffer_bytes(&question));
        if (!call.answer.failed)
            smrf_nats_rpc_send(rpc, smrf_buffer_bytes(&call.answer));
    }
    smrf_buffer_release(&question);
    smrf_buffer_release(&call.answer);
}

void *smrf_gateway_answer_calls(void *state)
{
    smrf_gateway_t *gateway = state;
    smrf_nats_rpc_t rpc = {0};
    const bool opened = smrf_nats_rpc_open(&rpc, &gateway->broker) == NATS_OK;
    while (opened && !natsConnection_IsClosed(gateway->broker.connection)) {
        natsMsg *first = NULL;
        if (natsSubscription_NextMsg(&first, gateway->calls, IDLE_MS) == NATS_OK)
            answer_over_nats(gateway, &rpc, first);
    }
    smrf_nats_rpc_close(&rpc);
    nats_ReleaseThreadMemory();
    return NULL;
}

/* Only a gateway's tickets give the key away, so no other daemon's caller gets this far. */
smrf_status_t smrf_gateway_answer_http(smrf_exchange_t *exchange, smrf_error_t *error)
{
    call_t call = {.gateway = exchange->state};
    answer(&call, (smrf_bytes_t){exchange->body, exchange->body_size});
    return smrf_reply_buffer(exchange, error, 200, SMRF_HTTP_RPC_TYPE, &call.answer);
}
