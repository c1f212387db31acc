/* stereomrf upload: in rounds, it lists the folder, sends the frames that have settled, and removes
 * those whose jobs are done. It may be killed at any point. */
#include "clients/cli/upload/upload.h"

#include "clients/cli/common/calib_flags.h"
#include "clients/cli/common/flags.h"
#include "clients/cli/upload/transfer.h"
#include "core/base/clock.h"
#include "proto/api/options.h"

#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define IDLE_MS 250
#define IDLE_PER_SCAN 10 /* a large folder is listed less often */

typedef struct {
    char url[1024], vehicle[129], metadata[8192];
    char token_file[PATH_MAX], ca_file[PATH_MAX], journal[PATH_MAX];
    smrf_calib_flags_t calib;
    bool once, remove;
    double settle_s;
    int retries;
} settings_t;

#define AT(member) offsetof(settings_t, member)
#define TEXT(member, words)                                                                        \
    SMRF_FIELD_TEXT, AT(member), words, .max = sizeof((settings_t *)0)->member - 1

static const smrf_field_t fields[] = {
    {"url", TEXT(url, "The daemon, if not STEREOMRF_URL or http://127.0.0.1:8080")},
    {"token_file", TEXT(token_file, "A file that holds the token, if not STEREOMRF_TOKEN")},
    {"ca_file", TEXT(ca_file, "Certificates to trust for https")},
    {"vehicle", TEXT(vehicle, "The vehicle, if not the upload token's name")},
    {"metadata", TEXT(metadata, "A JSON object to keep with each job, beside the frame's name")},
    {"once", SMRF_FIELD_BOOL, AT(once), .help = "Send what is there and exit"},
    {"remove", SMRF_FIELD_BOOL, AT(remove),
     .help = "Remove a frame's images once the daemon holds them and their result"},
    {"settle_s", SMRF_FIELD_NUMBER, AT(settle_s), "Seconds for which a frame must stay unchanged",
     .fallback = "1", .min = 0, .max = 3600},
    {"retries", SMRF_FIELD_INT, AT(retries), "Exit after this many retries in a row; 0 never does",
     .fallback = "0", .min = 0, .max = 1e6},
    {"journal", TEXT(journal, "Where to note what has been sent, if not DIR/.stereomrf-upload")},
    {0},
};

typedef struct {
    settings_t settings;
    smrf_options_t options;
    smrf_buffer_t query;
    smrf_transfer_t transfer;
} uploader_t;

typedef struct {
    int pending, unsent, set_aside;
} counts_t;

static counts_t count_frames(const uploader_t *uploader)
{
    counts_t sum = {0};
    for (int i = 0; i < uploader->transfer.spool.count; i++) {
        const smrf_spool_frame_t *frame = &uploader->transfer.spool.frames[i];
        const bool pending = smrf_transfer_is_pending(&uploader->transfer, frame);
        sum.pending += pending;
        sum.unsent += pending && !*frame->receipt.job;
        sum.set_aside += isinf(frame->retry_ms) != 0;
    }
    return sum;
}

/* A folder that is followed may be empty at first, and files come and go while it is listed. */
static smrf_status_t scan(uploader_t *uploader, smrf_error_t *error, smrf_error_t *last)
{
    smrf_transfer_t *transfer = &uploader->transfer;
    const smrf_status_t status = smrf_spool_scan(&transfer->spool, error);
    if (status != SMRF_OK) {
        if (uploader->settings.once)
            return status;
        if (strcmp(error->detail, last->detail) != 0)
            smrf_cli_say("stereomrf: %s; waiting", error->detail);
        *last = *error;
    }
    const long total = transfer->handled + count_frames(uploader).unsent;
    if (total != transfer->shown_total)
        smrf_progress_set(&transfer->progress, transfer->handled, transfer->shown_total = total);
    return SMRF_OK;
}

static smrf_status_t run_rounds(uploader_t *uploader, smrf_error_t *error)
{
    smrf_error_t last = {0};
    for (;;) {
        const double start_ms = smrf_now_ms();
        smrf_status_t status = scan(uploader, error, &last);
        const double scan_ms = smrf_now_ms() - start_ms;
        uploader->transfer.busy = false;
        if (status == SMRF_OK)
            status = smrf_transfer_send(&uploader->transfer, error);
        if (status == SMRF_OK && uploader->settings.remove)
            status = smrf_transfer_remove(&uploader->transfer, error);
        if (status != SMRF_OK || (uploader->settings.once && !count_frames(uploader).pending))
            return status;
        if (!uploader->transfer.busy)
            smrf_sleep_ms(fmax(IDLE_MS, IDLE_PER_SCAN * scan_ms));
    }
}

static void write_item(smrf_buffer_t *query, const char *name, const char *value)
{
    char *escaped = curl_easy_escape(NULL, value, 0);
    query->failed |= !escaped;
    smrf_buffer_printf(query, "%s=%s&", name, escaped ? escaped : "");
    curl_free(escaped);
}

