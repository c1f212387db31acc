#include "clients/cli/train_depth.h"

#include "host/file.h"

#include <stdlib.h>
#include <string.h>

#define NETS_EXTENSION ".nets"
#define MAX_NETS_BYTES ((size_t)64 << 20)
#define AT(member) offsetof(smrf_depth_flags_t, member)

const smrf_field_t smrf_depth_flags[] = {
    {"depth_steps", SMRF_FIELD_INT, AT(fast_steps), "Of the training of stereo=fast's nets", "1000",
     .max = 1e7},
    {"best_steps", SMRF_FIELD_INT, AT(best_steps),
     "Of the nets that stereo=best adds, which need true disparity", "1000", .max = 1e7},
    {"edge_steps", SMRF_FIELD_INT, AT(edge_steps),
     "Of the net that places stereo=best's edges, which needs true disparity", "0", .max = 1e7},
    {"depth_rate", SMRF_FIELD_NUMBER, AT(rate), "The depth nets' peak learning rate", "0.003",
     .min = 1e-6, .max = 0.1},
    {"depth_rendered", SMRF_FIELD_NUMBER, AT(rendered_share),
     "The share of the depth nets' training that is on rooms and collages, rendered as it goes",
     "0.4", .max = 1},
    {"depth_from", SMRF_FIELD_TEXT, AT(from),
     "The depth nets to start from, if not --from's: a " NETS_EXTENSION " file, or none",
     .max = PATH_MAX - 1},
    {0},
};

bool smrf_cli_names_depth_nets(const char *path)
{
    const char *extension = strrchr(path, '.');
    return extension && strcmp(extension, NETS_EXTENSION) == 0;
}

static smrf_status_t read_nets(smrf_nn_t *nets[], smrf_error_t *error, const char *path)
{
    smrf_buffer_t file = {0};
    smrf_status_t status = smrf_file_read(&file, error, path, MAX_NETS_BYTES);
    if (status == SMRF_OK) {
        smrf_stream_t stream = {.in = file.data, .size = file.size};
        if (smrf_stream_require(&stream, file.size > 0, "it is empty"))
            smrf_refiner_stream_nets(&stream, nets);
        if (stream.fault)
            status = smrf_fail(error, SMRF_UNUSABLE, "bad_model", "%s does not hold depth nets: %s",
                               path, stream.fault);
    }
    smrf_buffer_release(&file);
    return status;
}

smrf_status_t smrf_cli_save_depth_nets(smrf_error_t *error, const char *path, smrf_model_t *model)
{
    smrf_stream_t counter = {0};
    smrf_refiner_stream_nets(&counter, model->depth_nets);
    smrf_stream_t stream = {.out = malloc(counter.at)};
    if (!stream.out)
        return smrf_fail_memory(error);
    smrf_refiner_stream_nets(&stream, model->depth_nets);
    const smrf_status_t status =
        smrf_file_write(error, path, (smrf_bytes_t){stream.out, stream.at}, SMRF_FILE_DURABLE);
    free(stream.out);
    return status;
}

smrf_depth_frame_t smrf_cli_depth_frame(const smrf_sample_t *sample,
                                        const smrf_class_map_t *classes)
{
    smrf_depth_frame_t frame = {sample->input, sample->disparity, sample->labels, -1};
    const int sky = smrf_class_list_find(&classes->fine, "sky");
    for (int code = 0; code < classes->code_count && sky >= 0; code++)
        if (classes->sets[code] == (uint64_t)1 << sky)
            frame.sky_class = code;
    return frame;
}

smrf_status_t smrf_cli_learn_depth(smrf_model_t *model, smrf_error_t *error,
                                   smrf_context_t *context, const smrf_depth_flags_t *flags,
                                   smrf_depth_training_t training)
{
    smrf_nn_t *read[SMRF_REFINER_NETS] = {0}, *learned[SMRF_REFINER_NETS];
    smrf_status_t status = SMRF_OK;
    if (!*flags->from) {
        training.start = smrf_refiner_nets(model);
        status = training.start ? SMRF_OK : smrf_fail_memory(error);
    } else if (strcmp(flags->from, "none") != 0) {
        training.start = (const smrf_nn_t *const *)read;
        status = read_nets(read, error, flags->from);
    }
    training.fast_steps = flags->fast_steps;
    training.best_steps = flags->best_steps;
    training.edge_steps = flags->edge_steps;
    training.rendered_share = (float)flags->rendered_share;
    training.learning_rate = (float)flags->rate;
    if (status == SMRF_OK)
        status = smrf_depth_learn(learned, error, context, &training);
    for (int i = 0; i < SMRF_REFINER_NETS; i++) {
        smrf_nn_destroy(read[i]);
        if (status != SMRF_OK)
            continue;
        smrf_nn_destroy(model->depth_nets[i]);
        model->depth_nets[i] = learned[i];
    }
    return status;
}
