/* POST /v1/import takes a file's frames in turn, and one that fails spoils no other:
 *
 *   start -> next_frame (disk) -> paint (worker) -> store (disk) -> next_frame ... -> reply
 *
 * PUT /v1/jobs/{id}/corrections/{file} takes one frame through the same steps. */
#include "server/annotate/import/import.h"

#include "server/annotate/import/frame_jobs.h"
#include "server/jobs/job_query.h"

#include <stdlib.h>

#define UNPACKED_BODIES 4 /* a zip may unpack to this many times max-body-mb */

typedef struct {
    bool approve, overwrite;
} query_t;

typedef struct {
    query_t query;
    smrf_label_file_t file;
    smrf_frame_jobs_t matches;
    bool is_single; /* the path names the job */
    int saved, unchanged, failed;
    smrf_buffer_t report;
    smrf_error_t first_failure;

    int at; /* the rest is of the frame with this index */
    smrf_corrections_t corrections;
    smrf_job_classes_t classes;
    bool changed;
} import_t;

smrf_status_t smrf_import_labels(bool *changed, smrf_corrections_t *corrections,
                                 smrf_error_t *error, smrf_map_u8_t labels, const char *author)
{
    smrf_corrections_t fresh = {.job = corrections->job};
    const smrf_status_t status = smrf_corrections_write(
        &fresh, error,
        &(smrf_new_corrections_t){.author = author, .is_mask = true, .labels = labels});
    *changed = status == SMRF_OK &&
               (fresh.labels.size != corrections->labels.size ||
                memcmp(fresh.labels.data, corrections->labels.data, fresh.labels.size) != 0);
    smrf_corrections_release(*changed ? corrections : &fresh);
    if (*changed)
        *corrections = fresh;
    return status;
}

smrf_status_t smrf_import_commit(smrf_corrections_t *corrections, smrf_error_t *error,
                                 smrf_store_t *store, bool changed, const char *approver)
{
    smrf_job_t *job = &corrections->job;
    smrf_status_t status = SMRF_OK;
    if (changed) {
        status = smrf_store_correct(error, store, job->id, job->corrections_version++,
                                    smrf_buffer_bytes(&corrections->file));
        job->approved = false;
    }
    if (status != SMRF_OK || !approver || job->approved)
        return status;
    job->approved = true;
    return smrf_store_approve(error, store, job->id, job->corrections_version, true, approver);
}

static void destroy(void *data)
{
    import_t *import = data;
    smrf_job_classes_release(&import->classes);
    smrf_corrections_release(&import->corrections);
    smrf_buffer_release(&import->report);
    smrf_frame_jobs_release(&import->matches);
    smrf_label_file_release(&import->file);
    free(import);
}

static smrf_step_fn next_frame;

static void report_frame(import_t *import, const smrf_error_t *failure)
{
    const smrf_label_frame_t *frame = &import->file.frames[import->at];
    const smrf_frame_job_t *match = &import->matches.frames[import->at];
    ++*(failure ? &import->failed : import->changed ? &import->saved : &import->unchanged);
    if (failure && import->failed == 1)
        smrf_error_set(&import->first_failure, SMRF_UNUSABLE, failure->code,
                       "no frame could be imported. The first, %.100s: %s", frame->name,
                       failure->detail);
    smrf_buffer_puts(&import->report, import->at ? ",\n" : "{\"frames\":[\n");
    smrf_json_write(&import->report,
                    json_pack("{ss ss? ss si so?}", "name", frame->name, "job",
                              match->count == 1 ? match->id : NULL, "status",
                              failure ? "failed" : (import->changed ? "saved" : "unchanged"),
                              "ignored_shapes", frame->other_shapes, "error",
                              failure ? json_pack("{ss so}", "code", failure->code, "detail",
                                                  smrf_json_text(failure->detail))
                                      : NULL));
}

