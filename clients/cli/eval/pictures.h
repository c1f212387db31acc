/* Where a frame's result is wrong, drawn over its left image. */
#ifndef SMRF_CLI_EVAL_PICTURES_H
#define SMRF_CLI_EVAL_PICTURES_H

#include "clients/cli/dataset/dataset.h"

/* Writes NAME-labels.png and NAME-disparity.png under folder, each where there is both a truth and
 * a result. */
smrf_status_t smrf_write_error_pictures(smrf_error_t *error, smrf_sample_t *sample,
                                        const smrf_result_t *result, const smrf_model_t *model,
                                        const char *folder, const char *name);

#endif
