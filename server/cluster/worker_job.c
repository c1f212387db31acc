/* A worker's side of the calls that gateway_calls.c answers. */
#include "server/cluster/worker.h"

#include <string.h>

#define DELIVERY_TRIES 10 /* a gateway that stays away must not hold up the others' jobs */
#define DELIVERY_PAUSE_MS 250

/* Takes the reference to head. parts may be NULL. */
static bool call_gateway(smrf_buffer_t *answer, smrf_puller_t *puller, json_t *head,
                         const smrf_parts_t *parts)
{
    smrf_buffer_t pack = {0};
    smrf_pack_write(&pack, head, parts);
    const smrf_bytes_t bytes = smrf_buffer_bytes(&pack);
    const bool answered = !pack.failed && (smrf_http_rpc_call(answer, &puller->http, bytes) ||
                                           smrf_nats_rpc_call(answer, &puller->nats,
                                                              puller->gateway, bytes) == NATS_OK);
    smrf_buffer_release(&pack);
    return answered;
}

/* False where the call failed or was refused. Release the answer in any case. */
static bool ask(smrf_pack_t *answer, smrf_puller_t *puller, json_t *head, const smrf_parts_t *parts)
{
    smrf_error_t error;
    return call_gateway(&puller->answer, puller, head, parts) &&
           smrf_pack_parse(answer, &error, smrf_buffer_bytes(&puller->answer)) == SMRF_OK &&
           !json_object_get(answer->head, "refused");
}

/* NULL on failure, with a summary in run if the job is to fail for it. */
static const smrf_held_model_t *borrow_model(smrf_puller_t *puller, smrf_job_run_t *run,
                                             const smrf_pack_t *inputs)
{
    smrf_model_cache_t *cache = &puller->worker->models;
    const char *name = smrf_pack_text(inputs, "model");
    const char *version = smrf_pack_text(inputs, "model_version");
    const smrf_held_model_t *held = smrf_model_cache_borrow(cache, name, version);
    if (held)
        return held;

    smrf_pack_t answer = {0};
    smrf_error_t error;
    json_t *call =
        json_pack("{ss ss ss}", "call", "model", "model", name, "model_version", version);
    if (ask(&answer, puller, call, NULL)) {
        const smrf_bytes_t file = smrf_parts_take(&answer.parts, "model");
        if (!file.data)
            run->summary = json_pack("{sO}", "problem", json_object_get(answer.head, "problem"));
        else if (smrf_model_cache_add(&held, &error, cache, name, file) != SMRF_OK)
            run->summary = smrf_failure_summary(&error);
        else
            atomic_fetch_add(&puller->worker->fetched_models, 1);
    }
    smrf_pack_release(&answer);
    return held;
}

/* False where the gateway did not hand the job over. */
static bool fetch_and_compute(smrf_puller_t *puller, smrf_job_run_t *run)
{
    json_t *call = json_pack("{ss ss}", "call", "start", "id", run->id);
    if (!call_gateway(&puller->inputs, puller, call, NULL))
        return false;
    smrf_job_request_t loaded = {0};
    smrf_error_t error;
    const smrf_status_t status =
        smrf_job_request_parse(&loaded, &error, smrf_buffer_bytes(&puller->inputs));
    const bool handed_over = !json_object_get(loaded.pack.head, "refused");
    const smrf_held_model_t *model = NULL;
    if (status != SMRF_OK) {
        run->summary = smrf_failure_summary(&error);
    } else if (handed_over && (model = borrow_model(puller, run, &loaded.pack))) {
        loaded.request.model = model->model;
        smrf_runner_compute(run, &loaded.request);
    }
    smrf_model_cache_return(&puller->worker->models, model);
    smrf_job_request_release(&loaded);
    return handed_over;
}

static void deliver(smrf_puller_t *puller, const smrf_job_run_t *run)
{
    smrf_cluster_worker_t *worker = puller->worker;
    const smrf_parts_t parts = {.count = 1,
                                .items = {{"result", .bytes = smrf_buffer_bytes(&run->result)}}};
    int tries = 0;
    do {
        smrf_pack_t answer = {0};
        json_t *call =
            json_pack("{ss ss sO*}", "call", "finish", "id", run->id, "summary", run->summary);
        const bool stored = ask(&answer, puller, call, &parts);
        smrf_pack_release(&answer);
        if (stored) {
            atomic_fetch_add(&worker->delivered, run->summary != NULL);
            return;
        }
        tries += !natsConnection_IsReconnecting(worker->broker.connection);
    } while (tries < DELIVERY_TRIES &&
             smrf_thread_group_sleep(&worker->threads, DELIVERY_PAUSE_MS));
}

void smrf_puller_run(smrf_puller_t *puller, const char *id, bool suspect)
{
    smrf_job_run_t run;
    smrf_runner_enter(&puller->worker->runner, &run, id, suspect);
    if (fetch_and_compute(puller, &run))
        deliver(puller, &run);
    smrf_runner_leave(&run);
    smrf_job_run_release(&run);
}
