/* stereomrf train: folders of labelled frames in, a model file out. */
#include "clients/cli/train.h"

#include "clients/cli/common/backbone.h"
#include "clients/cli/common/flags.h"
#include "clients/cli/common/progress.h"
#include "clients/cli/dataset/folder.h"
#include "clients/cli/train_depth.h"
#include "clients/cli/train_objects.h"
#include "core/learn/label/train.h"
#include "core/learn/pcbp/train.h"
#include "host/catalog/lookup.h"
#include "host/catalog/new_model.h"
#include "host/file.h"
#include "proto/api/options.h"
#include "proto/model/model_file.h"

#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    LEARN_GMMS = 1 << 0,
    LEARN_NET = 1 << 1,
    LEARN_PCBP = 1 << 2,
    LEARN_DEPTH = 1 << 3,
    LEARN_OBJECTS = 1 << 4,
};

typedef struct {
    char out[PATH_MAX], classes[PATH_MAX], from[PATH_MAX], teacher[PATH_MAX];
    char data_dir[PATH_MAX], backbone[SMRF_CLASS_NAME_BYTES];
    smrf_calib_flags_t calib;
    unsigned learn, pcbp_without;
    int steps, seed, threads, pcbp_pairs;
} settings_t;

#define AT(member) offsetof(settings_t, member)

static const char *const PARTS[] = {"gmms", "net", "pcbp", "depth", "objects", NULL};

static const smrf_field_t FLAGS[] = {
    {"out", SMRF_FIELD_TEXT, AT(out), "The model file to write", "model" SMRF_MODEL_EXTENSION,
     .max = PATH_MAX - 1},
    {"classes", SMRF_FIELD_TEXT, AT(classes),
     "A class map; by default the folder's own, else the seven street classes",
     .max = PATH_MAX - 1},
    {"learn", SMRF_FIELD_SET, AT(learn),
     "What to learn: the paper's mixtures, the net of variant=learned (which brings the mixtures "
     "too), the weights of stereo=pcbp, the depth nets, for which pairs need no truth, and the "
     "object net",
     "gmms,net,pcbp", .choices = PARTS},
    {"from", SMRF_FIELD_TEXT, AT(from),
     "A model to start from: a file, or a name such as " SMRF_DEFAULT_MODEL_NAME ". Its net "
     "is trained further, on any classes, and its stereo weights stay unless they are learned",
     .max = PATH_MAX - 1},
    {"teacher", SMRF_FIELD_TEXT, AT(teacher),
     "A model, such as street-large, whose answers the net learns too. Frames then need no labels",
     .max = PATH_MAX - 1},
    {"backbone", SMRF_FIELD_TEXT, AT(backbone),
     "Train a large model on this backbone, such as dinov2-small; by default --from's",
     .max = SMRF_CLASS_NAME_BYTES - 1},
    {"data_dir", SMRF_FIELD_TEXT, AT(data_dir), "The daemon's, for --from and --teacher by name",
     .max = PATH_MAX - 1},
    {"steps", SMRF_FIELD_INT, AT(steps), "Of the label net's training; 0 suits them to the data",
     "0", .max = 1e7},
    {"pcbp_pairs", SMRF_FIELD_INT, AT(pcbp_pairs), "The most pairs that PCBP's weights learn from",
     "64", 1, 64, NULL},
    {"pcbp_without", SMRF_FIELD_SET, AT(pcbp_without), "Parts of stereo=pcbp to leave out",
     .choices = smrf_pcbp_parts},
    {"seed", SMRF_FIELD_INT, AT(seed), "The same frames and seed give the same model", "1",
     .max = INT_MAX},
    {"threads", SMRF_FIELD_INT, AT(threads), "0 takes every core", "0", .max = 256},
    {0},
};

/* The options of a request that bear on training. */
static const char *const OPTIONS[] = {
    "stereo", "segmenter",     "fx",     "fy",    "cx",   "cy", "baseline_m",
    "doffs",  "baseline_unit", "layout", "alpha", "bayer"};

