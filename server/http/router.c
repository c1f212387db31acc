#include "server/http/router.h"

#include <stdio.h>
#include <string.h>

bool smrf_router_serves(const smrf_settings_t *settings, const smrf_module_t *module)
{
    return settings->role != SMRF_NODE_WORKER || module->on_worker_nodes;
}

static void allow(smrf_match_t *match, const char *method)
{
    const size_t used = strlen(match->allowed);
    if (!strstr(match->allowed, method))
        snprintf(match->allowed + used, sizeof match->allowed - used, "%s%s", used ? ", " : "",
                 method);
}

smrf_match_t smrf_router_find(const smrf_server_t *server, const char *method,
                              const smrf_target_t *target)
{
    const char *wanted = strcmp(method, "HEAD") == 0 ? "GET" : method;
    smrf_match_t match = {0};
    unsigned best = 0;
    for (const smrf_module_t *const *module = server->modules; *module; module++) {
        const size_t count =
            smrf_router_serves(server->settings, *module) ? (*module)->route_count : 0;
        for (size_t i = 0; i < count; i++) {
            const smrf_route_t *route = &(*module)->routes[i];
            const unsigned fit = smrf_target_match(target, route->path);
            if (!fit)
                continue;
            allow(&match, route->method);
            if (fit > best && strcmp(route->method, wanted) == 0) {
                best = fit;
                match.route = route;
            }
            if (!match.route || match.route == route)
                match.module = *module;
        }
    }
    return match;
}
