/* From an instance map to each object's box, distance, position, size and heading. */
#ifndef SMRF_OBJECTS_DESCRIBE_H
#define SMRF_OBJECTS_DESCRIBE_H

#include "core/model/model.h"

/* The result has its instances, disparity, camera and ground, and objects whose ids count from 1
 * and which have their label and belief. Fills in the rest of those, in place, and leaves out any
 * that have no pixel. rectifier is the one that was applied, or NULL. */
void smrf_objects_describe(smrf_result_t *result, const smrf_model_t *model,
                           const smrf_rectifier_t *rectifier);

#endif
