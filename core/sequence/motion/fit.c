/* Minimises the sum of rho(e' W e) over the motion, where e is a point's reprojection error, W its
 * block's gradient covariance, so that an edge counts only across itself, and rho is Geman and
 * McClure's loss. The bias is estimated over the frames as an information filter does it. */
#include "core/sequence/motion/fit.h"

#include "core/base/numbers.h"

#include <string.h>

#define LEAST_DEPTH_SHARE 0.1 /* a point that keeps less of its depth has passed the camera */
#define STIFFNESS 0.001       /* keeps what the points leave open as it is */
#define USUAL_BIAS_PX 1.0
#define SIGHTING_NOISE_PX 0.3
#define KEPT_SHARE 0.85 /* of the information about the bias, from one frame to the next */
#define BIAS_STEPS 2
#define SHIFT_SAMPLES 64

enum {
    MOTION = 6, /* unknowns: the translation and the rotation, and then the bias */
    UNKNOWNS = MOTION + SMRF_BIAS_TERMS,
};

/* The upper half of the normal equations, with their right side last. */
typedef double system_t[UNKNOWNS][UNKNOWNS + 1];

/* Where a motion puts a point: its ray, how much nearer it is, the error e, and e' W e. */
typedef struct {
    double u, v, growth, ex, ey, squared;
} reprojection_t;

static inline reprojection_t reproject(const smrf_pinhole_t *camera, const smrf_sighting_t *seen,
                                       const smrf_rigid_t *motion, double inverse_depth)
{
    double point[3];
    smrf_rigid_apply(point, motion, (const double[]){seen->ray[0], seen->ray[1], 1}, inverse_depth);
    if (!(point[2] > LEAST_DEPTH_SHARE))
        return (reprojection_t){.squared = INFINITY};
    const double growth = 1 / point[2], u = point[0] * growth, v = point[1] * growth;
    const double ex = seen->x - camera->fx * u, ey = seen->y - camera->fy * v;
    return (reprojection_t){
        u, v, growth, ex, ey, seen->xx * ex * ex + 2 * seen->xy * ex * ey + seen->yy * ey * ey};
}

bool smrf_sighting_place(smrf_sighting_t *sighting, const smrf_pinhole_t *camera,
                         const smrf_rigid_t *motion, const float ray[2])
{
    const reprojection_t at = reproject(camera, &(smrf_sighting_t){.ray = {ray[0], ray[1]}}, motion,
                                        sighting->inverse_depth);
    sighting->x = (float)-at.ex;
    sighting->y = (float)-at.ey;
    return at.growth > 0;
}

/* For the first count unknowns. per_px turns the bias into inverse depth. */
static inline __attribute__((always_inline)) void
linearise(system_t system, int count, const smrf_sightings_t *sightings, const smrf_rigid_t *motion,
          const smrf_disparity_bias_t *bias, double per_px, double width_px)
{
    memset(system, 0, sizeof(system_t));
    for (int i = 0; i < MOTION; i++)
        system[i][i] = STIFFNESS;
    const double fx = sightings->camera.fx, fy = sightings->camera.fy;
    for (const smrf_sighting_t *seen = sightings->items; seen < sightings->items + sightings->count;
         seen++) {
        const double x = seen->ray[0], y = seen->ray[1];
        const double inverse_depth =
            seen->inverse_depth + (bias ? per_px * smrf_bias_px(bias, x, y) : 0);
        const reprojection_t at = reproject(&sightings->camera, seen, motion, inverse_depth);
        const double u = at.u, v = at.v, w = at.growth * inverse_depth;
        const double share = width_px * width_px / (width_px * width_px + at.squared),
                     weight = share * share * seen->weight;
        const double du = fx * per_px * at.growth * (motion->of[0][3] - u * motion->of[2][3]);
        const double dv = fy * per_px * at.growth * (motion->of[1][3] - v * motion->of[2][3]);
        const double across[] = {fx * w,  0,  -fx * w * u, -fx * u * v, fx * (1 + u * u),
                                 -fx * v, du, du * x,      du * y};
        const double down[] = {0,  fy * w, -fy * w * v, -fy * (1 + v * v), fy * u * v, fy * u,
                               dv, dv * x, dv * y};
#pragma GCC unroll 9
        for (int row = 0; row < count; row++) {
            const double a = weight * (seen->xx * across[row] + seen->xy * down[row]);
            const double b = weight * (seen->xy * across[row] + seen->yy * down[row]);
#pragma GCC unroll 9
            for (int column = row; column < count; column++)
                system[row][column] += a * across[column] + b * down[column];
            system[row][UNKNOWNS] += a * at.ex + b * at.ey;
        }
    }
}

