#include "host/store/private.h"
#include "host/store/queue.h"
#include "host/store/upkeep.h"
#include "tests/support/check.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const smrf_job_outcome_t outcome = {.result = {(const uint8_t *)"{}", 2}, .uncertainty = -1};
static smrf_error_t error;
static smrf_store_t *store;
static char folder[64];
static const smrf_store_options_t options = {folder, .max_attempts = 2, .is_owner = true};

/* These stand in for libc's, for SQLite too, and note what is synced: d a folder, f a job's file,
 * w the database's log. */
static char synced[256];

static int note_sync(int file)
{
    char link[32], path[PATH_MAX] = "";
    snprintf(link, sizeof link, "/proc/self/fd/%d", file);
    struct stat facts;
    const size_t count = strlen(synced);
    if (readlink(link, path, sizeof path - 1) > 0 && fstat(file, &facts) == 0 &&
        count + 1 < sizeof synced) {
        synced[count] = S_ISDIR(facts.st_mode) ? 'd' : strstr(path, "/frames/") ? 'f' : 'w';
        synced[count + 1] = 0;
    }
    return 0;
}

int fsync(int fd)
{
    return note_sync(fd);
}

int fdatasync(int fildes)
{
    return note_sync(fildes);
}

static bool last_synced(const char *order)
{
    const size_t all = strlen(synced), last = strlen(order);
    const bool found = all >= last && strcmp(synced + all - last, order) == 0;
    *synced = 0;
    return found;
}

static void reopen(void)
{
    smrf_store_close(store);
    CHECK_THAT(smrf_store_open(&store, &error, &options) == SMRF_OK, "%s", error.detail);
}

static void open_empty(void)
{
    snprintf(folder, sizeof folder, "/tmp/stereomrf-store-XXXXXX");
    CHECK(mkdtemp(folder));
    store = NULL;
    reopen();
    *synced = 0;
}

static int remove_entry(const char *path, const struct stat *facts, int type, struct FTW *place)
{
    (void)facts, (void)type, (void)place;
    return remove(path);
}

static void close_and_remove(void)
{
    smrf_store_close(store);
    nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

static smrf_job_t add(const char *client, const char *vehicle)
{
    const smrf_parts_t parts = {0};
    const smrf_new_job_t fresh = {
        client,         vehicle, .model = "m", .model_version = "1", .head = smrf_bytes_of(vehicle),
        .parts = &parts};
    smrf_job_t job;
    bool added;
    CHECK_THAT(smrf_store_add(&job, &added, &error, store, &fresh) == SMRF_OK, "%s", error.detail);
    return job;
}

static smrf_run_id_t begin(const smrf_job_t *job)
{
    const smrf_run_id_t id = smrf_run_id_create(job->id);
    smrf_job_t begun;
    CHECK_EQUAL(smrf_store_begin(&begun, &error, store, &id), SMRF_OK);
    return id;
}

static smrf_job_t find(const smrf_job_t *job)
{
    smrf_job_t now = {0};
    CHECK_EQUAL(smrf_store_find(&now, &error, store, job->id), SMRF_OK);
    return now;
}

static bool has_inputs(const char *id)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/jobs/frames/%.2s/%s.inputs", folder, id, id);
    return access(path, F_OK) == 0;
}

TEST(a_file_and_its_folder_are_synced_before_the_row_that_vouches_for_it)
{
    open_empty();
    smrf_job_t job = add("a", "1");
    CHECK(last_synced("fdw"));
    CHECK_EQUAL(smrf_store_take(&job, &error, store, 9), SMRF_OK);
    CHECK(!*synced);
    const smrf_run_id_t run = begin(&job);
    CHECK(last_synced("w"));
    CHECK_EQUAL(smrf_store_finish(&error, store, &run, &outcome), SMRF_OK);
    CHECK(last_synced("fdw"));
    CHECK_EQUAL(smrf_store_correct(&error, store, job.id, 0, smrf_bytes_of("x")), SMRF_OK);
    CHECK(last_synced("w"));
    close_and_remove();
}

TEST(clients_take_turns_and_so_do_their_vehicles)
{
    static const char *const sent[] = {"a1", "a1", "a1", "a2", "a3", "b1", "b1", "c1"};
    open_empty();
    for (size_t i = 0; i < sizeof sent / sizeof *sent; i++)
        add((char[]){sent[i][0], 0}, sent[i]);
    smrf_buffer_t order = {0};
    for (smrf_job_t job; smrf_store_take(&job, &error, store, 7) == SMRF_OK;)
        smrf_store_read(&order, &error, store, job.id, SMRF_JOB_INPUTS);
    CHECK(smrf_bytes_are(smrf_buffer_bytes(&order), "a1b1c1a2b1a3a1"));
    smrf_buffer_release(&order);
    close_and_remove();
}

TEST(a_run_that_is_cut_off_counts_and_one_that_is_given_back_does_not)
{
    open_empty();
    smrf_job_t job = add("a", "1");
    for (int crashes = 0; crashes < options.max_attempts; crashes++) {
        const smrf_run_id_t run = begin(&job);
        CHECK_EQUAL(smrf_store_release(&error, store, &run, NULL), SMRF_OK);
        CHECK_EQUAL(smrf_store_take(&job, &error, store, 1), SMRF_OK);
        CHECK(job.status == SMRF_JOB_QUEUED && job.attempts == crashes);
        begin(&job);
        reopen();
    }
    CHECK_EQUAL(smrf_store_take(&job, &error, store, 1), SMRF_OK);
    const smrf_run_id_t last = smrf_run_id_create(job.id);
    CHECK_EQUAL(smrf_store_begin(&job, &error, store, &last), SMRF_UNUSABLE);
    close_and_remove();
}

