#include "proto/api/problem.h"

#include "proto/bytes/json.h"

static const struct {
    int status;
    const char *title;
} replies[] = {
    [SMRF_OK] = {200, "OK"},
    [SMRF_MALFORMED] = {400, "Bad Request"},
    [SMRF_UNAUTHORIZED] = {401, "Unauthorized"},
    [SMRF_FORBIDDEN] = {403, "Forbidden"},
    [SMRF_NOT_FOUND] = {404, "Not Found"},
    [SMRF_NOT_ALLOWED] = {405, "Method Not Allowed"},
    [SMRF_CONFLICT] = {409, "Conflict"},
    [SMRF_STALE] = {412, "Precondition Failed"},
    [SMRF_PRECONDITION_MISSING] = {428, "Precondition Required"},
    [SMRF_TOO_LARGE] = {413, "Content Too Large"},
    [SMRF_UNSUPPORTED] = {415, "Unsupported Media Type"},
    [SMRF_UNUSABLE] = {422, "Unprocessable Content"},
    [SMRF_RATE_LIMITED] = {429, "Too Many Requests"},
    [SMRF_BUSY] = {503, "Service Unavailable"},
    [SMRF_TIMED_OUT] = {504, "Gateway Timeout"},
    [SMRF_CANCELLED] = {503, "Service Unavailable"},
    [SMRF_UPSTREAM] = {502, "Bad Gateway"},
    [SMRF_NO_MEMORY] = {503, "Service Unavailable"},
    [SMRF_NO_SPACE] = {507, "Insufficient Storage"},
    [SMRF_INTERNAL] = {500, "Internal Server Error"},
};

int smrf_http_status(smrf_status_t status)
{
    return replies[status].status;
}

void smrf_problem_write(smrf_buffer_t *out, const smrf_error_t *error)
{
    smrf_json_write(out,
                    json_pack("{ss ss si ss so}", "type", "about:blank", "title",
                              replies[error->status].title, "status", replies[error->status].status,
                              "code", error->code, "detail", smrf_json_text(error->detail)));
    smrf_buffer_puts(out, "\n");
}
