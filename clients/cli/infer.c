/* stereomrf infer: files in and files out, by the path that the daemon's requests take. */
#include "clients/cli/infer.h"

#include "clients/cli/common/backbone.h"
#include "clients/cli/common/calib_flags.h"
#include "clients/cli/common/flags.h"
#include "clients/cli/common/progress.h"
#include "clients/cli/dataset/dataset.h"
#include "core/base/numbers.h"
#include "host/catalog/lookup.h"
#include "host/file.h"
#include "host/inference.h"
#include "proto/artifacts/artifacts.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

#define MAX_THREADS 256
#define MAX_ARTIFACTS 32 /* the bits of a set */
#define IMAGE_FILES 4    /* left, right, mask and disparity */
#define PART_FILES (IMAGE_FILES + SMRF_CALIB_MAX_FILES)

typedef struct {
    char out[PATH_MAX], mask[PATH_MAX], disparity[PATH_MAX];
    char model[PATH_MAX], data_dir[PATH_MAX];
    smrf_calib_flags_t calib;
    unsigned artifacts; /* a bit for each row of smrf_artifacts */
    int workers, threads;
} settings_t;

typedef struct {
    smrf_workspace_t *workspace;
    smrf_buffer_t files[PART_FILES], output;
    const char *paths[PART_FILES]; /* of the frame in hand; NULL where there is no such file */
} worker_t;

typedef struct {
    settings_t settings;
    smrf_backbone_flags_t backbones;
    smrf_request_t request; /* all but the parts */
    bool folders;           /* each frame has a folder of its own under out */
    bool one_file;          /* out is the file itself */
    bool chosen;            /* the artifacts were named, so none may stand in for another */
    const smrf_dataset_item_t *items;
    int count;
    worker_t *workers;
    smrf_progress_t progress;
    atomic_int failures;
} batch_t;

static const char USAGE[] =
    "stereomrf infer LEFT RIGHT | SIDE-BY-SIDE | FOLDER... -o OUT [flags]\n\n"
    "Labels, disparity and beliefs, with no daemon. One pair's files go in the folder OUT, or\n"
    "OUT may end in the name of one artifact, as in -o labels.png. Folders in KITTI's,\n"
    "Cityscapes' or the left/right layout, and folders of side-by-side frames or MPO files,\n"
    "give OUT/FRAME/labels.png and so on.";

/* What is written unless --artifacts says otherwise. */
static const struct {
    const char *name;
    unsigned outputs; /* any of these calls for it */
    bool for_folders;
} usual[] = {
    {"result.json", ~0u, false},
    {"labels.png", SMRF_OUTPUT_LABELS, true},
    {"overlay.png", SMRF_OUTPUT_LABELS, false},
    {"disparity.png", SMRF_OUTPUT_DISPARITY, true},
    {"disparity-color.png", SMRF_OUTPUT_DISPARITY, false},
    {"segments.png", SMRF_OUTPUT_SEGMENTS, true},
    {"beliefs.npy", SMRF_OUTPUT_BELIEFS, true},
    {"confidence.png", SMRF_OUTPUT_CONFIDENCE, true},
    {"planes.json", SMRF_OUTPUT_PLANES, true},
    {"rectified-left.png", SMRF_OUTPUT_RECTIFIED, true},
    {"rectified-right.png", SMRF_OUTPUT_RECTIFIED, true},
};

