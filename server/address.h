/* Socket addresses to and from text. */
#ifndef SMRF_SERVER_ADDRESS_H
#define SMRF_SERVER_ADDRESS_H

#include "core/stereomrf.h"

#include <sys/socket.h>

#define SMRF_ADDRESS_BYTES 80

typedef struct {
    struct sockaddr_storage storage;
    socklen_t size;
} smrf_address_t;

/* HOST:PORT, with an IPv6 address in brackets. A host's name may take time to resolve. */
smrf_status_t smrf_address_parse(smrf_address_t *address, smrf_error_t *error, const char *text);

void smrf_address_format(char text[SMRF_ADDRESS_BYTES], const struct sockaddr *address);
bool smrf_address_is_loopback(const smrf_address_t *address);

#endif
