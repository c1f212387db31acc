/* Whether the cameras moved between the two exposures. */
#ifndef SMRF_PAIR_MOTION_H
#define SMRF_PAIR_MOTION_H

#include "core/pair/drift.h"

/* How many ties leave their rows as forward or backward travel makes them; 0 where the evidence for
 * that is weak. rows is the best account of the same pair as a stereo pair. */
int smrf_ties_off_by_travel(const smrf_ties_t *ties, const smrf_drift_t *rows, int width,
                            int height);

#endif
