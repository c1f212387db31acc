/* Which job each frame of a label file belongs to. A frame is named by a job's id or by its name,
 * with any extension. Tools drop and add folders, so where no name is the same, one that ends with
 * the other will do. */
#ifndef SMRF_SERVER_ANNOTATE_IMPORT_FRAME_JOBS_H
#define SMRF_SERVER_ANNOTATE_IMPORT_FRAME_JOBS_H

#include "host/store/store.h"
#include "proto/label_files/label_file.h"

typedef enum {
    SMRF_MATCH_NONE,
    SMRF_MATCH_ENDING,
    SMRF_MATCH_NAME,
    SMRF_MATCH_ID,
} smrf_match_kind_t;

typedef struct {
    smrf_match_kind_t kind; /* the best that some job has */
    int count;              /* of the jobs that have it */
    char id[SMRF_JOB_ID_LENGTH + 1];
} smrf_frame_job_t;

/* Zero-initialise, and release on failure too. */
typedef struct {
    smrf_frame_job_t *frames; /* as the file's */
    json_t *whole, *endings;  /* the frames' indices, by their stems and by what those end with */
} smrf_frame_jobs_t;

smrf_status_t smrf_frame_jobs_init(smrf_frame_jobs_t *matches, smrf_error_t *error,
                                   const smrf_label_file_t *file);
void smrf_frame_jobs_release(smrf_frame_jobs_t *matches);

/* Offers one job to the frames of an smrf_frame_jobs_t. */
smrf_job_visit_fn smrf_frame_jobs_offer;

/* Offers every job that the filter selects. Reads the database. */
smrf_status_t smrf_frame_jobs_find(smrf_frame_jobs_t *matches, smrf_error_t *error,
                                   smrf_store_t *store, const smrf_job_filter_t *filter);

/* Fails, with the cure, unless the frame has one job of its own. */
smrf_status_t smrf_frame_job_check(smrf_error_t *error, const smrf_frame_job_t *match);

#endif
