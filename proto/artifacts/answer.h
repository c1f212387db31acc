/* The answer to a request, and the memory that it lives in. */
#ifndef SMRF_PROTO_ARTIFACTS_ANSWER_H
#define SMRF_PROTO_ARTIFACTS_ANSWER_H

#include "core/base/context.h"
#include "proto/bytes/limits.h"
#include "proto/calib/calibration.h"

/* What artifacts are written from. The result's maps and left are borrowed from the workspace
 * until its next run. Refinement, which makes results of its own, fills one in itself. */
typedef struct {
    smrf_result_t result;
    const smrf_model_t *model;
    char model_name[SMRF_MAX_NAME + 1];
    smrf_image_t left;          /* as it was sent; only the pictures that draw over it read it */
    const char *name;           /* of the image, in mask formats; NULL stands for left.png */
    const atomic_bool *cancel;  /* optional: stops an encoder that may take long */
    unsigned outputs;           /* SMRF_OUTPUT_ bits: what result.json holds */
    double min_confidence;      /* of the points of depth.png and cloud.ply */
    double queue_ms, decode_ms; /* the front end sets queue_ms after the run */
} smrf_answer_t;

/* The threads and reusable memory of one worker. */
typedef struct {
    smrf_context_t *context;
    smrf_rectifier_cache_t *rectifiers; /* borrowed and shared between workspaces; may be NULL */
    smrf_arena_t views[2];              /* decoded parts */
    smrf_fitted_camera_t camera;
} smrf_workspace_t;

/* NULL when memory or threads run out. */
smrf_workspace_t *smrf_workspace_create(int threads, smrf_isa_t cap,
                                        smrf_rectifier_cache_t *rectifiers);
void smrf_workspace_destroy(smrf_workspace_t *workspace);

/* The memory kept between runs, and a way to give it back, which ends the last answer's life. */
size_t smrf_workspace_bytes(const smrf_workspace_t *workspace);
void smrf_workspace_trim(smrf_workspace_t *workspace);

#endif
