#include "host/backbones.h"

#include "host/file.h"
#include "host/onnx_runtime.h"
#include "proto/api/fields.h"
#include "proto/bytes/limits.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define RUNTIME_FILE "libonnxruntime.so"
#define INSTALLED_NAME "dinov2-small" /* the one that `make large` writes */
#define BYTES_PER_DEVIATION 16
#define MAX_PATCH_PX 64
#define PROBE_PATCHES 2 /* along each side of the image that shows a backbone's channels */

typedef struct graph {
    smrf_backbone_t backbone; /* first, so that run finds the rest */
    char name[SMRF_MAX_NAME + 1], path[PATH_MAX];
    /* A session's threads are fixed when it is made. The second, for callers that have several,
     * takes the count of the first of them; it is under process.loading. */
    OrtSession *serial, *parallel;
    atomic_bool loaded;
    struct graph *next;
} graph_t;

static struct {
    char folder[PATH_MAX];
    smrf_provider_t provider;
    pthread_mutex_t loading; /* for ort, and while a session is made */
    smrf_ort_t ort;
    pthread_mutex_t listing; /* for graphs */
    graph_t *graphs;
} process = {.loading = PTHREAD_MUTEX_INITIALIZER, .listing = PTHREAD_MUTEX_INITIALIZER};

void smrf_backbones_configure(const char *folder, smrf_provider_t provider)
{
    const char *data = getenv("XDG_DATA_HOME"), *home = getenv("HOME");
    const bool has_data = data && data[0] == '/';
    if (*folder)
        snprintf(process.folder, sizeof process.folder, "%s", folder);
    else
        snprintf(process.folder, sizeof process.folder, "%s%s/stereomrf/backbones",
                 has_data ? data : (home ? home : ""), has_data ? "" : "/.local/share");
    process.provider = provider;
    /* Newer releases than the one that we install report to their makers unless this is set. */
    setenv("ORT_DISABLE_TELEMETRY", "1", false);
}

static smrf_status_t find_files(char runtime[PATH_MAX], char file[PATH_MAX], smrf_error_t *error,
                                const char *name)
{
    smrf_status_t status = smrf_name_check(error, "backbone", name);
    if (status == SMRF_OK)
        status = smrf_path_format(runtime, error, "%s/" RUNTIME_FILE, process.folder);
    if (status == SMRF_OK)
        status = smrf_path_format(file, error, "%s/%s.onnx", process.folder, name);
    if (status != SMRF_OK || (access(runtime, R_OK) == 0 && access(file, R_OK) == 0))
        return status;
    const bool installable = access(runtime, R_OK) != 0 || strcmp(name, INSTALLED_NAME) == 0;
    return smrf_fail(error, SMRF_UNUSABLE, "backbone_missing",
                     "this model needs the backbone %s, and %.200s cannot be read; %s", name,
                     access(runtime, R_OK) != 0 ? runtime : file,
                     installable ? "run `make large` in stereomrf's source folder, as the user "
                                   "that runs stereomrf. No restart is needed"
                                 : "copy that file there");
}

smrf_status_t smrf_backbone_check(smrf_error_t *error, const smrf_backbone_t *backbone)
{
    const graph_t *graph = (const graph_t *)backbone;
    char runtime[PATH_MAX], file[PATH_MAX];
    return !graph || graph->loaded ? SMRF_OK : find_files(runtime, file, error, graph->name);
}

static smrf_status_t create_session(OrtSession **session, smrf_error_t *error, const graph_t *graph,
                                    int threads)
{
    static const char *const in_symbols[] = {NULL, "CUDA", "Tensorrt", "MIGraphX"};
    const char *provider = in_symbols[process.provider];
    return smrf_ort_create_session(session, error, &process.ort, graph->path, provider, threads);
}

/* What a session gave: floats as [1][rows][columns][channels]. */
typedef struct {
    OrtValue *value; /* owns them */
    float *floats;
    int64_t channels;
} output_t;

