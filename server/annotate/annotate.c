#include "server/annotate/annotate.h"

#include "proto/openapi/openapi.h"

static const smrf_field_t if_match[] = {
    {"If-Match", SMRF_FIELD_TEXT,
     .help = "The ETag of the corrections as last read, such as \"0\""},
    {0},
};

static const smrf_route_doc_t refine_doc = {
    "Label a done job again under hints; nothing is saved",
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
                                          .headers = if_match, .body = "Hints",
                                          .reply = "Corrections"};
static const smrf_route_doc_t labels_doc = {"The labels with the saved corrections",
                                            .reply = "Binary", .reply_type = "image/png"};
static const smrf_route_doc_t approve_doc = {"Approve the labels, as corrected, for training",
                                             .headers = if_match, .reply = "Corrections"};
static const smrf_route_doc_t withdraw_doc = {"Withdraw an approval", .headers = if_match,
                                              .reply = "Corrections"};
static const smrf_route_doc_t export_doc = {
    "Approved or listed jobs as dataset.zip, coco.json, polygons.json or cvat.zip",
    {smrf_export_fields},
    .reply = "Binary",
    .reply_type = "application/octet-stream"};
static const smrf_route_doc_t export_list_doc = {
    "The same, for a list of jobs that is too long for a URL", .body = "JobSelection",
    .reply = "Binary", .reply_type = "application/octet-stream"};

#define ROUTE(method, path, body, place, step, doc)                                                \
    {                                                                                              \
        method, path, SMRF_ROLE_ANNOTATE, SMRF_BODY_##body, SMRF_ON_##place, step, &(doc)          \
    }

static const smrf_route_t routes[] = {
    ROUTE("POST", "/v1/jobs/{id}/refine", SMALL, WORKER, smrf_refine_job, refine_doc),
    ROUTE("POST", "/v1/jobs/{id}/refine/{artifact}", SMALL, WORKER, smrf_refine_job, artifact_doc),
    ROUTE("GET", "/v1/jobs/{id}/corrections", NONE, DISK, smrf_corrections_show, show_doc),
    ROUTE("PUT", "/v1/jobs/{id}/corrections", SMALL, WORKER, smrf_corrections_save, save_doc),
    ROUTE("GET", "/v1/jobs/{id}/corrections/labels.png", NONE, FRAMES, smrf_corrections_labels,
          labels_doc),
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

const smrf_module_t smrf_annotate_module = {SMRF_ROUTES(routes)};