/* A fault of the daemon's own ends the call. */
static smrf_status_t end_frame(smrf_exchange_t *exchange, smrf_error_t *error, smrf_status_t status)
{
    import_t *import = exchange->data;
    if (import->is_single)
        return status == SMRF_OK ? smrf_reply_corrections(exchange, error, &import->corrections)
                                 : status;
    if (status == SMRF_CANCELLED || status == SMRF_NO_MEMORY || status == SMRF_NO_SPACE)
        return status;
    report_frame(import, status == SMRF_OK ? NULL : error);
    import->at++;
    return smrf_exchange_then(exchange, SMRF_ON_DISK, next_frame);
}

static smrf_status_t store(smrf_exchange_t *exchange, smrf_error_t *error)
{
    import_t *import = exchange->data;
    return end_frame(exchange, error,
                     smrf_import_commit(&import->corrections, error,
                                        smrf_jobs_store(exchange->server), import->changed,
                                        import->query.approve ? exchange->client : NULL));
}

static smrf_status_t paint(smrf_exchange_t *exchange, smrf_error_t *error)
{
    import_t *import = exchange->data;
    const smrf_job_t *job = &import->corrections.job;
    smrf_painter_t painter = {0};
    smrf_status_t status = smrf_worker_reserve(exchange->worker, error,
                                               SMRF_PAINTER_BYTES_PER_PIXEL * (size_t)job->width *
                                                   (size_t)job->height);
    if (status == SMRF_OK)
        status = smrf_painter_init(&painter, error, job->width, job->height);
    if (status == SMRF_OK)
        status = smrf_label_file_paint(&painter, error, &import->file,
                                       &import->file.frames[import->at], import->classes.model);
    if (status == SMRF_OK)
        status = smrf_import_labels(&import->changed, &import->corrections, error, painter.labels,
                                    exchange->client);
    smrf_painter_release(&painter);
    if (status == SMRF_OK && import->changed && !import->query.overwrite &&
        (job->corrections_version || job->approved))
        status = smrf_fail(error, SMRF_CONFLICT, "corrections_exist",
                           "the job has been corrected or approved, with other labels; "
                           "overwrite=true replaces them");
    return status == SMRF_OK ? smrf_exchange_then(exchange, SMRF_ON_DISK, store)
                             : end_frame(exchange, error, status);
}

/* The last frame's model stays held until this one's is, so that a run of jobs loads it once. */
static smrf_status_t open_job(import_t *import, smrf_error_t *error, smrf_server_t *server,
                              const char *id)
{
    smrf_job_classes_t classes = {0};
    smrf_corrections_release(&import->corrections);
    smrf_status_t status =
        smrf_corrections_load(&import->corrections, error, smrf_jobs_store(server), id);
    if (status == SMRF_OK)
        status = smrf_job_require_done(error, &import->corrections.job);
    if (status == SMRF_OK)
        status = smrf_job_classes_hold(&classes, error, server, &import->corrections.job);
    smrf_job_classes_release(&import->classes);
    import->classes = classes;
    return status;
}

static smrf_status_t reply_report(smrf_exchange_t *exchange, smrf_error_t *error)
{
    import_t *import = exchange->data;
    if (import->failed == import->file.frame_count) {
        *error = import->first_failure;
        return SMRF_UNUSABLE;
    }
    smrf_buffer_printf(&import->report, "\n],\"saved\":%d,\"unchanged\":%d,\"failed\":%d}\n",
                       import->saved, import->unchanged, import->failed);
    return smrf_reply_buffer(exchange, error, 200, SMRF_JSON_TYPE, &import->report);
}

static smrf_status_t next_frame(smrf_exchange_t *exchange, smrf_error_t *error)
{
    import_t *import = exchange->data;
    if (import->at == import->file.frame_count)
        return reply_report(exchange, error);
    const smrf_frame_job_t *match = &import->matches.frames[import->at];
    smrf_status_t status = smrf_frame_job_check(error, match);
    if (status == SMRF_OK)
        status = open_job(import, error, exchange->server, match->id);
    return status == SMRF_OK ? smrf_exchange_then(exchange, SMRF_ON_WORKER, paint)
                             : end_frame(exchange, error, status);
}

