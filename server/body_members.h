#ifndef SMRF_SERVER_BODY_MEMBERS_H
#define SMRF_SERVER_BODY_MEMBERS_H

#include "server/exchange.h"

/* Reads a route's options into a struct through its table, defaults first: those of the query, and
 * the members of a body that is a JSON object or is empty. A member that is null keeps its default,
 * and an unknown one is an error. */
smrf_status_t smrf_exchange_members(const smrf_exchange_t *exchange, smrf_error_t *error,
                                    const smrf_field_t *table, void *target);

#endif
