/* Redirects are followed here rather than by libcurl, so that every hop's host is checked and the
 * token goes to Label Studio alone. For the same reason no proxy is used. */
#include "server/adapters/label_studio_fetch.h"

#include "core/base/clock.h"
#include "proto/bytes/base64.h"
#include "proto/bytes/json.h"

#include <stdarg.h>
#include <string.h>

#define MAX_REDIRECTS 5
#define LOCAL_FILES "/data/local-files/"

typedef struct {
    smrf_ls_fetcher_t *fetcher;
    smrf_error_t *error;
    const char *what; /* starts each message */
    smrf_buffer_t *body;
    double deadline_ms;
    smrf_status_t status; /* set by a callback that stops the transfer */
    long http_status;
    bool from_studio; /* Label Studio gave that status, and not a host that it redirected to */
} transfer_t;

static size_t receive(char *data, size_t one, size_t size, void *user)
{
    transfer_t *transfer = user;
    smrf_ls_fetcher_t *fetcher = transfer->fetcher;
    const smrf_settings_t *settings = fetcher->settings;
    (void)one;
    fetcher->held += size;
    if (atomic_fetch_add(fetcher->held_by_all, size) + size > (size_t)settings->buffer_mb << 19)
        transfer->status = smrf_fail(transfer->error, SMRF_BUSY, "downloads_full",
                                     "downloaded images fill half of buffer-mb; try again shortly");
    if (transfer->body->size + size > (size_t)settings->max_body_mb << 20)
        transfer->status = smrf_fail(transfer->error, SMRF_TOO_LARGE, "image_too_large",
                                     "%s is larger than max-body-mb, %d MB", transfer->what,
                                     settings->max_body_mb);
    if (transfer->status == SMRF_OK) {
        smrf_buffer_append(transfer->body, data, size);
        transfer->status = smrf_buffer_check(transfer->body, transfer->error);
    }
    return transfer->status == SMRF_OK ? size : 0;
}

static int watch(void *user, curl_off_t to_get, curl_off_t got, curl_off_t to_send, curl_off_t sent)
{
    transfer_t *transfer = user;
    (void)to_get;
    (void)got;
    (void)to_send;
    (void)sent;
    if (*transfer->fetcher->cancel)
        transfer->status =
            smrf_fail(transfer->error, SMRF_CANCELLED, "cancelled", "the request was cancelled");
    return transfer->status != SMRF_OK;
}

/* One request, with one header or none. post is NULL for a GET. */
static smrf_status_t perform(transfer_t *transfer, const char *url, const char *header,
                             const char *post)
{
    CURL *curl = transfer->fetcher->curl;
    const double left_ms = transfer->deadline_ms - smrf_now_ms();
    struct curl_slist *headers = header ? curl_slist_append(NULL, header) : NULL;
    smrf_buffer_clear(transfer->body);
    curl_easy_reset(curl);
    curl_easy_setopt(curl, CURLOPT_URL, url);
    curl_easy_setopt(curl, CURLOPT_PROXY, "");
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(curl, CURLOPT_USERAGENT, "stereomrf/" SMRF_VERSION);
    curl_easy_setopt(curl, CURLOPT_TIMEOUT_MS, left_ms > 1 ? (long)left_ms : 1L);
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, receive);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, transfer);
    curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, watch);
    curl_easy_setopt(curl, CURLOPT_XFERINFODATA, transfer);
    curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
    if (post)
        curl_easy_setopt(curl, CURLOPT_POSTFIELDS, post);
    const CURLcode code = curl_easy_perform(curl);
    curl_slist_free_all(headers);
    curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &transfer->http_status);
    if (transfer->status != SMRF_OK)
        return transfer->status;
    if (code == CURLE_OPERATION_TIMEDOUT)
        return smrf_fail(transfer->error, SMRF_UPSTREAM, "fetch_timed_out",
                         "%s did not arrive within label-studio-timeout-s, %d s", transfer->what,
                         transfer->fetcher->settings->label_studio_timeout_s);
    if (code != CURLE_OK)
        return smrf_fail(transfer->error, SMRF_UPSTREAM, "fetch_failed", "cannot fetch %s: %s",
                         transfer->what, curl_easy_strerror(code));
    return SMRF_OK;
}

