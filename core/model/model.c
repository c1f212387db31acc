#include "core/model/model.h"

#include <stdlib.h>
#include <string.h>

smrf_model_t *smrf_model_create(void)
{
    return calloc(1, sizeof(smrf_model_t));
}

void smrf_model_destroy(smrf_model_t *model)
{
    free(model);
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

bool smrf_variant_needs_calibration(smrf_variant_t variant)
{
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
    if (smrf_variant_needs_calibration(variant) && !calibrated)
        return smrf_fail(error, SMRF_UNUSABLE, "calibration_required",
                         "variant %s works in metres, so it needs a calibration: give a calib "
                         "file, or fx, cx, cy and baseline_m, or a stored camera's name. Without "
                         "one, ask for outputs=disparity or variant=Nw2D_EP",
                         smrf_variant_name(variant));
    *settled = variant;
    return SMRF_OK;
}
