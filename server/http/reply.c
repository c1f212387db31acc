#include "proto/api/problem.h"
#include "proto/bytes/json.h"
#include "proto/bytes/text.h"
#include "server/http/internal.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

void smrf_reply_clear(smrf_call_t *call)
{
    free(call->owned_reply);
    call->owned_reply = NULL;
    smrf_download_end(call);
}

smrf_status_t smrf_reply_static(smrf_exchange_t *exchange, int status, const char *type,
                                const void *data, size_t size)
{
    smrf_call_t *call = smrf_call_of(exchange);
    smrf_reply_clear(call);
    call->status = status;
    call->type = type;
    call->reply = data;
    call->reply_size = size;
    return SMRF_OK;
}

smrf_status_t smrf_reply_take(smrf_exchange_t *exchange, int status, const char *type, void *data,
                              size_t size)
{
    smrf_reply_static(exchange, status, type, data, size);
    smrf_call_of(exchange)->owned_reply = data;
    return SMRF_OK;
}

smrf_status_t smrf_reply_buffer(smrf_exchange_t *exchange, smrf_error_t *error, int status,
                                const char *type, smrf_buffer_t *buffer)
{
    if (buffer->failed) {
        smrf_buffer_release(buffer);
        return smrf_fail_memory(error);
    }
    smrf_reply_take(exchange, status, type, buffer->data, buffer->size);
    *buffer = (smrf_buffer_t){0};
    return SMRF_OK;
}

smrf_status_t smrf_reply_json(smrf_exchange_t *exchange, smrf_error_t *error, int status,
                              json_t *value)
{
    smrf_buffer_t text = {0};
    smrf_json_write(&text, value);
    smrf_buffer_puts(&text, "\n");
    return smrf_reply_buffer(exchange, error, status, SMRF_JSON_TYPE, &text);
}

void smrf_reply_header(smrf_exchange_t *exchange, const char *name, const char *format, ...)
{
    char value[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(value, sizeof value, format, arguments);
    va_end(arguments);
    smrf_text_make_printable(value);
    smrf_buffer_t *headers = &smrf_call_of(exchange)->headers;
    smrf_buffer_append(headers, name, strlen(name) + 1);
    smrf_buffer_append(headers, value, strlen(value) + 1);
}

static const char *after(const char *text)
{
    return text + strlen(text) + 1;
}

/* The header after previous, or with NULL the first; NULL at the end. Its value follows it. */
static const char *next_header(const smrf_call_t *call, const char *previous)
{
    const char *start = (const char *)call->headers.data;
    const char *name = previous ? after(after(previous)) : start;
    return start && name < start + call->headers.size ? name : NULL;
}

static void default_header(smrf_call_t *call, const char *name, const char *value)
{
    if (call->headers.failed)
        return;
    for (const char *set = next_header(call, NULL); set; set = next_header(call, set))
        if (strcasecmp(set, name) == 0)
            return;
    smrf_reply_header(&call->exchange, name, "%s", value);
}

static void write_error(smrf_call_t *call)
{
    const int status = smrf_http_status(call->error.status);
    smrf_reply_static(&call->exchange, status, NULL, NULL, 0);
    if (call->module && call->module->reply_error) {
        call->module->reply_error(&call->exchange, status, &call->error);
        return;
    }
    smrf_buffer_t text = {0};
    smrf_error_t ignored;
    smrf_problem_write(&text, &call->error);
    smrf_reply_buffer(&call->exchange, &ignored, status, SMRF_PROBLEM_TYPE, &text);
}

/* Settles the status, the body and the headers. False when memory ran out. */
static bool finish(smrf_call_t *call)
{
    if (call->error.status == SMRF_OK && !call->status)
        smrf_error_set(&call->error, SMRF_INTERNAL, "no_reply", "the route gave no reply");
    if (call->error.status != SMRF_OK)
        write_error(call);
    if (call->type)
        default_header(call, "Content-Type", call->type);
    if (call->status == MHD_HTTP_SERVICE_UNAVAILABLE)
        default_header(call, "Retry-After", "1");
    if (call->status == MHD_HTTP_INSUFFICIENT_STORAGE)
        default_header(call, "Retry-After", "30");
    if (call->connection->must_linger || atomic_load(&call->exchange.server->draining))
        default_header(call, "Connection", "close");
    default_header(call, "Cache-Control", "no-store");
    default_header(call, "X-Content-Type-Options", "nosniff");
    default_header(call, "X-Request-Id", call->id);

    call->phase = SMRF_CALL_REPLIED;
    smrf_body_release(call, call->owned_reply ? call->reply_size : 0);
    smrf_connection_send(call->connection, call->reply_size);
    return !call->headers.failed;
}

/* The library has done with our bytes by the time that it reports the request's end. */
static struct MHD_Response *create_response(smrf_call_t *call)
{
    if (call->download)
        return smrf_download_response(call);
    return MHD_create_response_from_buffer(call->reply_size, (void *)call->reply,
                                           MHD_RESPMEM_PERSISTENT);
}

enum MHD_Result smrf_reply_send(smrf_call_t *call)
{
    if (call->phase == SMRF_CALL_REPLIED || !finish(call))
        return MHD_NO;
    struct MHD_Response *response = create_response(call);
    if (!response)
        return MHD_NO;
    for (const char *name = next_header(call, NULL); name; name = next_header(call, name))
        MHD_add_response_header(response, name, after(name));
    const enum MHD_Result queued =
        MHD_queue_response(call->library, (unsigned)call->status, response);
    MHD_destroy_response(response);
    return queued;
}

void smrf_reply_interrupt(smrf_call_t *call)
{
    if (!finish(call))
        return;
    smrf_buffer_t text = {0};
    smrf_buffer_printf(&text, "HTTP/1.1 %d %s\r\n", call->status,
                       MHD_get_reason_phrase_for((unsigned)call->status));
    for (const char *name = next_header(call, NULL); name; name = next_header(call, name))
        smrf_buffer_printf(&text, "%s: %s\r\n", name, after(name));
    smrf_buffer_printf(&text, "Content-Length: %zu\r\n\r\n", call->reply_size);
    smrf_buffer_append(&text, call->reply, call->reply_size);
    if (!text.failed)
        send(call->connection->socket, text.data, text.size, MSG_NOSIGNAL | MSG_DONTWAIT);
    smrf_buffer_release(&text);
}