typedef struct {
    settings_t settings;
    smrf_options_t options;
    smrf_backbone_flags_t backbones;
    smrf_depth_flags_t depth;
    smrf_object_flags_t objects;
    smrf_dataset_t dataset;
    smrf_context_t *context;
    smrf_model_t *model, *from, *teacher;

    int *chosen; /* the items that the running learner reads */
    int chosen_count;
    smrf_sample_t sample;
    const char *working_on;     /* the left image that the learner has in hand, or NULL */
    smrf_camera_t first_camera; /* for lone images that have none; scaled to a width of 1 pixel */
    smrf_progress_t progress;
    bool showing;
} job_t;

static void end_progress(job_t *job)
{
    if (job->showing)
        smrf_progress_finish(&job->progress);
    job->showing = false;
}

static void show_progress(void *user, const char *task, int done, int total)
{
    job_t *job = user;
    if (!job->showing)
        smrf_progress_start(&job->progress, task, total);
    job->showing = true;
    smrf_progress_set(&job->progress, done, total);
    if (done == total) {
        end_progress(job);
        job->working_on = NULL;
    }
}

static void show_pcbp_progress(void *user, int done, int total)
{
    show_progress(user, "learning PCBP's weights", done, total);
}

static smrf_status_t load_chosen(job_t *job, smrf_error_t *error, int index)
{
    const int item = job->chosen[index];
    const smrf_status_t status = smrf_dataset_load(&job->sample, error, &job->dataset, item);
    job->working_on = status == SMRF_OK ? job->dataset.items[item].left : NULL;
    return status;
}

static smrf_status_t blame_frame(job_t *job, smrf_error_t *error, smrf_status_t status)
{
    end_progress(job);
    return job->working_on ? smrf_dataset_blame(error, status, job->working_on) : status;
}

static smrf_camera_t zoomed(smrf_camera_t camera, double by)
{
    return (smrf_camera_t){by * camera.fx, by * camera.fy, by * camera.cx, by * camera.cy, 0, 0};
}

static smrf_status_t load_labelled(smrf_labelled_frame_t *frame, smrf_error_t *error, void *user,
                                   int index)
{
    job_t *job = user;
    const smrf_status_t status = load_chosen(job, error, index);
    *frame = (smrf_labelled_frame_t){.input = job->sample.input,
                                     .labels = job->sample.labels,
                                     .source = job->dataset.items[job->chosen[index]].folder};
    smrf_input_t *input = &frame->input;
    if (input->camera.fx > 0 && !(job->first_camera.fx > 0))
        job->first_camera = zoomed(input->camera, 1.0 / input->left.width);
    if (!input->right.data && !(input->camera.fx > 0))
        input->camera = zoomed(job->first_camera, input->left.width);
    return status;
}

static bool has_net(const smrf_model_t *model)
{
    return model && smrf_model_holds(model, SMRF_VARIANT_LEARNED);
}

static smrf_status_t learn_labels(job_t *job, smrf_error_t *error)
{
    /* Pairs go first, so that lone images can take the camera of one. */
    job->chosen_count = 0;
    for (int lone = 0; lone < 2; lone++)
        for (int i = 0; i < job->dataset.count; i++)
            if ((job->dataset.items[i].labels || job->teacher) &&
                smrf_dataset_is_pair(&job->dataset.items[i]) != lone)
                job->chosen[job->chosen_count++] = i;
    const smrf_training_t training = {
        .frame_count = job->chosen_count,
        .load = load_labelled,
        .progress = show_progress,
        .user = job,
        .stereo = job->options.stereo,
        .segmenter = job->options.segmenter,
        .gmms_only = !(job->settings.learn & LEARN_NET),
        .sets = job->dataset.classes.sets,
        .start = has_net(job->from) ? job->from : NULL,
        .teacher = job->teacher,
        .steps = job->settings.steps,
        .seed = (uint64_t)job->settings.seed,
    };
    return blame_frame(job, error, smrf_train(job->model, error, job->context, &training));
}

static smrf_status_t load_pair(smrf_pcbp_pair_t *pair, smrf_error_t *error, void *user, int index)
{
    job_t *job = user;
    const smrf_status_t status = load_chosen(job, error, index);
    *pair = (smrf_pcbp_pair_t){job->sample.input, job->sample.disparity};
    return status;
}