/* The claims of a JSON web token, or NULL for a legacy token. */
static json_t *claims_of(const char *token)
{
    smrf_bytes_t rest = smrf_bytes_of(token);
    smrf_bytes_split(&rest, '.');
    const smrf_bytes_t middle = smrf_bytes_split(&rest, '.');
    smrf_buffer_t text = {0};
    smrf_error_t ignored;
    json_t *claims = NULL;
    if (rest.size && smrf_base64_decode(&text, &ignored, "", middle) == SMRF_OK)
        smrf_json_parse(&claims, &ignored, "", smrf_buffer_bytes(&text));
    smrf_buffer_release(&text);
    return claims;
}

/* A personal access token is a refresh token. What it buys outlives any one call. */
static smrf_status_t refresh(transfer_t *transfer, const char *token)
{
    smrf_ls_fetcher_t *fetcher = transfer->fetcher;
    smrf_buffer_t url = {0}, post = {0};
    smrf_buffer_printf(&url, "%s/api/token/refresh/", fetcher->hosts->base);
    smrf_json_write(&post, json_pack("{ss}", "refresh", token));
    smrf_buffer_puts(&post, "");
    smrf_status_t status = url.failed || post.failed
                               ? smrf_fail_memory(transfer->error)
                               : perform(transfer, (const char *)url.data,
                                         "Content-Type: application/json", (const char *)post.data);
    smrf_buffer_release(&url);
    smrf_buffer_release(&post);
    if (status != SMRF_OK)
        return status;
    json_t *reply = NULL;
    smrf_json_parse(&reply, transfer->error, "", smrf_buffer_bytes(transfer->body));
    const char *access = json_string_value(json_object_get(reply, "access"));
    if (access && !strpbrk(access, "\r\n"))
        smrf_buffer_printf(&fetcher->authorization, "Authorization: Bearer %s", access);
    else
        status = smrf_fail(transfer->error, SMRF_UPSTREAM, "fetch_failed",
                           "Label Studio answered %ld and gave no access for label-studio-token; "
                           "has it been revoked?",
                           transfer->http_status);
    json_decref(reply);
    return status;
}

static smrf_status_t authorize(transfer_t *transfer)
{
    smrf_buffer_t *header = &transfer->fetcher->authorization;
    const char *token = transfer->fetcher->settings->label_studio_token;
    if (header->size || !*token)
        return SMRF_OK;
    json_t *claims = claims_of(token);
    const char *type = json_string_value(json_object_get(claims, "token_type"));
    smrf_status_t status = SMRF_OK;
    if (claims && !(type && strcmp(type, "access") == 0))
        status = refresh(transfer, token);
    else
        smrf_buffer_printf(header, "Authorization: %s %s", claims ? "Bearer" : "Token", token);
    json_decref(claims);
    return status == SMRF_OK ? smrf_buffer_check(header, transfer->error) : status;
}

/* Leaves url at the last hop. */
static smrf_status_t follow(transfer_t *transfer, smrf_buffer_t *url)
{
    smrf_ls_fetcher_t *fetcher = transfer->fetcher;
    for (int hop = 0; hop <= MAX_REDIRECTS; hop++) {
        bool is_studio = false;
        smrf_status_t status = smrf_buffer_check(url, transfer->error);
        if (status == SMRF_OK)
            status =
                smrf_ls_hosts_check(&is_studio, transfer->error, fetcher->hosts, (char *)url->data);
        if (status == SMRF_OK && is_studio)
            status = authorize(transfer);
        if (status == SMRF_OK)
            status = perform(transfer, (char *)url->data,
                             is_studio ? (char *)fetcher->authorization.data : NULL, NULL);
        transfer->from_studio = is_studio;
        char *next = NULL;
        if (status == SMRF_OK)
            curl_easy_getinfo(fetcher->curl, CURLINFO_REDIRECT_URL, &next);
        if (!next)
            return status;
        smrf_buffer_clear(url);
        smrf_buffer_puts(url, next);
    }
    return smrf_fail(transfer->error, SMRF_UPSTREAM, "fetch_failed",
                     "%s is behind more than %d redirects", transfer->what, MAX_REDIRECTS);
}

/* What to do about a refusal. Label Studio answers 401 to a token that it does not take, and keeps
 * 403 for what it will not serve. */
