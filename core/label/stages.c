/* The label MRF: choosing a variant, its potentials, and its beliefs. */
#include "core/frame/stages.h"

#include "core/label/mrf/bp.h"
#include "core/label/net/scene.h"
#include "core/label/yu.h"

smrf_status_t smrf_label_choose_variant(smrf_frame_t *frame)
{
    return smrf_model_settle_variant(&frame->result->variant, frame->error, frame->params->model,
                                     frame->params->variant, frame->camera.baseline_m > 0);
}

static bool learned_energies(smrf_frame_t *frame, const smrf_surface_t *surfaces)
{
    const smrf_model_t *model = frame->params->model;
    smrf_context_t *context = frame->context;
    if (!model->net.uses_depth)
        surfaces = NULL;
    smrf_scene_t scene;
    const smrf_edge_cues_t *cues = smrf_edge_cues_make(&context->scratch, frame, surfaces);
    if (!cues || !smrf_scene_make(&scene, &context->scratch, context, frame, surfaces, 1))
        return false;
    const float beta = frame->params->beta < 0 ? 1 : frame->params->beta;
    for (int e = 0; e < frame->segments.edge_count; e++)
        frame->edge_energy[e] = beta * smrf_edge_energy(&cues[e], &model->edges);
    return smrf_net_energies(frame->node_energy, context, &model->net, model->class_count, &scene);
}

smrf_status_t smrf_label_potentials(smrf_frame_t *frame)
{
    smrf_context_t *context = frame->context;
    const smrf_variant_t variant = frame->result->variant;
    const int class_count = frame->params->model->class_count;
    frame->node_energy = SMRF_NEW(&context->kept, float, frame->segments.count *class_count);
    frame->edge_energy = SMRF_NEW(&context->kept, float, frame->segments.edge_count);
    const smrf_surface_t *surfaces = smrf_variant_needs_calibration(variant)
                                         ? smrf_surfaces_make(&context->scratch, frame)
                                         : NULL;
    if (smrf_context_failed(context))
        return smrf_fail_memory(frame->error);
    if (variant == SMRF_VARIANT_LEARNED)
        return learned_energies(frame, surfaces) ? SMRF_OK : smrf_fail_memory(frame->error);
    smrf_yu_energies(frame, surfaces);
    return SMRF_OK;
}

/* A raw camera's mask is not in the rectified image's pixels, but lies close enough for a mean. */
static bool is_masked(const smrf_frame_t *frame, const smrf_moments_t *cells)
{
    const smrf_map_u8_t mask = frame->input->mask;
    return mask.data &&
           SMRF_ROW(mask, smrf_min((int)cells->y,
                                   mask.height - 1))[smrf_min((int)cells->x, mask.width - 1)];
}

static float expected_error(const smrf_frame_t *frame, const smrf_result_t *result)
{
    double wrong = 0, area = 0;
    for (ptrdiff_t i = 0; i < frame->segments.count; i++) {
        const smrf_moments_t *cells = &frame->segments.items[i].cells;
        if (is_masked(frame, cells))
            continue;
        const float belief = result->beliefs[i * result->class_count + result->segment_labels[i]];
        wrong += cells->count * smrf_maxf(1 - belief, 0);
        area += cells->count;
    }
    return area > 0 ? (float)(wrong / area) : 0;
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
    const int belief_count = mrf.node_count * mrf.class_count;
    float *beliefs = SMRF_NEW(&context->kept, float, belief_count);
    uint8_t *labels = SMRF_NEW(&context->kept, uint8_t, mrf.node_count);
    if (!beliefs || !labels ||
        !smrf_bp_beliefs_on(beliefs, context->pool, &context->scratch, &mrf, SMRF_BP_SWEEPS))
        return smrf_fail_memory(frame->error);
    for (ptrdiff_t i = 0; i < mrf.node_count; i++)
        labels[i] = (uint8_t)smrf_likeliest(beliefs + i * mrf.class_count, mrf.class_count);

    smrf_result_t *result = frame->result;
    result->class_count = mrf.class_count;
    result->beliefs = beliefs;
    result->segment_labels = labels;
    result->uncertainty = expected_error(frame, result);
    return SMRF_OK;
}
