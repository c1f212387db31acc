/* stereomrf eval: runs every frame of some folders, and compares the results with their truth. */
#include "clients/cli/eval/eval.h"

#include "clients/cli/common/backbone.h"
#include "clients/cli/common/flags.h"
#include "clients/cli/eval/pictures.h"
#include "clients/cli/eval/report.h"
#include "core/base/numbers.h"
#include "core/learn/label/frames.h"
#include "host/catalog/lookup.h"
#include "host/file.h"
#include "host/machine.h"
#include "proto/api/options.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    char model[PATH_MAX], data_dir[PATH_MAX], classes[PATH_MAX], errors[PATH_MAX];
    smrf_calib_flags_t calib;
    bool json;
    int threads;
} settings_t;

enum {
    DEFAULT_VIEW,
    FINE_VIEW,
    VIEW_COUNT
};

typedef struct {
    smrf_context_t *context;
    smrf_scores_t scores[VIEW_COUNT];
} worker_t;

typedef struct {
    settings_t settings;
    smrf_options_t options;
    smrf_backbone_flags_t backbones;
    smrf_model_t *model;
    char *camera; /* the stored one that the options name */
    smrf_dataset_t dataset;
    worker_t *workers;
    smrf_view_scores_t views[VIEW_COUNT]; /* one with no model is not scored */
    int named_view;                       /* that of plain label images and of the pictures */
} job_t;

static const char USAGE[] =
    "stereomrf eval FOLDER... [flags]\n\n"
    "Accuracy and IoU by class and by finer class, calibration error, D1 and more, for the frames\n"
    "that have labels or true disparity. --outputs labels or --outputs disparity scores one alone.";

#define PATH(member) SMRF_FIELD_TEXT, offsetof(settings_t, member), .max = PATH_MAX - 1

static const smrf_field_t FLAGS[] = {
    {"model", PATH(model), .help = "A model file, or the name of one in the data directory"},
    {"data_dir", PATH(data_dir), .help = "The daemon's, for --camera and --model by name"},
    {"classes", PATH(classes),
     .help = "A class map, for folders that have none of their own; or the name of the model's "
             "finer classes, where plain labels and the pictures are to be in those"},
    {"json", SMRF_FIELD_BOOL, offsetof(settings_t, json), .help = "Print JSON, not a table"},
    {"errors", PATH(errors), .help = "A folder for pictures of the wrong pixels"},
    {"threads", SMRF_FIELD_INT, offsetof(settings_t, threads),
     "Frames at once; by default one for each core", .min = 1, .max = 256},
    {0},
};

/* sample->labels holds the classes of the view. */
static smrf_status_t score_view(const job_t *job, smrf_error_t *error, smrf_sample_t *sample,
                                int index, worker_t *worker, int view)
{
    const smrf_dataset_item_t *item = &job->dataset.items[index];
    smrf_params_t params = smrf_options_params(&job->options);
    params.model = job->views[view].model;
    params.want = (item->labels ? SMRF_WANT_LABELS : 0) |
                  (item->disparity && view == DEFAULT_VIEW ? SMRF_WANT_DISPARITY : 0);
    smrf_input_t input = sample->input;
    if (!input.right.data) {
        params.want = SMRF_WANT_LABELS;
        if (!smrf_pair_with_itself(&input, &params, &sample->memory))
            return smrf_fail_memory(error);
    }
    smrf_result_t result;
    const smrf_status_t status = smrf_infer(&result, error, worker->context, &input, &params);
    if (status != SMRF_OK)
        return smrf_dataset_blame(error, status, item->left);
    if (result.labels.data)
        job->views[view].frames[index] =
            smrf_scores_add_labels(&worker->scores[view], &result, sample->labels);
    if (result.disparity.data) {
        smrf_fill_holes(result.disparity);
        smrf_scores_add_disparity(&worker->scores[view], result.disparity, sample->disparity);
    }
    if (view != job->named_view)
        result.labels.data = NULL;
    return *job->settings.errors ? smrf_write_error_pictures(error, sample, &result, params.model,
                                                             job->settings.errors, item->name)
                                 : SMRF_OK;
}

static smrf_status_t score_frame(void *data, smrf_error_t *error, smrf_sample_t *sample, int index,
                                 int thread)
{
    const job_t *job = data;
    const smrf_map_u8_t codes = sample->labels;
    if (codes.data)
        sample->labels = smrf_arena_map_u8(&sample->memory, codes.width, codes.height);
    smrf_status_t status = sample->memory.failed ? smrf_fail_memory(error) : SMRF_OK;
    const int views = codes.data && job->views[FINE_VIEW].model ? VIEW_COUNT : 1;
    for (int view = 0; view < views && status == SMRF_OK; view++) {
        smrf_labels_in_view(sample->labels, codes, &job->dataset.classes, view == FINE_VIEW);
        status = score_view(job, error, sample, index, &job->workers[thread], view);
    }
    return status;
}

