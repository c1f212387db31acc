/* Reads a whole data set once, so that a bad file is named before any long work starts. */
#include "clients/cli/common/flags.h"
#include "clients/cli/dataset/folder.h"

#include <stdlib.h>

/* A few stray values are usual; more than this share suggests the wrong class map. */
#define UNLISTED_SHARE_TO_REPORT 0.02

typedef struct {
    uint64_t labelled;
    smrf_unlisted_t unlisted;
} tally_t;

typedef struct {
    const smrf_dataset_t *dataset;
    uint64_t (*pixels)[SMRF_NO_LABEL + 1]; /* a row a thread: the pixels of each label */
    tally_t *tallies;                      /* one a frame */
} job_t;

static smrf_status_t count_labels(void *data, smrf_error_t *error, smrf_sample_t *sample, int index,
                                  int thread)
{
    (void)error;
    const job_t *job = data;
    const smrf_map_u8_t labels = sample->labels;
    uint64_t labelled = 0;
    for (int y = 0; y < labels.height; y++)
        for (int x = 0; x < labels.width; x++) {
            job->pixels[thread][SMRF_ROW(labels, y)[x]]++;
            labelled += SMRF_ROW(labels, y)[x] != SMRF_NO_LABEL;
        }
    job->tallies[index] = (tally_t){labelled, sample->unlisted};
    return SMRF_OK;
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
        smrf_cli_say("%s: %d of %d frames have no truth, and are left out", name,
                     folder->listing.count - folder->used, folder->listing.count);
    if (folder->reader.map.code_count > 0 && labelled == 0)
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

smrf_status_t smrf_dataset_check(smrf_dataset_t *dataset, smrf_error_t *error, int threads)
{
    job_t job = {dataset, calloc((size_t)threads, sizeof *job.pixels),
                 calloc((size_t)dataset->count, sizeof *job.tallies)};
    smrf_status_t status = job.pixels && job.tallies ? SMRF_OK : smrf_fail_memory(error);
    if (status == SMRF_OK)
        status = smrf_dataset_visit(error, dataset, threads, "checking files", count_labels, &job);
    for (int thread = 0; thread < threads && status == SMRF_OK; thread++)
        for (int label = 0; label < dataset->classes.code_count; label++)
            dataset->code_pixels[label] += job.pixels[thread][label];
    for (int i = 0, first = 0; i < dataset->folder_count && status == SMRF_OK; i++) {
        status = report_folder(error, &job, &dataset->folders[i], first);
        first += dataset->folders[i].used;
    }
    free(job.tallies);
    free(job.pixels);
    return status;
}

bool smrf_dataset_has_fine_labels(const smrf_dataset_t *dataset)
{
    const smrf_class_map_t *classes = &dataset->classes;
    bool found = false;
    for (int code = 0; code < classes->code_count; code++)
        for (int group = 0; group < classes->classes.count && dataset->code_pixels[code]; group++) {
            const uint64_t members = smrf_class_map_members(classes, group);
            found |= (classes->sets[code] & members) && (members & ~classes->sets[code]);
        }
    return found;
}
