/* One run of stereomrf infer, and the way of each frame through it. */
#ifndef SMRF_CLIENTS_CLI_INFER_BATCH_H
#define SMRF_CLIENTS_CLI_INFER_BATCH_H

#include "clients/cli/common/backbone.h"
#include "clients/cli/common/calib_flags.h"
#include "clients/cli/common/flags.h"
#include "clients/cli/common/progress.h"
#include "clients/cli/dataset/dataset.h"
#include "clients/cli/infer/drive.h"
#include "clients/cli/recording/recording.h"
#include "host/file.h"
#include "host/inference.h"

#include <string.h>

#define SMRF_IMAGE_FILES 5 /* left, right, mask, disparity and previous */
#define SMRF_PART_FILES (SMRF_IMAGE_FILES + SMRF_CALIB_MAX_FILES)

typedef struct {
    char out[PATH_MAX], mask[PATH_MAX], disparity[PATH_MAX], previous[PATH_MAX];
    char model[PATH_MAX], data_dir[PATH_MAX];
    smrf_calib_flags_t calib;
    smrf_recording_flags_t recording;
    unsigned artifacts; /* a bit for each row of smrf_artifacts */
    int workers, threads;
} smrf_batch_settings_t;

typedef struct {
    smrf_workspace_t *workspace;
    smrf_buffer_t files[SMRF_PART_FILES], output;
    const char *paths[SMRF_PART_FILES]; /* of the frame in hand; NULL where there is no such file */
} smrf_batch_worker_t;

typedef struct smrf_batch_recording smrf_batch_recording_t;

typedef struct {
    smrf_batch_settings_t settings;
    smrf_backbone_flags_t backbones;
    smrf_request_t request; /* all but the parts */
    bool folders;           /* each frame has a folder of its own under out */
    bool one_file;          /* out is the file itself */
    bool chosen;            /* the artifacts were named, so none may stand in for another */
    const smrf_dataset_item_t *items;
    int count;
    smrf_batch_recording_t *recording; /* in place of the items, or NULL */
    smrf_drive_t drive;                /* where there are many frames, in a sequence */
    smrf_batch_worker_t *workers;
    smrf_progress_t progress;
    atomic_int failures;
} smrf_batch_t;

/* A frame from any source. All borrowed. */
typedef struct {
    const smrf_dataset_item_t *item;       /* its name, and its files unless it was recorded */
    const smrf_recorded_frame_t *recorded; /* optional */
    double time_s;                         /* NaN where it is not known */
} smrf_batch_frame_t;

/* Adds the files that the flags name, computes the frame and writes its artifacts. A frame that
 * fails is reported under item->left and counted, and does not stop the others. */
void smrf_batch_run_frame(smrf_batch_t *batch, smrf_batch_worker_t *worker,
                          const smrf_batch_frame_t *frame);

static inline bool smrf_batch_is_drive(const smrf_batch_t *batch)
{
    return batch->folders && batch->request.options.sequence;
}

static inline const char *smrf_file_name_of(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

#endif
