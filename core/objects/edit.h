/* Objects under an annotator's corrections. */
#ifndef SMRF_OBJECTS_EDIT_H
#define SMRF_OBJECTS_EDIT_H

#include "core/base/context.h"
#include "core/model/model.h"
#include "core/refine/refine.h"

#define SMRF_MAX_OBJECT_EDITS 256

/* A merge joins the objects under its points. A split of two points cuts an object along the line
 * through them, and one of more makes the part inside that polygon an object of its own. */
typedef struct {
    bool merge;
    const smrf_pixel_t *points; /* borrowed; at least two */
    int point_count;
} smrf_object_edit_t;

typedef struct {
    const smrf_model_t *model;
    const smrf_rectifier_t *rectifier; /* the one that was applied, or NULL */
    smrf_map_u8_t found_in;            /* the labels that the objects were found with */
    const smrf_object_edit_t *edits;
    int edit_count;
} smrf_object_corrections_t;

/* Replaces the result's objects and instances by ones that follow its labels where those have
 * changed, and then the edits, in order. An edit that meets no object does nothing. The new ones
 * are in the context's kept arena. */
smrf_status_t smrf_objects_correct(smrf_result_t *result, smrf_error_t *error,
                                   smrf_context_t *context,
                                   const smrf_object_corrections_t *corrections);

#endif
