#include "core/stages.h"

smrf_status_t smrf_layered_solve(smrf_frame_t *frame)
{
    return smrf_fail(frame->error, SMRF_INTERNAL, "placeholder",
                     "smrf_layered_solve is not written yet");
}
