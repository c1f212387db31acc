/* The jobs of an export, and the classes that they have between them. */
#ifndef SMRF_ANNOTATE_SELECTION_H
#define SMRF_ANNOTATE_SELECTION_H

#include "proto/model/class_map.h"
#include "server/annotate/annotate.h"

#define SMRF_MAX_EXPORT_JOBS 10000

/* Zero-initialise, and release on failure too. */
typedef struct {
    smrf_job_t *jobs; /* all done, and none twice */
    int count;
    bool listed;            /* the request named them; otherwise they are the approved ones */
    smrf_model_t *classes;  /* a model that has nothing but the classes of all the jobs' models */
    json_t *indices;        /* by model and view: where each of its classes is among those */
    smrf_class_map_t finer; /* of the first model that answered in its finer classes, if any did */
} smrf_selection_t;

/* From the request's query or body. Reads the disk. */
smrf_status_t smrf_selection_read(smrf_selection_t *selection, smrf_error_t *error,
                                  const smrf_exchange_t *exchange);
void smrf_selection_release(smrf_selection_t *selection);

/* What those indices mean in training. A group beside its own finer classes stands for all of them.
 */
void smrf_selection_class_map(smrf_class_map_t *map, const smrf_selection_t *selection);

/* Turns a job's labels into indices of the selection's classes. */
void smrf_selection_relabel(smrf_map_u8_t labels, const smrf_map_u16_t *own,
                            const smrf_selection_t *selection, const smrf_job_t *job);

#endif
