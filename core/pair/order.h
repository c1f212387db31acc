#ifndef SMRF_PAIR_ORDER_H
#define SMRF_PAIR_ORDER_H

#include "core/frame/frame.h"

#define SMRF_CHECK_OVERRIDE "; check_pair=false skips this check"

/* Judges frame->ties: refuses a pair that may be swapped, and warns of points beyond infinity.
 * With too few ties to refuse on, it only warns. */
smrf_status_t smrf_check_order(smrf_frame_t *frame, bool may_refuse);

#endif
