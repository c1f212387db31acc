#include "proto/calib/matrices.h"

#include "core/base/numbers.h"

#include <math.h>
#include <string.h>
#include <strings.h>

#define NOT_READ (-1)

/* Every tool's names for the lens models. */
static const struct {
    const char *name;
    int model;
} lens_models[] = {
    {"plumb_bob", SMRF_LENS_PINHOLE},
    {"rational_polynomial", SMRF_LENS_PINHOLE},
    {"radtan", SMRF_LENS_PINHOLE},
    {"radial-tangential", SMRF_LENS_PINHOLE},
    {"radial_tangential", SMRF_LENS_PINHOLE},
    {"brown_conrady", SMRF_LENS_PINHOLE},
    {"rational", SMRF_LENS_PINHOLE},
    {"pinhole", SMRF_LENS_PINHOLE},
    {"none", SMRF_LENS_PINHOLE},
    {"equidistant", SMRF_LENS_EQUIDISTANT},
    {"equi", SMRF_LENS_EQUIDISTANT},
    {"fisheye", SMRF_LENS_EQUIDISTANT},
    {"opencv_fisheye", SMRF_LENS_EQUIDISTANT},
    {"kannala_brandt", SMRF_LENS_EQUIDISTANT},
    {"kannala_brandt4", SMRF_LENS_EQUIDISTANT},
    {"kb4", SMRF_LENS_EQUIDISTANT},
    {"omni", NOT_READ},
    {"omnidir", NOT_READ},
    {"mei", NOT_READ},
    {"scaramuzza", NOT_READ},
    {"ds", NOT_READ},
    {"double_sphere", NOT_READ},
    {"ucm", NOT_READ},
    {"eucm", NOT_READ},
    {"fov", NOT_READ},
};

static int first_name_size(const char *names)
{
    return (int)strcspn(names, "|");
}

void smrf_set_size(smrf_rig_t *rig, smrf_entries_t *entries, double width, double height)
{
    if (fmin(width, height) < 1 || fmax(width, height) > 65535 || width != floor(width) ||
        height != floor(height)) {
        smrf_entries_fail(entries, "bad_calibration",
                          "calib's image size is %g x %g; each side must be a whole number from 1 "
                          "to 65535",
                          width, height);
        return;
    }
    rig->width = (int)width;
    rig->height = (int)height;
}

void smrf_read_sides(smrf_rig_t *rig, smrf_entries_t *entries, const char *width,
                     const char *height)
{
    if (!smrf_entries_find(entries, width) && !smrf_entries_find(entries, height))
        return;
    const double columns = smrf_entries_number(entries, width);
    smrf_set_size(rig, entries, columns, smrf_entries_number(entries, height));
}

void smrf_read_size(smrf_rig_t *rig, smrf_entries_t *entries, const char *pair)
{
    if (!smrf_entries_find(entries, pair)) {
        smrf_read_sides(rig, entries, "width|image_width", "height|image_height");
        return;
    }
    double size[2];
    smrf_entries_numbers(size, entries, pair, 2);
    smrf_set_size(rig, entries, size[0], size[1]);
}

void smrf_join_sizes(smrf_rig_t *rig, smrf_entries_t *entries, const smrf_rig_t sizes[2])
{
    if (sizes[0].width != sizes[1].width || sizes[0].height != sizes[1].height)
        smrf_entries_fail(entries, "bad_calibration",
                          "calib's one camera is %dx%d but its other is %dx%d; a pair's views must "
                          "be the same size",
                          sizes[0].width, sizes[0].height, sizes[1].width, sizes[1].height);
    rig->width = sizes[0].width;
    rig->height = sizes[0].height;
}

/* Catches a transposed or scaled matrix, and numbers that have slipped out of place. */
static void check_upper_triangle(smrf_entries_t *entries, const char *names, const double *m,
                                 ptrdiff_t columns)
{
    const double *last = m + 2 * columns;
    if (fabs(m[columns]) + fabs(last[0]) + fabs(last[1]) + fabs(last[2] - 1) > 1e-6)
        smrf_entries_fail(entries, "bad_calibration",
                          "calib's %.*s must have rows that start fx 0 cx, 0 fy cy and 0 0 1, but "
                          "the last starts %g %g %g; is it transposed, or not rectified?",
                          first_name_size(names), names, last[0], last[1], last[2]);
}

