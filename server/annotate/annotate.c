#include "server/annotate/annotate.h"

#include "host/timestamp.h"
#include "proto/openapi/openapi.h"
#include "server/jobs/job_query.h"

const smrf_field_t smrf_if_match_fields[] = {
    {"If-Match", SMRF_FIELD_TEXT,
     .help = "The ETag of the corrections as last read, such as \"0\""},
    {0},
};

static const smrf_route_doc_t refine_doc = {
    "A done job's saved labels under these hints; nothing is saved",
    {smrf_refine_fields},
    .body = "Hints",
    .reply = "Result",
};
static const smrf_route_doc_t artifact_doc = {"One file of a refined result",
                                              {smrf_refine_fields},
                                              .body = "Hints",
                                              .reply = SMRF_REPLY_ARTIFACT};
static const smrf_route_doc_t show_doc = {"A job's saved corrections, with their ETag",
                                          .reply = "Corrections"};
static const smrf_route_doc_t save_doc = {"Save corrections, which withdraws any approval",
                                          .headers = smrf_if_match_fields, .body = "Hints",
                                          .reply = "Corrections"};
static const smrf_route_doc_t labels_doc = {"The labels with the saved corrections",
                                            .reply = "Binary", .reply_type = "image/png"};
static const smrf_route_doc_t mask_doc = {
    "Save a finished mask of class indices, in place of the labels and hints so far",
    .headers = smrf_if_match_fields, .body = "Binary", .body_type = "image/png",
    .reply = "Corrections"};
static const smrf_route_doc_t carry_doc = {
    "An earlier frame's saved corrections, moved to this one as hints; nothing is saved",
    {smrf_carry_fields},
    .reply = "CarriedHints"};
static const smrf_route_doc_t approve_doc = {"Approve the labels, as corrected, for training",
                                             .headers = smrf_if_match_fields,
                                             .reply = "Corrections"};
static const smrf_route_doc_t withdraw_doc = {
    "Withdraw an approval", .headers = smrf_if_match_fields, .reply = "Corrections"};
static const smrf_route_doc_t export_doc = {
    "Approved or listed jobs as dataset.zip, coco.json, polygons.json or cvat.zip",
    {smrf_export_fields, smrf_job_query_fields},
    .reply = "Binary",
    .reply_type = "application/octet-stream"};
static const smrf_route_doc_t export_list_doc = {
    "The same, for a list of jobs that is too long for a URL",
    {smrf_export_fields + 1},
    .body = "JobSelection",
    .reply = "Binary",
    .reply_type = "application/octet-stream"};

#define ROUTE(method, path, body, place, step, doc)                                                \
    {                                                                                              \
        method, path, SMRF_ROLE_ANNOTATE, SMRF_BODY_##body, SMRF_ON_##place, step, &(doc)          \
    }

static const smrf_route_t routes[] = {
    ROUTE("POST", "/v1/jobs/{id}/refine", SMALL, FRAMES, smrf_refine_job, refine_doc),
    ROUTE("POST", "/v1/jobs/{id}/refine/{artifact}", SMALL, FRAMES, smrf_refine_job, artifact_doc),
    ROUTE("GET", "/v1/jobs/{id}/corrections", NONE, DISK, smrf_corrections_show, show_doc),
    ROUTE("PUT", "/v1/jobs/{id}/corrections", SMALL, FRAMES, smrf_corrections_save, save_doc),
    ROUTE("GET", "/v1/jobs/{id}/corrections/labels.png", NONE, FRAMES, smrf_corrections_labels,
          labels_doc),
    ROUTE("PUT", "/v1/jobs/{id}/corrections/labels.png", LARGE, DISK, smrf_corrections_save_mask,
          mask_doc),
    ROUTE("GET", "/v1/jobs/{id}/corrections/carried", NONE, FRAMES, smrf_corrections_carry,
          carry_doc),
    ROUTE("PUT", "/v1/jobs/{id}/approval", NONE, FRAMES, smrf_corrections_approve, approve_doc),
    ROUTE("DELETE", "/v1/jobs/{id}/approval", NONE, DISK, smrf_corrections_withdraw, withdraw_doc),
    ROUTE("GET", "/v1/export/{file}", NONE, FRAMES, smrf_export, export_doc),
    ROUTE("POST", "/v1/export/{file}", SMALL, FRAMES, smrf_export, export_list_doc),
};

smrf_status_t smrf_annotate_open(smrf_job_t *job, smrf_error_t *error,
                                 const smrf_exchange_t *exchange)
{
    const smrf_status_t status =
        smrf_job_open(job, error, exchange, smrf_exchange_path(exchange, "id"));
    return status == SMRF_OK ? smrf_job_require_done(error, job) : status;
}

smrf_status_t smrf_job_classes_hold(smrf_job_classes_t *classes, smrf_error_t *error,
                                    smrf_server_t *server, const smrf_job_t *job)
{
    const smrf_status_t status = smrf_registry_hold_version(&classes->held, error, server->models,
                                                            job->model, job->model_version);
    if (status != SMRF_OK) /* a model goes when its last job is deleted */
        return smrf_store_find(&(smrf_job_t){0}, &(smrf_error_t){0}, smrf_jobs_store(server),
                               job->id) == SMRF_NOT_FOUND
                   ? smrf_fail_unknown_job(error, job->id)
                   : status;
    classes->model = smrf_model_view(classes->held->model, job->classes);
    return classes->model ? SMRF_OK
                          : smrf_fail(error, SMRF_INTERNAL, "job_damaged",
                                      "the model of job %s lacks its classes", job->id);
}

void smrf_job_classes_release(smrf_job_classes_t *classes)
{
    smrf_registry_release(classes->held);
    *classes = (smrf_job_classes_t){0};
}

json_t *smrf_add_approval(json_t *object, const smrf_job_t *job)
{
    char time[SMRF_TIMESTAMP_SIZE];
    smrf_timestamp_format(time, job->approved_ms * 1000000);
    if (json_object_update_new(
            object, json_pack("{ss? ss?}", "approved_by",
                              job->approved && *job->approver ? job->approver : NULL, "approved_at",
                              job->approved && job->approved_ms ? time : NULL)) == 0)
        return object;
    json_decref(object);
    return NULL;
}

const smrf_module_t smrf_annotate_module = {SMRF_ROUTES(routes)};
