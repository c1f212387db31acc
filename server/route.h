/* A route is a row of its module's table; the tables drive dispatch, access and /openapi.json. */
#ifndef SMRF_SERVER_ROUTE_H
#define SMRF_SERVER_ROUTE_H

#include "host/tokens.h"
#include "proto/openapi/openapi.h"

typedef struct smrf_exchange smrf_exchange_t;
typedef struct smrf_module smrf_module_t;

/* The kind of thread that a step runs on. */
typedef enum {
    SMRF_ON_LOOP,    /* microseconds of work that cannot block */
    SMRF_ON_WORKER,  /* decoding, computing and encoding, with a context */
    SMRF_ON_DISK,    /* files, the database, and parsing or hashing a body */
    SMRF_ON_FRAMES,  /* a job's inputs or result, which may mean waiting for a bucket */
    SMRF_ON_NETWORK, /* waiting for another server */
    SMRF_PLACE_COUNT,
} smrf_place_t;

typedef enum {
    SMRF_BODY_NONE,
    SMRF_BODY_SMALL,   /* up to SMRF_SMALL_BODY_BYTES */
    SMRF_BODY_LARGE,   /* up to the setting max-body-mb */
    SMRF_BODY_IGNORED, /* as large, but read and thrown away */
} smrf_body_t;

#define SMRF_SMALL_BODY_BYTES ((size_t)4 << 20)

/* One step of answering a request. It either fails, and the error becomes the reply; or sets a
 * reply; or returns what smrf_exchange_then or smrf_exchange_wait returned. */
typedef smrf_status_t smrf_step_fn(smrf_exchange_t *exchange, smrf_error_t *error);

typedef struct {
    const char *method; /* GET also answers HEAD */
    const char *path;   /* "/v1/jobs/{id}/{artifact}"; where several match, literal segments win */
    smrf_role_t role;   /* the least that may call it */
    smrf_body_t body;
    smrf_place_t place; /* of the first step, which starts once the whole body is here */
    smrf_step_fn *step;
    const smrf_route_doc_t *doc; /* NULL leaves it out of the OpenAPI document */
} smrf_route_t;

#endif