static smrf_status_t read_body(smrf_exchange_t *exchange, smrf_error_t *error)
{
    import_t *import = exchange->data = calloc(1, sizeof *import);
    if (!import)
        return smrf_fail_memory(error);
    exchange->release = destroy;
    const smrf_status_t status = smrf_label_file_read(
        &import->file, error, (smrf_bytes_t){exchange->body, exchange->body_size},
        UNPACKED_BODIES * ((size_t)exchange->server->settings->max_body_mb << 20));
    return status == SMRF_OK ? smrf_frame_jobs_init(&import->matches, error, &import->file)
                             : status;
}

static const smrf_field_t import_fields[] = {
    {"approve", SMRF_FIELD_BOOL, offsetof(query_t, approve), "Also approve the frames",
     .fallback = "false"},
    {"overwrite", SMRF_FIELD_BOOL, offsetof(query_t, overwrite),
     "Also replace the labels of jobs that have been corrected or approved", .fallback = "false"},
    {0},
};

static smrf_status_t import_all(smrf_exchange_t *exchange, smrf_error_t *error)
{
    smrf_job_query_t jobs;
    query_t query;
    smrf_status_t status = smrf_job_query_read(&jobs, error, exchange, import_fields, &query);
    if (status == SMRF_OK)
        status = read_body(exchange, error);
    if (status != SMRF_OK)
        return status;
    import_t *import = exchange->data;
    import->query = query;
    jobs.filter.statuses = 1 << SMRF_JOB_DONE;
    status = smrf_frame_jobs_find(&import->matches, error, smrf_jobs_store(exchange->server),
                                  &jobs.filter);
    return status == SMRF_OK ? next_frame(exchange, error) : status;
}

/* The only frame, whatever its name; or else the one that is named after the job. */
static smrf_status_t choose_frame(import_t *import, smrf_error_t *error)
{
    const smrf_job_t *job = &import->corrections.job;
    if (import->file.frame_count == 1)
        return SMRF_OK;
    smrf_frame_jobs_offer(&import->matches, job, NULL);
    for (import->at = 0; import->at < import->file.frame_count; import->at++)
        if (import->matches.frames[import->at].count)
            return SMRF_OK;
    return smrf_fail(error, SMRF_UNUSABLE, "unknown_frame",
                     "the file has %d frames, and not exactly one is named \"%.200s\" or %s",
                     import->file.frame_count, job->name, job->id);
}

static smrf_status_t import_one(smrf_exchange_t *exchange, smrf_error_t *error)
{
    int version = 0;
    smrf_status_t status = smrf_read_if_match(&version, error, exchange);
    if (status == SMRF_OK)
        status = read_body(exchange, error);
    if (status != SMRF_OK)
        return status;
    import_t *import = exchange->data;
    import->is_single = import->query.overwrite = true;
    status = open_job(import, error, exchange->server, smrf_exchange_path(exchange, "id"));
    if (status == SMRF_OK)
        status = smrf_require_version(error, &import->corrections.job, version);
    if (status == SMRF_OK)
        status = choose_frame(import, error);
    return status == SMRF_OK ? smrf_exchange_then(exchange, SMRF_ON_WORKER, paint) : status;
}

static const smrf_route_doc_t all_doc = {"Save the frames of a COCO or CVAT file as the "
                                         "corrections of the jobs that they are named after",
                                         {import_fields, smrf_job_query_fields},
                                         .body = "Binary",
                                         .body_type = "application/octet-stream",
                                         .reply = "ImportReport"};
static const smrf_route_doc_t one_doc = {
    "Save this job's frame of a COCO or CVAT file, whatever {file} is called, as a finished mask",
    .headers = smrf_if_match_fields, .body = "Binary", .body_type = "application/octet-stream",
    .reply = "Corrections"};

static const smrf_route_t routes[] = {
    {"POST", "/v1/import", SMRF_ROLE_ANNOTATE, SMRF_BODY_LARGE, SMRF_ON_DISK, import_all, &all_doc},
    {"PUT", "/v1/jobs/{id}/corrections/{file}", SMRF_ROLE_ANNOTATE, SMRF_BODY_LARGE, SMRF_ON_DISK,
     import_one, &one_doc},
};

const smrf_module_t smrf_import_module = {SMRF_ROUTES(routes)};
