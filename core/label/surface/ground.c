/* RANSAC over the centres of near segments that face upwards, then least squares on the inliers.
 * A plane loses for each centre well below it, so the roofs of cars and the bonnet do not win. */
#include "core/label/surface/ground.h"

#include "core/base/random.h"

#include <math.h>

#define MAX_POINTS 256
#define MIN_POINTS 12
#define TRIALS 40
#define FARTHEST_M 30.0f
#define NEAREST_M 2.5f
#define STEEPEST 0.35f

typedef struct {
    smrf_vec3_t of[MAX_POINTS];
    int count;
} points_t;

static bool may_be_ground(const smrf_surface_t *surface)
{
    const float y = surface->centre.of[1], z = surface->centre.of[2];
    return surface->normal.of[1] > 0.8f && y > 0 && z > NEAREST_M && z < FARTHEST_M;
}

static void choose_points(points_t *points, const smrf_surface_t *surfaces, int count)
{
    int candidates = 0;
    for (int i = 0; i < count; i++)
        candidates += may_be_ground(&surfaces[i]);
    const int every = candidates / MAX_POINTS + 1;
    points->count = 0;
    for (int i = 0, skip = 0; i < count; i++) {
        if (may_be_ground(&surfaces[i]) && skip-- == 0) {
            points->of[points->count++] = surfaces[i].centre;
            skip = every - 1;
        }
    }
}

/* Least squares. Leaves ground alone unless the points fix a plane that could be one. */
static void fit(smrf_ground_t *ground, const smrf_vec3_t *points, int count)
{
    float mean[3] = {0}, xx = 0, xz = 0, zz = 0, xy = 0, zy = 0;
    for (int i = 0; i < count; i++)
        for (int axis = 0; axis < 3; axis++)
            mean[axis] += points[i].of[axis] / (float)count;
    for (int i = 0; i < count; i++) {
        const float x = points[i].of[0] - mean[0], y = points[i].of[1] - mean[1];
        const float z = points[i].of[2] - mean[2];
        xx += x * x;
        xz += x * z;
        zz += z * z;
        xy += x * y;
        zy += z * y;
    }
    const float determinant = xx * zz - xz * xz;
    if (!(determinant > 1e-2f))
        return;
    const float roll = (xy * zz - zy * xz) / determinant, pitch = (zy * xx - xy * xz) / determinant;
    if (fabsf(roll) < STEEPEST && fabsf(pitch) < STEEPEST)
        *ground = (smrf_ground_t){roll, pitch, mean[1] - roll * mean[0] - pitch * mean[2]};
}

static float tolerance_m(smrf_vec3_t point)
{
    return 0.04f + 0.004f * point.of[2];
}

static int support(const smrf_ground_t *ground, const points_t *points)
{
    int score = 0;
    for (int i = 0; i < points->count; i++) {
        const float height = smrf_ground_height_m(ground, points->of[i]);
        const float tolerance = tolerance_m(points->of[i]);
        score += (fabsf(height) < tolerance) - (height < -4 * tolerance);
    }
    return score;
}

smrf_ground_t smrf_ground_fit(const smrf_surface_t *surfaces, int count)
{
    smrf_ground_t best = {.drop_m = 1.5f};
    points_t points;
    choose_points(&points, surfaces, count);
    if (points.count < MIN_POINTS)
        return best;

    smrf_random_t random = {0};
    for (int trial = 0, best_score = 0; trial < TRIALS; trial++) {
        smrf_vec3_t three[3];
        for (int k = 0; k < 3; k++)
            three[k] = points.of[smrf_random_below(&random, points.count)];
        smrf_ground_t ground = best;
        fit(&ground, three, 3);
        const int score = support(&ground, &points);
        if (score > best_score) {
            best = ground;
            best_score = score;
        }
    }
    for (int round = 0; round < 2; round++) {
        points_t inliers = {.count = 0};
        for (int i = 0; i < points.count; i++)
            if (fabsf(smrf_ground_height_m(&best, points.of[i])) < tolerance_m(points.of[i]))
                inliers.of[inliers.count++] = points.of[i];
        fit(&best, inliers.of, inliers.count);
    }
    return best;
}
