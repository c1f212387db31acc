#include "core/model/model.h"

#include "core/base/error.h"

#include <stdlib.h>
#include <string.h>

smrf_model_t *smrf_model_create(void)
{
    return calloc(1, sizeof(smrf_model_t));
}

void smrf_model_destroy(smrf_model_t *model)
{
    if (!model)
        return;
    smrf_nn_destroy(model->net.trunk);
    smrf_nn_destroy(model->net.head);
    for (int i = 0; i < SMRF_DEPTH_NETS; i++)
        smrf_nn_destroy(model->depth_nets[i]);
    smrf_nn_destroy(model->object_net);
    for (int i = 0; i < SMRF_HINT_NETS; i++)
        smrf_nn_destroy(model->hint_nets[i]);
    free(model->fine_view);
    free(model);
}

static bool replace_net(smrf_nn_t **to, const smrf_nn_t *from)
{
    smrf_nn_destroy(*to);
    *to = from ? smrf_nn_copy(from, from->count) : NULL;
    return *to || !from;
}

bool smrf_model_copy_stereo(smrf_model_t *to, const smrf_model_t *from)
{
    bool ok = replace_net(&to->object_net, from->object_net);
    to->objects_by_depth = from->objects_by_depth;
    to->pcbp = from->pcbp;
    for (int i = 0; i < SMRF_DEPTH_NETS; i++)
        ok &= replace_net(&to->depth_nets[i], from->depth_nets[i]);
    for (int i = 0; i < SMRF_HINT_NETS; i++)
        ok &= replace_net(&to->hint_nets[i], from->hint_nets[i]);
    return smrf_model_make_view(to) && ok;
}

bool smrf_model_copy_net(smrf_model_t *to, const smrf_model_t *from)
{
    smrf_label_net_t net = from->net;
    net.trunk = to->net.trunk;
    net.head = to->net.head;
    to->net = net;
    to->edges = from->edges;
    to->variants |= from->variants & 1u << SMRF_VARIANT_LEARNED;
    return replace_net(&to->net.trunk, from->net.trunk) &&
           replace_net(&to->net.head, from->net.head);
}

smrf_model_t *smrf_model_copy(const smrf_model_t *model)
{
    smrf_model_t *copy = smrf_model_create();
    if (!copy)
        return NULL;
    *copy = *model;
    copy->net.trunk = copy->net.head = copy->object_net = NULL;
    copy->fine_view = NULL;
    memset((void *)copy->depth_nets, 0, sizeof copy->depth_nets);
    memset((void *)copy->hint_nets, 0, sizeof copy->hint_nets);
    if (smrf_model_copy_net(copy, model) && smrf_model_copy_stereo(copy, model))
        return copy;
    smrf_model_destroy(copy);
    return NULL;
}

bool smrf_model_make_view(smrf_model_t *model)
{
    free(model->fine_view);
    model->fine_view = NULL;
    if (!model->fine.count || !smrf_model_holds(model, SMRF_VARIANT_LEARNED))
        return true;
    smrf_model_t *view = smrf_model_create();
    if (!view)
        return false;
    *view = *model;
    view->class_count = model->fine.count;
    memcpy(view->class_names, model->fine.names, sizeof view->class_names);
    memcpy(view->class_colours, model->fine.colours, sizeof view->class_colours);
    memset(view->sure_errors, 0, sizeof view->sure_errors);
    smrf_model_count_fine_classes(view, model);
    view->fine.count = 0;
    view->variants = 1u << SMRF_VARIANT_LEARNED;
    model->fine_view = view;
    return true;
}

const smrf_model_t *smrf_model_view(const smrf_model_t *model, const char *name)
{
    if (!name[0] || strcmp(name, "default") == 0)
        return model;
    return strcmp(name, model->fine.name) == 0 ? model->fine_view : NULL;
}

void smrf_model_attach_backbone(smrf_model_t *model, const smrf_backbone_t *backbone)
{
    model->net.backbone = backbone;
    if (model->fine_view)
        model->fine_view->net.backbone = backbone;
}

static smrf_variant_t best_variant(const smrf_model_t *model)
{
    smrf_variant_t variant = SMRF_VARIANT_LEARNED;
    while (variant > SMRF_VARIANT_NW_EP && !smrf_model_holds(model, variant))
        variant--;
    return variant;
}

int smrf_model_find_class(const smrf_model_t *model, const char *name)
{
    for (int c = 0; c < model->class_count; c++)
        if (strcmp(model->class_names[c], name) == 0)
            return c;
    return -1;
}

const char *smrf_variant_name(smrf_variant_t variant)
{
    static const char *const names[] = {"auto",   "Nw_EP",    "Nw2D_EP", "Nw3D_EP",
                                        "Nw_E3D", "Nw3D_E3D", "learned"};
    return names[variant];
}

bool smrf_model_splits_segments(const smrf_model_t *model, smrf_variant_t asked)
{
    return model && smrf_model_holds(model, SMRF_VARIANT_LEARNED) && !model->net.head &&
           (asked == SMRF_VARIANT_AUTO || asked == SMRF_VARIANT_LEARNED);
}

static bool needs_calibration(const smrf_model_t *model, smrf_variant_t variant)
{
    if (variant == SMRF_VARIANT_LEARNED)
        return model->net.head != NULL;
    return variant != SMRF_VARIANT_NW_EP && variant != SMRF_VARIANT_NW2D_EP;
}

smrf_status_t smrf_model_settle_variant(smrf_variant_t *settled, smrf_error_t *error,
                                        const smrf_model_t *model, smrf_variant_t asked,
                                        bool calibrated)
{
    if (!model)
        return smrf_fail(error, SMRF_UNUSABLE, "model_required", "labels and beliefs need a model");
    const smrf_variant_t best = best_variant(model);
    const smrf_variant_t variant = asked == SMRF_VARIANT_AUTO ? best : asked;
    if (!smrf_model_holds(model, variant))
        return smrf_fail(error, SMRF_UNUSABLE, "variant_not_in_model",
                         "variant is %s, which this model was not trained for; its best is %s",
                         smrf_variant_name(variant), smrf_variant_name(best));
    const smrf_variant_t uncalibrated =
        needs_calibration(model, best) ? SMRF_VARIANT_NW2D_EP : best;
    if (needs_calibration(model, variant) && !calibrated)
        return smrf_fail(error, SMRF_UNUSABLE, "calibration_required",
                         "variant %s works in metres, so it needs a calibration: give a calib "
                         "file, or fx, cx, cy and baseline_m, or a stored camera's name. Without "
                         "one, ask for outputs=disparity or variant=%s",
                         smrf_variant_name(variant), smrf_variant_name(uncalibrated));
    *settled = variant;
    return SMRF_OK;
}