TEST(a_repeated_or_overtaken_call_counts_once)
{
    open_empty();
    smrf_job_t job = add("a", "1");
    begin(&job);
    reopen();
    const smrf_run_id_t run = begin(&job), overtaken = smrf_run_id_create(job.id);
    CHECK_EQUAL(smrf_store_begin(&job, &error, store, &run), SMRF_OK);
    CHECK_EQUAL(find(&job).attempts, 2);
    for (int i = 0; i < 2; i++)
        CHECK_EQUAL(smrf_store_release(&error, store, &run, NULL), SMRF_OK);
    CHECK_EQUAL(smrf_store_finish(&error, store, &run, &outcome), SMRF_CONFLICT);
    CHECK_EQUAL(smrf_store_release(&error, store, &overtaken, NULL), SMRF_OK);
    CHECK_EQUAL(smrf_store_begin(&job, &error, store, &overtaken), SMRF_CONFLICT);
    CHECK_EQUAL(find(&job).attempts, 1);
    close_and_remove();
}

TEST(a_job_that_waits_after_a_fault_holds_up_no_other)
{
    open_empty();
    const smrf_job_t first = add("a", "1"), second = add("a", "1");
    for (int faults = 0; faults < 20; faults++) {
        const smrf_run_id_t run = begin(&first);
        CHECK_EQUAL(smrf_store_release(&error, store, &run, "{}"), SMRF_OK);
    }
    smrf_job_t job;
    CHECK(smrf_store_take(&job, &error, store, 9) == SMRF_OK && !strcmp(job.id, second.id));
    CHECK_EQUAL(smrf_store_take(&job, &error, store, 9), SMRF_NOT_FOUND);
    CHECK_EQUAL(smrf_store_retry(&error, store, first.id), SMRF_OK);
    CHECK(smrf_store_take(&job, &error, store, 9) == SMRF_OK && job.attempts == 0);
    close_and_remove();
}

TEST(the_checksum_is_crc_64_xz_however_the_bytes_are_cut)
{
    const int64_t start = smrf_checksum(0, smrf_bytes_of("1234"));
    CHECK((uint64_t)smrf_checksum(start, smrf_bytes_of("56789")) == 0x995dc9bbdf1939fa);
}

TEST(the_first_outcome_stands)
{
    open_empty();
    const smrf_job_t job = add("a", "1");
    const smrf_job_outcome_t late = {.result = smrf_bytes_of("late")};
    const smrf_run_id_t slow = begin(&job), quick = begin(&job);
    CHECK_EQUAL(smrf_store_finish(&error, store, &quick, &outcome), SMRF_OK);
    CHECK_EQUAL(smrf_store_finish(&error, store, &quick, &late), SMRF_CONFLICT);
    CHECK_EQUAL(smrf_store_finish(&error, store, &slow, &late), SMRF_CONFLICT);
    CHECK_EQUAL(smrf_store_release(&error, store, &quick, NULL), SMRF_CONFLICT);
    smrf_store_sweep(store);
    smrf_buffer_t result = {0};
    CHECK_EQUAL(smrf_store_read(&result, &error, store, job.id, SMRF_JOB_RESULT), SMRF_OK);
    CHECK(smrf_bytes_are(smrf_buffer_bytes(&result), "{}"));
    smrf_buffer_release(&result);
    close_and_remove();
}

TEST(files_that_a_crash_left_without_a_row_go_at_the_next_start)
{
    open_empty();
    const smrf_job_t kept = add("a", "1"), deleted = add("a", "1");
    smrf_db_begin(&store->writer, SMRF_DB_WRITE);
    smrf_db_run(&store->writer, "DELETE FROM jobs WHERE id = ?", "t", deleted.id);
    CHECK_EQUAL(smrf_db_end(&store->writer, &error, SMRF_OK), SMRF_OK);
    CHECK(has_inputs(deleted.id));
    reopen();
    CHECK(has_inputs(kept.id) && !has_inputs(deleted.id));
    close_and_remove();
}

TEST(corrected_and_approved_jobs_never_expire)
{
    open_empty();
    const smrf_job_t jobs[] = {add("a", "1"), add("a", "1"), add("a", "1")};
    for (int i = 0; i < 3; i++) {
        const smrf_run_id_t run = begin(&jobs[i]);
        CHECK_EQUAL(smrf_store_finish(&error, store, &run, &outcome), SMRF_OK);
    }
    CHECK_EQUAL(smrf_store_correct(&error, store, jobs[0].id, 0, smrf_bytes_of("x")), SMRF_OK);
    CHECK_EQUAL(smrf_store_correct(&error, store, jobs[0].id, 0, smrf_bytes_of("y")), SMRF_STALE);
    CHECK_EQUAL(smrf_store_approve(&error, store, jobs[1].id, 0, true, "ann"), SMRF_OK);
    CHECK(strcmp(find(&jobs[1]).approver, "ann") == 0);
    CHECK_EQUAL(smrf_store_expire(store, 0), 0);
    CHECK_EQUAL(smrf_store_expire(store, INT64_MAX), 1);
    CHECK(has_inputs(jobs[0].id) && has_inputs(jobs[1].id) && !has_inputs(jobs[2].id));
    CHECK_EQUAL(smrf_store_delete(&error, store, jobs[0].id, false), SMRF_FORBIDDEN);
    CHECK_EQUAL(smrf_store_delete(&error, store, jobs[0].id, true), SMRF_OK);
    close_and_remove();
}
