/* The one path from a request to an answer, which every front end takes:
 *
 *   smrf_request_t request = {.options = options, .parts = &parts, .model = model};
 *   smrf_request_want(&request, artifact);             proto/artifacts/artifacts.h
 *   smrf_request_check(&cost, &error, &request);       optional: headers only
 *   smrf_request_run(&answer, &error, workspace, &request);
 *   smrf_artifact_write(&out, &error, workspace, artifact, &answer);
 */
#ifndef SMRF_PROTO_REQUEST_REQUEST_H
#define SMRF_PROTO_REQUEST_REQUEST_H

#include "core/base/context.h"
#include "proto/api/options.h"
#include "proto/api/parts.h"

/* All borrowed, for as long as the answer is used. */
typedef struct {
    smrf_options_t options; /* the front end looks up their model and camera, and sets these: */
    const smrf_model_t *model;
    const char *model_name; /* NULL stands for options.model, or failing that the built-in name */
    smrf_bytes_t stored_camera; /* as smrf_calibration_store wrote it */

    /* left and right, or pair (side by side); one or two calib; mask; disparity. May be NULL. */
    const smrf_parts_t *parts;
    smrf_image_t left, right; /* pixels, in place of the parts of those names */

    unsigned want;             /* SMRF_WANT_ bits; 0 takes those of options.outputs */
    const char *metric;        /* names an artifact that is wanted and needs a calibration */
    const atomic_bool *cancel; /* optional */
} smrf_request_t;

/* What artifacts are written from. The result's maps and left are borrowed from the workspace
 * until its next run. Refinement, which makes results of its own, fills one in itself. */
typedef struct {
    smrf_result_t result;
    const smrf_model_t *model;
    char model_name[SMRF_MAX_NAME + 1];
    smrf_image_t left;          /* as it was sent; only the pictures that draw over it read it */
    const char *name;           /* of the image, in mask formats; NULL stands for left.png */
    unsigned outputs;           /* SMRF_OUTPUT_ bits: what result.json holds */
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

typedef struct {
    int width, height; /* of one view */
    size_t bytes;      /* a bound on the memory to decode, compute and encode; the body is extra */
} smrf_request_cost_t;

/* Refuses what can be refused without touching a pixel: unknown, missing and repeated parts, image
 * headers, sizes that differ or pass a limit, a calibration that is wrong or is needed and missing.
 * It takes microseconds and allocates nothing that grows with the images. */
smrf_status_t smrf_request_check(smrf_request_cost_t *cost, smrf_error_t *error,
                                 const smrf_request_t *request);

smrf_status_t smrf_fail_uncalibrated(smrf_error_t *error, const char *what);

/* Checks, decodes and computes. */
smrf_status_t smrf_request_run(smrf_answer_t *answer, smrf_error_t *error,
                               smrf_workspace_t *workspace, const smrf_request_t *request);

#endif
