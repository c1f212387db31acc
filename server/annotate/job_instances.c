#include "server/annotate/job_instances.h"

#include "core/objects/edit.h"
#include "proto/image/image.h"
#include "server/infer/infer.h"

smrf_status_t smrf_job_instances_load(smrf_job_instances_t *source, smrf_error_t *error,
                                      smrf_server_t *server, const smrf_job_t *job)
{
    smrf_corrections_t corrections = {0};
    smrf_status_t status =
        smrf_corrections_load(&corrections, error, smrf_jobs_store(server), job->id);
    if (status == SMRF_OK && corrections.instances.size) {
        smrf_buffer_append(&source->saved, corrections.instances.data, corrections.instances.size);
        status = smrf_buffer_check(&source->saved, error);
    } else if (status == SMRF_OK) {
        status = smrf_job_request_load(&source->inputs, error, server, job);
    }
    smrf_corrections_release(&corrections);
    return status;
}

void smrf_job_instances_release(smrf_job_instances_t *source)
{
    smrf_buffer_release(&source->saved);
    smrf_job_request_release(&source->inputs);
}

static smrf_status_t decode(smrf_map_u16_t *instances, smrf_error_t *error, smrf_arena_t *scratch,
                            smrf_bytes_t file, smrf_map_u8_t labels)
{
    smrf_label_image_t image;
    const smrf_status_t status =
        smrf_label_image_decode(&image, error, scratch, (smrf_image_file_t){"instances.png", file});
    if (status != SMRF_OK)
        return status;
    *instances = image.ids;
    return image.ids.width == labels.width && image.ids.height == labels.height
               ? SMRF_OK
               : smrf_fail(error, SMRF_INTERNAL, "job_damaged", "its saved objects do not fit it");
}

smrf_status_t smrf_job_instances_make(smrf_map_u16_t *instances, smrf_error_t *error,
                                      smrf_exchange_t *exchange, smrf_arena_t *scratch,
                                      const smrf_job_instances_t *source, smrf_map_u8_t labels)
{
    *instances = (smrf_map_u16_t){0};
    if (source->saved.size)
        return decode(instances, error, scratch, smrf_buffer_bytes(&source->saved), labels);
    smrf_request_t request = source->inputs.request;
    request.want = SMRF_WANT_LABELS | SMRF_WANT_OBJECTS;
    request.options.check_pair = false; /* it was accepted once */
    smrf_answer_t answer;
    smrf_status_t status =
        smrf_worker_run(&answer, error, exchange->server, exchange->worker, &request);
    if (status != SMRF_OK)
        return status == SMRF_UNUSABLE ? SMRF_OK : status;
    const smrf_object_corrections_t corrections = {answer.model, .found_in = answer.result.labels};
    answer.result.labels = labels;
    status = smrf_objects_correct(&answer.result, error, exchange->worker->workspace->context,
                                  &corrections);
    *instances = answer.result.instances;
    return status;
}
