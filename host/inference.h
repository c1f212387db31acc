/* The one path from a request to an answer, which every front end takes:
 *
 *   smrf_request_t request = {.options = options, .parts = &parts, .model = model};
 *   smrf_request_want(&request, artifact);             proto/artifacts/artifacts.h
 *   smrf_request_check(&cost, &error, &request);       optional: headers only
 *   smrf_request_run(&answer, &error, workspace, &request);
 *   smrf_artifact_write(&out, &error, workspace, artifact, &answer);
 */
#ifndef SMRF_HOST_INFERENCE_H
#define SMRF_HOST_INFERENCE_H

#include "proto/api/request.h"
#include "proto/artifacts/answer.h"

typedef struct {
    int width, height; /* of one view */
    size_t bytes;      /* a bound on the memory to decode, compute and encode; the body is extra */
} smrf_request_cost_t;

/* Refuses what can be refused without touching a pixel: unknown, missing and repeated parts, image
 * headers, sizes that differ or pass a limit, a calibration that is wrong or is needed and missing.
 * It takes microseconds and allocates nothing that grows with the images. */
smrf_status_t smrf_request_check(smrf_request_cost_t *cost, smrf_error_t *error,
                                 const smrf_request_t *request);

/* Checks and decodes, for a caller that computes by itself. The input lives until the workspace's
 * next use. */
smrf_status_t smrf_request_decode(smrf_input_t *input, smrf_error_t *error,
                                  smrf_workspace_t *workspace, const smrf_request_t *request);

/* Checks, decodes and computes. */
smrf_status_t smrf_request_run(smrf_answer_t *answer, smrf_error_t *error,
                               smrf_workspace_t *workspace, const smrf_request_t *request);

#endif