static smrf_status_t learn_pcbp(job_t *job, smrf_error_t *error)
{
    int count = 0;
    for (int i = 0; i < job->dataset.count; i++)
        if (smrf_dataset_is_pair(&job->dataset.items[i]) && job->dataset.items[i].disparity)
            job->chosen[count++] = i;
    if (count == 0 && job->settings.learn == LEARN_PCBP)
        return smrf_fail(error, SMRF_UNUSABLE, "no_disparity",
                         "no pair has true disparity, which PCBP's weights are learned from");
    job->chosen_count = smrf_min(count, job->settings.pcbp_pairs);
    for (int i = 0; i < job->chosen_count; i++)
        job->chosen[i] = job->chosen[(2 * i + 1) * count / (2 * job->chosen_count)];
    const smrf_pcbp_training_t training = {
        .pair_count = job->chosen_count,
        .load = load_pair,
        .progress = show_pcbp_progress,
        .user = job,
        .without = job->settings.pcbp_without,
        .seed = (uint64_t)job->settings.seed,
    };
    if (count == 0)
        return SMRF_OK;
    return blame_frame(job, error,
                       smrf_pcbp_learn(&job->model->pcbp, error, job->context, &training));
}

static smrf_status_t load_depth_frame(smrf_depth_frame_t *frame, smrf_error_t *error, void *user,
                                      int index)
{
    job_t *job = user;
    const smrf_status_t status = load_chosen(job, error, index);
    *frame = smrf_cli_depth_frame(&job->sample, &job->dataset.classes);
    return status;
}

static smrf_status_t learn_depth(job_t *job, smrf_error_t *error)
{
    job->chosen_count = 0;
    for (int i = 0; i < job->dataset.count; i++)
        if (smrf_dataset_is_pair(&job->dataset.items[i]))
            job->chosen[job->chosen_count++] = i;
    const smrf_depth_training_t training = {.frame_count = job->chosen_count,
                                            .load = load_depth_frame,
                                            .progress = show_progress,
                                            .user = job,
                                            .seed = (uint64_t)job->settings.seed};
    return blame_frame(
        job, error, smrf_cli_learn_depth(job->model, error, job->context, &job->depth, training));
}

/* A mistake in --out should not cost a whole training. */
static smrf_status_t check_out(smrf_error_t *error, const char *path)
{
    char copy[PATH_MAX];
    smrf_status_t status = smrf_path_format(copy, error, "%s/.", path);
    if (status != SMRF_OK)
        return status;
    if (access(copy, F_OK) == 0)
        return smrf_fail(error, SMRF_UNUSABLE, "bad_option",
                         "--out is the folder %s; name a file, such as model" SMRF_MODEL_EXTENSION,
                         path);
    copy[strlen(path)] = 0;
    const char *folder = dirname(copy);
    status = smrf_folder_create(error, folder, 0);
    return status != SMRF_OK || access(folder, W_OK) == 0 ? status
                                                          : smrf_fail_file(error, "write", path);
}

static smrf_status_t open_dataset(job_t *job, smrf_error_t *error, char **folders, int count)
{
    const smrf_calib_source_t source = smrf_options_calibration(&job->options);
    const smrf_model_t *model = job->teacher ? job->teacher : job->from;
    smrf_class_map_t known;
    if (model)
        smrf_class_map_of_model(&known, model);
    const smrf_dataset_options_t options = {
        .use = SMRF_DATASET_TRAIN,
        .folders = (const char *const *)folders,
        .folder_count = count,
        .class_map_path = job->settings.classes[0] ? job->settings.classes : NULL,
        .known = model ? &known : NULL,
        .known_by_default = job->teacher,
        .calib = &job->settings.calib,
        .calibration = &source,
        .bayer = job->options.bayer,
        .with_instances = job->settings.learn & LEARN_OBJECTS,
        .with_unlabelled = job->teacher || (job->settings.learn & LEARN_DEPTH),
    };
    const smrf_status_t status = smrf_dataset_open(&job->dataset, error, &options);
    return status == SMRF_OK ? smrf_dataset_check(&job->dataset, error, job->settings.threads)
                             : status;
}

