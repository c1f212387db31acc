/* The gateway's second half: it answers workers. Each call and each answer is a pack.
 *
 *   {"call": "start", "id"}                      the job's stored inputs, or {"refused": true}
 *   {"call": "model", "model", "model_version"}  the part "model", or {"problem"}
 *   {"call": "finish", "id", "summary"}          with the part "result"; {} once it is stored
 *
 * A finish with no summary gives the job back. */
#include "server/cluster/gateway.h"
#include "server/cluster/http_rpc.h"
#include "server/cluster/nats_rpc.h"
#include "server/jobs/running/runner.h"

#include <string.h>

#define IDLE_MS 60000
#define PACK_TYPE "application/octet-stream"

typedef struct {
    smrf_gateway_t *gateway;
    smrf_buffer_t answer;
    char begun[SMRF_JOB_ID_LENGTH + 1]; /* the job that the answer hands over, or "" */
} call_t;

static void refuse(call_t *call)
{
    smrf_buffer_release(&call->answer);
    smrf_pack_write(&call->answer, json_pack("{sb}", "refused", true), NULL);
}

static bool finish_job(call_t *call, const char *id, const json_t *summary, smrf_bytes_t result)
{
    const bool recorded = smrf_jobs_finish(call->gateway->jobs, id, summary, result);
    smrf_thread_group_wake(&call->gateway->broker.thread);
    return recorded;
}

static void answer_start(call_t *call, const char *id)
{
    smrf_jobs_t *jobs = call->gateway->jobs;
    smrf_job_t job;
    smrf_error_t error;
    if (atomic_load(&call->gateway->draining) || smrf_jobs_begin(jobs, &job, id) != SMRF_OK) {
        refuse(call);
    } else if (smrf_store_read(&call->answer, &error, jobs->store, id, SMRF_JOB_INPUTS) ==
               SMRF_OK) {
        memcpy(call->begun, job.id, sizeof call->begun);
    } else {
        json_t *summary = smrf_failure_summary(&error);
        finish_job(call, id, summary, (smrf_bytes_t){0});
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
        smrf_pack_write(&call->answer, smrf_failure_summary(&error), NULL);
    } else {
        const smrf_parts_t parts = {.count = 1,
                                    .items = {{"model", .bytes = {held->file, held->file_size}}}};
        smrf_pack_write(&call->answer, json_object(), &parts);
    }
    smrf_registry_release(held);
}

static void answer_finish(call_t *call, const char *id, smrf_pack_t *question)
{
    const json_t *summary = json_object_get(question->head, "summary");
    const smrf_bytes_t result = smrf_parts_take(&question->parts, "result");
    const bool whole = !summary || result.size || json_object_get(summary, "problem");
    if (whole && finish_job(call, id, summary, result))
        smrf_pack_write(&call->answer, json_object(), NULL);
    else
        refuse(call);
}

static void answer(call_t *call, smrf_bytes_t bytes)
{
    smrf_pack_t question = {0};
    smrf_error_t error;
    const bool readable = smrf_pack_parse(&question, &error, bytes) == SMRF_OK;
    const char *kind = readable ? smrf_pack_text(&question, "call") : "";
    const char *id = smrf_pack_text(&question, "id");
    if (strcmp(kind, "start") == 0)
        answer_start(call, id);
    else if (strcmp(kind, "model") == 0)
        answer_model(call, smrf_pack_text(&question, "model"),
                     smrf_pack_text(&question, "model_version"));
    else if (strcmp(kind, "finish") == 0)
        answer_finish(call, id, &question);
    else
        refuse(call);
    smrf_pack_release(&question);
}

static void answer_over_nats(smrf_gateway_t *gateway, smrf_nats_rpc_t *rpc, natsMsg *first)
{
    call_t call = {.gateway = gateway};
    smrf_buffer_t question = {0};
    if (smrf_nats_rpc_accept(&question, rpc, first) == NATS_OK) {
        answer(&call, smrf_buffer_bytes(&question));
        if (!call.answer.failed &&
            smrf_nats_rpc_send(rpc, smrf_buffer_bytes(&call.answer)) != NATS_OK && *call.begun)
            finish_job(&call, call.begun, NULL, (smrf_bytes_t){0});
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
static smrf_status_t answer_over_http(smrf_exchange_t *exchange, smrf_error_t *error)
{
    const smrf_jobs_t *jobs = smrf_server_state(exchange->server, &smrf_jobs_module);
    call_t call = {.gateway = jobs->backend_state};
    answer(&call, (smrf_bytes_t){exchange->body, exchange->body_size});
    return smrf_reply_buffer(exchange, error, 200, PACK_TYPE, &call.answer);
}

static const smrf_route_doc_t call_doc = {
    .summary = "For a cluster's workers alone, whose key comes to them over NATS",
    .body = "Binary",
    .body_type = PACK_TYPE,
    .reply = "Binary",
    .reply_type = PACK_TYPE};

static const smrf_route_t routes[] = {
    {"POST", SMRF_HTTP_RPC_PATH, SMRF_ROLE_WORKER, SMRF_BODY_LARGE, SMRF_ON_DISK, answer_over_http,
     &call_doc},
};

const smrf_module_t smrf_gateway_module = {SMRF_ROUTES(routes)};
