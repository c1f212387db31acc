/* The bodies of the Open Inference Protocol (KServe V2) over REST, with binary tensors. */
#ifndef SMRF_PROTO_KSERVE_H
#define SMRF_PROTO_KSERVE_H

#include "proto/artifacts/artifacts.h"

#define SMRF_KSERVE_LENGTH_HEADER "Inference-Header-Content-Length"
#define SMRF_KSERVE_MAX_OUTPUTS 32

/* One of the model's tensors. */
typedef struct {
    const char *name, *datatype;
    int rank;        /* of free dimensions */
    unsigned output; /* of an output: its SMRF_OUTPUT_ bit */
} smrf_tensor_t;

/* A NULL name ends each. Any artifact is an output too, as one element of BYTES. */
extern const smrf_tensor_t smrf_kserve_inputs[], smrf_kserve_outputs[];

typedef struct {
    smrf_bytes_t bytes;
    const char *json_length, *content_encoding; /* those headers, or NULL */
    size_t max_bytes;                           /* once inflated */
} smrf_kserve_body_t;

typedef struct {
    const smrf_tensor_t *tensor; /* one of these two */
    const smrf_artifact_t *artifact;
    bool binary;
} smrf_kserve_output_t;

/* It points into itself and into the body, so neither may move. */
typedef struct {
    smrf_request_t request; /* all but the model and the stored camera */
    int output_count;
    smrf_kserve_output_t outputs[SMRF_KSERVE_MAX_OUTPUTS];

    json_t *root;
    smrf_parts_t parts;
    smrf_buffer_t inflated, decoded[SMRF_MAX_PARTS];
    int decoded_count;
} smrf_kserve_call_t;

/* Release the call after a failure too. */
smrf_status_t smrf_kserve_read(smrf_kserve_call_t *call, smrf_error_t *error,
                               const smrf_kserve_body_t *body);
void smrf_kserve_release(smrf_kserve_call_t *call);

/* Fills an empty buffer. *json_length is 0 where the reply is all JSON. */
smrf_status_t smrf_kserve_write(smrf_buffer_t *out, size_t *json_length, smrf_error_t *error,
                                smrf_workspace_t *workspace, const smrf_kserve_call_t *call,
                                const smrf_answer_t *answer);

#endif
