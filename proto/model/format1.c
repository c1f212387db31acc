/* Model files of format 1, whose one net had its layers compiled in, and one scale a layer. */
#include "core/label/net/hypercolumn.h"
#include "proto/model/model_body.h"

#define CONVOLUTIONS (SMRF_TRUNK_LAYERS + SMRF_HEAD_LAYERS - 2)

/* Format 1 does not say how often the paper's variants are wrong when sure. These are round
 * estimates, which were not fitted to any frames. */
static const float sure_errors[SMRF_VARIANTS] = {
    [SMRF_VARIANT_NW_EP] = 0.35f,  [SMRF_VARIANT_NW2D_EP] = 0.25f,  [SMRF_VARIANT_NW3D_EP] = 0.15f,
    [SMRF_VARIANT_NW_E3D] = 0.35f, [SMRF_VARIANT_NW3D_E3D] = 0.15f,
};

#define FOCAL_PX 200 /* of every such net's scenes */

static void read_net(smrf_stream_t *stream, smrf_label_net_t *net, int class_count)
{
    smrf_nn_layer_t head[SMRF_HEAD_LAYERS];
    smrf_hypercolumn_head(head, class_count);
    net->focal_px = FOCAL_PX;
    net->gain = 1;
    net->trunk = smrf_stream_create_net(stream, smrf_hypercolumn_trunk, SMRF_TRUNK_LAYERS);
    net->head = smrf_stream_create_net(stream, head, SMRF_HEAD_LAYERS);
    if (!net->trunk || !net->head)
        return;
    const smrf_nn_node_t *nodes[CONVOLUTIONS];
    for (int i = 0; i < CONVOLUTIONS; i++)
        nodes[i] = i + 1 < SMRF_TRUNK_LAYERS ? &net->trunk->nodes[i + 1]
                                             : &net->head->nodes[i + 2 - SMRF_TRUNK_LAYERS];
    smrf_stream_flag(stream, &net->uses_depth);
    for (int i = 0; i < CONVOLUTIONS; i++) {
        smrf_stream_floats(stream, nodes[i]->scales, 1, 0);
        for (int c = 1; c < nodes[i]->channels; c++)
            nodes[i]->scales[c] = nodes[i]->scales[0];
    }
    for (int i = 0; i < CONVOLUTIONS; i++)
        smrf_stream_floats(stream, nodes[i]->biases, nodes[i]->channels,
                           -SMRF_STREAM_MAX_MAGNITUDE);
    for (int i = 0; i < CONVOLUTIONS; i++)
        smrf_stream_weights(stream, nodes[i]);
}

void smrf_format1_read(smrf_stream_t *stream, smrf_model_t *model)
{
    smrf_stream_class_count(stream, &model->class_count);
    smrf_stream_variants(stream, &model->variants, SMRF_VARIANT_LEARNED);
    smrf_stream_pcbp(stream, model);
    for (int c = 0; !stream->fault && c < model->class_count; c++) {
        smrf_stream_class(stream, model->class_names, model->class_colours, c);
        smrf_stream_mixtures(stream, model->gmms[c]);
        for (int variant = 0; variant < SMRF_VARIANTS; variant++)
            model->sure_errors[variant][c] = sure_errors[variant];
    }
    if (!stream->fault && smrf_model_holds(model, SMRF_VARIANT_LEARNED)) {
        smrf_stream_floats(stream, model->edges.of, SMRF_CUES, 0);
        read_net(stream, &model->net, model->class_count);
    }
    smrf_stream_require(stream, stream->at == stream->size, "it has bytes left over");
}
