#include "core/stages.h"

smrf_status_t smrf_pcbp_solve(smrf_frame_t *frame)
{
    return smrf_fail(frame->error, SMRF_INTERNAL, "placeholder",
                     "smrf_pcbp_solve is not written yet");
}
