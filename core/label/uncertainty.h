/* A frame's uncertainty: the share of its pixels that can be expected to be labelled wrongly. */
#ifndef SMRF_LABEL_UNCERTAINTY_H
#define SMRF_LABEL_UNCERTAINTY_H

#include "core/frame/frame.h"

/* From the result's beliefs. Warns of a frame that shows nothing. */
float smrf_label_uncertainty(smrf_frame_t *frame);

#endif
