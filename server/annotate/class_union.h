/* The classes that the jobs of an export have between them, matched by name. */
#ifndef SMRF_ANNOTATE_CLASS_UNION_H
#define SMRF_ANNOTATE_CLASS_UNION_H

#include "proto/model/class_map.h"
#include "server/annotate/annotate.h"

/* Zero-initialise. Classes are only ever appended. */
typedef struct {
    smrf_model_t model;      /* has nothing but the classes */
    smrf_job_classes_t last; /* held, so that a run of jobs loads its model once */

    /* For training: the finest model's classes, where the sources are the values given so far. */
    smrf_class_map_t finest;
    bool has_fine_jobs;
} smrf_class_union_t;

/* Where a job's classes are in the union. */
typedef struct {
    int count;
    uint8_t of[UINT8_MAX + 1];
} smrf_class_indices_t;

/* For training, before any job is added. A name then has one value for each meaning, since "ground"
 * holds sidewalks under one model and not under another. May read the disk. */
smrf_status_t smrf_class_union_tell_apart(smrf_class_union_t *classes, smrf_error_t *error,
                                          smrf_server_t *server, const smrf_job_t *jobs, int count);

/* May read the disk. */
smrf_status_t smrf_class_union_add(smrf_class_indices_t *indices, smrf_error_t *error,
                                   smrf_class_union_t *classes, smrf_server_t *server,
                                   const smrf_job_t *job);

/* What the values mean in training: the plain list of classes where no two overlap, and otherwise
 * sets of the finest model's. */
void smrf_class_union_map(smrf_class_map_t *map, const smrf_class_union_t *classes);

void smrf_class_union_release(smrf_class_union_t *classes);

#endif
