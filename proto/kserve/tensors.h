/* Reading a request's input tensors. */
#ifndef SMRF_PROTO_KSERVE_TENSORS_H
#define SMRF_PROTO_KSERVE_TENSORS_H

#include "proto/kserve/kserve.h"

/* Where the tensors' elements are. A frame's pixels as JSON numbers would fill a tree of 60 MB, so
 * arrays of whole numbers are kept from jansson, which sees their index in their place. */
typedef struct {
    smrf_bytes_t arrays[SMRF_MAX_PARTS];
    int array_count;
    smrf_bytes_t binary; /* what is left of the bytes after the JSON */
} smrf_tensor_data_t;

/* Appends the JSON without those arrays. */
void smrf_tensors_lift(smrf_buffer_t *skeleton, smrf_tensor_data_t *data, smrf_bytes_t json);

/* Adds one member of "inputs" to the call's request, as pixels or as parts. */
smrf_status_t smrf_tensor_read(smrf_kserve_call_t *call, smrf_error_t *error,
                               smrf_tensor_data_t *data, const json_t *member);

#endif