/* Only the options that were changed are named, so that an older daemon can be used. */
static void write_query(smrf_buffer_t *query, const smrf_options_t *options, const char *vehicle)
{
    const smrf_options_t defaults = smrf_options_default();
    smrf_buffer_t value = {0}, usual = {0};
    for (const smrf_field_t *field = smrf_option_fields; field->name; field++) {
        smrf_buffer_clear(&value);
        smrf_buffer_clear(&usual);
        smrf_field_format(&value, field, options);
        smrf_field_format(&usual, field, &defaults);
        if (value.size &&
            (value.size != usual.size || memcmp(value.data, usual.data, value.size) != 0))
            write_item(query, field->name, (const char *)value.data);
    }
    write_item(query, "vehicle", vehicle);
    query->failed |= value.failed;
    smrf_buffer_release(&value);
    smrf_buffer_release(&usual);
}

static smrf_status_t make_plan(uploader_t *uploader, smrf_error_t *error)
{
    const settings_t *settings = &uploader->settings;
    smrf_submission_plan_t *plan = &uploader->transfer.plan;
    for (int i = 0, count = 0; i < SMRF_CALIB_MAX_FILES; i++) {
        if (!*settings->calib.paths[i])
            continue;
        if (access(settings->calib.paths[i], R_OK) != 0)
            return smrf_fail_file(error, "read", settings->calib.paths[i]);
        plan->calib[count++] = settings->calib.paths[i];
    }
    const char *metadata = *settings->metadata ? settings->metadata : "{}";
    const smrf_status_t status =
        smrf_json_parse(&plan->metadata, error, "--metadata", smrf_bytes_of(metadata));
    if (status != SMRF_OK)
        return status;
    if (!json_is_object(plan->metadata))
        return smrf_fail(error, SMRF_MALFORMED, "bad_option", "--metadata must be a JSON object");
    write_query(&uploader->query, &uploader->options, settings->vehicle);
    plan->query = (const char *)uploader->query.data;
    plan->stored_camera = *uploader->options.camera;
    return smrf_buffer_check(&uploader->query, error);
}

static void settle_url(settings_t *settings)
{
    const char *variable = getenv("STEREOMRF_URL");
    if (!*settings->url)
        snprintf(settings->url, sizeof settings->url, "%s",
                 variable && *variable ? variable : "http://127.0.0.1:8080");
    for (size_t size = strlen(settings->url); size && settings->url[size - 1] == '/';)
        settings->url[--size] = 0;
}

static void leave(int signal_number)
{
    (void)signal_number;
    _exit(0);
}

static smrf_status_t upload(uploader_t *uploader, smrf_error_t *error, const char *folder)
{
    settings_t *settings = &uploader->settings;
    settle_url(settings);
    smrf_transfer_t *transfer = &uploader->transfer;
    *transfer = (smrf_transfer_t){
        .once = settings->once,
        .remove = settings->remove,
        .settle_s = settings->settle_s,
        .remote = {settings->url, settings->token_file, settings->ca_file, settings->retries,
                   .patient = !settings->once},
    };
    smrf_status_t status = smrf_remote_open(&transfer->remote, error);
    if (status == SMRF_OK)
        status = make_plan(uploader, error);
    if (status == SMRF_OK)
        status = smrf_spool_open(&transfer->spool, error, folder, settings->journal, settings->url);
    if (status != SMRF_OK)
        return status;
    if (!settings->once) {
        signal(SIGINT, leave);
        signal(SIGTERM, leave);
        smrf_cli_say("following %s until stopped", folder);
    }
    smrf_progress_start(&uploader->transfer.progress, "sent", 0);
    status = run_rounds(uploader, error);
    smrf_progress_finish(&uploader->transfer.progress);
    const int left = count_frames(uploader).set_aside;
    if (status == SMRF_OK && left)
        return smrf_fail(error, SMRF_UNUSABLE, "frames_left",
                         "%d frame(s) did not go through, and are still in %s", left, folder);
    return status;
}

int smrf_upload_main(int argc, char **argv)
{
    smrf_error_t error;
    uploader_t uploader = {0};
    const smrf_flags_t flags = {
        "stereomrf upload DIR [FLAGS]\n\n"
        "Follows a folder of DIR/left/NAME.png and DIR/right/NAME.png (or KITTI's or Cityscapes'\n"
        "layout, or side-by-side frames in DIR itself), and sends each complete pair to a daemon\n"
        "as a job, exactly once.",
        {{fields, &uploader.settings},
         {smrf_calib_flags, &uploader.settings.calib},
         {smrf_option_fields, &uploader.options}},
        .min_arguments = 1,
        .max_arguments = 1,
    };
    smrf_flags_parse(&flags, argc, argv);
    const smrf_status_t status = upload(&uploader, &error, argv[0]);
    smrf_spool_close(&uploader.transfer.spool);
    smrf_remote_close(&uploader.transfer.remote);
    json_decref(uploader.transfer.plan.metadata);
    smrf_buffer_release(&uploader.query);
    return status == SMRF_OK ? 0 : smrf_cli_fail(&error);
}
