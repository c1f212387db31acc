/* Folders of frames in KITTI's, Cityscapes' or the plain layout, as docs/datasets.md describes.
 *
 *   open (lists the files) -> check (reads each once) -> load (a frame; from any thread)
 *
 * Every error's detail starts with the file or folder at fault.
 */
#ifndef SMRF_CLI_DATASET_H
#define SMRF_CLI_DATASET_H

#include "clients/cli/common/calib_flags.h"
#include "clients/cli/dataset/label_reader.h"
#include "proto/calib/calibration.h"
#include "proto/image/bayer.h"
#include "proto/model/class_map.h"

typedef enum {
    SMRF_DATASET_INFER, /* every pair; labels and true disparity are not looked at */
    SMRF_DATASET_TRAIN, /* frames with labels or true disparity, left-only ones too */
    SMRF_DATASET_EVAL,  /* the same, of a Cityscapes root's val/ */
} smrf_dataset_use_t;

/* All borrowed for the call. */
typedef struct {
    smrf_dataset_use_t use;
    const char *const *folders;
    int folder_count;
    const char *class_map_path; /* optional: --classes */
    /* Optional: labels are read as these, matched by name. Its sources serve a plain folder that
     * has no class map. */
    const smrf_class_map_t *classes;
    /* Optional, in place of that: a model's classes, whose finer ones the folders' classes take
     * where they are its groups. By default the street classes. */
    const smrf_class_map_t *known;
    bool known_by_default; /* they, not the street classes, serve where no class map is named */
    const smrf_calib_flags_t *calib; /* optional: in place of the folders' own */
    /* Optional. Files here replace the folders' own; numbers and the unit apply to either. */
    const smrf_calib_source_t *calibration;
    smrf_bayer_t bayer;
    bool without_labels, without_disparity; /* leave that truth out */
    bool with_instances;                    /* take that truth in */
    bool with_unlabelled;                   /* keep the frames that have no truth */
} smrf_dataset_options_t;

/* One frame's files. NULL where there is none. */
typedef struct {
    const char *name; /* no extension; unique in the data set; may hold '/' */
    const char *left, *right, *labels, *disparity, *instances, *mask;
    const char *calib[SMRF_CALIB_MAX_FILES];
    int calib_count;
    bool both_views; /* left is side by side or an MPO, and there is no right */
    int folder;      /* an index into the options' folders */
} smrf_dataset_item_t;

static inline bool smrf_dataset_is_pair(const smrf_dataset_item_t *item)
{
    return item->right || item->both_views;
}

typedef struct smrf_dataset_folder smrf_dataset_folder_t;

typedef struct {
    int count;
    smrf_dataset_item_t *items; /* by folder, then by name */
    smrf_class_map_t classes;   /* whose codes loaded labels are; empty for SMRF_DATASET_INFER */
    uint64_t code_pixels[SMRF_NO_LABEL]; /* filled by smrf_dataset_check */

    smrf_calib_source_t calibration; /* its files stay borrowed from the options */
    smrf_bayer_t bayer;
    smrf_rectifier_cache_t *rectifiers;
    int folder_count;
    smrf_dataset_folder_t *folders;
    smrf_arena_t memory;
} smrf_dataset_t;

/* A frame in memory. Zero-initialise; one can be loaded into again and again, then released. */
typedef struct {
    /* Ready for smrf_infer. A left-only frame has no right.data; with no calibration, camera is
     * all zero. */
    smrf_input_t input;
    smrf_map_u8_t labels;     /* codes or SMRF_NO_LABEL; data is NULL without a file */
    smrf_map_f32_t disparity; /* the truth, 0 where unknown; likewise */
    smrf_map_u16_t instances; /* a number for each object, else 0; likewise */

    smrf_unlisted_t unlisted;
    smrf_fitted_camera_t fitted;
    smrf_arena_t memory;
} smrf_sample_t;

/* Refuses a folder with no frame to use. Close the data set whether or not this succeeds. */
smrf_status_t smrf_dataset_open(smrf_dataset_t *dataset, smrf_error_t *error,
                                const smrf_dataset_options_t *options);
void smrf_dataset_close(smrf_dataset_t *dataset);

/* Loads every frame once, on this many threads, and reports the first fault in frame order. Shows
 * progress on stderr, and says there what was left out: frames, and label values in no class. */
smrf_status_t smrf_dataset_check(smrf_dataset_t *dataset, smrf_error_t *error, int threads);

/* After the check: whether some pixel's label names only a part of a group. */
bool smrf_dataset_has_fine_labels(const smrf_dataset_t *dataset);

smrf_status_t smrf_dataset_load(smrf_sample_t *sample, smrf_error_t *error,
                                const smrf_dataset_t *dataset, int index);
void smrf_sample_release(smrf_sample_t *sample);

/* Works on a loaded frame. thread is below the number of threads. */
typedef smrf_status_t smrf_sample_visit_fn(void *data, smrf_error_t *error, smrf_sample_t *sample,
                                           int index, int thread);

/* Loads and visits every frame, showing progress as task. The error is the earliest frame's. */
smrf_status_t smrf_dataset_visit(smrf_error_t *error, const smrf_dataset_t *dataset, int threads,
                                 const char *task, smrf_sample_visit_fn *visit, void *data);

/* Puts a file's name before the detail of an error about its content, and returns status. */
smrf_status_t smrf_dataset_blame(smrf_error_t *error, smrf_status_t status, const char *path);

#endif
