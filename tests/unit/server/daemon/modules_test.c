#include "server/daemon/daemon.h"
#include "tests/support/check.h"

TEST(every_route_describes_itself_for_the_openapi_document)
{
    int count = 0;
    for (const smrf_module_t *const *module = smrf_modules; *module; module++)
        for (int i = 0; i < (int)(*module)->route_count; i++, count++) {
            const smrf_route_t *route = &(*module)->routes[i];
            CHECK_THAT(route->doc && route->doc->summary, "%s %s", route->method, route->path);
            CHECK_THAT(route->doc->body || route->body == SMRF_BODY_NONE ||
                           route->body == SMRF_BODY_IGNORED,
                       "%s %s does not describe its body", route->method, route->path);
        }
    CHECK(count > 30);
}
