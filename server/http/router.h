#ifndef SMRF_HTTP_ROUTER_H
#define SMRF_HTTP_ROUTER_H

#include "server/http/target.h"

typedef struct {
    const smrf_route_t *route;   /* NULL where none has this method and path */
    const smrf_module_t *module; /* of the route, or else of one with this path; or NULL */
    char allowed[64];            /* the methods that the path has, for an Allow header */
} smrf_match_t;

/* Whether a daemon in this role has the module's routes. */
bool smrf_router_serves(const smrf_settings_t *settings, const smrf_module_t *module);

smrf_match_t smrf_router_find(const smrf_server_t *server, const char *method,
                              const smrf_target_t *target);

#endif
