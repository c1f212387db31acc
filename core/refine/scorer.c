#include "core/refine/scorer.h"

#include "core/base/embed.h"

#include <math.h>
#include <string.h>

SMRF_EMBED_SYMBOLS(hint_nets, "config/models/hints.nets");

/* A model file may bring its own nets. These bound the time that one takes over a patch. */
#define MOST_LAYERS 6
#define MOST_CHANNELS 64

static bool scores_patches(const smrf_nn_t *net)
{
    bool ok = net->count <= MOST_LAYERS && net->nodes[0].channels == SMRF_SCORER_INPUTS &&
              net->nodes[net->count - 1].layer.activation == SMRF_NN_LINEAR;
    for (int i = 0; ok && i < net->count; i++)
        ok = (net->nodes[i].layer.op == SMRF_NN_INPUT) == (i == 0) && net->nodes[i].shrink == 1 &&
             net->nodes[i].channels <= MOST_CHANNELS;
    return ok;
}

void smrf_stream_hint_nets(smrf_stream_t *stream, smrf_nn_t *nets[SMRF_HINT_NETS])
{
    for (int i = 0; i < SMRF_HINT_NETS; i++) {
        smrf_stream_net(stream, &nets[i]);
        smrf_stream_require(stream, nets[i] && scores_patches(nets[i]),
                            "a hint net is missing, or has the wrong inputs or outputs");
    }
}

bool smrf_hint_nets_copy(smrf_hint_nets_t *nets, const smrf_model_t *model)
{
    static smrf_nn_t *built_in[SMRF_HINT_NETS];
    const bool own = model && model->hint_nets[0];
    bool ok = own || smrf_read_nets_once(built_in, SMRF_HINT_NETS, embedded_hint_nets,
                                         SMRF_EMBEDDED_SIZE(hint_nets), smrf_stream_hint_nets);
    *nets = (smrf_hint_nets_t){0};
    for (int i = 0; ok && i < SMRF_HINT_NETS; i++) {
        const smrf_nn_t *net = own ? model->hint_nets[i] : built_in[i];
        ok = (nets->of[i] = smrf_nn_copy(net, net->count)) != NULL;
    }
    return ok;
}

void smrf_hint_nets_destroy(smrf_hint_nets_t *nets)
{
    for (int i = 0; i < SMRF_HINT_NETS; i++)
        smrf_nn_destroy(nets->of[i]);
}

bool smrf_scorer_init(smrf_scorer_t *scorer, smrf_context_t *context, const smrf_nn_t *net)
{
    *scorer = (smrf_scorer_t){.context = context};
    return smrf_nn_prepare(&scorer->pass, &context->scratch, net, SMRF_SCORER_BATCH, 1);
}

float *smrf_scorer_ask(smrf_scorer_t *scorer, int patch, int label, float *score)
{
    if (scorer->waiting_count == SMRF_SCORER_BATCH)
        smrf_scorer_flush(scorer);
    smrf_scorer_input_t *input = &scorer->waiting[scorer->waiting_count++];
    *input = (smrf_scorer_input_t){.patch = patch, .label = label};
    input->score = score;
    return input->features;
}

/* The softsign function spends half of a byte's values on features from -1 to 1, and clips none. */
static void to_bytes(uint8_t *restrict bytes, const float *restrict features)
{
    for (int i = 0; i < SMRF_SCORER_INPUTS; i++)
        bytes[i] = smrf_nn_input_byte(features[i] / (1 + fabsf(features[i])));
}

void smrf_scorer_flush(smrf_scorer_t *scorer)
{
    if (!scorer->waiting_count)
        return;
    const smrf_nn_tensor_t *in = &scorer->pass.tensors[0],
                           *out = &scorer->pass.tensors[scorer->pass.net->count - 1];
    memset(in->bytes, SMRF_NN_ZERO, (size_t)SMRF_SCORER_BATCH * SMRF_SCORER_INPUTS);
    for (int i = 0; i < scorer->waiting_count; i++) {
        uint8_t *bytes = in->bytes + smrf_nn_at(in, i, 0);
        to_bytes(bytes, scorer->waiting[i].features);
        if (scorer->record)
            scorer->record(scorer->data, &scorer->waiting[i], bytes);
    }
    smrf_nn_run(&scorer->pass, scorer->context);
    for (int i = 0; i < scorer->waiting_count; i++)
        *scorer->waiting[i].score = out->floats[smrf_nn_at(out, i, 0)];
    scorer->waiting_count = 0;
}
