#include "server/address.h"

#include "core/base/error.h"

#include <netdb.h>
#include <netinet/in.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool is_port(const char *text)
{
    const size_t digits = strspn(text, "0123456789");
    return digits > 0 && digits <= 5 && !text[digits] && strtol(text, NULL, 10) <= UINT16_MAX;
}

smrf_status_t smrf_address_parse(smrf_address_t *address, smrf_error_t *error, const char *text)
{
    const char *colon = strrchr(text, ':');
    if (!colon || colon == text || !is_port(colon + 1) || strchr(text, '/'))
        return smrf_fail(error, SMRF_MALFORMED, "bad_option",
                         "listen is \"%.80s\"; it must be HOST:PORT, such as 127.0.0.1:8080, "
                         "0.0.0.0:8080 or [::1]:8080",
                         text);
    const int bracket = text[0] == '[' && colon[-1] == ']';
    char host[NI_MAXHOST];
    snprintf(host, sizeof host, "%.*s", (int)(colon - text) - 2 * bracket, text + bracket);

    /* Most clients try 127.0.0.1 for localhost, and some try nothing else. */
    const struct addrinfo hints = {.ai_family = strcmp(host, "localhost") ? AF_UNSPEC : AF_INET,
                                   .ai_socktype = SOCK_STREAM,
                                   .ai_flags = AI_NUMERICSERV};
    struct addrinfo *found = NULL;
    const int code = getaddrinfo(host, colon + 1, &hints, &found);
    if (code != 0)
        return smrf_fail(error, SMRF_MALFORMED, "bad_option", "listen is \"%.80s\": %s", text,
                         gai_strerror(code));
    *address = (smrf_address_t){.size = found->ai_addrlen};
    memcpy(&address->storage, found->ai_addr, found->ai_addrlen);
    freeaddrinfo(found);
    return SMRF_OK;
}

void smrf_address_format(char text[SMRF_ADDRESS_BYTES], const struct sockaddr *address)
{
    const bool six = address->sa_family == AF_INET6;
    char host[64] = "", port[8] = "";
    getnameinfo(address, six ? sizeof(struct sockaddr_in6) : sizeof(struct sockaddr_in), host,
                sizeof host, port, sizeof port, NI_NUMERICHOST | NI_NUMERICSERV);
    snprintf(text, SMRF_ADDRESS_BYTES, six ? "[%s]:%s" : "%s:%s", host, port);
}

bool smrf_address_is_loopback(const smrf_address_t *address)
{
    if (address->storage.ss_family == AF_INET6)
        return IN6_IS_ADDR_LOOPBACK(&((const struct sockaddr_in6 *)&address->storage)->sin6_addr);
    const struct sockaddr_in *four = (const struct sockaddr_in *)&address->storage;
    return ntohl(four->sin_addr.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
}
