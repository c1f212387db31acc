/* The gateway's second half: it answers workers. Each call and each answer is a pack.
 *
 *   {"call": "start", "id"}                      the job's stored inputs, or {"refused": true}
 *   {"call": "model", "model", "model_version"}  the part "model", or {"problem"}
 *   {"call": "finish", "id", "summary"}          with the part "result"; {} once it is stored
 *
 * A finish with no summary gives the job back. */
#include "server/cluster/gateway.h"
#include "server/cluster/line.h"
#include "server/jobs/runner.h"

#include <string.h>

#define IDLE_MS 60000
#define KEPT_BYTES ((size_t)4 << 20) /* of a buffer between calls, to spare it page faults */

typedef struct {
    smrf_gateway_t *gateway;
    smrf_line_t line;
    smrf_buffer_t question, inputs;
} clerk_t;

static void refuse(clerk_t *clerk)
{
    smrf_line_send_pack(&clerk->line, json_pack("{sb}", "refused", true), NULL);
}

static bool finish_job(clerk_t *clerk, const char *id, const json_t *summary, smrf_bytes_t result)
{
    const bool recorded = smrf_jobs_finish(clerk->gateway->jobs, id, summary, result);
    smrf_crew_wake(&clerk->gateway->link.keeper);
    return recorded;
}

static void answer_start(clerk_t *clerk, const char *id)
{
    smrf_jobs_t *jobs = clerk->gateway->jobs;
    smrf_job_t job;
    smrf_error_t error;
    smrf_buffer_clear(&clerk->inputs);
    if (atomic_load(&clerk->gateway->draining) || smrf_jobs_begin(jobs, &job, id) != SMRF_OK) {
        refuse(clerk);
    } else if (smrf_store_read(&clerk->inputs, &error, jobs->store, id, SMRF_JOB_INPUTS) !=
               SMRF_OK) {
        json_t *summary = smrf_failure_summary(&error);
        finish_job(clerk, id, summary, (smrf_bytes_t){0});
        json_decref(summary);
        refuse(clerk);
    } else if (smrf_line_send(&clerk->line, smrf_buffer_bytes(&clerk->inputs)) != NATS_OK) {
        finish_job(clerk, id, NULL, (smrf_bytes_t){0});
    }
}

static void answer_model(clerk_t *clerk, const char *name, const char *version)
{
    if (!smrf_name_is_valid(name) || !smrf_name_is_valid(version)) {
        refuse(clerk);
        return;
    }
    const smrf_held_model_t *held = NULL;
    smrf_error_t error;
    if (smrf_registry_hold_version(&held, &error, clerk->gateway->jobs->server->models, name,
                                   version) != SMRF_OK) {
        smrf_line_send_pack(&clerk->line, smrf_failure_summary(&error), NULL);
        return;
    }
    const smrf_parts_t parts = {.count = 1,
                                .items = {{"model", .bytes = {held->file, held->file_size}}}};
    smrf_line_send_pack(&clerk->line, json_object(), &parts);
    smrf_registry_release(held);
}

static void answer_finish(clerk_t *clerk, const char *id, smrf_pack_t *call)
{
    const json_t *summary = json_object_get(call->head, "summary");
    const smrf_bytes_t result = smrf_parts_take(&call->parts, "result");
    const bool whole = !summary || result.size || json_object_get(summary, "problem");
    if (whole && finish_job(clerk, id, summary, result))
        smrf_line_send_pack(&clerk->line, json_object(), NULL);
    else
        refuse(clerk);
}

static void answer(clerk_t *clerk)
{
    smrf_pack_t call = {0};
    smrf_error_t error;
    const bool readable =
        smrf_pack_parse(&call, &error, smrf_buffer_bytes(&clerk->question)) == SMRF_OK;
    const char *kind = readable ? smrf_pack_text(&call, "call") : "",
               *id = smrf_pack_text(&call, "id");
    if (strcmp(kind, "start") == 0)
        answer_start(clerk, id);
    else if (strcmp(kind, "model") == 0)
        answer_model(clerk, smrf_pack_text(&call, "model"), smrf_pack_text(&call, "model_version"));
    else if (strcmp(kind, "finish") == 0)
        answer_finish(clerk, id, &call);
    else
        refuse(clerk);
    smrf_pack_release(&call);
}

static void trim(smrf_buffer_t *buffer)
{
    if (buffer->capacity > KEPT_BYTES)
        smrf_buffer_release(buffer);
}

void *smrf_gateway_answer_calls(void *gateway)
{
    clerk_t clerk = {.gateway = gateway};
    natsConnection *connection = clerk.gateway->link.connection;
    const bool opened = smrf_line_open(&clerk.line, &clerk.gateway->link) == NATS_OK;
    while (opened && !natsConnection_IsClosed(connection)) {
        natsMsg *first = NULL;
        if (natsSubscription_NextMsg(&first, clerk.gateway->calls, IDLE_MS) == NATS_OK &&
            smrf_line_accept(&clerk.question, &clerk.line, first) == NATS_OK)
            answer(&clerk);
        trim(&clerk.question);
        trim(&clerk.inputs);
    }
    smrf_line_close(&clerk.line);
    smrf_buffer_release(&clerk.question);
    smrf_buffer_release(&clerk.inputs);
    nats_ReleaseThreadMemory();
    return NULL;
}
