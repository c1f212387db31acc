/* A job as the API shows it. It is written directly, since the row's texts are JSON already. */
#include "server/jobs/routes/routes.h"

#include <time.h>

static void write_raw(smrf_buffer_t *out, const char *name, const char *json)
{
    smrf_buffer_printf(out, ",\"%s\":", name);
    smrf_buffer_puts(out, json ? json : "null");
}

/* "" is null. */
static void write_text(smrf_buffer_t *out, const char *name, const char *text)
{
    write_raw(out, name, *text ? "" : NULL);
    if (*text)
        smrf_json_write(out, smrf_json_text(text));
}

/* Always with three decimals, so that these sort as text. 0 is null. */
static void write_time(smrf_buffer_t *out, const char *name, int64_t ms)
{
    const time_t seconds = (time_t)(ms / 1000);
    struct tm parts;
    char text[SMRF_TIMESTAMP_SIZE];
    if (ms > 0 && gmtime_r(&seconds, &parts) && strftime(text, sizeof text, "%FT%T", &parts))
        smrf_buffer_printf(out, ",\"%s\":\"%s.%03dZ\"", name, text, (int)(ms % 1000));
    else
        write_raw(out, name, NULL);
}

void smrf_job_write_json(void *buffer, const smrf_job_t *job, const smrf_job_texts_t *texts)
{
    smrf_buffer_t *out = buffer;
    char captured_at[SMRF_TIMESTAMP_SIZE] = "";
    if (job->has_capture_time && job->time_ns >= 0)
        smrf_timestamp_format(captured_at, job->time_ns);
    smrf_buffer_printf(out, "{\"id\":\"%s\",\"status\":\"%s\"", job->id,
                       smrf_job_status_names[job->status]);
    write_text(out, "name", job->name);
    write_text(out, "client", job->client);
    write_text(out, "vehicle", job->vehicle);
    write_text(out, "captured_at", captured_at);
    write_time(out, "created_at", job->created_ms);
    write_time(out, "finished_at", job->finished_ms);
    write_raw(out, "metadata", texts->metadata);
    smrf_buffer_printf(out, ",\"width\":%d,\"height\":%d,\"model\":", job->width, job->height);
    smrf_json_write(out, json_pack("{so so}", "name", smrf_json_text(job->model), "version",
                                   smrf_json_text(job->model_version)));
    write_raw(out, "camera", texts->camera);
    write_raw(out, "options", texts->options);
    smrf_buffer_printf(out, ",\"attempts\":%d", job->attempts);
    if (job->uncertainty >= 0)
        smrf_buffer_printf(out, ",\"uncertainty\":%.6f", job->uncertainty);
    else
        write_raw(out, "uncertainty", NULL);
    write_raw(out, "classes_present", texts->classes);
    if (job->corrections_version || job->approved)
        smrf_buffer_printf(out, ",\"corrections\":{\"version\":%d,\"approved\":%s}",
                           smrf_job_labels_version(job), job->approved ? "true" : "false");
    else
        write_raw(out, "corrections", NULL);
    write_raw(out, "error", job->status == SMRF_JOB_FAILED ? texts->problem : NULL);
    write_raw(out, "last_fault", smrf_job_is_finished(job) ? NULL : texts->problem);
    smrf_buffer_puts(out, "}");
}

smrf_status_t smrf_reply_job(smrf_exchange_t *exchange, smrf_error_t *error, int http_status,
                             const char *id)
{
    smrf_buffer_t out = {0};
    smrf_status_t status =
        smrf_store_visit(error, smrf_jobs_store(exchange->server), id, smrf_job_write_json, &out);
    smrf_buffer_puts(&out, "\n");
    if (status == SMRF_OK)
        status = smrf_reply_buffer(exchange, error, http_status, SMRF_JSON_TYPE, &out);
    smrf_buffer_release(&out);
    return status;
}
