/* Reads a whole data set once, so that a bad file is named before any long work starts. */
#include "clients/cli/dataset/folder.h"
#include "clients/cli/flags.h"
#include "clients/cli/progress.h"

#include <stdlib.h>

/* A few stray values are usual; more than this share suggests the wrong class map. */
#define UNLISTED_SHARE_TO_REPORT 0.02

typedef struct {
    uint64_t labelled;
    smrf_unlisted_t unlisted;
} tally_t;

typedef struct {
    smrf_sample_t sample;
    uint64_t pixels[256];
    int failed_index; /* the data set's count while there is no error */
    smrf_error_t error;
} reader_t;

typedef struct {
    const smrf_dataset_t *dataset;
    reader_t *readers;       /* one a thread */
    tally_t *tallies;        /* one a frame */
    atomic_int failed_index; /* of some frame that failed: later ones need not be read */
    smrf_progress_t progress;
} job_t;

static void check_frame(void *data, int index, int thread)
{
    job_t *job = data;
    reader_t *reader = &job->readers[thread];
    if (index > job->failed_index || index > reader->failed_index)
        return;
    if (smrf_dataset_load(&reader->sample, &reader->error, job->dataset, index) != SMRF_OK) {
        job->failed_index = reader->failed_index = index;
        return;
    }
    const smrf_map_u8_t labels = reader->sample.labels;
    uint64_t labelled = 0;
    for (int y = 0; y < labels.height; y++)
        for (int x = 0; x < labels.width; x++) {
            reader->pixels[SMRF_ROW(labels, y)[x]]++;
            labelled += SMRF_ROW(labels, y)[x] != SMRF_NO_LABEL;
        }
    job->tallies[index] = (tally_t){labelled, reader->sample.unlisted};
    smrf_progress_advance(&job->progress, 1);
}

/* The folder's frames are first to first + used - 1. */
static smrf_status_t report_folder(smrf_error_t *error, const job_t *job,
                                   const smrf_dataset_folder_t *folder, int first)
{
    const char *name = folder->listing.folder;
    uint64_t labelled = 0, unlisted = 0;
    int worst = first;
    for (int i = first; i < first + folder->used; i++) {
        labelled += job->tallies[i].labelled;
        unlisted += job->tallies[i].unlisted.pixels;
        if (job->tallies[i].unlisted.pixels > job->tallies[worst].unlisted.pixels)
            worst = i;
    }
    if (folder->used < folder->listing.count)
        smrf_cli_say("%s: %d of %d frames have no labels or true disparity, and are left out", name,
                     folder->listing.count - folder->used, folder->listing.count);
    if (folder->reader.map.count > 0 && labelled == 0)
        return smrf_fail(error, SMRF_UNUSABLE, "no_labels",
                         "%s: no pixel of its label images is in any class; say what their values "
                         "mean with --classes FILE",
                         name);
    if ((double)unlisted > UNLISTED_SHARE_TO_REPORT * (double)(labelled + unlisted)) {
        char text[SMRF_SOURCE_TEXT_BYTES];
        smrf_source_format(text, job->tallies[worst].unlisted.example);
        smrf_cli_say("%s: %.0f%% of its labels are in no class and are left out, such as %s in %s",
                     name, 100.0 * (double)unlisted / (double)(labelled + unlisted), text,
                     job->dataset->items[worst].labels);
    }
    return SMRF_OK;
}

static smrf_status_t conclude(smrf_dataset_t *dataset, smrf_error_t *error, const job_t *job,
                              int threads)
{
    const reader_t *earliest = job->readers;
    for (const reader_t *reader = job->readers; reader < job->readers + threads; reader++) {
        if (reader->failed_index < earliest->failed_index)
            earliest = reader;
        for (int label = 0; label < dataset->classes.count; label++)
            dataset->class_pixels[label] += reader->pixels[label];
    }
    if (earliest->failed_index < dataset->count) {
        *error = earliest->error;
        return error->status;
    }
    smrf_status_t status = SMRF_OK;
    for (int i = 0, first = 0; i < dataset->folder_count && status == SMRF_OK; i++) {
        status = report_folder(error, job, &dataset->folders[i], first);
        first += dataset->folders[i].used;
    }
    return status;
}

smrf_status_t smrf_dataset_check(smrf_dataset_t *dataset, smrf_error_t *error, int threads)
{
    job_t job = {
        .dataset = dataset,
        .readers = calloc((size_t)threads, sizeof(reader_t)),
        .tallies = calloc((size_t)dataset->count, sizeof(tally_t)),
        .failed_index = dataset->count,
    };
    smrf_pool_t *pool = smrf_pool_create(threads);
    smrf_status_t status = pool && job.readers && job.tallies ? SMRF_OK : smrf_fail_memory(error);
    if (status == SMRF_OK) {
        for (int i = 0; i < threads; i++)
            job.readers[i].failed_index = dataset->count;
        smrf_progress_start(&job.progress, "checking files", dataset->count);
        smrf_pool_run(pool, dataset->count, check_frame, &job);
        smrf_progress_finish(&job.progress);
        status = conclude(dataset, error, &job, threads);
        for (int i = 0; i < threads; i++)
            smrf_sample_release(&job.readers[i].sample);
    }
    smrf_pool_destroy(pool);
    free(job.tallies);
    free(job.readers);
    return status;
}
