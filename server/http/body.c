/* Request bodies, and the budget (buffer-mb) that they share with replies not yet sent. A body is
 * charged for the memory that it holds. What it announces counts only briefly and under overload
 * (smrf_arriving_t), so clients that stall cannot book the budget. No token may hold more than
 * half.
 */
#include "core/base/clock.h"
#include "server/http/internal.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define TALLY_MS 250 /* after which the count of arriving bodies starts afresh */

static size_t budget_bytes(const smrf_call_t *call)
{
    return (size_t)call->exchange.server->settings->buffer_mb << 20;
}

static size_t *client_bytes(const smrf_call_t *call)
{
    unsigned hash = 0;
    for (const char *c = call->client; *c; c++)
        hash = 31 * hash + (unsigned char)*c;
    return &call->http->client_bytes[hash % SMRF_CLIENT_BUCKETS];
}

static void set_charge(smrf_call_t *call, size_t bytes)
{
    *client_bytes(call) += bytes - call->charged_bytes;
    call->http->load.buffered_bytes += bytes - call->charged_bytes;
    call->charged_bytes = bytes;
}

static smrf_status_t check_room(const smrf_call_t *call, smrf_error_t *error, size_t bytes,
                                size_t arriving)
{
    const size_t more = bytes - call->charged_bytes;
    if (call->http->load.buffered_bytes + arriving + more <= budget_bytes(call) &&
        (!*call->client || *client_bytes(call) + more <= budget_bytes(call) / 2))
        return SMRF_OK;
    return smrf_fail(error, SMRF_BUSY, "buffers_full",
                     "requests in progress fill the daemon's buffer-mb of %zu, or this token's "
                     "half of it; try again shortly",
                     budget_bytes(call) >> 20);
}

static smrf_status_t check_size(const smrf_call_t *call, smrf_error_t *error, size_t bytes)
{
    if (bytes <= call->body_limit)
        return SMRF_OK;
    return smrf_fail(error, SMRF_TOO_LARGE, "body_too_large",
                     "the body has %s%zu bytes, and this route's limit is %zu (%zu MB)",
                     call->stated_bytes ? "" : "at least ", bytes, call->body_limit,
                     call->body_limit >> 20);
}

static bool is_kept(const smrf_call_t *call)
{
    const smrf_route_t *route = call->exchange.route;
    return route->body == SMRF_BODY_SMALL || route->body == SMRF_BODY_LARGE;
}

smrf_status_t smrf_body_admit(smrf_call_t *call, smrf_error_t *error)
{
    const smrf_exchange_t *exchange = &call->exchange;
    const char *coding = smrf_exchange_header(exchange, "Transfer-Encoding");
    const char *length = smrf_exchange_header(exchange, "Content-Length");
    if (coding && (length || strcasecmp(coding, "chunked") != 0))
        return smrf_fail(error, SMRF_MALFORMED, "bad_framing",
                         "send either Content-Length or Transfer-Encoding: chunked");

    const char *encoding = smrf_exchange_header(exchange, "Content-Encoding");
    if (encoding && strcasecmp(encoding, "identity") != 0 && is_kept(call) &&
        !call->module->inflates)
        return smrf_fail(error, SMRF_UNSUPPORTED, "unsupported_encoding",
                         "Content-Encoding is \"%.80s\"; send this body uncompressed", encoding);

    const smrf_body_t kind = exchange->route->body;
    const size_t large = (size_t)exchange->server->settings->max_body_mb << 20;
    const bool is_large = kind == SMRF_BODY_LARGE || kind == SMRF_BODY_IGNORED;
    call->body_limit = is_large || large < SMRF_SMALL_BODY_BYTES ? large : SMRF_SMALL_BODY_BYTES;
    call->stated_bytes = length ? strtoull(length, NULL, 10) : 0;
    const smrf_status_t status = check_size(call, error, call->stated_bytes);
    if (status != SMRF_OK || exchange->route->role == SMRF_ROLE_PUBLIC)
        return status;
    smrf_http_t *http = call->http;
    if (smrf_now_ms() > http->arriving.until_ms)
        http->arriving = (smrf_arriving_t){.until_ms = smrf_now_ms() + TALLY_MS};
    const bool crowded = http->load.buffered_bytes > budget_bytes(call) / 2;
    if (!is_kept(call) || !call->stated_bytes)
        return check_room(call, error, 0, 0);
    return check_room(call, error, call->stated_bytes, crowded ? http->arriving.bytes : 0);
}

void smrf_body_expect(smrf_call_t *call)
{
    smrf_arriving_t *arriving = &call->http->arriving;
    if (!is_kept(call))
        return;
    arriving->count[call->exchange.route->place]++;
    arriving->bytes += call->stated_bytes;
    call->arriving_until_ms = arriving->until_ms;
}

void smrf_body_end(smrf_call_t *call)
{
    smrf_arriving_t *arriving = &call->http->arriving;
    if (call->arriving_until_ms && call->arriving_until_ms == arriving->until_ms) {
        arriving->count[call->exchange.route->place]--;
        arriving->bytes -= call->stated_bytes;
    }
    call->arriving_until_ms = 0;
}

/* While memory is plentiful a body gets its stated size at once, and is never moved. */
static size_t next_capacity(const smrf_call_t *call, size_t needed)
{
    const size_t most = call->stated_bytes ? call->stated_bytes : call->body_limit;
    if (call->stated_bytes && call->http->load.buffered_bytes + most <= budget_bytes(call) / 4)
        return most;
    const size_t grown = needed + needed / 2;
    return grown < most ? grown : most;
}

static smrf_status_t grow(smrf_call_t *call, smrf_error_t *error, size_t needed)
{
    const size_t capacity = next_capacity(call, needed);
    const smrf_status_t status = check_room(call, error, capacity, 0);
    if (status != SMRF_OK)
        return status;
    uint8_t *body =
        smrf_bytes_resize(call->body_capacity ? call->exchange.body : NULL, capacity + 1);
    if (!body)
        return smrf_fail_memory(error);
    call->exchange.body = body;
    call->body_capacity = capacity;
    set_charge(call, capacity);
    return SMRF_OK;
}

smrf_status_t smrf_body_append(smrf_call_t *call, smrf_error_t *error, const char *data,
                               size_t size)
{
    smrf_exchange_t *exchange = &call->exchange;
    smrf_status_t status = check_size(call, error, call->received_bytes);
    if (status != SMRF_OK || !is_kept(call))
        return status;
    if (exchange->body_size + size > call->body_capacity)
        status = grow(call, error, exchange->body_size + size);
    if (status != SMRF_OK)
        return status;
    memcpy(exchange->body + exchange->body_size, data, size);
    exchange->body_size += size;
    exchange->body[exchange->body_size] = 0;
    return SMRF_OK;
}

void smrf_body_release(smrf_call_t *call, size_t reply_size)
{
    smrf_body_end(call);
    if (call->body_capacity)
        free(call->exchange.body);
    call->exchange.body = call->no_body;
    call->exchange.body_size = call->body_capacity = 0;
    set_charge(call, reply_size);
}
