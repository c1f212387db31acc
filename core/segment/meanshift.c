#include "core/stages.h"

smrf_status_t smrf_segment_meanshift(smrf_frame_t *frame)
{
    return smrf_fail(frame->error, SMRF_INTERNAL, "placeholder",
                     "smrf_segment_meanshift is not written yet");
}
