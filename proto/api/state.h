/* A frame's state as it is sent: the library's bytes in a gzip file. */
#ifndef SMRF_PROTO_API_STATE_H
#define SMRF_PROTO_API_STATE_H

#include "proto/bytes/buffer.h"

#define SMRF_PREVIOUS_PART "previous"
#define SMRF_PREVIOUS_JOB "previous_job" /* in the query and the head of a job that names one */

/* What the file says that it inflates to, which smrf_state_inflate holds it to; or 0 where that is
 * more than any state has. */
size_t smrf_state_inflated_size(smrf_bytes_t file);

/* Appends the state, whose header has been checked. */
smrf_status_t smrf_state_inflate(smrf_buffer_t *out, smrf_error_t *error, smrf_bytes_t file);

#endif
