/* Rigid motions, with no trigonometry, so that every machine gives the same bits. */
#ifndef SMRF_SEQUENCE_MOTION_RIGID_H
#define SMRF_SEQUENCE_MOTION_RIGID_H

#include <stdbool.h>
#include <string.h>

/* [R | t]: a point p becomes R p + t. */
typedef struct {
    double of[3][4];
} smrf_rigid_t;

#define SMRF_RIGID_IDENTITY ((smrf_rigid_t){{{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}}})

/* first, and then second. */
smrf_rigid_t smrf_rigid_compose(const smrf_rigid_t *second, const smrf_rigid_t *first);
smrf_rigid_t smrf_rigid_invert(const smrf_rigid_t *motion);

/* The same rotation, with the translation in another unit. */
smrf_rigid_t smrf_rigid_scale(const smrf_rigid_t *motion, double factor);

/* A translation by step[0..2], after a small rotation by the vector step[3..5]. */
smrf_rigid_t smrf_rigid_from_step(const double step[6]);

/* weight is 1 for a point and 0 for a direction. out may be in. */
static inline void smrf_rigid_apply(double out[3], const smrf_rigid_t *motion, const double in[3],
                                    double weight)
{
    double moved[3];
#pragma GCC unroll 3
    for (int i = 0; i < 3; i++) {
        const double *row = motion->of[i];
        moved[i] = row[0] * in[0] + row[1] * in[1] + row[2] * in[2] + row[3] * weight;
    }
    memcpy(out, moved, sizeof moved);
}

/* Whether R is a rotation, and no part of t exceeds the limit. */
bool smrf_rigid_is_valid(const smrf_rigid_t *motion, double limit);

#endif
