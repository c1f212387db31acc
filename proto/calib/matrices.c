#include "proto/calib/matrices.h"

#include <math.h>
#include <string.h>

static int first_name_size(const char *names)
{
    return (int)strcspn(names, "|");
}

void smrf_read_size(smrf_rig_t *rig, smrf_entries_t *entries, const char *pair)
{
    static const char width[] = "width|image_width", height[] = "height|image_height";
    double size[2];
    if (smrf_entries_find(entries, pair)) {
        smrf_entries_numbers(size, entries, pair, 2);
    } else if (smrf_entries_find(entries, width) || smrf_entries_find(entries, height)) {
        size[0] = smrf_entries_number(entries, width);
        size[1] = smrf_entries_number(entries, height);
    } else {
        return;
    }
    for (int i = 0; i < 2; i++) {
        if (size[i] < 1 || size[i] > 65535 || size[i] != floor(size[i])) {
            smrf_entries_fail(entries, "bad_calibration",
                              "calib's image size is %g x %g; each side must be a whole number "
                              "from 1 to 65535",
                              size[0], size[1]);
            return;
        }
    }
    rig->width = (int)size[0];
    rig->height = (int)size[1];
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
    lens->cx = k[2];
    lens->fy = k[4];
    lens->cy = k[5];
}

void smrf_read_distortion(smrf_lens_t *lens, smrf_entries_t *entries, const char *names)
{
    const smrf_entry_t *entry = smrf_entries_find(entries, names);
    const int count = entry ? entry->count : 0;
    const bool pinhole = lens->model == SMRF_LENS_PINHOLE;
    if (count == 0 || count == 4 ||
        (pinhole && (count == 5 || count == 8 || count == 12 || count == 14)))
        smrf_entries_numbers(lens->distortion, entries, names, count);
    else
        smrf_entries_fail(entries, "bad_calibration",
                          "calib's %.*s has %d numbers; its distortion model takes %s",
                          first_name_size(names), names, count,
                          pinhole ? "4, 5, 8, 12 or 14" : "4");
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

void smrf_read_projection(double projection[12], smrf_entries_t *entries, const char *names)
{
    smrf_entries_numbers(projection, entries, names, 12);
    check_upper_triangle(entries, names, projection, 4);
}

static void fail_vertical(smrf_entries_t *entries)
{
    smrf_entries_fail(entries, "bad_calibration",
                      "calib's cameras are not side by side; turn the images and the calibration "
                      "so that the baseline runs along the rows");
}

smrf_camera_t smrf_camera_of_projections(smrf_entries_t *entries, const double left[12],
                                         const double right[12])
{
    if (fabs(left[0] - right[0]) > 1e-3 * fabs(left[0]) ||
        fabs(left[5] - right[5]) > 1e-3 * fabs(left[5]) || fabs(left[6] - right[6]) > 1)
        smrf_entries_fail(entries, "bad_calibration",
                          "calib's cameras are not a rectified pair: fx, fy and cy are %g, %g, %g "
                          "on the left and %g, %g, %g on the right; calibrate them together",
                          left[0], left[5], left[6], right[0], right[5], right[6]);
    if (fabs(left[7] - right[7]) > fabs(left[3] - right[3]))
        fail_vertical(entries);
    return (smrf_camera_t){
        .fx = left[0],
        .fy = left[5],
        .cx = left[2],
        .cy = left[6],
        .baseline_m = (left[3] - right[3]) / left[0],
        .doffs = right[2] - left[2],
    };
}

void smrf_rig_of_pose(smrf_rig_t *rig, smrf_entries_t *entries, const double rotation[9],
                      const double translation[3])
{
    const double *t = translation;
    if (hypot(t[1], t[2]) > fabs(t[0]))
        fail_vertical(entries);
    smrf_rig_align(rig, rotation, translation);
    rig->camera.baseline_m = copysign(hypot(t[0], hypot(t[1], t[2])), -t[0]);
}
