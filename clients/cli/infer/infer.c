/* stereomrf infer: files in and files out, by the path that the daemon's requests take. */
#include "clients/cli/infer/infer.h"

#include "clients/cli/infer/recorded.h"
#include "core/base/numbers.h"
#include "host/catalog/lookup.h"
#include "proto/artifacts/artifacts.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

#define MAX_THREADS 256
#define MAX_ARTIFACTS 32 /* the bits of a set */
static const char USAGE[] =
    "stereomrf infer LEFT RIGHT | SIDE-BY-SIDE | FOLDER... | RECORDING -o OUT [flags]\n\n"
    "Labels, disparity and beliefs, with no daemon. One pair's files go in the folder OUT, or\n"
    "OUT may end in the name of one artifact, as in -o labels.png. Folders in KITTI's,\n"
    "Cityscapes' or the left/right layout, and folders of side-by-side frames or MPO files,\n"
    "give OUT/FRAME/labels.png and so on. So does a recording: a side-by-side video, a left and\n"
    "a right video, a ROS bag or an MCAP file.\n\n"
    "With --sequence the frames are one drive: labels steady, objects keep their ids, and\n"
    "OUT also gets poses.txt, cloud.ply and video.mp4.";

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
    {"objects.json", SMRF_OUTPUT_OBJECTS, true},
    {"instances.png", SMRF_OUTPUT_OBJECTS, true},
    {"free-space.json", SMRF_OUTPUT_FREE_SPACE, true},
};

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

static smrf_status_t choose_artifacts(smrf_batch_t *batch, smrf_error_t *error)
{
    smrf_batch_settings_t *settings = &batch->settings;
    const char *name = smrf_file_name_of(settings->out);
    batch->one_file = !batch->folders && ends_as_an_artifact(name);
    if (batch->one_file && !settings->artifacts)
        settings->artifacts = bit_of(name);
    if (batch->one_file && __builtin_popcount(settings->artifacts) != 1)
        return smrf_fail(error, SMRF_MALFORMED, "bad_option",
                         "-o %s is one file: say which, as in --artifacts overlay.png, or give a "
                         "folder",
                         settings->out);
    batch->chosen = settings->artifacts != 0;
    batch->request.options.sequence |= *settings->previous != 0;
    if (!batch->chosen && !batch->folders && batch->request.options.sequence)
        settings->artifacts |= bit_of("state.bin");
    for (int i = 0; i < SMRF_COUNT(usual) && !batch->chosen; i++)
        if ((usual[i].outputs & batch->request.options.outputs) &&
            (usual[i].for_folders || !batch->folders))
            settings->artifacts |= bit_of(usual[i].name);
    for (int i = 0; smrf_artifacts[i].name; i++)
        if (settings->artifacts >> i & 1)
            smrf_request_want(&batch->request, &smrf_artifacts[i]);
    if (smrf_batch_is_drive(batch))
        smrf_drive_plan(&batch->drive, &batch->request, settings->out, !batch->chosen);
    else if (batch->drive.flags.artifacts)
        return smrf_fail(error, SMRF_MALFORMED, "bad_option",
                         "--drive-artifacts needs --sequence, and a folder or a recording");
    return SMRF_OK;
}

static void run_item(void *argument, int index, int thread)
{
    smrf_batch_t *batch = argument;
    if (batch->recording)
        smrf_batch_run_recorded(batch, &batch->workers[thread]);
    else
        smrf_batch_run_frame(
            batch, &batch->workers[thread],
            &(smrf_batch_frame_t){&batch->items[index], NULL,
                                  batch->drive.times_s ? batch->drive.times_s[index] : NAN});
}

static smrf_status_t run_batch(smrf_batch_t *batch, smrf_error_t *error)
{
    const smrf_batch_settings_t *settings = &batch->settings;
    const int cores = smrf_min(smrf_machine_cores(), MAX_THREADS);
    const int fitting = smrf_max(cores / smrf_max(settings->threads, 1), 1);
    const int wanted = smrf_batch_is_drive(batch) ? 1
                       : settings->workers        ? settings->workers
                                                  : fitting;
    const int count = batch->recording ? wanted : smrf_min(wanted, batch->count);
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
        smrf_pool_run(pool, batch->recording ? count : batch->count, run_item, batch);

    for (int i = 0; i < count && batch->workers; i++) {
        smrf_workspace_destroy(batch->workers[i].workspace);
        smrf_buffer_release(&batch->workers[i].output);
        for (int k = 0; k < SMRF_PART_FILES; k++)
            smrf_buffer_release(&batch->workers[i].files[k]);
    }
    free(batch->workers);
    smrf_pool_destroy(pool);
    smrf_rectifier_cache_destroy(rectifiers);
    return ready ? SMRF_OK : smrf_fail_memory(error);
}

static smrf_status_t run_many(smrf_batch_t *batch, smrf_error_t *error)
{
    smrf_status_t status = smrf_folder_create(error, batch->settings.out, 0);
    if (status != SMRF_OK)
        return status;
    smrf_progress_start(&batch->progress, "infer", batch->count);
    status = run_batch(batch, error);
    smrf_progress_finish(&batch->progress);
    if (status == SMRF_OK && smrf_batch_is_drive(batch))
        status = smrf_drive_finish(&batch->drive, error);
    if (batch->failures)
        smrf_cli_say("stereomrf: %d of %ld frames failed", batch->failures, batch->progress.done);
    return status;
}

