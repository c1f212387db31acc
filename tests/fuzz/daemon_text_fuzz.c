/* The daemon's own small parsers: the config file, the token file, URLs and origin lists. */
#include "host/tokens.h"
#include "server/access/origin.h"
#include "server/daemon/daemon.h"
#include "server/http/router.h"
#include "tests/fuzz/fuzz.h"

#include <stdlib.h>
#include <string.h>

static void read_url(char *url, const smrf_settings_t *settings)
{
    const smrf_server_t server = {.settings = settings, .modules = smrf_modules};
    smrf_target_t target = {0};
    smrf_error_t error;
    if (smrf_target_set_path(&target, &error, strsep(&url, "?")) != SMRF_OK)
        return;
    while (url) {
        char *value = strsep(&url, "&");
        const char *name = strsep(&value, "=");
        if (smrf_target_add_query(&target, &error, name, value) != SMRF_OK)
            return;
    }
    const smrf_route_t *route = smrf_router_find(&server, "GET", &target).route;
    if (route && strstr(route->path, "{name}"))
        REQUIRE(*smrf_target_value(&target, route->path, "name"));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static smrf_settings_t settings;
    smrf_error_t error;
    smrf_fields_init(&settings, smrf_setting_fields);
    smrf_settings_parse(&settings, &error, "fuzz.conf", (smrf_bytes_t){data, size});

    smrf_tokens_t tokens;
    smrf_tokens_parse(&tokens, &error, (smrf_bytes_t){data, size});
    for (size_t i = 0; i < tokens.count; i++)
        REQUIRE(smrf_tokens_find(&tokens, tokens.items[i].name) &&
                tokens.items[i].role != SMRF_ROLE_PUBLIC);
    smrf_tokens_release(&tokens);

    char *text = strndup((const char *)data, size);
    REQUIRE(text);
    smrf_origin_check_list(&error, text);
    read_url(text, &settings);
    free(text);
    return 0;
}
