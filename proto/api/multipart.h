/* multipart/form-data (RFC 7578), read from a whole body in memory. */
#ifndef SMRF_PROTO_API_MULTIPART_H
#define SMRF_PROTO_API_MULTIPART_H

#include "proto/api/parts.h"

/* The parts borrow their bytes from the body. */
smrf_status_t smrf_multipart_parse(smrf_parts_t *parts, smrf_error_t *error,
                                   smrf_bytes_t content_type, smrf_bytes_t body);

#endif