void smrf_read_intrinsics(smrf_lens_t *lens, smrf_entries_t *entries, const char *names)
{
    double k[9];
    smrf_entries_numbers(k, entries, names, 9);
    check_upper_triangle(entries, names, k, 3);
    lens->fx = k[0];
    lens->skew = k[0] != 0 ? k[1] / k[0] : 0;
    lens->cx = k[2];
    lens->fy = k[4];
    lens->cy = k[5];
}

void smrf_read_focal_and_centre(smrf_lens_t *lens, smrf_entries_t *entries, const char *parent,
                                const char *cx, const char *cy)
{
    lens->fx = smrf_entries_number(entries, SMRF_KEY("%s.fx", parent));
    lens->fy = smrf_entries_number(entries, SMRF_KEY("%s.fy", parent));
    lens->cx = smrf_entries_number(entries, SMRF_KEY("%s.%s", parent, cx));
    lens->cy = smrf_entries_number(entries, SMRF_KEY("%s.%s", parent, cy));
}

static int find_lens_model(const char *word)
{
    for (int i = 0; i < SMRF_COUNT(lens_models); i++)
        if (strcasecmp(word, lens_models[i].name) == 0)
            return i;
    return -1;
}

bool smrf_names_lens_model(const char *word)
{
    return find_lens_model(word) >= 0;
}

bool smrf_read_lens_model(smrf_lens_t *lens, smrf_entries_t *entries, const char *names)
{
    const smrf_entry_t *entry = smrf_entries_find(entries, names);
    if (!entry || (!entry->word[0] && entry->count == 0))
        return false;
    const int found = find_lens_model(entry->word);
    if (found < 0 || lens_models[found].model == NOT_READ)
        smrf_entries_fail(entries, "bad_calibration",
                          "calib's %s is \"%s\"; the models that are read are plumb_bob or radtan, "
                          "rational_polynomial and equidistant. Calibrate with one of those, or "
                          "rectify the pair yourself",
                          entry->name, entry->word[0] ? entry->word : "a number");
    else
        lens->model = (smrf_lens_model_t)lens_models[found].model;
    return true;
}

int smrf_read_distortion(smrf_lens_t *lens, smrf_entries_t *entries, const char *names)
{
    const smrf_entry_t *entry = smrf_entries_find(entries, names);
    const int count = entry ? entry->count : 0;
    const bool pinhole = lens->model == SMRF_LENS_PINHOLE;
    bool fits = count == 0 || count == 4 || count == 5 || count == 8 || count == 12 || count == 14;
    /* Some tools pad a fisheye's four terms with zeros. */
    for (int i = 4; i < count && fits && !pinhole; i++)
        fits = entry->values[i] == 0;
    if (fits || entry->word[0])
        smrf_entries_numbers(lens->distortion, entries, names, fits ? count : 0);
    else
        smrf_entries_fail(entries, "bad_calibration",
                          "calib's %.*s has %d numbers; its distortion model takes %s",
                          first_name_size(names), names, count,
                          pinhole ? "4, 5, 8, 12 or 14" : "4");
    return count;
}

bool smrf_is_rotation(const double m[9])
{
    for (int a = 0; a < 9; a += 3)
        for (int b = 0; b < 9; b += 3)
            if (!(fabs(m[a] * m[b] + m[a + 1] * m[b + 1] + m[a + 2] * m[b + 2] - (a == b)) < 5e-3))
                return false;
    return m[0] * (m[4] * m[8] - m[5] * m[7]) - m[1] * (m[3] * m[8] - m[5] * m[6]) +
               m[2] * (m[3] * m[7] - m[4] * m[6]) >
           0;
}

void smrf_read_rotation(double rotation[9], smrf_entries_t *entries, const char *names)
{
    const smrf_entry_t *entry = smrf_entries_find(entries, names);
    if (entry && entry->count == 3 && !entry->word[0])
        smrf_rotation_from_vector(rotation, entry->values);
    else
        smrf_entries_numbers(rotation, entries, names, 9);
    if (!smrf_is_rotation(rotation))
        smrf_entries_fail(entries, "bad_calibration", "calib's %.*s is not a rotation matrix",
                          first_name_size(names), names);
}

