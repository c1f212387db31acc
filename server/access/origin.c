#include "server/access/origin.h"

#include "server/access/access.h"

#include <arpa/inet.h>
#include <string.h>
#include <strings.h>

static const char *const proxy_headers[] = {"Forwarded",
                                            "X-Forwarded-For",
                                            "X-Forwarded-Host",
                                            "X-Forwarded-Proto",
                                            "X-Forwarded-Server",
                                            "X-Real-IP",
                                            "Via",
                                            "CF-Connecting-IP",
                                            "True-Client-IP",
                                            NULL};

/* The next origin of a list, without the slash that people paste with it. */
static smrf_bytes_t next_origin(smrf_bytes_t *list)
{
    smrf_bytes_t origin = smrf_bytes_trim(smrf_bytes_split(list, ','));
    origin.size -= origin.size && origin.data[origin.size - 1] == '/';
    return origin;
}

/* What follows http:// or https://; empty for anything else. */
static smrf_bytes_t authority_of(smrf_bytes_t origin)
{
    const smrf_bytes_t scheme = smrf_bytes_split(&origin, ':');
    const bool web = smrf_bytes_are(scheme, "http") || smrf_bytes_are(scheme, "https");
    return web && smrf_bytes_start_with(origin, "//") ? smrf_bytes_after(origin, 2)
                                                      : smrf_bytes_of("");
}

smrf_status_t smrf_origin_check_list(smrf_error_t *error, const char *list)
{
    for (smrf_bytes_t rest = smrf_bytes_of(list); rest.size;) {
        const smrf_bytes_t origin = next_origin(&rest), authority = authority_of(origin);
        if (!authority.size || strcspn((const char *)authority.data, "/* ") < authority.size)
            return smrf_fail(error, SMRF_MALFORMED, "bad_option",
                             "cors-origins has \"%.*s\"; it takes whole origins with no path or "
                             "wildcard, such as https://a.example:8443, with commas between",
                             SMRF_SHOW(origin));
    }
    return SMRF_OK;
}

static bool is_listed(const smrf_exchange_t *exchange, const char *origin)
{
    for (smrf_bytes_t rest = smrf_bytes_of(exchange->server->settings->cors_origins); rest.size;)
        if (smrf_bytes_are(next_origin(&rest), origin))
            return true;
    return false;
}

/* Any other name may be another site's, pointed at 127.0.0.1 by its DNS. */
static bool is_loopback_host(const char *host)
{
    const bool six = *host == '[';
    const size_t size = strcspn(host + six, six ? "]" : ":");
    const char *port = host + six + size + (six && host[six + size]);
    if (*port && (*port != ':' || port[1 + strspn(port + 1, "0123456789")]))
        return false;
    char name[INET6_ADDRSTRLEN];
    if (snprintf(name, sizeof name, "%.*s", (int)size, host + six) >= (int)sizeof name)
        return false;
    struct in6_addr address;
    if (six)
        return inet_pton(AF_INET6, name, &address) == 1 && IN6_IS_ADDR_LOOPBACK(&address);
    return strcasecmp(name, "localhost") == 0 ||
           (inet_pton(AF_INET, name, &address) == 1 && address.s6_addr[0] == IN_LOOPBACKNET);
}

/* Images, scripts and links carry no Origin, but browsers say whose they are. A link may open the
 * daemon's own page. */
static bool is_foreign(const smrf_exchange_t *exchange, const char *host, const char *origin)
{
    if (origin)
        return !host || !smrf_bytes_are(authority_of(smrf_bytes_of(origin)), host);
    const char *site = smrf_exchange_header(exchange, "Sec-Fetch-Site");
    const char *destination = smrf_exchange_header(exchange, "Sec-Fetch-Dest");
    const bool is_link = destination && strcmp(destination, "document") == 0 && exchange->route &&
                         exchange->route->role == SMRF_ROLE_PUBLIC;
    return site && strcmp(site, "same-origin") != 0 && strcmp(site, "none") != 0 && !is_link;
}

static smrf_status_t fail_origin(smrf_error_t *error, const char *origin)
{
    return smrf_fail(error, SMRF_FORBIDDEN, "foreign_origin",
                     "a page from %.200s may not call this daemon; cors-origins lists those that "
                     "may",
                     origin ? origin : "another site");
}

smrf_status_t smrf_origin_check(smrf_exchange_t *exchange, smrf_error_t *error)
{
    const char *origin = smrf_exchange_header(exchange, "Origin");
    const bool listed = origin && is_listed(exchange, origin);
    if (*exchange->server->settings->cors_origins)
        smrf_reply_header(exchange, "Vary", "Origin");
    if (listed) {
        smrf_reply_header(exchange, "Access-Control-Allow-Origin", "%s", origin);
        smrf_reply_header(exchange, "Access-Control-Expose-Headers", "*");
    }
    if (smrf_access_needs_tokens(exchange->server->access))
        return SMRF_OK;

    for (const char *const *name = proxy_headers; *name; name++)
        if (smrf_exchange_header(exchange, *name))
            return smrf_fail(error, SMRF_FORBIDDEN, "proxied_request",
                             "the header %s shows that a proxy forwarded this request, which needs "
                             "tokens; make one with `stereomrf token create`",
                             *name);
    const char *host = smrf_exchange_header(exchange, "Host");
    if (host && !is_loopback_host(host))
        return smrf_fail(error, SMRF_FORBIDDEN, "foreign_host",
                         "Host is \"%.200s\"; without tokens it must be localhost or a loopback "
                         "address",
                         host);
    return !listed && is_foreign(exchange, host, origin) ? fail_origin(error, origin) : SMRF_OK;
}

static smrf_status_t preflight(smrf_exchange_t *exchange, smrf_error_t *error)
{
    const char *origin = smrf_exchange_header(exchange, "Origin");
    if (!is_listed(exchange, origin))
        return fail_origin(error, origin);
    smrf_reply_header(exchange, "Access-Control-Allow-Methods", "GET, POST, PUT, DELETE");
    smrf_reply_header(exchange, "Access-Control-Allow-Headers",
                      "Authorization, Content-Type, Idempotency-Key, If-Match, If-None-Match, "
                      "X-Request-Id, *");
    smrf_reply_header(exchange, "Access-Control-Max-Age", "600");
    return smrf_reply_static(exchange, 204, NULL, NULL, 0);
}

const smrf_route_t smrf_preflight_route = {
    "OPTIONS", "*", SMRF_ROLE_PUBLIC, SMRF_BODY_NONE, SMRF_ON_LOOP, preflight, NULL};
