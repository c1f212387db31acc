#ifndef SMRF_PIPELINE_PIPELINE_H
#define SMRF_PIPELINE_PIPELINE_H

#include "core/stereomrf.h"

/* Whether smrf_infer runs the label stages, and with them any net that the variant has. */
bool smrf_infer_labels(const smrf_params_t *params);

#endif
