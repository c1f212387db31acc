/* Lens models, and the rotations that rectify a pair.
 *
 * A pinhole lens moves the point (x, y) = (X / Z, Y / Z), with r^2 = x^2 + y^2, to
 *
 *     x' = x q + 2 p1 x y + p2 (r^2 + 2 x^2) + s1 r^2 + s2 r^4
 *     y' = y q + p1 (r^2 + 2 y^2) + 2 p2 x y + s3 r^2 + s4 r^4
 *     q  = (1 + k1 r^2 + k2 r^4 + k3 r^6) / (1 + k4 r^2 + k5 r^4 + k6 r^6)
 *
 * and then onto a sensor tilted by tau_x and tau_y. An equidistant lens has only the radial factor,
 * q = t (1 + k1 t^2 + k2 t^4 + k3 t^6 + k4 t^8) / r with t = atan r. These are OpenCV's models.
 *
 * Rectification is Bouguet's, as in OpenCV's stereoRectify: each camera turns half way
 * towards the other, and then both turn until the baseline lies along x, or for stacked cameras y.
 * Unlike OpenCV, distortion is inverted to convergence, and never used past the radius at which it
 * folds back.
 */
#include "core/camera/rig.h"

#include <math.h>

#define WIDEST_RADIUS 10.0 /* 84 degrees off the axis */

static const smrf_point_t nowhere = {NAN, NAN};

static void multiply(double out[9], const double a[9], const double b[9])
{
    for (int row = 0; row < 9; row += 3)
        for (int column = 0; column < 3; column++)
            out[row + column] =
                a[row] * b[column] + a[row + 1] * b[3 + column] + a[row + 2] * b[6 + column];
}

static void transpose(double out[9], const double m[9])
{
    for (int i = 0; i < 9; i++)
        out[i] = m[i % 3 * 3 + i / 3];
}

/* m as a map of the plane z = 1. */
static smrf_point_t apply(const double m[9], smrf_point_t p)
{
    const double z = m[6] * p.x + m[7] * p.y + m[8];
    if (!(z > 0))
        return nowhere;
    return (smrf_point_t){(m[0] * p.x + m[1] * p.y + m[2]) / z,
                          (m[3] * p.x + m[4] * p.y + m[5]) / z};
}

static double radial_factor(const smrf_lens_t *lens, double r2)
{
    const double *k = lens->distortion;
    if (lens->model == SMRF_LENS_PINHOLE)
        return (1 + r2 * (k[0] + r2 * (k[1] + r2 * k[4]))) /
               (1 + r2 * (k[5] + r2 * (k[6] + r2 * k[7])));
    if (r2 < 1e-16)
        return 1;
    const double r = sqrt(r2), t = atan(r), t2 = t * t;
    return t * (1 + t2 * (k[0] + t2 * (k[1] + t2 * (k[2] + t2 * k[3])))) / r;
}

static smrf_point_t distort(const smrf_optics_t *optics, smrf_point_t p)
{
    const double *k = optics->lens.distortion;
    const double r2 = p.x * p.x + p.y * p.y, xy2 = 2 * p.x * p.y;
    const double q = radial_factor(&optics->lens, r2);
    smrf_point_t moved = {p.x * q, p.y * q};
    if (optics->lens.model == SMRF_LENS_EQUIDISTANT)
        return moved;
    moved.x += k[2] * xy2 + k[3] * (r2 + 2 * p.x * p.x) + r2 * (k[8] + r2 * k[9]);
    moved.y += k[3] * xy2 + k[2] * (r2 + 2 * p.y * p.y) + r2 * (k[10] + r2 * k[11]);
    return apply(optics->tilt, moved);
}

static void make_tilt(double tilt[9], double tau_x, double tau_y)
{
    double about_x[9], about_y[9], r[9];
    smrf_rotation_from_vector(about_x, (const double[]){-tau_x, 0, 0});
    smrf_rotation_from_vector(about_y, (const double[]){0, -tau_y, 0});
    multiply(r, about_y, about_x);
    multiply(tilt, (const double[]){r[8], 0, -r[2], 0, r[8], -r[5], 0, 0, 1}, r);
}

smrf_optics_t smrf_optics_make(const smrf_lens_t *lens)
{
    smrf_optics_t optics = {.lens = *lens};
    make_tilt(optics.tilt, lens->distortion[12], lens->distortion[13]);
    /* The steps are coarse enough to pass over the pole that a fitted rational model often has
     * right beside a zero. */
    double reached = 0;
    while (optics.max_radius < WIDEST_RADIUS) {
        const double r = optics.max_radius + 0.01, ahead = r + 0.05;
        const double here = r * radial_factor(lens, r * r);
        if (!(here > reached) && !(ahead * radial_factor(lens, ahead * ahead) > reached))
            break;
        reached = here;
        optics.max_radius = r;
    }
    return optics;
}

