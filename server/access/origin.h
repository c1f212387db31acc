/* Where a request comes from. Without tokens, being on this machine is the only credential, so
 * whatever a proxy or another site's page may have sent is refused. With or without them, only the
 * pages in cors-origins may read replies. */
#ifndef SMRF_ACCESS_ORIGIN_H
#define SMRF_ACCESS_ORIGIN_H

#include "server/exchange.h"

/* Also adds the CORS headers to the reply. */
smrf_status_t smrf_origin_check(smrf_exchange_t *exchange, smrf_error_t *error);

/* Whether the setting cors-origins is well formed. */
smrf_status_t smrf_origin_check_list(smrf_error_t *error, const char *list);

/* Answers a browser's OPTIONS, for any path. */
extern const smrf_route_t smrf_preflight_route;

#endif
