/* Which of a model's classes are counted as objects. */
#include "core/model/model.h"

#include <strings.h>

/* The classes of Cityscapes and KITTI that have instances, and our two groups of them. */
static bool is_countable(smrf_countable_t stated, const char *name)
{
    static const char *const names[] = {
        "vehicle", "car",     "van",        "truck",   "bus",    "train",  "tram",       "caravan",
        "trailer", "bicycle", "motorcycle", "cyclist", "people", "person", "pedestrian", "rider",
    };
    bool known = false;
    for (int i = 0; i < SMRF_COUNT(names) && stated == SMRF_COUNTABLE_BY_NAME; i++)
        known |= strcasecmp(name, names[i]) == 0;
    return known || stated == SMRF_COUNTABLE_YES;
}

uint8_t smrf_model_kind(const smrf_model_t *model, int label)
{
    if (!is_countable(model->countable[label], model->class_names[label]))
        return 0;
    return (uint8_t)(model->kinds[label] ? model->kinds[label] : label + 1);
}

void smrf_model_count_fine_classes(smrf_model_t *view, const smrf_model_t *model)
{
    const smrf_fine_classes_t *fine = &model->fine;
    uint8_t group_kinds[SMRF_MAX_CLASSES] = {0};
    for (int c = 0; c < fine->count; c++) {
        const int group = fine->group_of[c];
        const bool counted = smrf_model_kind(model, group);
        if (counted && !group_kinds[group])
            group_kinds[group] = (uint8_t)(c + 1);
        view->kinds[c] = group_kinds[group];
        view->countable[c] = fine->countable[c] ? fine->countable[c]
                             : counted          ? SMRF_COUNTABLE_YES
                                                : model->countable[group];
    }
}
