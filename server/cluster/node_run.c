/* A worker node's side of the calls that gateway_calls.c answers.
 *
 * Where the bucket fails this node, the frames go through the gateway instead. So only the gateway
 * ever declares a job damaged, and a node with the wrong s3-url costs time and nothing else. */
#include "host/log.h"
#include "server/cluster/node.h"

#include <stdio.h>

#define START_TRIES 2
#define FINISH_TRIES 10 /* a gateway that stays away must not hold up the others' jobs */
#define PAUSE_MS 250

/* Takes the reference to head. parts may be NULL. Time spent reconnecting to NATS is no try. */
static bool call_gateway(smrf_buffer_t *answer, smrf_puller_t *puller, json_t *head,
                         const smrf_parts_t *parts, int tries)
{
    smrf_node_t *node = puller->node;
    char subject[SMRF_SUBJECT_BYTES];
    snprintf(subject, sizeof subject, "%s.call.%s", node->broker.name, puller->store);
    smrf_buffer_t pack = {0};
    smrf_pack_write(&pack, head, parts);
    const smrf_bytes_t bytes = smrf_buffer_bytes(&pack);
    bool answered = false;
    while (!pack.failed) {
        answered = smrf_http_rpc_call(answer, &puller->http, bytes) ||
                   smrf_nats_rpc_call(answer, &puller->nats, subject, bytes) == NATS_OK;
        tries -=
            atomic_load(&node->draining) || !natsConnection_IsReconnecting(node->broker.connection);
        if (answered || !tries || !smrf_thread_group_sleep(&node->threads, PAUSE_MS))
            break;
    }
    smrf_buffer_release(&pack);
    return answered;
}

static json_t *run_call(const char *kind, const smrf_job_run_t *run)
{
    return json_pack("{ss ss ss}", "call", kind, "id", run->id.job, "run", run->id.run);
}

static bool is_refusal(const smrf_pack_t *answer)
{
    return json_object_get(answer->head, "refused");
}

/* A fault of this node's own, whatever its status: another node may do better. */
static void blame_node(smrf_job_run_t *run, const smrf_error_t *error)
{
    run->summary = smrf_failure_summary(error);
    json_object_set_new(run->summary, "passing", json_true());
}

/* NULL on failure, with a summary in run where there is something to report. */
static const smrf_held_model_t *hold_model(smrf_puller_t *puller, smrf_job_run_t *run,
                                           const smrf_pack_t *inputs)
{
    smrf_registry_t *models = puller->node->runner.server->models;
    const char *name = smrf_pack_text(inputs, "model");
    const char *version = smrf_pack_text(inputs, "model_version");
    const smrf_held_model_t *held = NULL;
    smrf_error_t error;
    if (smrf_registry_hold_version(&held, &error, models, name, version) == SMRF_OK)
        return held;

    smrf_pack_t answer = {0};
    json_t *call =
        json_pack("{ss ss ss}", "call", "model", "model", name, "model_version", version);
    if (call_gateway(&puller->answer, puller, call, NULL, 1) &&
        smrf_pack_parse(&answer, &error, smrf_buffer_bytes(&puller->answer)) == SMRF_OK) {
        const smrf_bytes_t file = smrf_parts_take(&answer.parts, "model");
        if (!file.data)
            run->summary = json_incref(json_object_get(answer.head, "summary"));
        else if (smrf_registry_add_version(&held, &error, models, name, version, file) != SMRF_OK)
            blame_node(run, &error);
        else
            atomic_fetch_add(&puller->node->fetched_models, 1);
    }
    smrf_pack_release(&answer);
    return held;
}

/* Returns whether status is a success. */
static bool note_bucket(smrf_node_t *node, smrf_status_t status, const smrf_error_t *error)
{
    const bool failed = status != SMRF_OK;
    if (!atomic_exchange(&node->bucket_failing, failed) && failed)
        smrf_log(SMRF_LOG_WARNING, "bucket_failed", "%s; going through the gateway", error->detail);
    atomic_fetch_add(&node->relayed, failed);
    return !failed;
}

static bool download(smrf_puller_t *puller, const smrf_job_run_t *run, json_t *stored)
{
    smrf_blob_t blob = smrf_run_blob(&run->id, SMRF_JOB_INPUTS);
    smrf_error_t error;
    smrf_blob_from_json(&blob, stored);
    smrf_buffer_clear(&puller->inputs);
    smrf_status_t status =
        smrf_bucket_read(&puller->inputs, &error, puller->node->bucket, puller->store, &blob);
    if (status == SMRF_OK && !smrf_blob_matches(&blob, smrf_buffer_bytes(&puller->inputs)))
        status = smrf_fail(&error, SMRF_INTERNAL, "job_damaged", "%s does not match its checksum",
                           blob.name);
    return note_bucket(puller->node, status, &error);
}

