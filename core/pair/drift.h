/* How far the right image's rows have drifted from the left's. */
#ifndef SMRF_PAIR_DRIFT_H
#define SMRF_PAIR_DRIFT_H

#include "core/pair/ties.h"

#define SMRF_ENOUGH_TIES 8
#define SMRF_MOST_DRIFT 3.5 /* in units: a knock can be made up for, and more is another fault */

/* y_right - y_left = offset + roll * x + zoom * y, with x and y measured from the middle. */
typedef struct {
    double offset, roll, zoom;
    double rms;         /* of that plane, over the image */
    double uncertainty; /* the standard error that goes with rms */
    int agreeing;
    bool agrees[SMRF_MAX_TIES];
} smrf_drift_t;

/* One pixel up to a width of 1280, and in proportion above it: drift is an angle. */
double smrf_drift_unit(int width);

smrf_drift_t smrf_drift_fit(const smrf_ties_t *ties, int width, int height);

/* Whether the ties tell one story about the rows. */
static inline bool smrf_drift_is_measured(const smrf_drift_t *drift, const smrf_ties_t *ties)
{
    return drift->agreeing >= SMRF_ENOUGH_TIES && 2 * drift->agreeing >= ties->count;
}

/* Sorts values. count must be positive. */
double smrf_median(double *values, int count);

#endif