smrf_pose_t smrf_read_pose(smrf_entries_t *entries, const char *names)
{
    const smrf_entry_t *entry = smrf_entries_find(entries, names);
    double m[16] = {[15] = 1};
    smrf_entries_numbers(m, entries, names, entry && entry->count == 12 ? 12 : 16);
    const smrf_pose_t pose = {{m[0], m[1], m[2], m[4], m[5], m[6], m[8], m[9], m[10]},
                              {m[3], m[7], m[11]}};
    if (!smrf_is_rotation(pose.rotation) ||
        fabs(m[12]) + fabs(m[13]) + fabs(m[14]) + fabs(m[15] - 1) > 1e-6)
        smrf_entries_fail(entries, "bad_calibration",
                          "calib's %.*s is not a rotation beside a translation, over a last row of "
                          "0 0 0 1; is it transposed?",
                          first_name_size(names), names);
    return pose;
}

smrf_pose_t smrf_pose_inverse(smrf_pose_t pose)
{
    smrf_pose_t inverse = {0};
    for (int row = 0; row < 3; row++)
        for (int k = 0; k < 3; k++) {
            inverse.rotation[3 * row + k] = pose.rotation[3 * k + row];
            inverse.translation[row] -= pose.rotation[3 * k + row] * pose.translation[k];
        }
    return inverse;
}

smrf_pose_t smrf_pose_then(smrf_pose_t first, smrf_pose_t second)
{
    smrf_pose_t both = {0};
    for (int row = 0; row < 3; row++) {
        both.translation[row] = second.translation[row];
        for (int k = 0; k < 3; k++) {
            const double factor = second.rotation[3 * row + k];
            both.translation[row] += factor * first.translation[k];
            for (int column = 0; column < 3; column++)
                both.rotation[3 * row + column] += factor * first.rotation[3 * k + column];
        }
    }
    return both;
}

smrf_pose_t smrf_pose_between(smrf_pose_t a, smrf_pose_t b)
{
    return smrf_pose_then(a, smrf_pose_inverse(b));
}

void smrf_read_projection(double projection[12], smrf_entries_t *entries, const char *names)
{
    smrf_entries_numbers(projection, entries, names, 12);
    check_upper_triangle(entries, names, projection, 4);
}

void smrf_rig_of_projections(smrf_rig_t *rig, smrf_entries_t *entries, const double left[12],
                             const double right[12])
{
    rig->layout = smrf_layout_of_translation(right[3] - left[3], right[7] - left[7]);
    const bool stacked = rig->layout != SMRF_LAYOUT_BESIDE;
    /* The entries of the principal point along the baseline, and across it. */
    const int along = stacked ? 6 : 2, across = stacked ? 2 : 6;
    const double sign = rig->layout == SMRF_LAYOUT_ABOVE ? -1 : 1;
    if (fabs(left[0] - right[0]) > 1e-3 * fabs(left[0]) ||
        fabs(left[5] - right[5]) > 1e-3 * fabs(left[5]) || fabs(left[across] - right[across]) > 1)
        smrf_entries_fail(entries, "bad_calibration",
                          "calib's cameras are not a rectified pair: fx, fy and %s are %g, %g, %g "
                          "on the left and %g, %g, %g on the right; calibrate them together",
                          stacked ? "cx" : "cy", left[0], left[5], left[across], right[0], right[5],
                          right[across]);
    if (fmax(fabs(left[1]), fabs(right[1])) > 1e-6 * fabs(left[0]))
        smrf_entries_fail(entries, "bad_calibration",
                          "calib's rectified cameras have a skew of %g and %g, where a rectified "
                          "pair has none; send the raw cameras' K1, D1, K2, D2, R and T",
                          left[1], right[1]);
    rig->camera = (smrf_camera_t){
        .fx = left[0],
        .fy = left[5],
        .cx = left[2],
        .cy = left[6],
        .baseline_m = sign * (left[along + 1] - right[along + 1]) / left[0],
        .doffs = sign * right[along] - sign * left[along],
    };
}

void smrf_rig_of_pose(smrf_rig_t *rig, smrf_entries_t *entries, const double rotation[9],
                      const double translation[3])
{
    const double *t = translation;
    if (fabs(t[2]) > hypot(t[0], t[1]))
        smrf_entries_fail(entries, "bad_calibration",
                          "calib puts one camera ahead of the other, neither beside nor above it");
    smrf_rig_align(rig, rotation, translation);
    const double distance = hypot(t[0], hypot(t[1], t[2]));
    rig->camera.baseline_m =
        rig->layout == SMRF_LAYOUT_BESIDE ? copysign(distance, -t[0]) : distance;
}
