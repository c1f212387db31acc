/* A request from its headers to its end. The library calls the handler once for the headers, once
 * for each piece of the body, once at its end, and again after each resume. Whatever can be refused
 * from the headers is refused there, before the body costs anything. */
#include "core/base/clock.h"
#include "proto/bytes/json.h"
#include "server/access/access.h"
#include "server/access/origin.h"
#include "server/http/internal.h"
#include "server/http/router.h"
#include "server/metrics.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* For the log and the metrics, as nginx has them. */
#define STATUS_TOO_SLOW 408
#define STATUS_CLIENT_LEFT 499

static enum MHD_Result add_query_item(void *data, enum MHD_ValueKind kind, const char *name,
                                      const char *value)
{
    (void)kind;
    smrf_call_t *call = data;
    return smrf_target_add_query(&call->target, &call->error, name, value) ? MHD_NO : MHD_YES;
}

static void set_id(smrf_call_t *call)
{
    const char *given = smrf_exchange_header(&call->exchange, "X-Request-Id");
    if (given && smrf_name_is_valid(given))
        snprintf(call->id, sizeof call->id, "%s", given);
    else
        snprintf(call->id, sizeof call->id, "%016" PRIx64, call->http->next_id++);
}

static smrf_call_t *call_create(smrf_http_t *http, struct MHD_Connection *library, const char *url,
                                const char *method)
{
    smrf_connection_t *connection =
        MHD_get_connection_info(library, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
    smrf_call_t *call = connection ? calloc(1, sizeof *call) : NULL;
    if (!call)
        return NULL;
    call->http = http;
    call->connection = connection;
    call->library = library;
    call->start_ms = smrf_now_ms();
    snprintf(call->method, sizeof call->method, "%s", method);
    if (smrf_target_set_path(&call->target, &call->error, url) == SMRF_OK)
        MHD_get_connection_values(library, MHD_GET_ARGUMENT_KIND, add_query_item, call);
    call->exchange = (smrf_exchange_t){.server = http->server,
                                       .id = call->id,
                                       .client = call->client,
                                       .role = SMRF_ROLE_PUBLIC,
                                       .query = call->target.query,
                                       .query_count = call->target.query_count,
                                       .body = call->no_body,
                                       .cancel = &call->task.cancel};
    set_id(call);
    uv_timer_init(http->server->loop, &call->timer);
    call->timer.data = call;
    connection->call = call;
    http->load.requests++;
    return call;
}

static smrf_status_t fail_unmatched(smrf_call_t *call, smrf_error_t *error,
                                    const smrf_match_t *match)
{
    if (!match->module)
        return smrf_fail(error, SMRF_NOT_FOUND, "unknown_route",
                         "there is no route %.200s; /openapi.json lists them", call->target.path);
    smrf_reply_header(&call->exchange, "Allow", "%s", match->allowed);
    return smrf_fail(error, SMRF_NOT_ALLOWED, "method_not_allowed", "%.200s takes %s, not %s",
                     call->target.path, match->allowed, call->method);
}

static smrf_status_t check_capacity(const smrf_call_t *call, smrf_error_t *error)
{
    const smrf_server_t *server = call->exchange.server;
    const smrf_place_t place = call->exchange.route->place;

    /* A drain waits for the results that worker nodes bring. */
    if (atomic_load(&server->draining) && call->exchange.route->role != SMRF_ROLE_NODE)
        return smrf_fail(error, SMRF_BUSY, "draining", "the daemon is shutting down");
    if (call->http->load.connections > call->http->max_connections)
        return smrf_fail(error, SMRF_BUSY, "too_many_connections",
                         "all %d connections are at work; try again shortly",
                         call->http->max_connections);
    if (place != SMRF_ON_LOOP && !smrf_queue_has_room(server->queues[place], call->client,
                                                      call->http->arriving.count[place]))
        return smrf_fail_queue_full(error);
    return SMRF_OK;
}

static bool is_open(const smrf_route_t *route)
{
    return route && route->role == SMRF_ROLE_PUBLIC;
}

static smrf_status_t admit(smrf_call_t *call, smrf_error_t *error, const smrf_match_t *match)
{
    smrf_exchange_t *exchange = &call->exchange;
    smrf_status_t status = smrf_origin_check(exchange, error);
    if (status == SMRF_OK && !is_open(exchange->route))
        status = smrf_access_admit(call->client, exchange, error);
    if (status != SMRF_OK)
        return status;
    if (!exchange->route)
        return fail_unmatched(call, error, match);
    status = smrf_body_admit(call, error);
    if (status != SMRF_OK || is_open(exchange->route))
        return status;
    status = check_capacity(call, error);
    if (status == SMRF_OK)
        smrf_body_expect(call);
    return status;
}

static smrf_match_t find_route(smrf_call_t *call)
{
    smrf_exchange_t *exchange = &call->exchange;
    smrf_match_t match = smrf_router_find(exchange->server, call->method, &call->target);
    if (strcmp(call->method, "OPTIONS") == 0 && smrf_exchange_header(exchange, "Origin"))
        match = (smrf_match_t){.route = &smrf_preflight_route};
    exchange->route = match.route;
    exchange->state = match.module ? smrf_server_state(exchange->server, match.module) : NULL;
    call->module = match.module;
    return match;
}

static smrf_status_t refresh_tokens(smrf_exchange_t *exchange, smrf_error_t *error)
{
    (void)error;
    smrf_access_refresh(exchange->server->access);
    return SMRF_OK;
}

static bool has_body(const smrf_exchange_t *exchange)
{
    const char *length = smrf_exchange_header(exchange, "Content-Length");
    return (length && strcmp(length, "0") != 0) ||
           smrf_exchange_header(exchange, "Transfer-Encoding");
}

static enum MHD_Result take_headers(smrf_call_t *call)
{
    const smrf_server_t *server = call->exchange.server;
    const smrf_match_t match = find_route(call);
    if (!is_open(match.route) && !call->tokens_checked && call->error.status == SMRF_OK &&
        !smrf_access_is_current(server->access, server->queues[SMRF_ON_DISK])) {
        call->tokens_checked = true;
        smrf_steps_start(call, SMRF_ON_DISK, refresh_tokens);
        if (call->suspended)
            return MHD_YES;
    }
    if (call->error.status == SMRF_OK)
        call->error.status = admit(call, &call->error, &match);
    call->phase = SMRF_CALL_READING;
    smrf_connection_enter(call->connection, SMRF_CONNECTION_READING);

    /* A reply at this point closes the connection, so a request with no body gets it later. */
    if (call->error.status == SMRF_OK || !has_body(&call->exchange))
        return MHD_YES;
    call->connection->must_linger = true;
    return smrf_reply_send(call);
}

static enum MHD_Result take_piece(smrf_call_t *call, const char *data, size_t size)
{
    call->received_bytes += size;
    smrf_connection_hear(call->connection, size);
    if (call->error.status == SMRF_OK)
        call->error.status = smrf_body_append(call, &call->error, data, size);
    if (call->error.status == SMRF_OK)
        return MHD_YES;

    smrf_body_release(call, 0);
    /* Under TLS only the library can write, and it waits for the body's end. */
    if (call->http->tls)
        return call->received_bytes / 4 <= call->body_limit ? MHD_YES : MHD_NO;
    call->connection->must_linger = true;
    smrf_reply_interrupt(call);
    return MHD_NO;
}

enum MHD_Result smrf_intake_handle(void *http, struct MHD_Connection *library, const char *url,
                                   const char *method, const char *version, const char *data,
                                   size_t *size, void **state)
{
    (void)version;
    if (!*state)
        *state = call_create(http, library, url, method);
    smrf_call_t *call = *state;
    if (!call)
        return MHD_NO;
    if (call->phase == SMRF_CALL_NEW)
        return take_headers(call);
    if (*size) {
        const size_t count = *size;
        *size = 0;
        return take_piece(call, data, count);
    }
    if (call->phase == SMRF_CALL_READING && call->error.status == SMRF_OK) {
        call->phase = SMRF_CALL_STEPPING;
        smrf_body_end(call);
        smrf_steps_start(call, call->exchange.route->place, call->exchange.route->step);
    }
    return call->suspended ? MHD_YES : smrf_reply_send(call);
}

static int outcome(const smrf_call_t *call)
{
    if (call->phase != SMRF_CALL_REPLIED)
        return call->connection->timed_out ? STATUS_TOO_SLOW : STATUS_CLIENT_LEFT;
    return call->client_left && call->error.status == SMRF_CANCELLED ? STATUS_CLIENT_LEFT
                                                                     : call->status;
}

/* The query and the headers stay out of the log: they may hold secrets. */
static void report(const smrf_call_t *call)
{
    const smrf_exchange_t *exchange = &call->exchange;
    const int status = outcome(call);
    const double ms = smrf_now_ms() - call->start_ms;
    const bool failed = call->error.status != SMRF_OK;
    const char *code = failed ? call->error.code : NULL;
    smrf_metrics_request(exchange->server->metrics, exchange->route, status, code, ms);

    const bool our_fault =
        status == MHD_HTTP_INTERNAL_SERVER_ERROR || status == MHD_HTTP_INSUFFICIENT_STORAGE;
    char peer[SMRF_ADDRESS_BYTES];
    smrf_address_format(
        peer,
        MHD_get_connection_info(call->library, MHD_CONNECTION_INFO_CLIENT_ADDRESS)->client_addr);
    smrf_log_object(our_fault ? SMRF_LOG_ERROR : SMRF_LOG_INFO, "request",
                    json_pack("{ss so so si ss* so* ss* ss sI sI sf sf}", "id", call->id, "method",
                              smrf_json_text(call->method), "path",
                              smrf_json_text(call->target.path ? call->target.path : ""), "status",
                              status, "code", code, "detail",
                              our_fault && failed ? smrf_json_text(call->error.detail) : NULL,
                              "client", *call->client ? call->client : NULL, "peer", peer,
                              "bytes_in", (json_int_t)call->received_bytes, "bytes_out",
                              (json_int_t)call->reply_size, "queue_ms", exchange->queue_ms, "ms",
                              ms));
}

static void call_free(uv_handle_t *timer)
{
    free(timer->data);
}

void smrf_intake_end(void *http, struct MHD_Connection *library, void **state,
                     enum MHD_RequestTerminationCode how)
{
    (void)library;
    smrf_call_t *call = *state;
    if (!call)
        return;
    *state = NULL;
    call->connection->timed_out |= how == MHD_REQUEST_TERMINATED_TIMEOUT_REACHED;
    report(call);
    smrf_steps_unwatch(call);
    if (call->exchange.release)
        call->exchange.release(call->exchange.data);
    smrf_body_release(call, 0);
    smrf_reply_clear(call);
    smrf_buffer_release(&call->headers);
    call->connection->call = NULL;
    smrf_connection_enter(call->connection, SMRF_CONNECTION_IDLE);
    ((smrf_http_t *)http)->load.requests--;
    uv_close((uv_handle_t *)&call->timer, call_free);
}
