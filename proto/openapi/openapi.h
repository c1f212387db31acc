/* The OpenAPI 3.0 document, built from what each route says about itself. A route names the schemas
 * of its body and reply, which are JSON Schema in proto/openapi/schemas. */
#ifndef SMRF_PROTO_OPENAPI_OPENAPI_H
#define SMRF_PROTO_OPENAPI_OPENAPI_H

#include "proto/api/fields.h"

/* All static. A zero member means none. */
typedef struct {
    const char *summary;
    const smrf_field_t *query[2]; /* tables of query parameters */
    const smrf_field_t *headers;  /* a table of request headers, of which name and help are used */
    const char *body;             /* a schema's name */
    const char *body_type;        /* JSON unless given; multipart/form-data offers JSON as well */
    int status;                   /* of success; 200 unless given */
    const char *reply;            /* a schema's name, or SMRF_REPLY_ARTIFACT */
    const char *reply_type;       /* JSON unless given */
    const char *failure;          /* a schema's name, where errors are JSON of another protocol */
} smrf_route_doc_t;

/* The reply is the file that the path's {artifact} names. */
#define SMRF_REPLY_ARTIFACT "artifact"
#define SMRF_MULTIPART_TYPE "multipart/form-data"

typedef struct {
    const char *method, *path; /* such as "GET" and "/v1/jobs/{id}" */
    bool open;                 /* needs no token */
    const smrf_route_doc_t *doc;
} smrf_operation_t;

/* Fails, naming the route, where it names a schema that does not exist. */
smrf_status_t smrf_openapi_write(smrf_buffer_t *out, smrf_error_t *error,
                                 const smrf_operation_t *operations, int count);

#endif