static const char *file_name_of(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

static unsigned bit_of(const char *name)
{
    const smrf_artifact_t *artifact = NULL;
    smrf_error_t ignored;
    const bool found = smrf_artifact_find(&artifact, &ignored, name) == SMRF_OK;
    return found ? 1u << (artifact - smrf_artifacts) : 0;
}

static bool ends_as_an_artifact(const char *name)
{
    const char *ending = strrchr(name, '.');
    for (const smrf_artifact_t *artifact = smrf_artifacts; ending && artifact->name; artifact++)
        if (strcasecmp(ending, strrchr(artifact->name, '.')) == 0)
            return true;
    return false;
}

static smrf_status_t choose_artifacts(batch_t *batch, smrf_error_t *error)
{
    settings_t *settings = &batch->settings;
    const char *name = file_name_of(settings->out);
    batch->one_file = !batch->folders && ends_as_an_artifact(name);
    if (batch->one_file && !settings->artifacts)
        settings->artifacts = bit_of(name);
    if (batch->one_file && __builtin_popcount(settings->artifacts) != 1)
        return smrf_fail(error, SMRF_MALFORMED, "bad_option",
                         "-o %s is one file: say which, as in --artifacts overlay.png, or give a "
                         "folder",
                         settings->out);
    batch->chosen = settings->artifacts != 0;
    for (int i = 0; i < SMRF_COUNT(usual) && !batch->chosen; i++)
        if ((usual[i].outputs & batch->request.options.outputs) &&
            (usual[i].for_folders || !batch->folders))
            settings->artifacts |= bit_of(usual[i].name);
    for (int i = 0; smrf_artifacts[i].name; i++)
        if (settings->artifacts >> i & 1)
            smrf_request_want(&batch->request, &smrf_artifacts[i]);
    return SMRF_OK;
}

static const char *given_or(const char *flag, const char *found)
{
    return *flag ? flag : found;
}

static smrf_status_t read_parts(smrf_parts_t *parts, smrf_error_t *error, worker_t *worker,
                                const batch_t *batch, const smrf_dataset_item_t *item)
{
    const settings_t *settings = &batch->settings;
    const bool own = !*settings->calib.paths[0] && !batch->request.stored_camera.data;
    const char *files[PART_FILES][2] = {
        {item->right ? "left" : "pair", item->left},
        {"right", item->right},
        {"mask", given_or(settings->mask, item->mask)},
        {"disparity", given_or(settings->disparity, NULL)},
    };
    for (int i = 0; i < SMRF_CALIB_MAX_FILES; i++) {
        files[IMAGE_FILES + i][0] = "calib";
        files[IMAGE_FILES + i][1] = given_or(settings->calib.paths[i],
                                             own && i < item->calib_count ? item->calib[i] : NULL);
    }
    smrf_status_t status = SMRF_OK;
    for (int i = 0; i < PART_FILES && status == SMRF_OK; i++) {
        const char *path = worker->paths[i] = files[i][1];
        if (!path)
            continue;
        smrf_buffer_clear(&worker->files[i]);
        status = smrf_file_read(&worker->files[i], error, path, SMRF_MAX_IMAGE_BYTES);
        if (status == SMRF_OK)
            status = smrf_parts_add(parts, error, files[i][0], file_name_of(path),
                                    smrf_buffer_bytes(&worker->files[i]));
    }
    return status;
}

static smrf_status_t spare_inputs(smrf_error_t *error, const worker_t *worker, const char *path)
{
    struct stat output, input;
    const bool exists = stat(path, &output) == 0;
    for (int i = 0; i < PART_FILES && exists; i++)
        if (worker->paths[i] && stat(worker->paths[i], &input) == 0 &&
            input.st_dev == output.st_dev && input.st_ino == output.st_ino)
            return smrf_fail(error, SMRF_CONFLICT, "would_overwrite",
                             "%s is an input, so it is not overwritten; choose another -o", path);
    return SMRF_OK;
}

static smrf_status_t write_artifact(smrf_error_t *error, worker_t *worker, const batch_t *batch,
                                    const char *folder, const smrf_artifact_t *artifact,
                                    const smrf_answer_t *answer)
{
    smrf_buffer_clear(&worker->output);
    smrf_status_t status =
        smrf_artifact_write(&worker->output, error, worker->workspace, artifact, answer);
    if (status != SMRF_OK && !batch->chosen && strcmp(error->code, "disparity_overflow") == 0) {
        smrf_cli_say("%s: disparities lie outside 0 to 255 pixels, so they are in disparity.pfm",
                     folder);
        smrf_artifact_find(&artifact, error, "disparity.pfm");
        status = smrf_artifact_write(&worker->output, error, worker->workspace, artifact, answer);
    }
    char path[PATH_MAX];
    if (status == SMRF_OK)
        status =
            smrf_path_format(path, error, "%s/%s", folder,
                             batch->one_file ? file_name_of(batch->settings.out) : artifact->name);
    if (status == SMRF_OK)
        status = spare_inputs(error, worker, path);
    return status == SMRF_OK ? smrf_file_write(error, path, smrf_buffer_bytes(&worker->output), 0)
                             : status;
}

static smrf_status_t make_folder(char folder[PATH_MAX], smrf_error_t *error, const batch_t *batch,
                                 const smrf_dataset_item_t *item)
{
    const char *out = batch->settings.out;
    const int size = (int)(file_name_of(out) - out);
    const smrf_status_t status =
        batch->folders    ? smrf_path_format(folder, error, "%s/%s", out, item->name)
        : batch->one_file ? smrf_path_format(folder, error, "%.*s.", size, out)
                          : smrf_path_format(folder, error, "%s", out);
    return status == SMRF_OK ? smrf_folder_create(error, folder, 0) : status;
}

static smrf_status_t run_item(smrf_error_t *error, worker_t *worker, const batch_t *batch,
                              const smrf_dataset_item_t *item)
{
    smrf_parts_t parts = {0};
    smrf_request_t request = batch->request;
    request.parts = &parts;
    smrf_answer_t answer;
    char folder[PATH_MAX];
    smrf_status_t status = read_parts(&parts, error, worker, batch, item);
    if (status == SMRF_OK)
        status = smrf_request_run(&answer, error, worker->workspace, &request);
    if (status == SMRF_OK)
        status = make_folder(folder, error, batch, item);
    for (int i = 0; status == SMRF_OK && i < answer.result.warning_count; i++)
        smrf_cli_say("%s: warning: %s", item->left, answer.result.warnings[i]);
    for (int i = 0; status == SMRF_OK && smrf_artifacts[i].name; i++)
        if (batch->settings.artifacts >> i & 1)
            status = write_artifact(error, worker, batch, folder, &smrf_artifacts[i], &answer);
    return status;
}

/* A frame that fails is reported, and does not stop the others. */
static void run_task(void *argument, int index, int thread)
{
    batch_t *batch = argument;
    smrf_error_t error;
    if (run_item(&error, &batch->workers[thread], batch, &batch->items[index]) != SMRF_OK) {
        smrf_cli_say("stereomrf: %s: %s", batch->items[index].left, error.detail);
        if (strcmp(error.code, "calibration_required") == 0 && !batch->failures)
            smrf_cli_say("On the command line, give --calib FILE.");
        if (!batch->items[index].right &&
            (strstr(error.code, "pair_") || strstr(error.code, "size")))
            smrf_cli_say("One file is read as both views side by side; otherwise give LEFT RIGHT.");
        batch->failures++;
    }
    if (batch->folders)
        smrf_progress_advance(&batch->progress, 1);
}

static smrf_status_t run_batch(batch_t *batch, smrf_error_t *error)
{
    const settings_t *settings = &batch->settings;
    const int cores = smrf_min(smrf_machine_cores(), MAX_THREADS);
    const int fitting = smrf_max(cores / smrf_max(settings->threads, 1), 1);
    const int count = smrf_min(settings->workers ? settings->workers : fitting, batch->count);
    const int threads = settings->threads ? settings->threads : smrf_max(cores / count, 1);

    smrf_rectifier_cache_t *rectifiers = smrf_rectifier_cache_create();
    smrf_pool_t *pool = smrf_pool_create(count);
    batch->workers = calloc((size_t)count, sizeof *batch->workers);
    bool ready = pool && batch->workers;
    for (int i = 0; i < count && ready; i++) {
        batch->workers[i].workspace = smrf_workspace_create(threads, SMRF_ISA_BEST, rectifiers);
        ready = batch->workers[i].workspace != NULL;
    }
    if (ready)
        smrf_pool_run(pool, batch->count, run_task, batch);

    for (int i = 0; i < count && batch->workers; i++) {
        smrf_workspace_destroy(batch->workers[i].workspace);
        smrf_buffer_release(&batch->workers[i].output);
        for (int k = 0; k < PART_FILES; k++)
            smrf_buffer_release(&batch->workers[i].files[k]);
    }
    free(batch->workers);
    smrf_pool_destroy(pool);
    smrf_rectifier_cache_destroy(rectifiers);
    return ready ? SMRF_OK : smrf_fail_memory(error);
}

static smrf_status_t run_folders(batch_t *batch, smrf_error_t *error, char **paths, int count)
{
    if (*batch->settings.disparity)
        return smrf_fail(error, SMRF_MALFORMED, "bad_option",
                         "--disparity is one pair's map, so it cannot be used with folders");
    const smrf_dataset_options_t options = {
        .use = SMRF_DATASET_INFER, .folders = (const char *const *)paths, .folder_count = count};
    smrf_dataset_t dataset;
    smrf_status_t status = smrf_dataset_open(&dataset, error, &options);
    if (status == SMRF_OK)
        status = smrf_folder_create(error, batch->settings.out, 0);
    if (status == SMRF_OK) {
        batch->items = dataset.items;
        batch->count = dataset.count;
        smrf_progress_start(&batch->progress, "infer", dataset.count);
        status = run_batch(batch, error);
        smrf_progress_finish(&batch->progress);
        if (batch->failures)
            smrf_cli_say("stereomrf: %d of %d frames failed", batch->failures, dataset.count);
    }
    smrf_dataset_close(&dataset);
    return status;
}

static smrf_status_t run_pair(batch_t *batch, smrf_error_t *error, char **paths, int count)
{
    if (count > 2)
        return smrf_fail(error, SMRF_MALFORMED, "bad_option",
                         "%d files were given; give one pair, or the folder that holds many",
                         count);
    const smrf_dataset_item_t item = {.left = paths[0], .right = count == 2 ? paths[1] : NULL};
    batch->items = &item;
    batch->count = 1;
    const smrf_status_t status = run_batch(batch, error);
    batch->items = NULL;
    return status;
}

static int read_flags(batch_t *batch, int argc, char **argv)
{
    const char *names[MAX_ARTIFACTS + 1] = {0};
    for (int i = 0; i < MAX_ARTIFACTS && smrf_artifacts[i].name; i++)
        names[i] = smrf_artifacts[i].name;
#define PATH(member) SMRF_FIELD_TEXT, offsetof(settings_t, member), .max = PATH_MAX - 1
    const smrf_field_t fields[] = {
        {"out", PATH(out), .help = "The folder to write to", .fallback = "out"},
        {"mask", PATH(mask), .help = "A picture that is white where there must be no label"},
        {"disparity", PATH(disparity), .help = "Another matcher's result: a KITTI PNG or a PFM"},
        {"model", PATH(model), .help = "A model file, or the name of one in the data directory"},
        {"data_dir", PATH(data_dir), .help = "The daemon's, for --camera and --model by name"},
        {"artifacts", SMRF_FIELD_SET, offsetof(settings_t, artifacts),
         "The files to write, if not those of --outputs", .choices = names},
        {"workers", SMRF_FIELD_INT, offsetof(settings_t, workers),
         "Pairs at once; by default one for each core", .min = 1, .max = MAX_THREADS},
        {"threads", SMRF_FIELD_INT, offsetof(settings_t, threads),
         "Threads for each pair; by default the cores are shared out", .min = 1,
         .max = MAX_THREADS},
        {0},
    };
    const smrf_flags_t flags = {
        .usage = USAGE,
        .groups = {{smrf_calib_flags, &batch->settings.calib},
                   {fields, &batch->settings},
                   {smrf_option_fields, &batch->request.options},
                   {smrf_backbone_flags, &batch->backbones}},
        .min_arguments = 1,
        .max_arguments = INT_MAX,
    };
    return smrf_flags_parse(&flags, argc, argv);
}

int smrf_infer_main(int argc, char **argv)
{
    batch_t batch = {0};
    const int count = read_flags(&batch, argc, argv);
    struct stat facts;
    batch.folders = stat(argv[0], &facts) == 0 && S_ISDIR(facts.st_mode);

    smrf_error_t error;
    char *camera = NULL;
    smrf_model_t *model = NULL;
    const char *data_dir = batch.settings.data_dir;
    smrf_options_t *options = &batch.request.options;
    smrf_status_t status = choose_artifacts(&batch, &error);
    if (status == SMRF_OK)
        status = smrf_lookup_model(&model, options->model, &error, batch.settings.model, data_dir);
    if (status == SMRF_OK)
        status = smrf_cli_load_backbone(&error, &batch.backbones, model->net.backbone_name);
    if (status == SMRF_OK)
        status = smrf_lookup_camera(&camera, &error, options->camera, data_dir);
    batch.request.model = model;
    batch.request.stored_camera = camera ? smrf_bytes_of(camera) : (smrf_bytes_t){0};
    if (status == SMRF_OK)
        status = (batch.folders ? run_folders : run_pair)(&batch, &error, argv, count);
    free(camera);
    smrf_model_destroy(model);
    if (status != SMRF_OK)
        return smrf_cli_fail(&error);
    return batch.failures ? SMRF_EXIT_FAILURE : 0;
}
