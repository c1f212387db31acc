#include "core/sequence/motion/rigid.h"

#include <math.h>

smrf_rigid_t smrf_rigid_compose(const smrf_rigid_t *second, const smrf_rigid_t *first)
{
    smrf_rigid_t both;
    for (int j = 0; j < 4; j++) {
        double column[3] = {first->of[0][j], first->of[1][j], first->of[2][j]};
        smrf_rigid_apply(column, second, column, j == 3);
        for (int i = 0; i < 3; i++)
            both.of[i][j] = column[i];
    }
    return both;
}

smrf_rigid_t smrf_rigid_invert(const smrf_rigid_t *motion)
{
    smrf_rigid_t inverse = {0};
    for (int i = 0; i < 3; i++)
        for (int j = 0; j < 3; j++) {
            inverse.of[i][j] = motion->of[j][i];
            inverse.of[i][3] -= motion->of[j][i] * motion->of[j][3];
        }
    return inverse;
}

smrf_rigid_t smrf_rigid_scale(const smrf_rigid_t *motion, double factor)
{
    smrf_rigid_t scaled = *motion;
    for (int i = 0; i < 3; i++)
        scaled.of[i][3] *= factor;
    return scaled;
}

/* The rotation is that of the quaternion (1, x, y, z), which need not have length 1. */
smrf_rigid_t smrf_rigid_from_step(const double step[6])
{
    const double x = step[3] / 2, y = step[4] / 2, z = step[5] / 2;
    const double s = 2 / (1 + x * x + y * y + z * z);
    return (smrf_rigid_t){{
        {1 - s * (y * y + z * z), s * (x * y - z), s * (x * z + y), step[0]},
        {s * (x * y + z), 1 - s * (x * x + z * z), s * (y * z - x), step[1]},
        {s * (x * z - y), s * (y * z + x), 1 - s * (x * x + y * y), step[2]},
    }};
}

bool smrf_rigid_is_valid(const smrf_rigid_t *motion, double limit)
{
    const smrf_rigid_t inverse = smrf_rigid_invert(motion);
    const smrf_rigid_t both = smrf_rigid_compose(&inverse, motion);
    bool valid = true;
    for (int i = 0; i < 3; i++) {
        valid &= fabs(motion->of[i][3]) <= limit;
        for (int j = 0; j < 3; j++)
            valid &= fabs(both.of[i][j] - (i == j)) < 1e-6;
    }
    return valid;
}
