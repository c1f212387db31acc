/* Applying hints to a job's saved labels, and POST /v1/jobs/{id}/refine. */
#include "server/annotate/annotate.h"
#include "server/infer/infer.h"

#include <stdio.h>
#include <stdlib.h>

typedef struct {
    char outputs[128];
} query_t;

const smrf_field_t smrf_refine_fields[] = {
    {"outputs", SMRF_FIELD_TEXT, offsetof(query_t, outputs),
     "As for /v1/infer, but for rectified and free_space",
     .max = sizeof((query_t *)0)->outputs - 1},
    {0},
};

static void destroy(void *data)
{
    smrf_refinement_t *refinement = data;
    smrf_hints_release(&refinement->hints);
    smrf_hints_release(&refinement->saved_hints);
    smrf_buffer_release(&refinement->job_labels);
    smrf_job_request_release(&refinement->inputs);
    smrf_snapshots_release(refinement->server, refinement->frame);
    smrf_corrections_release(&refinement->corrections);
    free(refinement);
}

smrf_status_t smrf_refinement_open(smrf_exchange_t *exchange, smrf_error_t *error)
{
    smrf_refinement_t *refinement = exchange->data = calloc(1, sizeof *refinement);
    if (!refinement)
        return smrf_fail_memory(error);
    exchange->release = destroy;
    refinement->server = exchange->server;
    smrf_job_t job;
    const smrf_status_t status = smrf_annotate_open(&job, error, exchange);
    return status == SMRF_OK ? smrf_corrections_load(&refinement->corrections, error,
                                                     smrf_jobs_store(exchange->server), job.id)
                             : status;
}

/* A job may be labelled again, by another version. */
static const char *frame_key(char key[SMRF_SNAPSHOT_KEY_BYTES], const smrf_job_t *job)
{
    snprintf(key, SMRF_SNAPSHOT_KEY_BYTES, "%s %s", job->id, job->model_version);
    return key;
}

smrf_status_t smrf_refinement_fetch(smrf_refinement_t *refinement, smrf_error_t *error)
{
    const smrf_job_t *job = &refinement->corrections.job;
    char key[SMRF_SNAPSHOT_KEY_BYTES];
    refinement->frame = smrf_snapshots_find(refinement->server, frame_key(key, job));
    if (refinement->frame)
        return SMRF_OK;
    const smrf_status_t status = smrf_job_stored_map(
        &refinement->job_labels, error, smrf_jobs_store(refinement->server), job->id, "labels.png");
    return status == SMRF_OK || status == SMRF_NOT_FOUND /* a job need not have labels */
               ? smrf_job_request_load(&refinement->inputs, error, refinement->server, job)
               : status;
}

smrf_status_t smrf_refinement_run(smrf_answer_t *answer, smrf_error_t *error,
                                  smrf_exchange_t *exchange)
{
    smrf_refinement_t *refinement = exchange->data;
    const smrf_corrections_t *corrections = &refinement->corrections;
    smrf_hints_t *hints = &refinement->hints, *saved = &refinement->saved_hints;
    char key[SMRF_SNAPSHOT_KEY_BYTES];
    /* The pair was accepted once, and a later release's stricter check must not lock it away. */
    refinement->inputs.request.options.check_pair = false;
    smrf_status_t status =
        refinement->frame
            ? SMRF_OK
            : smrf_snapshots_reopen(&refinement->frame, error, exchange,
                                    frame_key(key, &corrections->job), &refinement->inputs.request,
                                    smrf_buffer_bytes(&refinement->job_labels));
    if (status != SMRF_OK)
        return status;
    const smrf_model_t *model = smrf_cached_frame_model(refinement->frame);
    status =
        smrf_hints_parse(hints, error, (smrf_bytes_t){exchange->body, exchange->body_size}, model);
    if (status == SMRF_OK && corrections->pack.head)
        status = smrf_hints_read(saved, error, corrections->pack.head, model);
    if (status != SMRF_OK)
        return status;
    const smrf_saved_files_t files = {corrections->labels, corrections->base, saved->items,
                                      saved->count};
    return smrf_snapshots_resume(answer, error, exchange, refinement->frame, &files, hints->items,
                                 hints->count);
}

static smrf_status_t read_query(smrf_request_t *request, const smrf_artifact_t **found,
                                smrf_error_t *error, const smrf_exchange_t *exchange)
{
    const char *name = smrf_exchange_path(exchange, "artifact");
    *request = (smrf_request_t){.options = smrf_options_default()};
    smrf_status_t status = smrf_artifact_find(found, error, name ? name : smrf_artifacts->name);
    if (status != SMRF_OK)
        return status;
    const smrf_artifact_t *artifact = *found;
    query_t query;
    status = smrf_exchange_fields(exchange, error, smrf_refine_fields, &query, NULL, NULL);
    if (status == SMRF_OK && smrf_exchange_query(exchange, "outputs"))
        status =
            smrf_fields_set(&request->options, error, smrf_option_fields, "outputs", query.outputs);
    smrf_request_want(request, artifact);
    const bool of_depth = request->metric && !(request->want & SMRF_WANT_OBJECTS);
    if (status == SMRF_OK &&
        (of_depth || request->want & (SMRF_WANT_RECTIFIED | SMRF_WANT_FREE_SPACE)))
        return smrf_fail(error, SMRF_UNUSABLE, "output_unavailable",
                         "hints do not change %s; get it from /v1/jobs/{id}/{artifact}",
                         artifact->want ? artifact->name : "the rectified pair or the free space");
    return status;
}

static smrf_status_t reply_refined(smrf_exchange_t *exchange, smrf_error_t *error)
{
    const smrf_artifact_t *artifact;
    smrf_request_t request;
    smrf_answer_t answer;
    smrf_status_t status = read_query(&request, &artifact, error, exchange);
    if (status == SMRF_OK)
        status = smrf_refinement_run(&answer, error, exchange);
    const smrf_refinement_t *refinement = exchange->data;
    if (status == SMRF_OK && request.want & SMRF_WANT_OBJECTS)
        status =
            smrf_snapshots_correct_objects(&answer, error, exchange, refinement->frame,
                                           refinement->hints.edits, refinement->hints.edit_count);
    answer.outputs = request.options.outputs;
    return status == SMRF_OK ? smrf_reply_artifact(exchange, error, artifact, &answer) : status;
}

smrf_status_t smrf_refine_job(smrf_exchange_t *exchange, smrf_error_t *error)
{
    smrf_status_t status = smrf_refinement_open(exchange, error);
    if (status == SMRF_OK)
        status = smrf_refinement_fetch(exchange->data, error);
    return status == SMRF_OK ? smrf_exchange_then(exchange, SMRF_ON_WORKER, reply_refined) : status;
}