static const char *advice(const transfer_t *transfer, const char *value)
{
    const long code = transfer->http_status;
    if (!transfer->from_studio)
        return "";
    if (code == 401)
        return *transfer->fetcher->settings->label_studio_token
                   ? "; it does not take label-studio-token, which may have been revoked, or be a "
                     "legacy token while those are turned off"
                   : "; set label-studio-token";
    if (!strstr(value, LOCAL_FILES))
        return code == 403 ? "; the user of label-studio-token may not see this project" : "";
    if (code == 403)
        return "; start Label Studio with LOCAL_FILES_SERVING_ENABLED=true and "
               "LOCAL_FILES_DOCUMENT_ROOT";
    return code == 404
               ? "; the file must lie under LOCAL_FILES_DOCUMENT_ROOT, in a folder that the "
                 "project has as a Local files source storage"
               : "";
}

static smrf_status_t fetch(transfer_t *transfer, const char *value, long long task)
{
    if (strncmp(value, "data:", 5) == 0)
        return smrf_base64_decode(transfer->body, transfer->error, transfer->what,
                                  smrf_bytes_of(value));
    smrf_buffer_t url = {0};
    smrf_status_t status =
        smrf_ls_url_of(&url, transfer->error, transfer->fetcher->hosts, value, task);
    if (status == SMRF_OK)
        status = follow(transfer, &url);
    smrf_buffer_release(&url);
    if (status != SMRF_OK || transfer->http_status == 200)
        return status;
    return smrf_fail(transfer->error, SMRF_UPSTREAM, "fetch_failed",
                     "cannot fetch %s: %s answered %ld%s", transfer->what,
                     transfer->from_studio ? "Label Studio" : "its host", transfer->http_status,
                     advice(transfer, value));
}

static void drop_images(smrf_ls_fetcher_t *fetcher)
{
    for (int side = 0; side < 2; side++)
        smrf_buffer_release(&fetcher->images[side]);
    if (fetcher->held)
        atomic_fetch_sub(fetcher->held_by_all, fetcher->held);
    fetcher->held = 0;
}

static smrf_status_t fetch_into(smrf_ls_fetcher_t *fetcher, smrf_error_t *error, int side,
                                const char *what, const char *value, long long task)
{
    if (!fetcher->curl && !(fetcher->curl = curl_easy_init()))
        return smrf_fail_memory(error);
    transfer_t transfer = {
        .fetcher = fetcher,
        .error = error,
        .what = what,
        .body = &fetcher->images[side],
        .deadline_ms = smrf_now_ms() + 1e3 * fetcher->settings->label_studio_timeout_s,
    };
    return fetch(&transfer, value, task);
}

smrf_status_t smrf_ls_fetch_json(json_t **value, smrf_error_t *error, smrf_ls_fetcher_t *fetcher,
                                 const char *format, ...)
{
    if (!*fetcher->hosts->base)
        return smrf_fail(error, SMRF_UNUSABLE, "label_studio_unknown",
                         "set label-studio-url and label-studio-token, so that the daemon can ask "
                         "Label Studio for its annotations");
    char path[256] = "/api/";
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(path + strlen(path), sizeof path - strlen(path), format, arguments);
    va_end(arguments);
    drop_images(fetcher);
    smrf_buffer_release(
        &fetcher->authorization); /* a project's tasks may outlast an access token */
    const smrf_status_t status = fetch_into(fetcher, error, 0, path, path, 0);
    return status == SMRF_OK ? smrf_json_parse(value, error, "Label Studio's answer",
                                               smrf_buffer_bytes(&fetcher->images[0]))
                             : status;
}

smrf_status_t smrf_ls_fetch_pair(smrf_ls_fetcher_t *fetcher, smrf_error_t *error,
                                 const char *const values[2], long long task)
{
    drop_images(fetcher);
    smrf_status_t status = SMRF_OK;
    for (int side = 0; side < 2 && status == SMRF_OK; side++)
        status = fetch_into(fetcher, error, side, side ? "the right image" : "the left image",
                            values[side], task);
    return status;
}

void smrf_ls_fetcher_release(smrf_ls_fetcher_t *fetcher)
{
    drop_images(fetcher);
    smrf_buffer_release(&fetcher->authorization);
    curl_easy_cleanup(fetcher->curl);
    fetcher->curl = NULL;
}