typedef enum {
    START_REFUSED,
    START_UNKNOWN, /* the run may have begun, and there are no inputs */
    START_RELAYED, /* the inputs came from the gateway */
    START_DIRECT,  /* from the bucket */
} start_t;

static start_t start_run(smrf_puller_t *puller, const smrf_job_run_t *run, bool direct)
{
    json_t *call = run_call("start", run);
    json_object_set_new(call, "bucket", json_boolean(direct));
    if (!call_gateway(&puller->inputs, puller, call, NULL, START_TRIES))
        return START_UNKNOWN;
    smrf_pack_t answer = {0};
    smrf_error_t error;
    smrf_pack_parse(&answer, &error, smrf_buffer_bytes(&puller->inputs));
    json_t *stored = direct ? json_object_get(answer.head, "stored") : NULL;
    const start_t start = is_refusal(&answer)             ? START_REFUSED
                          : !stored                       ? START_RELAYED
                          : download(puller, run, stored) ? START_DIRECT
                                                          : START_UNKNOWN;
    smrf_pack_release(&answer);
    return start;
}

static void compute(smrf_puller_t *puller, smrf_job_run_t *run)
{
    smrf_job_request_t loaded = {0};
    smrf_error_t error;
    if (smrf_job_request_parse(&loaded, &error, smrf_buffer_bytes(&puller->inputs)) != SMRF_OK) {
        blame_node(run, &error); /* the gateway wrote them, so this program may be older */
    } else if ((loaded.model = hold_model(puller, run, &loaded.pack))) {
        loaded.request.model = loaded.model->model;
        smrf_runner_compute(run, &loaded.request);
    }
    smrf_job_request_release(&loaded);
}

/* What to tell the gateway of the result in the bucket; NULL where it is not there. */
static json_t *upload(smrf_puller_t *puller, const smrf_job_run_t *run, smrf_bytes_t result)
{
    smrf_blob_t blob = smrf_run_blob(&run->id, SMRF_JOB_RESULT);
    blob.size = (int64_t)result.size;
    blob.checksum = smrf_checksum(0, result);
    smrf_error_t error;
    const smrf_status_t status =
        smrf_bucket_write(&error, puller->node->bucket, puller->store, blob.name, &result, 1);
    return note_bucket(puller->node, status, &error) ? smrf_blob_to_json(&blob) : NULL;
}

static void finish_run(smrf_puller_t *puller, const smrf_job_run_t *run, bool direct)
{
    const bool succeeded = run->summary && !json_object_get(run->summary, "problem");
    const smrf_bytes_t result = smrf_buffer_bytes(&run->result);
    json_t *stored = succeeded && direct ? upload(puller, run, result) : NULL;
    const smrf_parts_t parts = {.count = succeeded && !stored,
                                .items = {{"result", .bytes = result}}};
    json_t *call = run_call("finish", run);
    if (run->summary)
        json_object_set(call, "summary", run->summary);
    if (stored)
        json_object_set_new(call, "stored", stored);

    /* A refusal means that the gateway could not even record the run's end, as on a full disk. */
    bool recorded = false;
    for (int tries = 0; !recorded && tries < FINISH_TRIES; tries++) {
        if ((tries && !smrf_thread_group_sleep(&puller->node->threads, PAUSE_MS)) ||
            !call_gateway(&puller->answer, puller, json_incref(call), &parts, FINISH_TRIES))
            break;
        smrf_pack_t answer = {0};
        smrf_error_t error;
        recorded =
            smrf_pack_parse(&answer, &error, smrf_buffer_bytes(&puller->answer)) == SMRF_OK &&
            !is_refusal(&answer);
        smrf_pack_release(&answer);
    }
    json_decref(call);
    atomic_fetch_add(&puller->node->delivered,
                     recorded && run->summary && !smrf_summary_is_passing(run->summary));
}

bool smrf_puller_run(smrf_puller_t *puller, const char *id, bool suspect)
{
    smrf_job_run_t run;
    smrf_runner_enter(&puller->node->runner, &run, id, suspect);
    start_t start = start_run(puller, &run, puller->node->bucket);
    if (start == START_UNKNOWN && puller->node->bucket)
        start = start_run(puller, &run, false);
    if (start >= START_RELAYED) {
        compute(puller, &run);
        finish_run(puller, &run, start == START_DIRECT);
    } else if (start == START_UNKNOWN) {
        call_gateway(&puller->answer, puller, run_call("finish", &run), NULL, 1);
    }
    const bool faultless = !smrf_summary_is_passing(run.summary);
    smrf_runner_leave(&run);
    smrf_job_run_release(&run);
    return faultless;
}
