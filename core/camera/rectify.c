#include "core/stages.h"

smrf_status_t smrf_rectify_pair(smrf_frame_t *frame)
{
    (void)frame; /* PLACEHOLDER */
    return SMRF_OK;
}

smrf_status_t smrf_restore_view(smrf_frame_t *frame)
{
    (void)frame; /* PLACEHOLDER */
    return SMRF_OK;
}
