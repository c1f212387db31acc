#ifndef SMRF_DEPTH_FILTER_REPEATS_H
#define SMRF_DEPTH_FILTER_REPEATS_H

#include "core/frame/frame.h"

typedef struct {
    double share; /* of the image */
    int period;   /* a typical one, in pixels */
} smrf_repeats_t;

/* Finds the surfaces that would match as well a whole period nearer or farther, for periods up to
 * longest, and takes away their confidence. shift is that of frame->matches; frame->grey must not
 * have been shifted yet. False when memory runs out. */
bool smrf_doubt_repeats(smrf_repeats_t *found, smrf_frame_t *frame, int shift, int longest);

#endif
