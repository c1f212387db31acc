/* Errors as application/problem+json (RFC 9457). */
#ifndef SMRF_PROTO_API_PROBLEM_H
#define SMRF_PROTO_API_PROBLEM_H

#include "proto/bytes/buffer.h"

#define SMRF_PROBLEM_TYPE "application/problem+json"

int smrf_http_status(smrf_status_t status);

/* Appends {"type", "title", "status", "code", "detail"}. */
void smrf_problem_write(smrf_buffer_t *out, const smrf_error_t *error);

#endif
