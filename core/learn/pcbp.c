/* PLACEHOLDER */
#include "core/learn/pcbp.h"

const char *const smrf_pcbp_parts[] = {"segment_match", "photo",     "boundary_match", "colour",
                                       "compatibility", "junctions", "choice",         NULL};

smrf_status_t smrf_pcbp_learn(smrf_pcbp_weights_t *weights, smrf_error_t *error,
                              smrf_context_t *context, const smrf_pcbp_training_t *training)
{
    (void)error, (void)context, (void)training;
    *weights = (smrf_pcbp_weights_t){0};
    return SMRF_OK;
}
