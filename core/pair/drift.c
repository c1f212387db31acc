/* A plane through the ties' drops, by iteratively reweighted least squares.
 *
 * A tie's weight is 1 / its variance times Tukey's biweight of its residual, whose cut-off shrinks
 * round by round, so that a rolled camera is followed before its ends are taken for outliers. Roll
 * and zoom have a prior of zero, which decides where the ties are few or bunched together.
 */
#include "core/pair/drift.h"

#include <math.h>
#include <stdlib.h>

#define UNIT_WIDTH 1280.0
#define LEAST_VARIANCE 0.02 /* in units squared: what no window's sharpness improves on */
#define TILT_VARIANCE 1.0   /* of the prior on the drop at the image's side */

double smrf_drift_unit(int width)
{
    return fmax(1, width / UNIT_WIDTH);
}

static int compare(const void *a, const void *b)
{
    const double x = *(const double *)a, y = *(const double *)b;
    return (x > y) - (x < y);
}

double smrf_median(double *values, int count)
{
    qsort(values, (size_t)count, sizeof *values, compare);
    return values[count / 2];
}

/* A tie in the terms of the fit: drop = plane . basis, in units. */
typedef struct {
    double basis[3], drop, variance;
} sample_t;

static double plane_at(const double plane[3], const sample_t *sample)
{
    return plane[0] + plane[1] * sample->basis[1] + plane[2] * sample->basis[2];
}

/* Gauss-Jordan elimination; the matrix is positive definite, so it needs no pivoting. */
static void solve(double plane[3], double m[3][4])
{
    for (int pivot = 0; pivot < 3; pivot++) {
        for (int row = 0; row < 3; row++) {
            const double factor = row == pivot ? 0 : m[row][pivot] / m[pivot][pivot];
            for (int column = 0; column < 4; column++)
                m[row][column] -= factor * m[pivot][column];
        }
    }
    for (int i = 0; i < 3; i++)
        plane[i] = m[i][3] / m[i][i];
}

/* One round. Returns the total weight. */
static double refit(double plane[3], const sample_t *samples, int count, double cutoff)
{
    double m[3][4] = {
        {1e-6, 0, 0, 1e-6 * plane[0]}, {0, 1 / TILT_VARIANCE, 0, 0}, {0, 0, 1 / TILT_VARIANCE, 0}};
    for (const sample_t *s = samples; s < samples + count; s++) {
        const double miss = (s->drop - plane_at(plane, s)) / cutoff, near = 1 - miss * miss;
        const double weight = near > 0 ? near * near / s->variance : 0;
        for (int row = 0; row < 3; row++) {
            for (int column = 0; column < 3; column++)
                m[row][column] += weight * s->basis[row] * s->basis[column];
            m[row][3] += weight * s->basis[row] * s->drop;
        }
    }
    const double total = m[0][0];
    solve(plane, m);
    return total;
}

smrf_drift_t smrf_drift_fit(const smrf_ties_t *ties, int width, int height)
{
    static const double cutoffs[] = {4, 2, 1, 1, 1};
    smrf_drift_t drift = {0};
    const int count = ties->count;
    if (count == 0)
        return drift;
    const double unit = smrf_drift_unit(width), half = fmax(width, height) / 2;
    sample_t samples[SMRF_MAX_TIES];
    double drops[SMRF_MAX_TIES];
    for (int i = 0; i < count; i++) {
        const smrf_tie_t *tie = &ties->items[i];
        drops[i] = tie->drop / unit;
        samples[i] = (sample_t){
            {1, (tie->x - tie->disparity - width / 2.0) / half, (tie->y - height / 2.0) / half},
            drops[i],
            tie->variance / (unit * unit) + LEAST_VARIANCE,
        };
    }
    double plane[3] = {smrf_median(drops, count), 0, 0}, weight = 0;
    for (int i = 0; i < count; i++)
        drops[i] = fabs(drops[i] - plane[0]);
    const double widest = 4 * smrf_median(drops, count);
    for (int round = 0; ldexp(widest, -round) > cutoffs[0]; round++)
        refit(plane, samples, count, ldexp(widest, -round));
    for (size_t round = 0; round < sizeof cutoffs / sizeof *cutoffs; round++)
        weight = refit(plane, samples, count, cutoffs[round]);

    for (int i = 0; i < count; i++) {
        drift.agrees[i] = fabs(samples[i].drop - plane_at(plane, &samples[i])) < 1;
        drift.agreeing += drift.agrees[i];
    }
    drift.offset = plane[0] * unit;
    drift.roll = plane[1] * unit / half;
    drift.zoom = plane[2] * unit / half;
    drift.rms = hypot(drift.offset, hypot(drift.roll * width, drift.zoom * height) / sqrt(12));
    drift.uncertainty = unit * sqrt(3 / weight);
    return drift;
}
