/* Calibration files and numbers in, the geometry for a pair of some size out.
 *
 *   source --read--> calibration --fit(size)--> camera, rectifier and mask for smrf_input_t
 *                         |
 *                       store: one JSON file, which read takes like any other calibration file
 */
#ifndef SMRF_CALIB_CALIBRATION_H
#define SMRF_CALIB_CALIBRATION_H

#include "core/camera/rectifier.h"
#include "proto/calib/syntax/entries.h"

#include <jansson.h>

#define SMRF_CALIB_MAX_BYTES (1 << 26) /* of one file; NumPy's often hold remap tables too */
#define SMRF_CALIB_MAX_MODES 16

/* The values of the option baseline_unit. */
typedef enum {
    SMRF_UNIT_AUTO,
    SMRF_UNIT_M,
    SMRF_UNIT_CM,
    SMRF_UNIT_MM,
} smrf_unit_t;

typedef struct {
    const void *data; /* borrowed for the call */
    size_t size;
} smrf_calib_file_t;

/* What a caller sent. Start from smrf_calib_source_default(). */
typedef struct {
    smrf_calib_file_t files[SMRF_CALIB_MAX_FILES]; /* in any order */
    const char *names[SMRF_CALIB_MAX_FILES]; /* borrowed or NULL; a .npy file's names its matrix */
    int file_count;
    smrf_camera_t numbers; /* NAN where not given; beside files, they replace the files' values */
    smrf_unit_t baseline_unit;
    smrf_layout_t layout; /* of a rectified pair; a file that states another is refused */
    double alpha;         /* see smrf_rig_fit_view; NAN where not given */
} smrf_calib_source_t;

/* The cameras at one image size. */
typedef struct {
    smrf_rig_t rig;      /* its size is 0 where the file states none */
    bool raw;            /* rig.lens holds the raw cameras */
    bool fit_view;       /* rig.camera's intrinsics follow from the image size */
    bool model_unstated; /* four terms and no word on the model: the lenses may be fisheyes */
    bool any_size;       /* plain numbers, which describe whatever pair they come with */
} smrf_calib_mode_t;

#define SMRF_MASK_MAX_RUNS 100000

/* Pixels in row order, as runs that alternate between clear and masked, starting with clear. */
typedef struct {
    int width, height, run_count;
    uint32_t *runs; /* owned; NULL for no mask */
} smrf_calib_mask_t;

/* All zero means no calibration. */
typedef struct {
    int mode_count;
    smrf_calib_mode_t modes[SMRF_CALIB_MAX_MODES];
    smrf_calib_mask_t mask;
    smrf_layout_t layout; /* of every mode; it can be given with no calibration too */
    bool has_alpha;       /* raw cameras take the view of alpha, in place of their file's */
    double alpha;
    char warning[256]; /* about a choice that the reader had to make; usually empty */
} smrf_calibration_t;

/* A calibration at one image size: the members of smrf_input_t with the same names. */
typedef struct {
    smrf_camera_t camera;
    smrf_rectifier_t *rectifier; /* owned */
    smrf_layout_t layout;
    smrf_map_u8_t mask; /* owned */
    char warning[256];  /* for the result's warnings; usually empty */
} smrf_fitted_camera_t;

extern const char *const smrf_layout_names[]; /* by smrf_layout_t; NULL ends them */

smrf_calib_source_t smrf_calib_source_default(void);

/* Borrows the file and its name, which may be NULL. Fails when the source is full. */
smrf_status_t smrf_calib_source_add(smrf_calib_source_t *source, smrf_error_t *error,
                                    smrf_calib_file_t file, const char *name);

/* A source with no files and no numbers gives no calibration, which is not an error. The caller
 * releases the calibration; after a failure it is all zero. */
smrf_status_t smrf_calibration_read(smrf_calibration_t *calibration, smrf_error_t *error,
                                    const smrf_calib_source_t *source);
void smrf_calibration_release(smrf_calibration_t *calibration);

/* The refusal of something in metres, which `what` names, where there is no calibration. */
smrf_status_t smrf_fail_uncalibrated(smrf_error_t *error, const char *what);

/* Replaces the bonnet mask with the pixels that are over half as bright as the brightest. */
smrf_status_t smrf_calibration_set_mask(smrf_calibration_t *calibration, smrf_error_t *error,
                                        const smrf_image_t *mask);

/* Fails where the mask suits none of the calibration's sizes, so that no pair could be fitted. */
smrf_status_t smrf_calibration_check_mask(smrf_error_t *error,
                                          const smrf_calibration_t *calibration);

/* The stored form: versioned, self-contained, NUL-terminated JSON, which the caller frees. It reads
 * back exactly. NULL when memory runs out. */
char *smrf_calibration_store(const smrf_calibration_t *calibration);

/* The refusals of smrf_calibration_fit, without building anything. */
smrf_status_t smrf_calibration_check_size(smrf_error_t *error,
                                          const smrf_calibration_t *calibration, int width,
                                          int height);

/* No calibration gives a camera of zeros. cache may be NULL. The caller releases fitted; after a
 * failure it is all zero. */
smrf_status_t smrf_calibration_fit(smrf_fitted_camera_t *fitted, smrf_error_t *error,
                                   const smrf_calibration_t *calibration, int width, int height,
                                   smrf_rectifier_cache_t *cache);
void smrf_fitted_camera_release(smrf_fitted_camera_t *fitted);

/* The `camera` object of a result. A new reference; NULL when memory runs out. */
json_t *smrf_camera_json(const smrf_camera_t *camera);

/* The `camera` object with what else is known: the image size, `raw` and `mask`. */
json_t *smrf_calibration_json(const smrf_calibration_t *calibration);

#endif
