#include "clients/cli/train_objects.h"

#include "clients/cli/common/progress.h"
#include "core/learn/objects/train.h"
#include "core/objects/net.h"
#include "host/file.h"

#include <stdlib.h>
#include <string.h>

const smrf_field_t smrf_object_flags[] = {
    {"object_steps", SMRF_FIELD_INT, offsetof(smrf_object_flags_t, steps),
     "Of the object net's training; with 0 the model separates objects by depth alone", "4000",
     .max = 1e7},
    {"objects_afresh", SMRF_FIELD_BOOL, offsetof(smrf_object_flags_t, afresh),
     "Start the object net from nothing, not from --from's or the built-in one",
     .fallback = "false"},
    {0},
};

typedef struct {
    const smrf_dataset_t *dataset;
    int *items;
    smrf_sample_t sample;
    const char *working_on; /* the left image that the learner has in hand, or NULL */
    smrf_progress_t progress;
} job_t;

static smrf_status_t load(smrf_instance_frame_t *frame, smrf_error_t *error, void *user, int index)
{
    job_t *job = user;
    const smrf_status_t status =
        smrf_dataset_load(&job->sample, error, job->dataset, job->items[index]);
    job->working_on = status == SMRF_OK ? job->dataset->items[job->items[index]].left : NULL;
    *frame = (smrf_instance_frame_t){job->sample.input, job->sample.instances};
    return status;
}

static void show_progress(void *user, const char *task, int done, int total)
{
    job_t *job = user;
    job->working_on = NULL;
    if (done == 1)
        smrf_progress_start(&job->progress, task, total);
    smrf_progress_set(&job->progress, done, total);
    if (done == total)
        smrf_progress_finish(&job->progress);
}

static smrf_status_t learn(smrf_nn_t **net, smrf_error_t *error, smrf_context_t *context,
                           const smrf_dataset_t *dataset, smrf_object_training_t training)
{
    job_t job = {dataset, .items = calloc((size_t)dataset->count, sizeof(int))};
    if (!job.items)
        return smrf_fail_memory(error);
    for (int i = 0; i < dataset->count; i++)
        if (dataset->items[i].instances)
            job.items[training.frame_count++] = i;
    training.load = load;
    training.progress = show_progress;
    training.user = &job;
    const smrf_status_t status =
        training.frame_count
            ? smrf_objects_learn(net, error, context, &training)
            : smrf_fail(error, SMRF_UNUSABLE, "no_instances",
                        "no frame has instances, which the object net is learned from; they go in "
                        "instances/, or in KITTI's instance/");
    smrf_sample_release(&job.sample);
    free(job.items);
    return job.working_on ? smrf_dataset_blame(error, status, job.working_on) : status;
}

smrf_status_t smrf_cli_learn_objects(smrf_model_t *model, smrf_error_t *error,
                                     smrf_context_t *context, const smrf_object_flags_t *flags,
                                     const smrf_dataset_t *dataset, uint64_t seed)
{
    smrf_object_training_t training = {.model = model, .steps = flags->steps, .seed = seed};
    if (!flags->afresh && !smrf_object_net_of(&training.start, model))
        return smrf_fail_memory(error);
    smrf_nn_t *net = NULL;
    const smrf_status_t status =
        flags->steps ? learn(&net, error, context, dataset, training) : SMRF_OK;
    if (status != SMRF_OK)
        return status;
    smrf_nn_destroy(model->object_net);
    model->object_net = net;
    model->objects_by_depth = !net;
    return smrf_model_make_view(model) ? SMRF_OK : smrf_fail_memory(error);
}

bool smrf_cli_names_object_net(const char *path)
{
    const char *extension = strrchr(path, '.');
    return extension && strcmp(extension, ".net") == 0;
}

smrf_status_t smrf_cli_save_object_net(smrf_error_t *error, const char *path, smrf_model_t *model)
{
    smrf_stream_t counter = {0};
    smrf_stream_net(&counter, &model->object_net);
    smrf_stream_t stream = {.out = malloc(counter.at)};
    if (!stream.out)
        return smrf_fail_memory(error);
    smrf_stream_net(&stream, &model->object_net);
    const smrf_status_t status =
        smrf_file_write(error, path, (smrf_bytes_t){stream.out, stream.at}, SMRF_FILE_DURABLE);
    free(stream.out);
    return status;
}
