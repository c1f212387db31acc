/* The short schema notation of proto/openapi/openapi.h, turned into JSON Schema as OpenAPI 3.0 has
 * it. */
#ifndef SMRF_PROTO_OPENAPI_SCHEMA_H
#define SMRF_PROTO_OPENAPI_SCHEMA_H

#include <jansson.h>

/* A new reference, or NULL where text is not in the notation. Schemas that it defines by name are
 * added to the object named. Names that it uses are added too, as null until they are defined. */
json_t *smrf_schema_parse(json_t *named, const char *text);

#endif