static smrf_status_t read_output(output_t *output, smrf_error_t *error, const graph_t *graph,
                                 smrf_image_t image)
{
    const smrf_ort_t *ort = &process.ort;
    OrtTensorTypeAndShapeInfo *info = NULL;
    int64_t shape[4] = {0};
    size_t rank = 0;
    int type = 0;
    OrtStatus *failure = ort->GetTensorTypeAndShape(output->value, &info);
    if (!failure)
        failure = ort->GetTensorElementType(info, &type);
    if (!failure)
        failure = ort->GetDimensionsCount(info, &rank);
    if (!failure && rank == 4)
        failure = ort->GetDimensions(info, shape, rank);
    if (!failure)
        failure = ort->GetTensorMutableData(output->value, (void **)&output->floats);
    ort->ReleaseTensorTypeAndShapeInfo(info);
    if (failure)
        return smrf_ort_check(error, ort, failure, graph->path);
    const smrf_backbone_t *backbone = &graph->backbone;
    const int rows = image.height / backbone->patch_px, columns = image.width / backbone->patch_px;
    output->channels = shape[3];
    const bool channels_fit = backbone->channels ? shape[3] == backbone->channels
                                                 : shape[3] > 0 && shape[3] % SMRF_NN_LANES == 0 &&
                                                       shape[3] <= SMRF_NN_MAX_CHANNELS;
    if (type == SMRF_ORT_FLOAT && shape[0] == 1 && shape[1] == rows && shape[2] == columns &&
        channels_fit)
        return SMRF_OK;
    return smrf_fail_backbone(error,
                              "%s: for an image of %dx%d, \"features\" must be floats of shape "
                              "[1, %d, %d, C], where C is a fixed multiple of %d up to %d",
                              graph->path, image.width, image.height, rows, columns, SMRF_NN_LANES,
                              SMRF_NN_MAX_CHANNELS);
}

/* An image with no data is black. Release output->value even after a failure. */
static smrf_status_t run_session(output_t *output, smrf_error_t *error, const graph_t *graph,
                                 OrtSession *session, smrf_image_t image)
{
    const smrf_ort_t *ort = &process.ort;
    const size_t row_bytes = 3 * (size_t)image.width;
    uint8_t *pixels = calloc((size_t)image.height, row_bytes);
    if (!pixels)
        return smrf_fail_memory(error);
    for (int y = 0; image.data && y < image.height; y++)
        memcpy(pixels + y * row_bytes, SMRF_ROW(image, y), row_bytes);
    const int64_t shape[] = {1, image.height, image.width, 3};
    OrtValue *input = NULL;
    OrtStatus *failure = ort->CreateTensorWithDataAsOrtValue(
        ort->host_memory, pixels, image.height * row_bytes, shape, 4, SMRF_ORT_UINT8, &input);
    if (!failure)
        failure = ort->Run(session, NULL, (const char *[]){"image"}, (const OrtValue *[]){input}, 1,
                           (const char *[]){"features"}, 1, &output->value);
    ort->ReleaseValue(input);
    free(pixels);
    return failure ? smrf_ort_check(error, ort, failure, graph->path)
                   : read_output(output, error, graph, image);
}

static void quantise(const smrf_nn_tensor_t *features, const float *floats, int channels)
{
    for (int y = 0; y < features->height; y++)
        for (int x = 0; x < features->width; x++, floats += channels) {
            uint8_t *bytes = features->bytes + smrf_nn_at(features, x, y);
            for (int c = 0; c < channels; c++) {
                const float level = SMRF_NN_ZERO + 0.5f + BYTES_PER_DEVIATION * floats[c];
                bytes[c] = level > 0 ? (uint8_t)smrf_minf(level, SMRF_NN_TOP) : 0; /* NaN too */
            }
        }
}

