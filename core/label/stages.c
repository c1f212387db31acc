#include "core/stages.h"

smrf_status_t smrf_label_choose_variant(smrf_frame_t *frame)
{
    return smrf_fail(frame->error, SMRF_INTERNAL, "placeholder",
                     "smrf_label_choose_variant is not written yet");
}

smrf_status_t smrf_label_potentials(smrf_frame_t *frame)
{
    return smrf_fail(frame->error, SMRF_INTERNAL, "placeholder",
                     "smrf_label_potentials is not written yet");
}

smrf_status_t smrf_label_beliefs(smrf_frame_t *frame)
{
    return smrf_fail(frame->error, SMRF_INTERNAL, "placeholder",
                     "smrf_label_beliefs is not written yet");
}
