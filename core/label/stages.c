/* The label MRF: choosing a variant, its potentials, and its beliefs. */
#include "core/frame/stages.h"

#include "core/label/edges.h"
#include "core/label/mrf/bp.h"
#include "core/label/net/hypercolumn.h"
#include "core/label/net/logits.h"
#include "core/label/split.h"
#include "core/label/uncertainty.h"
#include "core/label/yu.h"
#include "core/sequence/prior.h"

smrf_status_t smrf_label_choose_variant(smrf_frame_t *frame)
{
    const smrf_status_t status =
        smrf_model_settle_variant(&frame->result->variant, frame->error, frame->params->model,
                                  frame->params->variant, frame->camera.baseline_m > 0);
    if (status != SMRF_OK || frame->result->variant != SMRF_VARIANT_LEARNED)
        return status;
    return smrf_net_check_backbone(frame->error, &frame->params->model->net);
}

static bool allocate_energies(smrf_frame_t *frame)
{
    smrf_arena_t *kept = &frame->context->kept;
    const int nodes = frame->segments.count * frame->params->model->class_count;
    frame->node_energy = SMRF_NEW(kept, float, nodes);
    frame->edge_energy = SMRF_NEW(kept, float, frame->segments.edge_count);
    return !smrf_context_failed(frame->context);
}

/* NULL where the variant has no use for depth, or there is none; also when memory runs out. */
static const smrf_surface_t *surfaces_of(const smrf_frame_t *frame)
{
    const smrf_variant_t variant = frame->result->variant;
    const bool used = variant == SMRF_VARIANT_LEARNED ? frame->params->model->net.uses_depth
                                                      : variant > SMRF_VARIANT_NW2D_EP;
    return used && frame->camera.baseline_m > 0
               ? smrf_surfaces_make(&frame->context->scratch, frame)
               : NULL;
}

static bool learned_edges(const smrf_frame_t *frame, const smrf_surface_t *surfaces)
{
    const smrf_edge_cues_t *cues = smrf_edge_cues_make(&frame->context->scratch, frame, surfaces);
    const float beta = frame->params->beta < 0 ? 1 : frame->params->beta;
    for (int e = 0; cues && e < frame->segments.edge_count; e++)
        frame->edge_energy[e] = beta * smrf_edge_energy(&cues[e], &frame->params->model->edges);
    return cues != NULL;
}

static smrf_status_t dense_potentials(smrf_frame_t *frame)
{
    const smrf_model_t *model = frame->params->model;
    smrf_context_t *context = frame->context;
    smrf_net_input_t input;
    const smrf_status_t status =
        smrf_net_input_make(&input, frame->error, &context->scratch, frame, surfaces_of(frame),
                            &model->net, model->net.backbone);
    if (status != SMRF_OK)
        return status;
    smrf_nn_pass_t pass;
    const int last = model->net.trunk->count - 1;
    smrf_map_u8_t classes;
    const bool ok =
        smrf_net_run(&pass, context, model->net.trunk, &input) &&
        (!frame->sequence ||
         smrf_prior_blend_logits(frame, &pass.tensors[last], smrf_model_net_classes(model))) &&
        smrf_logits_classify(&classes, frame, &pass.tensors[last], smrf_model_net_classes(model)) &&
        smrf_split_by_class(frame, classes) && allocate_energies(frame) &&
        smrf_logits_energies(frame, &pass.tensors[last], model) &&
        learned_edges(frame, surfaces_of(frame));
    return ok && !smrf_context_failed(context) ? SMRF_OK : smrf_fail_memory(frame->error);
}

smrf_status_t smrf_label_potentials(smrf_frame_t *frame)
{
    const smrf_model_t *model = frame->params->model;
    if (smrf_model_splits_segments(model, frame->result->variant))
        return dense_potentials(frame);
    const smrf_surface_t *surfaces = surfaces_of(frame);
    if (!allocate_energies(frame))
        return smrf_fail_memory(frame->error);
    if (frame->result->variant != SMRF_VARIANT_LEARNED)
        smrf_yu_energies(frame, surfaces);
    else if (!learned_edges(frame, surfaces) || !smrf_hypercolumn_energies(frame, model, surfaces))
        return smrf_fail_memory(frame->error);
    return !frame->sequence || smrf_prior_blend_energies(frame) ? SMRF_OK
                                                                : smrf_fail_memory(frame->error);
}

smrf_status_t smrf_label_beliefs(smrf_frame_t *frame)
{
    smrf_context_t *context = frame->context;
    const smrf_mrf_t mrf = {
        .node_count = frame->segments.count,
        .class_count = frame->params->model->class_count,
        .edge_count = frame->segments.edge_count,
        .edges = frame->segments.edges,
        .node_energy = frame->node_energy,
        .edge_energy = frame->edge_energy,
    };
    const bool weak = frame->params->beta <= 1 &&
                      smrf_model_splits_segments(frame->params->model, frame->result->variant);
    const int belief_count = mrf.node_count * mrf.class_count;
    float *beliefs = SMRF_NEW(&context->kept, float, belief_count);
    uint8_t *labels = SMRF_NEW(&context->kept, uint8_t, mrf.node_count);
    if (!beliefs || !labels ||
        !smrf_bp_beliefs_on(beliefs, context->pool, &context->scratch, &mrf,
                            weak ? SMRF_BP_SWEEPS_WEAK : SMRF_BP_SWEEPS))
        return smrf_fail_memory(frame->error);
    for (ptrdiff_t i = 0; i < mrf.node_count; i++)
        labels[i] = (uint8_t)smrf_likeliest(beliefs + i * mrf.class_count, mrf.class_count);
    if (frame->sequence)
        smrf_prior_temper(beliefs, labels, frame);

    smrf_result_t *result = frame->result;
    result->class_count = mrf.class_count;
    result->beliefs = beliefs;
    result->segment_labels = labels;
    result->uncertainty = smrf_label_uncertainty(frame);
    return SMRF_OK;
}
