#include "server/jobs/job_request.h"

#include "server/jobs/jobs.h"

smrf_status_t smrf_job_request_parse(smrf_job_request_t *loaded, smrf_error_t *error,
                                     smrf_bytes_t inputs)
{
    const smrf_status_t status = smrf_pack_parse(&loaded->pack, error, inputs);
    if (status != SMRF_OK)
        return status;
    smrf_request_t *request = &loaded->request;
    request->stored_camera = smrf_parts_take(&loaded->pack.parts, SMRF_CAMERA_PART);
    request->model_name = smrf_pack_text(&loaded->pack, "model");
    request->parts = &loaded->pack.parts;
    request->options = smrf_options_default();
    return smrf_options_parse(&request->options, error, smrf_pack_text(&loaded->pack, "options"));
}

smrf_status_t smrf_job_inputs_load(smrf_job_request_t *loaded, smrf_error_t *error,
                                   smrf_store_t *store, const char *id)
{
    const smrf_status_t status = smrf_store_read(&loaded->file, error, store, id, SMRF_JOB_INPUTS);
    return status == SMRF_OK
               ? smrf_job_request_parse(loaded, error, smrf_buffer_bytes(&loaded->file))
               : status;
}

smrf_status_t smrf_job_request_load(smrf_job_request_t *loaded, smrf_error_t *error,
                                    smrf_server_t *server, const smrf_job_t *job)
{
    smrf_status_t status = smrf_job_inputs_load(loaded, error, smrf_jobs_store(server), job->id);
    if (status == SMRF_OK)
        status = smrf_registry_hold_version(&loaded->model, error, server->models, job->model,
                                            job->model_version);
    if (status != SMRF_OK)
        return status;
    loaded->request.model = loaded->model->model;
    loaded->request.model_name = loaded->model->name;
    return SMRF_OK;
}

void smrf_job_request_release(smrf_job_request_t *loaded)
{
    smrf_registry_release(loaded->model);
    smrf_pack_release(&loaded->pack);
    smrf_buffer_release(&loaded->file);
    *loaded = (smrf_job_request_t){0};
}

void smrf_job_request_want(smrf_request_t *request)
{
    request->want = smrf_outputs_want(request->options.outputs);
    if (request->want & (SMRF_WANT_LABELS | SMRF_WANT_BELIEFS))
        request->want |= SMRF_WANT_OBJECTS;
}
