/* Raw pairs are rectified, unless their rows show that someone has done it already. */
#include "core/camera/rectifier.h"
#include "core/frame/stages.h"
#include "core/pair/drift.h"

#include <math.h>

#define CLEARLY_BETTER 0.7

/* Whether the ties' rows are clearly closer as they are than they would be after rectifying. A raw
 * pair whose rows are far apart gives few ties, or false ones that agree on nothing. */
static bool lines_up_as_sent(const smrf_ties_t *ties, const smrf_rectifier_t *rectifier)
{
    const smrf_drift_t drift = smrf_drift_fit(ties, rectifier->rig.width, rectifier->rig.height);
    double as_sent[SMRF_MAX_TIES], rectified[SMRF_MAX_TIES];
    int count = 0;
    for (int i = 0; i < ties->count; i++) {
        const smrf_tie_t *tie = &ties->items[i];
        const smrf_point_t left = {tie->x, tie->y};
        const smrf_point_t right = {tie->x - tie->disparity, tie->y + tie->drop};
        as_sent[count] = fabsf(tie->drop);
        rectified[count] = fabs(smrf_rectifier_point(rectifier, 1, right).y -
                                smrf_rectifier_point(rectifier, 0, left).y);
        count += !isnan(rectified[count]);
    }
    return count > 0 && smrf_drift_is_measured(&drift, ties) &&
           drift.rms <= SMRF_MOST_DRIFT * smrf_drift_unit(rectifier->rig.width) &&
           smrf_median(as_sent, count) < CLEARLY_BETTER * smrf_median(rectified, count);
}

static smrf_status_t find_if_rectified(bool *rectified, smrf_frame_t *frame)
{
    const smrf_status_t status = smrf_make_grey(frame);
    if (status != SMRF_OK)
        return status;
    smrf_survey_t survey;
    smrf_ties_t ties;
    if (!smrf_survey_start(&survey, frame->context, frame->grey))
        return smrf_fail_memory(frame->error);
    smrf_survey_search(&ties, &survey, SMRF_SEARCH_NEAR);
    *rectified = lines_up_as_sent(&ties, frame->input->rectifier);
    if (*rectified)
        smrf_frame_warn(frame,
                        "the calibration describes raw cameras, but the pair's rows line up, "
                        "so it was taken as rectified; rectified=yes or no settles that");
    return SMRF_OK;
}

smrf_status_t smrf_rectify_pair(smrf_frame_t *frame)
{
    const smrf_rectifier_t *rectifier = frame->input->rectifier;
    if (rectifier->rig.width != frame->width || rectifier->rig.height != frame->height)
        return smrf_fail(frame->error, SMRF_UNUSABLE, "size_mismatch",
                         "the rectifier is for %dx%d but the pair is %dx%d", rectifier->rig.width,
                         rectifier->rig.height, frame->width, frame->height);
    frame->camera = rectifier->rig.camera;
    bool rectified = frame->params->rectified == SMRF_RECTIFIED_YES;
    smrf_status_t status = SMRF_OK;
    if (frame->params->rectified == SMRF_RECTIFIED_AUTO)
        status = find_if_rectified(&rectified, frame);
    if (status != SMRF_OK || rectified)
        return status;
    if (frame->input->disparity.data)
        return smrf_fail(frame->error, SMRF_UNUSABLE, "disparity_unused",
                         "a disparity map belongs to a rectified pair, but this pair is raw; send "
                         "the rectified pair with it");

    frame->left = smrf_warp_image(frame->context, &frame->left, &rectifier->to_raw[0]);
    frame->right = smrf_warp_image(frame->context, &frame->right, &rectifier->to_raw[1]);
    frame->result->was_raw = true;
    return smrf_context_failed(frame->context) ? smrf_fail_memory(frame->error) : SMRF_OK;
}
