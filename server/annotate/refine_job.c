/* POST /v1/jobs/{id}/refine. */
#include "server/annotate/annotate.h"
#include "server/infer/infer.h"

typedef struct {
    char outputs[128];
} query_t;

const smrf_field_t smrf_refine_fields[] = {
    {"outputs", SMRF_FIELD_TEXT, offsetof(query_t, outputs), "As for /v1/infer, but for rectified",
     .max = sizeof((query_t *)0)->outputs - 1},
    {0},
};

static smrf_status_t find_frame(smrf_refinement_t *refinement, smrf_error_t *error,
                                smrf_exchange_t *exchange)
{
    const smrf_job_t *job = &refinement->job;
    refinement->frame = smrf_snapshots_find(exchange->server, job->id);
    if (refinement->frame)
        return SMRF_OK;
    smrf_job_request_t loaded = {0};
    smrf_status_t status = smrf_job_request_load(&loaded, error, exchange->server, job);
    if (status == SMRF_OK)
        status =
            smrf_snapshots_compute(&refinement->frame, error, exchange, job->id, &loaded.request);
    smrf_job_request_release(&loaded);
    return status;
}

smrf_status_t smrf_refinement_run(smrf_refinement_t *refinement, smrf_error_t *error,
                                  smrf_exchange_t *exchange)
{
    smrf_hints_t *hints = &refinement->hints;
    smrf_status_t status = smrf_annotate_open(&refinement->job, error, exchange);
    if (status == SMRF_OK)
        status = find_frame(refinement, error, exchange);
    if (status == SMRF_OK)
        status = smrf_hints_parse(hints, error, (smrf_bytes_t){exchange->body, exchange->body_size},
                                  smrf_cached_frame_model(refinement->frame));
    if (status == SMRF_OK)
        status = smrf_snapshots_refine(&refinement->answer, error, exchange, refinement->frame,
                                       hints->items, hints->count);
    return status;
}

void smrf_refinement_release(smrf_refinement_t *refinement, smrf_server_t *server)
{
    smrf_hints_release(&refinement->hints);
    smrf_snapshots_release(server, refinement->frame);
}

static smrf_status_t read_query(smrf_request_t *request, smrf_error_t *error,
                                const smrf_exchange_t *exchange, const smrf_artifact_t *artifact)
{
    query_t query;
    smrf_status_t status =
        smrf_exchange_fields(exchange, error, smrf_refine_fields, &query, NULL, NULL);
    if (status == SMRF_OK && smrf_exchange_query(exchange, "outputs"))
        status =
            smrf_fields_set(&request->options, error, smrf_option_fields, "outputs", query.outputs);
    smrf_request_want(request, artifact);
    if (status == SMRF_OK && (request->metric || request->want & SMRF_WANT_RECTIFIED))
        return smrf_fail(error, SMRF_UNUSABLE, "output_unavailable",
                         "hints do not change %s; get it from /v1/jobs/{id}/{artifact}",
                         artifact->want ? artifact->name : "the rectified pair");
    return status;
}

smrf_status_t smrf_refine_job(smrf_exchange_t *exchange, smrf_error_t *error)
{
    const char *name = smrf_exchange_path(exchange, "artifact");
    const smrf_artifact_t *artifact = smrf_artifacts;
    smrf_request_t request = {.options = smrf_options_default()};
    smrf_refinement_t refinement = {0};
    smrf_status_t status = name ? smrf_artifact_find(&artifact, error, name) : SMRF_OK;
    if (status == SMRF_OK)
        status = read_query(&request, error, exchange, artifact);
    if (status == SMRF_OK)
        status = smrf_refinement_run(&refinement, error, exchange);
    refinement.answer.outputs = request.options.outputs;
    if (status == SMRF_OK)
        status = smrf_reply_artifact(exchange, error, artifact, &refinement.answer);
    smrf_refinement_release(&refinement, exchange->server);
    return status;
}
