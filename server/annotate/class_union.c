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

smrf_status_t smrf_class_union_add(smrf_class_indices_t *indices, smrf_error_t *error,
                                   smrf_class_union_t *classes, smrf_server_t *server,
                                   const smrf_job_t *job)
{
    smrf_job_classes_t own = {0};
    const smrf_status_t status = smrf_job_classes_hold(&own, error, server, job);
    smrf_job_classes_release(&classes->last);
    classes->last = own;
    if (status != SMRF_OK)
        return status;
    if (own.model != own.held->model && !classes->finer.fine_name[0])
        smrf_class_map_of_model(&classes->finer, own.held->model);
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
    return SMRF_OK;
}

void smrf_class_union_map(smrf_class_map_t *map, const smrf_class_union_t *classes)
{
    smrf_class_map_of_model(map, &classes->model);
    if (classes->finer.fine_name[0])
        smrf_classes_adopt_finer(map, &classes->finer);
}

void smrf_class_union_release(smrf_class_union_t *classes)
{
    smrf_job_classes_release(&classes->last);
}
