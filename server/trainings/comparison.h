/* Scoring a trained model against another, on approved frames that neither has seen. */
#ifndef SMRF_SERVER_TRAININGS_COMPARISON_H
#define SMRF_SERVER_TRAININGS_COMPARISON_H

#include "server/trainings/frames.h"

/* Gives the Comparison of proto/openapi/schemas/trainings.json, which the caller owns. The frames'
 * classes are the candidate's, and the frames that either model has learned from are marked seen.
 */
smrf_status_t smrf_models_compare(json_t **comparison, smrf_error_t *error,
                                  smrf_training_frames_t *frames,
                                  const smrf_held_model_t *candidate,
                                  const smrf_held_model_t *baseline);

/* Has a job's request answered by another model, in its best variant. The classes stay the job's
 * where that model has them. */
void smrf_request_use_model(smrf_request_t *request, const smrf_held_model_t *held);

#endif