/* Gaussian elimination of unknowns first to end - 1, in a system of count. */
static void eliminate(system_t system, int first, int end, int count)
{
    for (int i = first; i < end; i++)
        for (int row = i + 1; row < count; row++) {
            const double factor = system[i][row] / system[i][i];
            for (int column = row; column <= UNKNOWNS; column++)
                system[row][column] -= factor * system[i][column];
        }
}

static void substitute(double step[UNKNOWNS], system_t system, int count)
{
    for (int i = count - 1; i >= 0; i--) {
        step[i] = system[i][UNKNOWNS];
        for (int column = i + 1; column < count; column++)
            step[i] -= system[i][column] * step[column];
        step[i] /= system[i][i];
    }
}

static void take_step(smrf_rigid_t *motion, const double step[UNKNOWNS])
{
    const smrf_rigid_t change = smrf_rigid_from_step(step),
                       next = smrf_rigid_compose(&change, motion);
    if (smrf_rigid_is_valid(&next, SMRF_FARTHEST_STEP))
        *motion = next;
}

void smrf_fit_motion(smrf_rigid_t *motion, const smrf_sightings_t *sightings, double width_px)
{
    system_t system;
    double step[UNKNOWNS];
    linearise(system, MOTION, sightings, motion, NULL, 0, width_px);
    eliminate(system, 0, MOTION, MOTION);
    substitute(step, system, MOTION);
    take_step(motion, step);
}

void smrf_fit_motion_and_bias(smrf_rigid_t *motion, smrf_disparity_bias_t *bias,
                              const smrf_sightings_t *sightings, double frame_fx)
{
    const smrf_disparity_bias_t known = *bias;
    const double noise = SIGHTING_NOISE_PX * SIGHTING_NOISE_PX;
    for (int pass = 0; pass < BIAS_STEPS; pass++) {
        system_t system;
        double step[UNKNOWNS];
        smrf_disparity_bias_t next = *bias;
        linearise(system, UNKNOWNS, sightings, motion, bias, 1 / frame_fx, SIGHTING_NOISE_PX);
        eliminate(system, 0, MOTION, UNKNOWNS);
        /* What is left is about the bias alone. One frame moves it by no more than is usual. */
        for (int i = 0; i < SMRF_BIAS_TERMS; i++) {
            double *row = system[MOTION + i];
            for (int j = 0; j < SMRF_BIAS_TERMS; j++) {
                const double before = KEPT_SHARE * known.information[i][j];
                row[UNKNOWNS] += noise * before * (known.px[j] - bias->px[j]);
                if (j < i)
                    continue;
                row[MOTION + j] += noise * before;
                next.information[i][j] = next.information[j][i] = row[MOTION + j] / noise;
            }
            row[MOTION + i] += noise / (USUAL_BIAS_PX * USUAL_BIAS_PX);
            row[UNKNOWNS] -= noise / (USUAL_BIAS_PX * USUAL_BIAS_PX) * (bias->px[i] - known.px[i]);
        }
        eliminate(system, MOTION, UNKNOWNS, UNKNOWNS);
        substitute(step, system, UNKNOWNS);
        for (int i = 0; i < SMRF_BIAS_TERMS; i++)
            next.px[i] += step[MOTION + i];
        if (!smrf_bias_is_valid(&next))
            return;
        take_step(motion, step);
        *bias = next;
    }
}

int smrf_count_inliers(const smrf_sightings_t *sightings, const smrf_rigid_t *motion,
                       double within_px)
{
    int count = 0;
    for (const smrf_sighting_t *seen = sightings->items; seen < sightings->items + sightings->count;
         seen++)
        count += reproject(&sightings->camera, seen, motion, seen->inverse_depth).squared <
                 within_px * within_px;
    return count;
}

double smrf_mean_shift_px(const smrf_sightings_t *sightings, const smrf_rigid_t *first,
                          const smrf_rigid_t *second)
{
    double sum = 0;
    int count = 0;
    for (int i = 0; i < sightings->count; i += sightings->count / SHIFT_SAMPLES + 1, count++) {
        const smrf_sighting_t *seen = &sightings->items[i];
        const reprojection_t a = reproject(&sightings->camera, seen, first, seen->inverse_depth);
        const reprojection_t b = reproject(&sightings->camera, seen, second, seen->inverse_depth);
        sum += fabs(a.ex - b.ex) + fabs(a.ey - b.ey);
    }
    return sum / smrf_max(count, 1);
}
