#include "server/infer/infer.h"

#include "core/base/clock.h"
#include "server/metrics.h"

smrf_status_t smrf_worker_run(smrf_answer_t *answer, smrf_error_t *error, smrf_server_t *server,
                              smrf_worker_t *worker, const smrf_request_t *request)
{
    smrf_request_t cancellable = *request;
    cancellable.cancel = worker->cancel;
    smrf_request_cost_t cost;
    const unsigned begun = smrf_json_work_begin();
    smrf_status_t status = smrf_request_check(&cost, error, &cancellable);
    if (status == SMRF_OK)
        status = smrf_worker_reserve(worker, error, cost.bytes);
    if (status == SMRF_OK)
        status = smrf_request_run(answer, error, worker->workspace, &cancellable);
    const smrf_status_t ended = smrf_json_work_end(error, begun, status);
    if (ended != SMRF_OK || status != SMRF_OK)
        return ended;
    const smrf_result_t *result = &answer->result;
    smrf_metrics_stage(server->metrics, "decode", answer->decode_ms);
    smrf_metrics_stage(server->metrics, "compute", result->compute_ms);
    for (int i = 0; i < result->stage_count; i++)
        smrf_metrics_stage(server->metrics, result->stages[i].name, result->stages[i].ms);
    return SMRF_OK;
}

smrf_status_t smrf_reply_artifact(smrf_exchange_t *exchange, smrf_error_t *error,
                                  const smrf_artifact_t *artifact, const smrf_answer_t *answer)
{
    const double start_ms = smrf_now_ms();
    smrf_buffer_t file = {0};
    smrf_status_t status =
        smrf_artifact_write(&file, error, exchange->worker->workspace, artifact, answer);
    if (status == SMRF_OK)
        status = smrf_reply_buffer(exchange, error, 200, artifact->media_type, &file);
    smrf_buffer_release(&file);
    smrf_metrics_stage(exchange->server->metrics, "encode", smrf_now_ms() - start_ms);
    /* A picture has no other place for them. */
    for (int i = 0; status == SMRF_OK && artifact->want && i < answer->result.warning_count; i++)
        smrf_reply_header(exchange, "X-Stereomrf-Warning", "%s", answer->result.warnings[i]);
    return status;
}

smrf_status_t smrf_exchange_infer(smrf_exchange_t *exchange, smrf_error_t *error,
                                  smrf_request_t *request, smrf_answer_fn *reply, const void *data)
{
    smrf_server_t *server = exchange->server;
    smrf_lookup_t found = {0};
    smrf_answer_t answer;
    smrf_status_t status =
        smrf_lookup_request(&found, error, server->models, server->cameras, request);
    if (status == SMRF_OK)
        status = smrf_worker_run(&answer, error, server, exchange->worker, request);
    if (status == SMRF_OK) {
        answer.queue_ms = exchange->queue_ms;
        smrf_metrics_stage(server->metrics, "queue", answer.queue_ms);
        status = reply(exchange, error, &answer, data);
    }
    smrf_lookup_release(&found);
    return status;
}

static smrf_status_t reply_with(smrf_exchange_t *exchange, smrf_error_t *error,
                                const smrf_answer_t *answer, const void *artifact)
{
    return smrf_reply_artifact(exchange, error, artifact, answer);
}

static smrf_status_t infer(smrf_exchange_t *exchange, smrf_error_t *error)
{
    const char *name = smrf_exchange_path(exchange, "artifact");
    const smrf_artifact_t *artifact = smrf_artifacts;
    smrf_parts_t parts = {0};
    smrf_request_t request = {.parts = &parts};
    smrf_status_t status = name ? smrf_artifact_find(&artifact, error, name) : SMRF_OK;
    if (status == SMRF_OK)
        status =
            smrf_exchange_fields(exchange, error, smrf_option_fields, &request.options, NULL, NULL);
    if (status == SMRF_OK)
        status = smrf_parts_parse(&parts, error, smrf_exchange_header(exchange, "Content-Type"),
                                  (smrf_bytes_t){exchange->body, exchange->body_size});
    if (status == SMRF_OK) {
        smrf_request_want(&request, artifact);
        status = smrf_exchange_infer(exchange, error, &request, reply_with, artifact);
    }
    smrf_parts_release(&parts);
    return status;
}

static const smrf_route_doc_t infer_doc = {.summary = "Labels, disparity and beliefs for one pair",
                                           .query = {smrf_option_fields},
                                           .body = "Pair",
                                           .body_type = SMRF_MULTIPART_TYPE,
                                           .reply = "Result"};
static const smrf_route_doc_t artifact_doc = {.summary = "One file of the result for one pair",
                                              .query = {smrf_option_fields},
                                              .body = "Pair",
                                              .body_type = SMRF_MULTIPART_TYPE,
                                              .reply = SMRF_REPLY_ARTIFACT};

static const smrf_route_t routes[] = {
    {"POST", "/v1/infer", SMRF_ROLE_UPLOAD, SMRF_BODY_LARGE, SMRF_ON_WORKER, infer, &infer_doc},
    {"POST", "/v1/infer/{artifact}", SMRF_ROLE_UPLOAD, SMRF_BODY_LARGE, SMRF_ON_WORKER, infer,
     &artifact_doc},
};

const smrf_module_t smrf_infer_module = {SMRF_ROUTES(routes)};