static smrf_status_t print_report(smrf_error_t *error, const job_t *job)
{
    const smrf_report_t report = {job->options.model, job->dataset.count, &job->views[DEFAULT_VIEW],
                                  job->views[FINE_VIEW].model ? &job->views[FINE_VIEW] : NULL};
    smrf_buffer_t text = {0};
    (job->settings.json ? smrf_report_json : smrf_report_table)(&text, &report);
    smrf_status_t status = smrf_buffer_check(&text, error);
    if (status == SMRF_OK && (fwrite(text.data, text.size, 1, stdout) != 1 || fflush(stdout) != 0))
        status = smrf_fail_file(error, "write", "the report");
    smrf_buffer_release(&text);
    return status;
}

/* The finer classes are scored where the variant has them and some label tells them apart. */
static smrf_status_t choose_views(job_t *job, smrf_error_t *error)
{
    const smrf_variant_t variant = job->options.variant;
    job->views[DEFAULT_VIEW].model = job->model;
    if ((variant == SMRF_VARIANT_AUTO || variant == SMRF_VARIANT_LEARNED) &&
        smrf_dataset_has_fine_labels(&job->dataset))
        job->views[FINE_VIEW].model = smrf_model_view(job->model, job->model->fine.name);
    if (!job->views[job->named_view].model)
        job->named_view = DEFAULT_VIEW;
    for (int view = 0; view < VIEW_COUNT; view++) {
        job->views[view].frames = calloc((size_t)job->dataset.count, sizeof(smrf_frame_score_t));
        if (!job->views[view].frames)
            return smrf_fail_memory(error);
    }
    return SMRF_OK;
}

static smrf_status_t score_dataset(job_t *job, smrf_error_t *error)
{
    const int wanted = job->settings.threads ? job->settings.threads : smrf_machine_cores();
    const int threads = smrf_min(wanted, job->dataset.count);
    job->workers = calloc((size_t)threads, sizeof *job->workers);
    if (!job->workers)
        return smrf_fail_memory(error);
    smrf_status_t status = smrf_dataset_check(&job->dataset, error, threads);
    if (status == SMRF_OK)
        status = choose_views(job, error);
    for (int i = 0; i < threads && status == SMRF_OK; i++) {
        job->workers[i].context = smrf_context_create(1, SMRF_ISA_BEST);
        status = job->workers[i].context ? SMRF_OK : smrf_fail_memory(error);
    }
    if (status == SMRF_OK)
        status = smrf_dataset_visit(error, &job->dataset, threads, "scoring", score_frame, job);
    for (int i = 0; i < threads; i++)
        for (int view = 0; view < VIEW_COUNT; view++)
            smrf_scores_merge(&job->views[view].scores, &job->workers[i].scores[view]);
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
    const smrf_status_t status =
        smrf_lookup_camera(&job->camera, error, job->options.camera, settings->data_dir);
    if (status != SMRF_OK)
        return status;
    if (job->camera && *settings->calib.paths[0])
        return smrf_fail(error, SMRF_MALFORMED, "bad_option",
                         "both --camera and --calib were given; use one of them");
    if (job->camera)
        source.files[source.file_count++] = (smrf_calib_file_t){job->camera, strlen(job->camera)};
    smrf_class_map_t classes;
    smrf_class_map_of_model(&classes, job->model);
    const bool named = *settings->classes && smrf_model_view(job->model, settings->classes);
    job->named_view = named && strcmp(settings->classes, classes.fine_name) == 0;
    smrf_class_map_use_indices(&classes, job->named_view == FINE_VIEW);
    const smrf_dataset_options_t options = {
        .use = SMRF_DATASET_EVAL,
        .folders = (const char *const *)folders,
        .folder_count = count,
        .class_map_path = *settings->classes && !named ? settings->classes : NULL,
        .classes = &classes,
        .calib = &settings->calib,
        .calibration = &source,
        .bayer = job->options.bayer,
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
        .groups = {{FLAGS, &job.settings},
                   {smrf_calib_flags, &job.settings.calib},
                   {smrf_option_fields, &job.options},
                   {smrf_backbone_flags, &job.backbones}},
        .min_arguments = 1,
        .max_arguments = INT_MAX,
    };
    const int count = smrf_flags_parse(&flags, argc, argv);
    smrf_error_t error;
    smrf_status_t status = smrf_lookup_model(&job.model, job.options.model, &error,
                                             job.settings.model, job.settings.data_dir);
    if (status == SMRF_OK && (job.options.outputs & SMRF_OUTPUT_LABELS))
        status = smrf_cli_load_backbone(&error, &job.backbones, job.model->net.backbone_name);
    if (status == SMRF_OK)
        status = open_dataset(&job, &error, argv, count);
    if (status == SMRF_OK)
        status = score_dataset(&job, &error);
    smrf_dataset_close(&job.dataset);
    smrf_model_destroy(job.model);
    free(job.camera);
    for (int view = 0; view < VIEW_COUNT; view++)
        free(job.views[view].frames);
    return status == SMRF_OK ? 0 : smrf_cli_fail(&error);
}
