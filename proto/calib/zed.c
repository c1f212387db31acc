/* Stereolabs' SN<serial>.conf: a section for each camera at each resolution, and [STEREO]. */
#include "core/base/numbers.h"
#include "proto/calib/formats.h"
#include "proto/calib/matrices.h"

#include <string.h>

static const struct {
    const char *name;
    int width, height;
} resolutions[] = {
    {"4K", 3840, 2160},  {"QHDPLUS", 3200, 1800}, {"2K", 2208, 1242}, {"FHD1200", 1920, 1200},
    {"FHD", 1920, 1080}, {"HD", 1280, 720},       {"SVGA", 960, 600}, {"VGA", 672, 376},
};

static const char *const sides[2] = {"LEFT", "RIGHT"};

bool smrf_has_zed_section(smrf_entries_t *entries)
{
    for (int i = 0; i < entries->count; i++) {
        const smrf_entry_t *entry = &entries->items[i];
        const char *dot = strchr(entry->name, '.');
        if (smrf_entry_in_scope(entries, entry) && strncmp(entry->name, "left_cam_", 9) == 0 &&
            dot && strcmp(dot, ".fx") == 0)
            return true;
    }
    return false;
}

/* Sets the lens's model and terms, unless the section has none but zeros. A fisheye has k1 to k4
 * and no other term; some files write its p1 and p2 as zeros. */
static void read_distortion(smrf_lens_t *lens, smrf_entries_t *entries, const char *section)
{
    enum {
        K1,
        K2,
        P1,
        P2,
        K3,
        K4,
        TERMS = 12
    };
    static const char *const names[TERMS] = {"k1", "k2", "p1", "p2", "k3", "k4",
                                             "k5", "k6", "s1", "s2", "s3", "s4"};
    double terms[SMRF_DISTORTION_TERMS] = {0};
    unsigned given = 0, nonzero = 0;
    for (int i = 0; i < TERMS; i++) {
        const char *key = SMRF_KEY("%s.%s", section, names[i]);
        terms[i] = smrf_entries_number_or(entries, key, 0);
        given |= (unsigned)(smrf_entries_find(entries, key) != NULL) << i;
        nonzero |= (unsigned)(terms[i] != 0) << i;
    }
    if (!nonzero)
        return;
    const unsigned radial = 1 << K1 | 1 << K2 | 1 << K3 | 1 << K4;
    const bool fisheye = given == radial || (terms[K4] != 0 && !(nonzero & ~radial));
    const double angular[SMRF_DISTORTION_TERMS] = {terms[K1], terms[K2], terms[K3], terms[K4]};
    lens->model = fisheye ? SMRF_LENS_EQUIDISTANT : SMRF_LENS_PINHOLE;
    memcpy(lens->distortion, fisheye ? angular : terms, sizeof terms);
}

/* [LEFT_DISTO] holds the model that Stereolabs' SDK rectifies with. The five terms that such a
 * file also has for each resolution only approximate it. */
static void read_lens(smrf_lens_t *lens, smrf_entries_t *entries, int side, const char *resolution)
{
    const char *section = SMRF_KEY("%s_CAM_%s", sides[side], resolution);
    const char *shared = SMRF_KEY("%s_DISTO", sides[side]);
    smrf_read_focal_and_centre(lens, entries, section, "cx", "cy");
    read_distortion(lens, entries, section);
    read_distortion(lens, entries, shared);
    smrf_entries_refuse_strays(entries, section);
    smrf_entries_refuse_strays(entries, shared);
}

static void read_pose(smrf_rig_t *rig, smrf_entries_t *entries, const char *name)
{
    const double vector[3] = {
        smrf_entries_number(entries, SMRF_KEY("STEREO.RX_%s", name)),
        smrf_entries_number(entries, SMRF_KEY("STEREO.CV_%s|STEREO.RY_%s", name, name)),
        smrf_entries_number(entries, SMRF_KEY("STEREO.RZ_%s", name)),
    };
    const double translation[3] = {
        -smrf_entries_number(entries, "STEREO.Baseline"),
        smrf_entries_number_or(entries, SMRF_KEY("STEREO.TY_%s|STEREO.TY", name), 0),
        smrf_entries_number_or(entries, SMRF_KEY("STEREO.TZ_%s|STEREO.TZ", name), 0),
    };
    double rotation[9];
    smrf_rotation_from_vector(rotation, vector);
    smrf_rig_of_pose(rig, entries, rotation, translation);
}

smrf_baseline_unit_t smrf_read_zed(smrf_calibration_t *calibration, smrf_entries_t *entries)
{
    for (int i = 0; i < SMRF_COUNT(resolutions); i++) {
        const char *name = resolutions[i].name;
        if (!smrf_entries_find(entries, SMRF_KEY("LEFT_CAM_%s.fx|RIGHT_CAM_%s.fx", name, name)))
            continue;
        smrf_calib_mode_t *mode = smrf_add_mode(calibration);
        mode->raw = mode->fit_view = true;
        mode->rig.width = resolutions[i].width;
        mode->rig.height = resolutions[i].height;
        for (int side = 0; side < 2; side++)
            read_lens(&mode->rig.lens[side], entries, side, name);
        read_pose(&mode->rig, entries, name);
    }
    if (calibration->mode_count == 0)
        smrf_entries_fail(entries, "calibration_incomplete",
                          "calib has no section such as [LEFT_CAM_HD] for a known ZED resolution: "
                          "4K, QHDPLUS, 2K, FHD1200, FHD, HD, SVGA or VGA");
    return smrf_usually(0.001);
}
