#include "core/stages.h"

smrf_status_t smrf_check_pair(smrf_frame_t *frame)
{
    (void)frame; /* PLACEHOLDER */
    return SMRF_OK;
}
