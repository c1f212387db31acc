/* What a caller asks for, in whichever protocol it came. host/inference.h answers it. */
#ifndef SMRF_PROTO_API_REQUEST_H
#define SMRF_PROTO_API_REQUEST_H

#include "proto/api/options.h"
#include "proto/api/parts.h"

/* All borrowed, for as long as the answer is used. */
typedef struct {
    smrf_options_t options; /* the front end looks up their model and camera, and sets these: */
    const smrf_model_t *model;
    const char *model_name; /* NULL stands for options.model, or failing that the built-in name */
    smrf_bytes_t stored_camera; /* as smrf_calibration_store wrote it */

    /* left and right, or pair (side by side); one or two calib; mask; disparity; previous. May be
     * NULL. */
    const smrf_parts_t *parts;
    smrf_image_t left, right; /* pixels, in place of the parts of those names */
    smrf_bytes_t previous;    /* likewise: a state as the library gave it */

    unsigned want;             /* SMRF_WANT_ bits; 0 takes those of options.outputs */
    const char *metric;        /* names an artifact that is wanted and needs a calibration */
    const atomic_bool *cancel; /* optional */
} smrf_request_t;

#endif