static smrf_status_t run_recording(smrf_batch_t *batch, smrf_error_t *error, char **paths,
                                   int count)
{
    smrf_batch_recording_t source = {.path = paths[0], .lock = PTHREAD_MUTEX_INITIALIZER};
    batch->recording = &source;
    smrf_status_t status =
        smrf_recording_open(&source.recording, error, paths, count, &batch->settings.recording);
    if (status == SMRF_OK)
        status = run_many(batch, error);
    smrf_recording_close(source.recording);
    batch->recording = NULL;
    if (source.status == SMRF_OK)
        return status;
    *error = source.error;
    return source.status;
}

static smrf_status_t run_folders(smrf_batch_t *batch, smrf_error_t *error, char **paths, int count)
{
    const smrf_dataset_options_t options = {
        .use = SMRF_DATASET_INFER, .folders = (const char *const *)paths, .folder_count = count};
    smrf_dataset_t dataset;
    smrf_status_t status = smrf_dataset_open(&dataset, error, &options);
    if (status == SMRF_OK && smrf_batch_is_drive(batch))
        status = smrf_drive_read_folder(&batch->drive, error, &dataset, paths[0]);
    if (status == SMRF_OK) {
        batch->items = dataset.items;
        batch->count = dataset.count;
        status = run_many(batch, error);
    }
    smrf_dataset_close(&dataset);
    return status;
}

static smrf_status_t run_pair(smrf_batch_t *batch, smrf_error_t *error, char **paths, int count)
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

static int read_flags(smrf_batch_t *batch, int argc, char **argv)
{
    const char *names[MAX_ARTIFACTS + 1] = {0};
    for (int i = 0; i < MAX_ARTIFACTS && smrf_artifacts[i].name; i++)
        names[i] = smrf_artifacts[i].name;
#define PATH(member) SMRF_FIELD_TEXT, offsetof(smrf_batch_settings_t, member), .max = PATH_MAX - 1
    const smrf_field_t fields[] = {
        {"out", PATH(out), .help = "The folder to write to", .fallback = "out"},
        {"mask", PATH(mask), .help = "A picture that is white where there must be no label"},
        {"disparity", PATH(disparity), .help = "Another matcher's result: a KITTI PNG or a PFM"},
        {"previous", PATH(previous), .help = "For one pair: the state.bin of the frame before it"},
        {"model", PATH(model), .help = "A model file, or the name of one in the data directory"},
        {"data_dir", PATH(data_dir), .help = "The daemon's, for --camera and --model by name"},
        {"artifacts", SMRF_FIELD_SET, offsetof(smrf_batch_settings_t, artifacts),
         "The files to write, if not those of --outputs", .choices = names},
        {"workers", SMRF_FIELD_INT, offsetof(smrf_batch_settings_t, workers),
         "Pairs at once; by default one for each core", .min = 1, .max = MAX_THREADS},
        {"threads", SMRF_FIELD_INT, offsetof(smrf_batch_settings_t, threads),
         "Threads for each pair; by default the cores are shared out", .min = 1,
         .max = MAX_THREADS},
        {0},
    };
    const smrf_flags_t flags = {
        .usage = USAGE,
        .groups = {{smrf_calib_flags, &batch->settings.calib},
                   {fields, &batch->settings},
                   {smrf_recording_flags, &batch->settings.recording},
                   {smrf_option_fields, &batch->request.options},
                   {smrf_drive_flags, &batch->drive.flags},
                   {smrf_backbone_flags, &batch->backbones}},
        .min_arguments = 1,
        .max_arguments = INT_MAX,
    };
    return smrf_flags_parse(&flags, argc, argv);
}

int smrf_infer_main(int argc, char **argv)
{
    smrf_batch_t batch = {0};
    const int count = read_flags(&batch, argc, argv);
    struct stat facts;
    const bool recorded = smrf_is_recording(argv[0]);
    batch.folders = recorded || (stat(argv[0], &facts) == 0 && S_ISDIR(facts.st_mode));

    smrf_error_t error;
    char *camera = NULL;
    smrf_model_t *model = NULL;
    const char *data_dir = batch.settings.data_dir;
    smrf_options_t *options = &batch.request.options;
    smrf_status_t status = choose_artifacts(&batch, &error);
    if (status == SMRF_OK && batch.folders &&
        (*batch.settings.disparity || *batch.settings.previous))
        status = smrf_fail(&error, SMRF_MALFORMED, "bad_option",
                           "--%s is one pair's, so it cannot be used with folders or recordings",
                           *batch.settings.previous ? "previous" : "disparity");
    if (status == SMRF_OK)
        status = smrf_lookup_model(&model, options->model, &error, batch.settings.model, data_dir);
    if (status == SMRF_OK)
        status = smrf_cli_load_backbone(&error, &batch.backbones, model->net.backbone_name);
    if (status == SMRF_OK)
        status = smrf_lookup_camera(&camera, &error, options->camera, data_dir);
    batch.request.model = model;
    batch.request.stored_camera = camera ? smrf_bytes_of(camera) : (smrf_bytes_t){0};
    if (status == SMRF_OK)
        status = (recorded        ? run_recording
                  : batch.folders ? run_folders
                                  : run_pair)(&batch, &error, argv, count);
    smrf_drive_release(&batch.drive);
    free(camera);
    smrf_model_destroy(model);
    if (status != SMRF_OK)
        return smrf_cli_fail(&error);
    return batch.failures ? SMRF_EXIT_FAILURE : 0;
}
