#include "server/annotate/class_union.h"

#include "proto/model/class_match.h"

#include <stdio.h>

/* Two models may give one colour to different classes, which a class map does not allow. */
static int add_class(smrf_model_t *classes, const char *name, const uint8_t colour[3])
{
    const int label = classes->class_count++;
    snprintf(classes->class_names[label], SMRF_CLASS_NAME_BYTES, "%s", name);
    memcpy(classes->class_colours[label], colour, 3);
    for (int other = 0; other < label; other++)
        if (memcmp(classes->class_colours[other], classes->class_colours[label], 3) == 0) {
            classes->class_colours[label][1] += 85;
            classes->class_colours[label][2] += 1;
            other = -1;
        }
    return label;
}

static smrf_status_t hold(smrf_class_union_t *classes, smrf_error_t *error, smrf_server_t *server,
                          const smrf_job_t *job)
{
    smrf_job_classes_t own = {0};
    const smrf_status_t status = smrf_job_classes_hold(&own, error, server, job);
    smrf_job_classes_release(&classes->last);
    classes->last = own;
    return status;
}

static bool is_finer(const smrf_model_t *model, const smrf_class_map_t *map)
{
    const int more = smrf_model_net_classes(model) - map->fine.count;
    return more > 0 || (more == 0 && model->class_count > map->classes.count);
}

/* A job whose model cannot be had is passed over here, and fails when it is added. */
smrf_status_t smrf_class_union_tell_apart(smrf_class_union_t *classes, smrf_error_t *error,
                                          smrf_server_t *server, const smrf_job_t *jobs, int count)
{
    const smrf_job_classes_t *last = &classes->last;
    for (int i = 0; i < count; i++)
        if (hold(classes, error, server, &jobs[i]) == SMRF_OK &&
            is_finer(last->held->model, &classes->finest))
            smrf_class_map_of_model(&classes->finest, last->held->model);
    smrf_status_t status = SMRF_OK;
    for (int i = 0; i < count && status == SMRF_OK; i++)
        if (hold(classes, error, server, &jobs[i]) == SMRF_OK)
            status =
                smrf_classes_include_view(&classes->finest, error, last->held->model, last->model);
    classes->finest.source_count = classes->finest.code_count = 0;
    return status;
}

/* A name's first meaning has its index. Any other has a value past all indices. */
static smrf_status_t tell_apart(smrf_class_indices_t *indices, smrf_error_t *error,
                                smrf_class_union_t *classes)
{
    smrf_class_map_t *map = &classes->finest;
    uint8_t codes[UINT8_MAX + 1];
    smrf_codes_of_view(codes, map, classes->last.held->model, classes->last.model);
    classes->has_fine_jobs |= classes->last.model != classes->last.held->model;
    for (int i = 0; i < indices->count; i++) {
        const uint8_t first = smrf_class_map_lookup(map, indices->of[i]);
        const int value = first == SMRF_NO_LABEL || first == codes[i] ? indices->of[i]
                                                                      : SMRF_MAX_CLASSES + codes[i];
        if (codes[i] == SMRF_NO_LABEL || value >= SMRF_NO_LABEL)
            return smrf_fail(error, SMRF_UNUSABLE, "too_many_classes",
                             "the class \"%s\" cannot be put beside those of the other jobs' "
                             "models; export the jobs of each model apart",
                             classes->last.model->class_names[i]);
        indices->of[i] = (uint8_t)value;
        if (smrf_class_map_lookup(map, (uint32_t)value) == SMRF_NO_LABEL) {
            map->sources[map->source_count] = (uint32_t)value;
            map->source_codes[map->source_count++] = codes[i];
        }
    }
    return SMRF_OK;
}

smrf_status_t smrf_class_union_add(smrf_class_indices_t *indices, smrf_error_t *error,
                                   smrf_class_union_t *classes, smrf_server_t *server,
                                   const smrf_job_t *job)
{
    const smrf_status_t status = hold(classes, error, server, job);
    if (status != SMRF_OK)
        return status;
    const smrf_job_classes_t own = classes->last;
    memset(indices->of, SMRF_NO_LABEL, sizeof indices->of);
    indices->count = own.model->class_count;
    for (int i = 0; i < indices->count; i++) {
        int label = smrf_model_find_class(&classes->model, own.model->class_names[i]);
        if (label < 0 && classes->model.class_count == SMRF_MAX_CLASSES)
            return smrf_fail(error, SMRF_UNUSABLE, "too_many_classes",
                             "the jobs' models have more than %d classes between them; export "
                             "those of the model %s apart",
                             SMRF_MAX_CLASSES, job->model);
        if (label < 0)
            label =
                add_class(&classes->model, own.model->class_names[i], own.model->class_colours[i]);
        if (classes->model.countable[label] != SMRF_COUNTABLE_YES)
            classes->model.countable[label] = own.model->countable[i];
        indices->of[i] = (uint8_t)label;
    }
    return classes->finest.classes.count ? tell_apart(indices, error, classes) : SMRF_OK;
}

void smrf_class_union_map(smrf_class_map_t *map, const smrf_class_union_t *classes)
{
    *map = classes->finest;
    bool overlap = false;
    uint64_t seen = 0;
    for (int i = 0; i < map->source_count; i++) {
        overlap |= (seen & map->sets[map->source_codes[i]]) != 0;
        seen |= map->sets[map->source_codes[i]];
    }
    if (!*map->fine_name || (!overlap && !classes->has_fine_jobs))
        smrf_class_map_of_model(map, &classes->model);
}

void smrf_class_union_release(smrf_class_union_t *classes)
{
    smrf_job_classes_release(&classes->last);
}
