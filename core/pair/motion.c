/* A left view with a later frame's right view is still a pair of one rigid scene, but its baseline
 * points partly forwards. Far points keep their rows, so a count of agreeing ties can pass it. Near
 * points leave theirs along lines that meet in an epipole in or near the image.
 *
 * So a fundamental matrix F, with right^T F left = 0, is fitted by the eight-point method inside
 * RANSAC (Hartley and Zisserman, chapter 11). F is left at rank 3, since only its lines are used.
 * The pair is from two moments if F explains ties that level rows do not, and its lines fan out.
 */
#include "core/pair/motion.h"

#include "core/base/random.h"

#include <math.h>

enum {
    SAMPLE = 8,
    TERMS = 9,
    TRIALS = 300,
    LEAST_TIES = 12,
    LEAST_OFF_ROW = 7,
    LEAST_GAIN = 4, /* over level rows, in ties: F has five more numbers to fit with */
};

/* In drift units. */
#define ON_LINE 0.7
#define OFF_ROW 1.5

#define LEAST_SHARE 0.6 /* of the ties, on F's lines */
#define LEAST_FAN 0.25  /* radians, between the lines' first and last decile of slope */

/* A tie about the image's middle, in half widths. */
typedef struct {
    double left[3], right[3];
} match_t;

static void swap_rows(double a[TERMS], double b[TERMS])
{
    for (int i = 0; i < TERMS; i++) {
        const double held = a[i];
        a[i] = b[i];
        b[i] = held;
    }
}

/* The null vector of eight equations, by Gauss-Jordan elimination with full pivoting. */
static bool solve(double f[TERMS], double m[SAMPLE][TERMS])
{
    int columns[SAMPLE], spare = TERMS * (TERMS - 1) / 2;
    for (int step = 0; step < SAMPLE; step++) {
        int row = step, column = 0;
        for (int r = step; r < SAMPLE; r++)
            for (int c = 0; c < TERMS; c++)
                if (fabs(m[r][c]) > fabs(m[row][column]))
                    row = r, column = c;
        if (fabs(m[row][column]) < 1e-9)
            return false;
        swap_rows(m[step], m[row]);
        columns[step] = column;
        spare -= column;
        for (int r = 0; r < SAMPLE; r++) {
            const double factor = r == step ? 0 : m[r][column] / m[step][column];
            for (int c = 0; c < TERMS; c++)
                m[r][c] -= factor * m[step][c];
        }
    }
    f[spare] = 1;
    for (int step = 0; step < SAMPLE; step++)
        f[columns[step]] = -m[step][spare] / m[step][columns[step]];
    return true;
}

/* Brings SAMPLE of the matches to the front at random, and fits F to them. */
static bool fit_sample(double f[TERMS], match_t *matches, int count, smrf_random_t *random)
{
    double m[SAMPLE][TERMS];
    for (int i = 0; i < SAMPLE; i++) {
        const int pick = i + smrf_random_below(random, count - i);
        const match_t match = matches[pick];
        matches[pick] = matches[i];
        matches[i] = match;
        for (int term = 0; term < TERMS; term++)
            m[i][term] = match.right[term / 3] * match.left[term % 3];
    }
    return solve(f, m);
}

/* The right point's squared distance from its epipolar line, which is also returned. */
static double miss_squared(double line[3], const double f[TERMS], const match_t *match)
{
    for (ptrdiff_t i = 0; i < 3; i++)
        line[i] = f[3 * i] * match->left[0] + f[3 * i + 1] * match->left[1] + f[3 * i + 2];
    const double miss = line[0] * match->right[0] + line[1] * match->right[1] + line[2];
    return miss * miss / (line[0] * line[0] + line[1] * line[1] + 1e-300);
}

/* Keeps the F with the least sum of squared distances, each capped at most_squared. */
static bool fit(double best[TERMS], match_t *matches, int count, double most_squared)
{
    smrf_random_t random = {1};
    double least = INFINITY;
    for (int trial = 0; trial < TRIALS; trial++) {
        double f[TERMS], line[3], cost = 0;
        if (!fit_sample(f, matches, count, &random))
            continue;
        for (int i = 0; i < count && cost < least; i++)
            cost += fmin(miss_squared(line, f, &matches[i]), most_squared);
        for (int term = 0; cost < least && term < TERMS; term++)
            best[term] = f[term];
        least = fmin(least, cost);
    }
    return least < INFINITY;
}

/* The spread of the directions of lines, which repeat every half turn. Spoils angles. */
static double fan_of(double *angles, int count)
{
    double sines = 0, cosines = 0;
    for (int i = 0; i < count; i++) {
        sines += sin(2 * angles[i]);
        cosines += cos(2 * angles[i]);
    }
    for (int i = 0; i < count; i++)
        angles[i] = remainder(angles[i] - atan2(sines, cosines) / 2, M_PI);
    smrf_median(angles, count);
    return angles[count - 1 - count / 10] - angles[count / 10];
}

int smrf_ties_off_by_travel(const smrf_ties_t *ties, const smrf_drift_t *rows, int width,
                            int height)
{
    const double half = fmax(width, height) / 2, unit = smrf_drift_unit(width) / half;
    const double on_line_squared = ON_LINE * unit * ON_LINE * unit;
    match_t matches[SMRF_MAX_TIES];
    int count = 0;
    for (const smrf_tie_t *tie = ties->items; tie < ties->items + ties->count; tie++) {
        const double x = (tie->x - width / 2.0) / half, y = (tie->y - height / 2.0) / half;
        matches[count++] =
            (match_t){{x, y, 1}, {x - tie->disparity / half, y + tie->drop / half, 1}};
    }
    double f[TERMS], slopes[SMRF_MAX_TIES];
    if (count < LEAST_TIES || !fit(f, matches, count, on_line_squared))
        return 0;

    int on_lines = 0, on_rows = 0, off_row = 0;
    for (const match_t *m = matches; m < matches + count; m++) {
        const double drop =
            rows->offset / half + rows->roll * m->right[0] + rows->zoom * m->left[1];
        const double from_row = fabs(m->right[1] - m->left[1] - drop) / unit;
        double line[3];
        on_rows += from_row < ON_LINE;
        if (miss_squared(line, f, m) < on_line_squared) {
            slopes[on_lines++] = atan2(line[0], line[1]);
            off_row += from_row > OFF_ROW;
        }
    }
    const bool explains = on_lines >= LEAST_SHARE * count && on_lines >= on_rows + LEAST_GAIN &&
                          off_row >= LEAST_OFF_ROW;
    return explains && fan_of(slopes, on_lines) >= LEAST_FAN ? off_row : 0;
}
