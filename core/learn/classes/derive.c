#include "core/learn/classes/derive.h"

#include "core/learn/label/architecture.h"

#include <stdio.h>
#include <string.h>

#define FAINT_LOGIT (-5.0f)        /* a copy has under a hundredth of its original's probability */
#define FLAT_PARENT_CLASSES "base" /* names the finer classes where the parent has none */

/* The class of the same name, else the one that asks for the fewest; -1 where none asks. */
static int find_heir(const smrf_model_t *model, const smrf_model_t *parent, const uint64_t starts[],
                     int net_class)
{
    int heir = smrf_model_find_class(model, smrf_model_net_class_name(parent, net_class));
    if (heir >= 0)
        return heir;
    const int of_group =
        smrf_model_find_class(model, parent->class_names[smrf_model_group_of(parent, net_class)]);
    for (int c = 0; c < model->class_count; c++) {
        const int excess =
            heir < 0 ? -1 : __builtin_popcountll(starts[c]) - __builtin_popcountll(starts[heir]);
        if (starts[c] >> net_class & 1 && (excess < 0 || (excess == 0 && c == of_group)))
            heir = c;
    }
    return heir;
}

static smrf_status_t regroup(smrf_model_t *model, smrf_error_t *error, const smrf_model_t *parent,
                             const uint64_t starts[])
{
    smrf_fine_classes_t *fine = &model->fine;
    *fine = parent->fine;
    if (!fine->count) {
        fine->count = parent->class_count;
        snprintf(fine->name, sizeof fine->name, FLAT_PARENT_CLASSES);
        memcpy(fine->names, parent->class_names, sizeof fine->names);
        memcpy(fine->colours, parent->class_colours, sizeof fine->colours);
    }
    char left[256] = "";
    for (int c = 0; c < fine->count; c++) {
        const int heir = find_heir(model, parent, starts, c);
        const size_t used = strlen(left);
        if (heir < 0)
            snprintf(left + used, sizeof left - used, "%s%s", used ? ", " : "", fine->names[c]);
        fine->group_of[c] = (uint8_t)heir;
    }
    return *left ? smrf_fail(error, SMRF_UNUSABLE, "classes_left_over",
                             "no class starts from %s. Name each in some class's \"from\", or give "
                             "one class \"from\": \"*\", which takes all that are left",
                             left)
                 : SMRF_OK;
}

/* A class map needs each colour once. */
static void add_colour(smrf_fine_classes_t *fine, const uint8_t wanted[3])
{
    uint8_t *colour = memcpy(fine->colours[fine->count], wanted, 3);
    for (int other = 0; other < fine->count; other++)
        if (memcmp(fine->colours[other], colour, 3) == 0) {
            colour[2]++;
            other = -1;
        }
}

static smrf_status_t add_copy(smrf_model_t *model, smrf_error_t *error, int group, int source)
{
    smrf_fine_classes_t *fine = &model->fine;
    if (fine->count == SMRF_MAX_CLASSES)
        return smrf_fail(error, SMRF_UNUSABLE, "too_many_classes",
                         "with \"%s\" the net would score more than %d classes",
                         model->class_names[group], SMRF_MAX_CLASSES);
    char name[2 * SMRF_CLASS_NAME_BYTES];
    if (snprintf(name, sizeof name, "%s/%s", fine->names[source], model->class_names[group]) >=
        SMRF_CLASS_NAME_BYTES)
        return smrf_fail(error, SMRF_UNUSABLE, "bad_class_map",
                         "\"%s\" would be longer than %d bytes; give the class a shorter name",
                         name, SMRF_CLASS_NAME_BYTES - 1);
    memcpy(fine->names[fine->count], name, strlen(name) + 1);
    add_colour(fine, model->class_colours[group]);
    fine->group_of[fine->count++] = (uint8_t)group;
    return SMRF_OK;
}

smrf_status_t smrf_model_derive(smrf_model_t *model, smrf_error_t *error,
                                const smrf_model_t *parent, const uint64_t starts[])
{
    if (!smrf_model_holds(parent, SMRF_VARIANT_LEARNED))
        return smrf_fail(error, SMRF_UNUSABLE, "variant_not_in_model",
                         "classes can start only from a model with variant=learned");
    smrf_status_t status = regroup(model, error, parent, starts);
    const int inherited = smrf_model_net_classes(parent);
    smrf_logit_source_t sources[SMRF_MAX_CLASSES];
    for (int c = 0; c < inherited; c++)
        sources[c] = (smrf_logit_source_t){c, 0};
    for (int group = 0; group < model->class_count && status == SMRF_OK; group++) {
        const uint8_t *member = memchr(model->fine.group_of, group, (size_t)inherited);
        const int source =
            member ? (int)(member - model->fine.group_of) : __builtin_ctzll(starts[group]);
        const int old_group = smrf_model_group_of(parent, source);
        model->sure_errors[SMRF_VARIANT_LEARNED][group] =
            parent->sure_errors[SMRF_VARIANT_LEARNED][old_group];
        if (member && !model->countable[group] && smrf_model_kind(parent, old_group) &&
            __builtin_popcountll(starts[group]) < inherited)
            model->countable[group] = SMRF_COUNTABLE_YES;
        if (!member && (status = add_copy(model, error, group, source)) == SMRF_OK)
            sources[model->fine.count - 1] = (smrf_logit_source_t){source, FAINT_LOGIT};
    }
    if (status != SMRF_OK)
        return status;
    model->net = parent->net;
    model->net.head = NULL;
    model->net.trunk = smrf_architecture_with_logits(parent, sources, model->fine.count);
    model->edges = parent->edges;
    model->variants = 1u << SMRF_VARIANT_LEARNED;
    return model->net.trunk && smrf_model_copy_stereo(model, parent) ? SMRF_OK
                                                                     : smrf_fail_memory(error);
}
