#include "core/stages.h"

smrf_status_t smrf_make_grey(smrf_frame_t *frame)
{
    return smrf_fail(frame->error, SMRF_INTERNAL, "placeholder",
                     "smrf_make_grey is not written yet");
}

smrf_status_t smrf_make_luv(smrf_frame_t *frame)
{
    return smrf_fail(frame->error, SMRF_INTERNAL, "placeholder",
                     "smrf_make_luv is not written yet");
}

smrf_status_t smrf_match(smrf_frame_t *frame)
{
    return smrf_fail(frame->error, SMRF_INTERNAL, "placeholder", "smrf_match is not written yet");
}

smrf_status_t smrf_match_from_input(smrf_frame_t *frame)
{
    return smrf_fail(frame->error, SMRF_INTERNAL, "placeholder",
                     "smrf_match_from_input is not written yet");
}

smrf_status_t smrf_segment_slic(smrf_frame_t *frame)
{
    return smrf_fail(frame->error, SMRF_INTERNAL, "placeholder",
                     "smrf_segment_slic is not written yet");
}

smrf_status_t smrf_fit_planes(smrf_frame_t *frame)
{
    return smrf_fail(frame->error, SMRF_INTERNAL, "placeholder",
                     "smrf_fit_planes is not written yet");
}

smrf_status_t smrf_paint_disparity(smrf_frame_t *frame)
{
    return smrf_fail(frame->error, SMRF_INTERNAL, "placeholder",
                     "smrf_paint_disparity is not written yet");
}

smrf_status_t smrf_paint_segments(smrf_frame_t *frame)
{
    return smrf_fail(frame->error, SMRF_INTERNAL, "placeholder",
                     "smrf_paint_segments is not written yet");
}

smrf_status_t smrf_paint_labels(smrf_frame_t *frame)
{
    return smrf_fail(frame->error, SMRF_INTERNAL, "placeholder",
                     "smrf_paint_labels is not written yet");
}
