/* A worker's calls straight to a gateway, over HTTP. Passing a frame on costs the broker a third of
 * what computing it costs the worker, so a gateway that can be reached says where in its tickets,
 * whose body is then "KEY URL". */
#ifndef SMRF_SERVER_CLUSTER_HTTP_RPC_H
#define SMRF_SERVER_CLUSTER_HTTP_RPC_H

#include "host/settings.h"
#include "proto/api/parts.h"

#include <curl/curl.h>

#define SMRF_HTTP_RPC_PATH "/v1/cluster/calls"
#define SMRF_HTTP_RPC_TYPE "application/octet-stream"

/* One thread's end. Zero-initialise and set settings. */
typedef struct {
    const smrf_settings_t *settings;
    CURL *curl;
    bool usable, failing;
} smrf_http_rpc_t;

/* Tries the settings gateway-url and gateway-ca. */
smrf_status_t smrf_http_rpc_check(smrf_error_t *error, const smrf_settings_t *settings);

/* Turns to the gateway of a ticket. */
void smrf_http_rpc_set_target(smrf_http_rpc_t *rpc, smrf_bytes_t ticket);

/* False where the ticket names no URL, or the call failed: it is then to go through NATS. */
bool smrf_http_rpc_call(smrf_buffer_t *answer, smrf_http_rpc_t *rpc, smrf_bytes_t pack);

void smrf_http_rpc_close(smrf_http_rpc_t *rpc);

#endif
