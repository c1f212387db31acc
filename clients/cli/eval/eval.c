/* stereomrf eval: runs every frame of some folders, and compares the results with their truth. */
#include "clients/cli/eval/eval.h"

#include "clients/cli/common/flags.h"
#include "clients/cli/eval/pictures.h"
#include "clients/cli/eval/report.h"
#include "core/base/numbers.h"
#include "host/catalog/lookup.h"
#include "host/file.h"
#include "host/machine.h"
#include "proto/api/options.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    char model[PATH_MAX], data_dir[PATH_MAX], classes[PATH_MAX], errors[PATH_MAX];
    char calib[SMRF_CALIB_MAX_FILES][PATH_MAX];
    bool json;
    int threads;
} settings_t;

typedef struct {
    smrf_context_t *context;
    smrf_scores_t scores;
} worker_t;

typedef struct {
    settings_t settings;
    smrf_options_t options;
    smrf_model_t *model;
    char *camera; /* the stored one that the options name */
    smrf_dataset_t dataset;
    worker_t *workers;
} job_t;

static const char USAGE[] =
    "stereomrf eval FOLDER... [flags]\n\n"
    "Accuracy and IoU by class, the confusion matrix, calibration error and D1, for the frames\n"
    "that have labels or true disparity. --outputs labels or --outputs disparity scores one alone.";

#define PATH(member) SMRF_FIELD_TEXT, offsetof(settings_t, member), .max = PATH_MAX - 1

static const smrf_field_t FLAGS[] = {
    {"model", PATH(model), .help = "A model file, or the name of one in the data directory"},
    {"data_dir", PATH(data_dir), .help = "The daemon's, for --camera and --model by name"},
    {"classes", PATH(classes), .help = "A class map, for folders that have none of their own"},
    {"calib", PATH(calib[0]), .help = "In place of the folders' own; give the flag twice for two"},
    {"calib2", PATH(calib[1])},
    {"json", SMRF_FIELD_BOOL, offsetof(settings_t, json), .help = "Print JSON, not a table"},
    {"errors", PATH(errors), .help = "A folder for pictures of the wrong pixels"},
    {"threads", SMRF_FIELD_INT, offsetof(settings_t, threads),
     "Frames at once; by default one for each core", .min = 1, .max = 256},
    {0},
};

static smrf_status_t score_frame(void *data, smrf_error_t *error, smrf_sample_t *sample, int index,
                                 int thread)
{
    const job_t *job = data;
    const smrf_dataset_item_t *item = &job->dataset.items[index];
    worker_t *worker = &job->workers[thread];
    smrf_params_t params = smrf_options_params(&job->options);
    params.model = job->model;
    params.want =
        (item->labels ? SMRF_WANT_LABELS : 0) | (item->disparity ? SMRF_WANT_DISPARITY : 0);
    smrf_result_t result;
    const smrf_status_t status =
        smrf_infer(&result, error, worker->context, &sample->input, &params);
    if (status != SMRF_OK)
        return smrf_dataset_blame(error, status, item->left);
    smrf_labels_in_view(sample->labels, sample->labels, &job->dataset.classes, false);
    if (result.labels.data)
        smrf_scores_add_labels(&worker->scores, &result, sample->labels);
    if (result.disparity.data) {
        smrf_fill_holes(result.disparity);
        smrf_scores_add_disparity(&worker->scores, result.disparity, sample->disparity);
    }
    return *job->settings.errors ? smrf_write_error_pictures(error, sample, &result, job->model,
                                                             job->settings.errors, item->name)
                                 : SMRF_OK;
}

static smrf_status_t print_report(smrf_error_t *error, const job_t *job)
{
    const smrf_report_t report = {&job->workers[0].scores, job->model, job->options.model,
                                  job->dataset.count};
    smrf_buffer_t text = {0};
    (job->settings.json ? smrf_report_json : smrf_report_table)(&text, &report);
    smrf_status_t status = smrf_buffer_check(&text, error);
    if (status == SMRF_OK && (fwrite(text.data, text.size, 1, stdout) != 1 || fflush(stdout) != 0))
        status = smrf_fail_file(error, "write", "the report");
    smrf_buffer_release(&text);
    return status;
}

static smrf_status_t score_dataset(job_t *job, smrf_error_t *error)
{
    const int wanted = job->settings.threads ? job->settings.threads : smrf_machine_cores();
    const int threads = smrf_min(wanted, job->dataset.count);
    job->workers = calloc((size_t)threads, sizeof *job->workers);
    if (!job->workers)
        return smrf_fail_memory(error);
    smrf_status_t status = smrf_dataset_check(&job->dataset, error, threads);
    for (int i = 0; i < threads && status == SMRF_OK; i++) {
        job->workers[i].context = smrf_context_create(1, SMRF_ISA_BEST);
        status = job->workers[i].context ? SMRF_OK : smrf_fail_memory(error);
    }
    if (status == SMRF_OK)
        status = smrf_dataset_visit(error, &job->dataset, threads, "scoring", score_frame, job);
    for (int i = 1; i < threads; i++)
        smrf_scores_merge(&job->workers[0].scores, &job->workers[i].scores);
    if (status == SMRF_OK)
        status = print_report(error, job);
    for (int i = 0; i < threads; i++)
        smrf_context_destroy(job->workers[i].context);
    free(job->workers);
    return status;
}

static smrf_status_t open_dataset(job_t *job, smrf_error_t *error, char **folders, int count)
{
    const settings_t *settings = &job->settings;
    smrf_calib_source_t source = smrf_options_calibration(&job->options);
    if (smrf_lookup_camera(&job->camera, error, job->options.camera, settings->data_dir) != SMRF_OK)
        return error->status;
    if (job->camera)
        source.files[source.file_count++] = (smrf_calib_file_t){job->camera, strlen(job->camera)};
    smrf_class_map_t classes;
    smrf_class_map_of_model(&classes, job->model);
    const smrf_dataset_options_t options = {
        .use = SMRF_DATASET_EVAL,
        .folders = (const char *const *)folders,
        .folder_count = count,
        .class_map_path = *settings->classes ? settings->classes : NULL,
        .classes = &classes,
        .calib_paths = {settings->calib[0], settings->calib[1]},
        .calibration = &source,
        .without_labels = !(job->options.outputs & SMRF_OUTPUT_LABELS),
        .without_disparity = !(job->options.outputs & SMRF_OUTPUT_DISPARITY),
    };
    return smrf_dataset_open(&job->dataset, error, &options);
}

int smrf_eval_main(int argc, char **argv)
{
    job_t job = {0};
    const smrf_flags_t flags = {
        .usage = USAGE,
        .groups = {{FLAGS, &job.settings}, {smrf_option_fields, &job.options}},
        .min_arguments = 1,
        .max_arguments = INT_MAX,
    };
    const int count = smrf_flags_parse(&flags, argc, argv);
    smrf_error_t error;
    smrf_status_t status = smrf_lookup_model(&job.model, job.options.model, &error,
                                             job.settings.model, job.settings.data_dir);
    if (status == SMRF_OK)
        status = open_dataset(&job, &error, argv, count);
    if (status == SMRF_OK)
        status = score_dataset(&job, &error);
    smrf_dataset_close(&job.dataset);
    smrf_model_destroy(job.model);
    free(job.camera);
    return status == SMRF_OK ? 0 : smrf_cli_fail(&error);
}
