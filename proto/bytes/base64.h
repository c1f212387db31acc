#ifndef SMRF_PROTO_BYTES_BASE64_H
#define SMRF_PROTO_BYTES_BASE64_H

#include "proto/bytes/buffer.h"

void smrf_base64_encode(smrf_buffer_t *out, smrf_bytes_t bytes);

/* Appends what base64 (either alphabet, padded or not, wrapped or not) or a base64 data URL holds.
 * what starts the message. */
smrf_status_t smrf_base64_decode(smrf_buffer_t *out, smrf_error_t *error, const char *what,
                                 smrf_bytes_t text);

#endif
