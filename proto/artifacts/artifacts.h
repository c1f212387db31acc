/* Every file that can be made from an answer. */
#ifndef SMRF_PROTO_ARTIFACTS_H
#define SMRF_PROTO_ARTIFACTS_H

#include "proto/api/request.h"
#include "proto/artifacts/answer.h"

/* What an encoder works with. It appends to out, whose failure the caller checks, and may use the
 * scratch arena and the pool of the workspace's context. */
typedef struct {
    smrf_buffer_t *out;
    smrf_error_t *error;
    smrf_workspace_t *workspace;
    const smrf_answer_t *answer;
    const smrf_result_t *result; /* the answer's */
    smrf_arena_t *scratch;       /* the context's */
} smrf_encoding_t;

typedef smrf_status_t smrf_encoder_fn(const smrf_encoding_t *encoding);

typedef struct {
    const char *name, *media_type;
    unsigned want; /* SMRF_WANT_ bits; 0 for result.json, which follows the option outputs */
    bool metric;   /* needs a calibration */
    smrf_encoder_fn *encode;
    const char *help;
} smrf_artifact_t;

/* The first is result.json; a NULL name ends the table. */
extern const smrf_artifact_t smrf_artifacts[];

/* An unknown name is SMRF_NOT_FOUND, with the known ones listed. */
smrf_status_t smrf_artifact_find(const smrf_artifact_t **artifact, smrf_error_t *error,
                                 const char *name);

/* Adds what the artifact needs to the request, whose options must be set. Call it for each. */
void smrf_request_want(smrf_request_t *request, const smrf_artifact_t *artifact);

/* Appends the file. The answer must hold what the artifact wants. */
smrf_status_t smrf_artifact_write(smrf_buffer_t *out, smrf_error_t *error,
                                  smrf_workspace_t *workspace, const smrf_artifact_t *artifact,
                                  const smrf_answer_t *answer);

#endif
