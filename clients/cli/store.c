/* stereomrf store: checks, backs up or moves the jobs of a data folder. */
#include "clients/cli/store.h"

#include "clients/cli/common/flags.h"
#include "clients/cli/common/progress.h"
#include "core/base/numbers.h"
#include "host/data_dir.h"
#include "host/file.h"
#include "host/store/admin/admin.h"
#include "host/store/upkeep.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

typedef struct {
    smrf_setting_text_t data_dir, config, s3_url, s3_secret_file, s3_region, s3_ca;
    bool without_bucket;
} store_flags_t;

#define SETTING(member, help)                                                                      \
    {                                                                                              \
#member, SMRF_FIELD_TEXT, offsetof(store_flags_t, member), help,                           \
            .max = SMRF_SETTING_BYTES - 1                                                          \
    }

/* Each text is the daemon's setting of that name. */
static const smrf_field_t store_fields[] = {
    SETTING(data_dir, "the daemon's data folder; found as the daemon finds it if unset"),
    SETTING(config, "the daemon's config file, to take these settings from"),
    SETTING(s3_url, "the bucket, as in https://HOST/BUCKET/PREFIX"),
    SETTING(s3_secret_file, "a file that holds ACCESS_KEY:SECRET_KEY"),
    SETTING(s3_region, "the bucket's region"),
    SETTING(s3_ca, "the PEM authority behind an https s3-url"),
    {"without_bucket", SMRF_FIELD_BOOL, offsetof(store_flags_t, without_bucket),
     .help = "for backup: leave out the frames that are in the bucket"},
    {0},
};

static const char usage[] =
    "stereomrf store check | backup FOLDER | move\n\n"
    "check reads every job and names the damaged ones. backup copies the data folder, with its\n"
    "frames, to a new FOLDER, which a daemon can start on. move takes the frames from the data\n"
    "folder to the bucket of s3-url. The daemon may be running. Damage gives exit status 1.";

static smrf_status_t load_settings(smrf_settings_t *settings, smrf_error_t *error,
                                   const store_flags_t *given)
{
    char names[SMRF_COUNT(store_fields)][32];
    const char *flags[2 * SMRF_COUNT(store_fields)];
    int count = 0;
    for (int i = 0; store_fields[i].type == SMRF_FIELD_TEXT; i++) {
        const char *value = (const char *)given + store_fields[i].offset;
        if (!*value)
            continue;
        snprintf(names[i], sizeof names[i], "--%s", store_fields[i].name);
        flags[count++] = names[i];
        flags[count++] = value;
    }
    return smrf_settings_load(settings, error, count, flags);
}

/* With no daemon there, this does what one would at its start: it upgrades the store, and records
 * that its frames are in a bucket from now on. */
static smrf_status_t bind_if_stopped(smrf_error_t *error, smrf_store_options_t options)
{
    if (!options.bucket)
        return smrf_fail(error, SMRF_MALFORMED, "bad_option",
                         "give the bucket to move to, with --s3-url and --s3-secret-file");
    char database[PATH_MAX];
    smrf_status_t status = smrf_path_format(database, error, "%s/jobs/jobs.db", options.data_dir);
    if (status != SMRF_OK || access(database, F_OK) != 0)
        return status;
    int lock;
    status = smrf_data_dir_claim(&lock, error, options.data_dir);
    if (status != SMRF_OK)
        return status == SMRF_CONFLICT ? SMRF_OK : status;
    smrf_store_t *store = NULL;
    options.is_owner = true;
    status = smrf_store_open(&store, error, &options);
    if (status == SMRF_OK)
        status = smrf_store_check_bucket(error, store);
    smrf_store_close(store);
    close(lock);
    return status;
}

static void advance(void *progress)
{
    smrf_progress_advance(progress, 1);
}

static void print_damage(void *progress, const char *message)
{
    (void)progress;
    puts(message);
}

static smrf_status_t run(smrf_error_t *error, smrf_store_t *store, const char *const *words,
                         bool without_bucket)
{
    smrf_store_totals_t totals;
    smrf_store_totals(&totals, error, store); /* only for the progress bar */
    int64_t jobs = 0;
    for (int i = 0; i < SMRF_JOB_STATUS_COUNT; i++)
        jobs += totals.jobs[i];
    smrf_progress_t progress;
    smrf_progress_start(&progress, "jobs", (long)jobs);
    smrf_store_report_t report = {advance, print_damage, .data = &progress};
    const bool check = !strcmp(words[0], "check"), move = !strcmp(words[0], "move");
    const smrf_status_t status =
        check  ? smrf_store_check(&report, error, store)
        : move ? smrf_store_move(&report, error, store)
               : smrf_store_backup(&report, error, store, words[1], without_bucket);
    fflush(stdout);
    smrf_progress_finish(&progress);
    if (status != SMRF_OK)
        return status;

    smrf_cli_say("%" PRId64 " file(s), of %.1f MB, %s", atomic_load(&report.files),
                 (double)atomic_load(&report.bytes) / 1e6,
                 check  ? "are whole"
                 : move ? "were moved; the daemon needs s3-url from now on"
                        : "were copied");
    if (report.strays)
        smrf_cli_say("%" PRId64 " file(s) in jobs/frames belong to no job: is jobs.db older than "
                     "they are?",
                     report.strays);
    if (!atomic_load(&report.damaged))
        return SMRF_OK;
    return smrf_fail(error, SMRF_INTERNAL, "job_damaged", "%" PRId64 " item(s) are damaged%s",
                     atomic_load(&report.damaged), check ? "" : ", and were left out");
}

int smrf_store_main(int argc, char **argv)
{
    static store_flags_t given;
    const smrf_flags_t flags = {usage, {{store_fields, &given}}, 1, 2};
    const int count = smrf_flags_parse(&flags, argc, argv);
    const bool move = !strcmp(argv[0], "move");
    if (count == 2 ? strcmp(argv[0], "backup") != 0 : !move && strcmp(argv[0], "check") != 0) {
        smrf_cli_say("Usage: %.*s", (int)strcspn(usage, "\n"), usage);
        return SMRF_EXIT_USAGE;
    }

    static smrf_settings_t settings;
    smrf_store_options_t options = {.data_dir = settings.data_dir};
    smrf_store_t *store = NULL;
    smrf_error_t error;
    smrf_status_t status = load_settings(&settings, &error, &given);
    if (status == SMRF_OK)
        status = smrf_bucket_open(&options.bucket, &error, &settings);
    if (status == SMRF_OK && move)
        status = bind_if_stopped(&error, options);
    if (status == SMRF_OK)
        status = smrf_store_open(&store, &error, &options);
    if (status == SMRF_OK)
        status = run(&error, store, (const char *const *)argv, given.without_bucket);
    smrf_store_close(store);
    smrf_bucket_close(options.bucket);
    return status == SMRF_OK ? 0 : smrf_cli_fail(&error);
}