static smrf_status_t run(const smrf_backbone_t *backbone, smrf_error_t *error,
                         const smrf_nn_tensor_t *features, smrf_image_t image, int threads)
{
    graph_t *graph = (graph_t *)backbone;
    OrtSession *session = graph->serial;
    smrf_status_t status = SMRF_OK;
    if (threads > 1 && process.provider == SMRF_PROVIDER_CPU) {
        pthread_mutex_lock(&process.loading);
        if (!graph->parallel)
            status = create_session(&graph->parallel, error, graph, threads);
        session = graph->parallel;
        pthread_mutex_unlock(&process.loading);
    }
    output_t output = {0};
    if (status == SMRF_OK)
        status = run_session(&output, error, graph, session, image);
    if (status == SMRF_OK)
        quantise(features, output.floats, backbone->channels);
    process.ort.ReleaseValue(output.value);
    return status;
}

static smrf_status_t read_patch_size(graph_t *graph, smrf_error_t *error)
{
    const smrf_ort_t *ort = &process.ort;
    OrtModelMetadata *metadata = NULL;
    char *text = NULL;
    OrtStatus *failure = ort->SessionGetModelMetadata(graph->serial, &metadata);
    if (!failure)
        failure =
            ort->ModelMetadataLookupCustomMetadataMap(metadata, ort->allocator, "patch_px", &text);
    ort->ReleaseModelMetadata(metadata);
    const long side = text ? strtol(text, NULL, 10) : 0;
    if (text)
        failure = ort->AllocatorFree(ort->allocator, text);
    if (failure)
        return smrf_ort_check(error, ort, failure, graph->path);
    if (side < 1 || side > MAX_PATCH_PX)
        return smrf_fail_backbone(error, "%s needs the metadata property patch_px, from 1 to %d",
                                  graph->path, MAX_PATCH_PX);
    graph->backbone.patch_px = (int)side;
    return SMRF_OK;
}

static smrf_status_t load(graph_t *graph, smrf_error_t *error)
{
    char runtime[PATH_MAX];
    smrf_status_t status = find_files(runtime, graph->path, error, graph->name);
    if (status == SMRF_OK && !process.ort.env)
        status = smrf_ort_open(&process.ort, error, runtime);
    if (status == SMRF_OK)
        status = create_session(&graph->serial, error, graph, 1);
    if (status != SMRF_OK)
        return status;
    status = read_patch_size(graph, error);
    const int side = PROBE_PATCHES * graph->backbone.patch_px;
    output_t output = {0};
    if (status == SMRF_OK)
        status = run_session(&output, error, graph, graph->serial,
                             (smrf_image_t){.width = side, .height = side});
    process.ort.ReleaseValue(output.value);
    if (status != SMRF_OK) {
        process.ort.ReleaseSession(graph->serial);
        return status;
    }
    graph->backbone.channels = (int)output.channels;
    graph->backbone.run = run;
    graph->loaded = true;
    return SMRF_OK;
}

smrf_status_t smrf_backbone_load(smrf_error_t *error, const smrf_backbone_t *backbone)
{
    graph_t *graph = (graph_t *)backbone;
    if (!graph || graph->loaded)
        return SMRF_OK;
    pthread_mutex_lock(&process.loading);
    const smrf_status_t status = graph->loaded ? SMRF_OK : load(graph, error);
    pthread_mutex_unlock(&process.loading);
    return status;
}

const smrf_backbone_t *smrf_backbone_named(const char *name)
{
    pthread_mutex_lock(&process.listing);
    graph_t *graph = process.graphs;
    while (graph && strcmp(graph->name, name) != 0)
        graph = graph->next;
    if (!graph) {
        graph = calloc(1, sizeof *graph);
        if (graph) {
            snprintf(graph->name, sizeof graph->name, "%s", name);
            graph->next = process.graphs;
            process.graphs = graph;
        }
    }
    pthread_mutex_unlock(&process.listing);
    return (const smrf_backbone_t *)graph;
}