static bool in_view(const smrf_optics_t *optics, smrf_point_t p)
{
    return p.x * p.x + p.y * p.y <= optics->max_radius * optics->max_radius;
}

smrf_point_t smrf_optics_project(const smrf_optics_t *optics, smrf_point_t rectified)
{
    const smrf_lens_t *lens = &optics->lens;
    double back[9];
    transpose(back, lens->rotation);
    const smrf_point_t ideal = apply(back, rectified);
    if (!in_view(optics, ideal))
        return nowhere;
    const smrf_point_t p = distort(optics, ideal);
    return (smrf_point_t){lens->fx * (p.x + lens->skew * p.y) + lens->cx,
                          lens->fy * p.y + lens->cy};
}

/* Newton's method, with steps that are halved until they stay in view. */
smrf_point_t smrf_optics_unproject(const smrf_optics_t *optics, smrf_point_t pixel)
{
    const smrf_lens_t *lens = &optics->lens;
    const double down = (pixel.y - lens->cy) / lens->fy;
    const smrf_point_t goal = {(pixel.x - lens->cx) / lens->fx - lens->skew * down, down};
    const double h = 1e-6;
    smrf_point_t p = {0, 0}, step = goal;
    for (int round = 0; round < 20; round++) {
        for (int i = 0; i < 8 && !in_view(optics, (smrf_point_t){p.x + step.x, p.y + step.y}); i++)
            step = (smrf_point_t){step.x / 2, step.y / 2};
        p = (smrf_point_t){p.x + step.x, p.y + step.y};
        if (!in_view(optics, p))
            break;
        const smrf_point_t at = distort(optics, p);
        const double ex = goal.x - at.x, ey = goal.y - at.y;
        if (fabs(ex) + fabs(ey) < 1e-8)
            return apply(lens->rotation, p);
        const smrf_point_t right = distort(optics, (smrf_point_t){p.x + h, p.y});
        const smrf_point_t below = distort(optics, (smrf_point_t){p.x, p.y + h});
        const double a = right.x - at.x, b = below.x - at.x, c = right.y - at.y, d = below.y - at.y;
        const double scale = h / (a * d - b * c);
        step = (smrf_point_t){(d * ex - b * ey) * scale, (a * ey - c * ex) * scale};
    }
    return nowhere;
}

void smrf_rotation_from_vector(double rotation[9], const double vector[3])
{
    const double x = vector[0], y = vector[1], z = vector[2], angle = sqrt(x * x + y * y + z * z);
    const double cross[9] = {0, -z, y, z, 0, -x, -y, x, 0};
    const double first = angle > 1e-8 ? sin(angle) / angle : 1;
    const double second = angle > 1e-8 ? (1 - cos(angle)) / (angle * angle) : 0.5;
    double square[9];
    multiply(square, cross, cross);
    for (int i = 0; i < 9; i++)
        rotation[i] = (i % 4 == 0) + first * cross[i] + second * square[i];
}

/* The rotation by a share of the angle whose sine is the axis's length. */
static void turn(double rotation[9], const double axis[3], double cosine, double share)
{
    const double sine = sqrt(axis[0] * axis[0] + axis[1] * axis[1] + axis[2] * axis[2]);
    const double scale = sine > 0 ? share * atan2(sine, cosine) / sine : 0;
    smrf_rotation_from_vector(rotation,
                              (const double[]){axis[0] * scale, axis[1] * scale, axis[2] * scale});
}

smrf_layout_t smrf_layout_of_translation(double x, double y)
{
    if (!(fabs(y) > fabs(x)))
        return SMRF_LAYOUT_BESIDE;
    return y < 0 ? SMRF_LAYOUT_BELOW : SMRF_LAYOUT_ABOVE;
}

void smrf_rig_align(smrf_rig_t *rig, const double rotation[9], const double translation[3])
{
    const double *r = rotation, *t = translation;
    double half[9], half_back[9], level[9], along[3];
    turn(half, (const double[]){r[7] - r[5], r[2] - r[6], r[3] - r[1]}, r[0] + r[4] + r[8] - 1,
         0.5);
    transpose(half_back, half);
    for (int i = 0; i < 3; i++)
        along[i] = half[i] * t[0] + half[3 + i] * t[1] + half[6 + i] * t[2];
    rig->layout = smrf_layout_of_translation(t[0], t[1]);
    const double down = rig->layout == SMRF_LAYOUT_BELOW ? 1 : -1;
    if (rig->layout == SMRF_LAYOUT_BESIDE)
        turn(level, (const double[]){0, -along[2], along[1]}, -along[0], 1);
    else
        turn(level, (const double[]){down * along[2], 0, -down * along[0]}, -down * along[1], 1);
    multiply(rig->lens[0].rotation, level, half);
    multiply(rig->lens[1].rotation, level, half_back);
}