/* Whether anything tells the finer classes of a group apart: a model, or some pixel's label. */
static bool can_learn_fine(const job_t *job)
{
    const smrf_class_map_t *classes = &job->dataset.classes;
    bool found = smrf_dataset_has_fine_labels(&job->dataset);
    const smrf_model_t *const known[] = {job->from, job->teacher};
    for (int i = 0; i < SMRF_COUNT(known); i++)
        found |= known[i] && smrf_model_view(known[i], classes->fine_name);
    return found;
}

static smrf_status_t start_model(job_t *job, smrf_error_t *error, bool new_labels)
{
    if (!new_labels)
        return (job->model = smrf_model_copy(job->from)) ? SMRF_OK : smrf_fail_memory(error);
    if (!can_learn_fine(job))
        smrf_class_map_drop_fine(&job->dataset.classes);
    return smrf_model_begin(&job->model, error, &job->dataset.classes,
                            job->settings.learn & LEARN_NET ? job->settings.backbone : "",
                            job->from);
}

static void describe(const smrf_model_t *model, const job_t *job)
{
    printf("%s: version %s, %d classes", job->settings.out, model->version, model->class_count);
    if (model->fine.count)
        printf(" (%d as classes=%s)", model->fine.count, model->fine.name);
    if (*model->net.backbone_name)
        printf(", backbone %s", model->net.backbone_name);
    fputs(", variants", stdout);
    for (int variant = SMRF_VARIANT_NW_EP; variant <= SMRF_VARIANT_LEARNED; variant++)
        if (smrf_model_holds(model, variant))
            printf(" %s", smrf_variant_name(variant));
    putchar('\n');
}

static smrf_status_t save(const job_t *job, smrf_error_t *error)
{
    smrf_buffer_t file = {0};
    smrf_model_t *saved;
    smrf_status_t status = smrf_model_finish(&saved, &file, error, job->model);
    if (status == SMRF_OK)
        status =
            smrf_file_write(error, job->settings.out, smrf_buffer_bytes(&file), SMRF_FILE_DURABLE);
    if (status == SMRF_OK)
        describe(saved, job);
    smrf_model_destroy(saved);
    smrf_buffer_release(&file);
    return status;
}

/* The models and the backbones that the flags name, so that a missing one is found at once. */
static smrf_status_t load_models(job_t *job, smrf_error_t *error)
{
    settings_t *settings = &job->settings;
    const bool net = settings->learn & LEARN_NET;
    if (!net && (*settings->teacher || *settings->backbone))
        return smrf_fail(error, SMRF_MALFORMED, "bad_option",
                         "--teacher and --backbone are for the net, which --learn leaves out");
    char name[SMRF_MAX_NAME + 1];
    smrf_status_t status = SMRF_OK;
    if (*settings->from)
        status = smrf_lookup_model(&job->from, name, error, settings->from, settings->data_dir);
    if (status == SMRF_OK && *settings->teacher)
        status =
            smrf_lookup_model(&job->teacher, name, error, settings->teacher, settings->data_dir);
    if (status != SMRF_OK || !net)
        return status;
    if (job->teacher && !has_net(job->teacher))
        return smrf_fail(error, SMRF_UNUSABLE, "bad_option",
                         "--teacher must be a model that holds variant=learned");
    if (job->from && !*settings->backbone)
        snprintf(settings->backbone, sizeof settings->backbone, "%s", job->from->net.backbone_name);
    status = smrf_cli_load_backbone(error, &job->backbones, settings->backbone);
    return status == SMRF_OK && job->teacher
               ? smrf_cli_load_backbone(error, &job->backbones, job->teacher->net.backbone_name)
               : status;
}

