/* POST /v1/models/{name}/relabel: old jobs go back in the queue, for a newer model. */
#include "host/backbones.h"
#include "host/catalog/versions.h"
#include "host/json_file.h"
#include "server/jobs/job_query.h"
#include "server/jobs/running/lifecycle.h"
#include "server/trainings/trainings.h"

#include <stdlib.h>
#include <string.h>

#define PAGE_JOBS 200 /* to a transaction, which uploads wait for */

typedef struct {
    smrf_job_query_t query;
    smrf_job_cursor_t cursor;
    const smrf_held_model_t *model;
    smrf_buffer_t ids; /* of the page's jobs that are to be queued */
    int queued, corrected, current, unsuited;
} relabelling_t;

/* A job keeps its options, so the model must have the classes and the variant that they name. */
static bool suits(const smrf_model_t *model, const smrf_job_t *job, const char *options)
{
    const smrf_model_t *view = smrf_model_view(model, job->classes);
    json_t *members = options ? json_loads(options, 0, NULL) : NULL;
    smrf_variant_t variant = SMRF_VARIANT_LEARNED;
    for (smrf_variant_t v = SMRF_VARIANT_NW_EP; v < SMRF_VARIANT_LEARNED; v++)
        if (strcmp(smrf_json_string_of(members, "variant"), smrf_variant_name(v)) == 0)
            variant = v;
    json_decref(members);
    return view && smrf_model_holds(view, variant);
}

static void consider(void *data, const smrf_job_t *job, const smrf_job_texts_t *texts)
{
    relabelling_t *relabelling = data;
    if (job->corrections_version || job->approved)
        relabelling->corrected++;
    else if (strcmp(job->model_version, relabelling->model->version) == 0)
        relabelling->current++;
    else if (!suits(relabelling->model->model, job, texts->options))
        relabelling->unsuited++;
    else
        smrf_buffer_append(&relabelling->ids, job->id, sizeof job->id);
}

static smrf_status_t queue_page(smrf_exchange_t *exchange, smrf_error_t *error)
{
    relabelling_t *relabelling = exchange->data;
    const smrf_held_model_t *model = relabelling->model;
    smrf_jobs_t *jobs = smrf_server_state(exchange->server, &smrf_jobs_module);
    int queued = 0;
    smrf_buffer_clear(&relabelling->ids);
    smrf_status_t status =
        smrf_store_list(&relabelling->cursor, error, jobs->store, &relabelling->query.filter,
                        PAGE_JOBS, consider, relabelling);
    if (status == SMRF_OK)
        status = smrf_buffer_check(&relabelling->ids, error);
    if (status == SMRF_OK && relabelling->ids.size)
        status =
            smrf_store_relabel(&queued, error, jobs->store, smrf_buffer_bytes(&relabelling->ids),
                               model->name, model->version);
    if (status != SMRF_OK)
        return status;
    relabelling->queued += queued;
    jobs->backend.wake(jobs->backend.state);
    if (*relabelling->cursor.text)
        return smrf_exchange_then(exchange, SMRF_ON_DISK, queue_page);
    atomic_store(&jobs->deleted, true); /* the old versions may be out of use now */
    return smrf_reply_json(exchange, error, 202,
                           json_pack("{so si si si si}", "model", smrf_model_reference(model),
                                     "queued", relabelling->queued, "corrected",
                                     relabelling->corrected, "up_to_date", relabelling->current,
                                     "unsuited", relabelling->unsuited));
}

static void destroy(void *data)
{
    relabelling_t *relabelling = data;
    smrf_registry_release(relabelling->model);
    smrf_buffer_release(&relabelling->ids);
    free(relabelling);
}

smrf_status_t smrf_jobs_relabel(smrf_exchange_t *exchange, smrf_error_t *error)
{
    smrf_registry_t *registry = exchange->server->models;
    relabelling_t *relabelling = exchange->data = calloc(1, sizeof *relabelling);
    if (!relabelling)
        return smrf_fail_memory(error);
    exchange->release = destroy;
    smrf_status_t status = smrf_job_query_read(&relabelling->query, error, exchange, NULL, NULL);
    smrf_job_filter_t *filter = &relabelling->query.filter;
    if (status == SMRF_OK && filter->statuses && !(filter->statuses >> SMRF_JOB_DONE & 1))
        status = smrf_fail(error, SMRF_MALFORMED, "bad_option",
                           "only done jobs are labelled again, and status leaves those out");
    filter->statuses = 1u << SMRF_JOB_DONE;
    if (status == SMRF_OK)
        status = smrf_registry_hold(&relabelling->model, error, registry,
                                    smrf_exchange_path(exchange, "name"));
    if (status == SMRF_OK)
        status = smrf_backbone_check(error, relabelling->model->model->net.backbone);
    if (status == SMRF_OK)
        status = smrf_registry_archive(registry, error, relabelling->model);
    return status == SMRF_OK ? queue_page(exchange, error) : status;
}