static smrf_status_t run(job_t *job, smrf_error_t *error, char **folders, int count)
{
    const settings_t *settings = &job->settings;
    const bool labels = settings->learn & (LEARN_GMMS | LEARN_NET);
    if (!labels && !settings->from[0])
        return smrf_fail(
            error, SMRF_MALFORMED, "bad_option",
            "--learn pcbp, depth and objects need --from, the model to put the weights "
            "in, such as " SMRF_DEFAULT_MODEL_NAME);
    const bool nets_alone = smrf_cli_names_depth_nets(settings->out);
    if (nets_alone && settings->learn != LEARN_DEPTH)
        return smrf_fail(error, SMRF_MALFORMED, "bad_option",
                         "--out names a file for depth nets alone, which needs --learn depth");
    const bool object_net_alone = smrf_cli_names_object_net(settings->out);
    if (object_net_alone && settings->learn != LEARN_OBJECTS)
        return smrf_fail(
            error, SMRF_MALFORMED, "bad_option",
            "--out names a file for the object net alone, which needs --learn objects");
    smrf_status_t status = load_models(job, error);
    if (status == SMRF_OK && !labels && (settings->learn & LEARN_OBJECTS))
        status = smrf_cli_load_backbone(error, &job->backbones, job->from->net.backbone_name);
    if (status == SMRF_OK)
        status = open_dataset(job, error, folders, count);
    if (status == SMRF_OK)
        status = check_out(error, settings->out);
    if (status == SMRF_OK)
        status = start_model(job, error, labels);
    if (status != SMRF_OK)
        return status;
    job->context = smrf_context_create(settings->threads, SMRF_ISA_BEST);
    job->chosen = calloc((size_t)job->dataset.count, sizeof *job->chosen);
    if (!job->context || !job->chosen)
        return smrf_fail_memory(error);
    if (settings->learn & LEARN_PCBP)
        status = learn_pcbp(job, error);
    if (status == SMRF_OK && (settings->learn & LEARN_DEPTH))
        status = learn_depth(job, error);
    if (status == SMRF_OK && nets_alone)
        return smrf_cli_save_depth_nets(error, settings->out, job->model);
    if (status == SMRF_OK && labels)
        status = learn_labels(job, error);
    if (status == SMRF_OK && (settings->learn & LEARN_OBJECTS))
        status = smrf_cli_learn_objects(job->model, error, job->context, &job->objects,
                                        &job->dataset, (uint64_t)settings->seed);
    if (status == SMRF_OK && object_net_alone)
        return smrf_cli_save_object_net(error, settings->out, job->model);
    return status == SMRF_OK ? save(job, error) : status;
}

int smrf_train_main(int argc, char **argv)
{
    job_t job = {.options = smrf_options_default()};
    smrf_field_t options[SMRF_COUNT(OPTIONS) + 1] = {0};
    for (int i = 0; i < SMRF_COUNT(OPTIONS); i++)
        options[i] = *smrf_fields_find(smrf_option_fields, OPTIONS[i]);
    const smrf_flags_t flags = {
        .usage = "stereomrf train FOLDER... [flags]\n\n"
                 "Learns a model from labelled frames in KITTI's, Cityscapes' or the plain\n"
                 "left/right/labels layout. A folder of left images alone helps too, and with\n"
                 "--teacher so do frames that have no labels.",
        .groups = {{FLAGS, &job.settings},
                   {smrf_calib_flags, &job.settings.calib},
                   {options, &job.options},
                   {smrf_depth_flags, &job.depth},
                   {smrf_object_flags, &job.objects},
                   {smrf_backbone_flags, &job.backbones}},
        .min_arguments = 1,
        .max_arguments = INT_MAX,
    };
    const int count = smrf_flags_parse(&flags, argc, argv);
    if (job.settings.threads == 0)
        job.settings.threads = smrf_machine_cores();

    smrf_error_t error;
    const smrf_status_t status = run(&job, &error, argv, count);
    smrf_sample_release(&job.sample);
    free(job.chosen);
    smrf_model_destroy(job.model);
    smrf_model_destroy(job.from);
    smrf_model_destroy(job.teacher);
    smrf_context_destroy(job.context);
    smrf_dataset_close(&job.dataset);
    return status == SMRF_OK ? 0 : smrf_cli_fail(&error);
}
