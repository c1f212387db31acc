#include "clients/cli/upload/remote.h"

#include "clients/cli/common/flags.h"
#include "clients/cli/upload/journal.h"

#include <math.h>
#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define FIRST_PAUSE_MS 250
#define LONGEST_PAUSE_MS 30e3
#define LONGEST_RETRY_AFTER_S 3600
#define CONNECT_TIMEOUT_S 20L
#define STALL_S 60L /* with less than a byte a second; a slow link gets all the time it needs */
#define MAX_REPLY_BYTES ((size_t)1 << 20)
#define MAX_TOKEN_BYTES 1024
#define SERVER_FAULTS 5 /* after which the frame, not the daemon, is taken for the cause */

void smrf_sleep_ms(double ms)
{
    const int64_t us = ms > 0 ? (int64_t)(1e3 * ms) : 0;
    nanosleep(&(struct timespec){us / 1000000, us % 1000000 * 1000}, NULL);
}

static size_t collect(char *data, size_t size, size_t count, void *body)
{
    smrf_buffer_t *out = body;
    smrf_buffer_append(out, data, size * count);
    return out->failed || out->size > MAX_REPLY_BYTES ? 0 : size * count;
}

static size_t note_location(char *data, size_t size, size_t count, void *argument)
{
    smrf_remote_t *remote = argument;
    smrf_bytes_t value = {(const uint8_t *)data, size * count};
    if (smrf_bytes_are(smrf_bytes_split(&value, ':'), "Location")) {
        value = smrf_bytes_trim(value);
        snprintf(remote->location, sizeof remote->location, "%.*s", (int)value.size,
                 (const char *)value.data);
    }
    return size * count;
}

/* The file is read for each call, so a token can be replaced without a restart. */
static smrf_status_t set_token(smrf_remote_t *remote, smrf_error_t *error)
{
    smrf_buffer_t file = {0};
    const char *variable = getenv("STEREOMRF_TOKEN");
    smrf_status_t status = SMRF_OK;
    if (*remote->token_file)
        status = smrf_file_read(&file, error, remote->token_file, MAX_TOKEN_BYTES);
    smrf_bytes_t text =
        *remote->token_file || !variable ? smrf_buffer_bytes(&file) : smrf_bytes_of(variable);
    text = smrf_bytes_text(text);
    char token[MAX_TOKEN_BYTES + 1] = "";
    if (text.size)
        snprintf(token, sizeof token, "%.*s", (int)text.size, (const char *)text.data);
    if (status == SMRF_OK && (strlen(token) != text.size || strpbrk(token, " \t\r\n")))
        status = smrf_fail(error, SMRF_UNAUTHORIZED, "bad_token",
                           "%s must hold a token as one word of plain text, and nothing else",
                           *remote->token_file ? remote->token_file : "STEREOMRF_TOKEN");
    if (status == SMRF_OK && *token) {
        curl_easy_setopt(remote->curl, CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
        curl_easy_setopt(remote->curl, CURLOPT_XOAUTH2_BEARER, token);
    }
    smrf_buffer_release(&file);
    return status == SMRF_OK
               ? SMRF_OK
               : smrf_fail(error, SMRF_UNAUTHORIZED, error->code, "%s", error->detail);
}

smrf_status_t smrf_remote_open(smrf_remote_t *remote, smrf_error_t *error)
{
    if (curl_global_init(CURL_GLOBAL_DEFAULT) != CURLE_OK || !(remote->curl = curl_easy_init()))
        return smrf_fail_memory(error);
    CURL *curl = remote->curl;
    curl_easy_setopt(curl, CURLOPT_PROTOCOLS, (long)(CURLPROTO_HTTP | CURLPROTO_HTTPS));
    curl_easy_setopt(curl, CURLOPT_USERAGENT, "stereomrf/" SMRF_VERSION);
    curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, CONNECT_TIMEOUT_S);
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, 1L);
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_TIME, STALL_S);
    curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, remote->curl_error);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, collect);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, &remote->body);
    curl_easy_setopt(curl, CURLOPT_HEADERFUNCTION, note_location);
    curl_easy_setopt(curl, CURLOPT_HEADERDATA, remote);
    if (*remote->ca_file)
        curl_easy_setopt(curl, CURLOPT_CAINFO, remote->ca_file);
    return set_token(remote, error);
}

void smrf_remote_close(smrf_remote_t *remote)
{
    if (!remote->curl)
        return;
    curl_easy_cleanup(remote->curl);
    curl_global_cleanup();
    smrf_buffer_release(&remote->body);
}

static bool fill_form(curl_mime *form, const smrf_parts_t *parts)
{
    for (int i = 0; i < parts->count; i++) {
        const smrf_part_t *item = &parts->items[i];
        curl_mimepart *part = curl_mime_addpart(form);
        if (curl_mime_name(part, item->name) || curl_mime_filename(part, item->filename) ||
            curl_mime_data(part, (const char *)item->bytes.data, item->bytes.size))
            return false;
    }
    return true;
}

static CURLcode perform(smrf_remote_t *remote, const smrf_remote_call_t *call)
{
    CURL *curl = remote->curl;
    smrf_buffer_t url = {0};
    smrf_buffer_printf(&url, "%s%s", remote->url, call->path);
    char key[128];
    snprintf(key, sizeof key, "Idempotency-Key: %s", call->key ? call->key : "");
    struct curl_slist *headers = call->key ? curl_slist_append(NULL, key) : NULL;
    curl_mime *form = call->parts ? curl_mime_init(curl) : NULL;

    CURLcode code = CURLE_OUT_OF_MEMORY;
    *remote->curl_error = *remote->location = 0;
    smrf_buffer_clear(&remote->body);
    if (!url.failed && (headers || !call->key) && (!call->parts || fill_form(form, call->parts))) {
        curl_easy_setopt(curl, CURLOPT_URL, url.data);
        curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers);
        if (form)
            curl_easy_setopt(curl, CURLOPT_MIMEPOST, form);
        else if (call->post)
            curl_easy_setopt(curl, CURLOPT_POSTFIELDS, "");
        else
            curl_easy_setopt(curl, CURLOPT_HTTPGET, 1L);
        code = curl_easy_perform(curl);
    }
    curl_easy_setopt(curl, CURLOPT_MIMEPOST, NULL);
    curl_mime_free(form);
    curl_slist_free_all(headers);
    smrf_buffer_release(&url);
    return code;
}

static bool is_job_id(const char *id)
{
    return id && strlen(id) == SMRF_DIGEST_LENGTH && !id[strspn(id, "0123456789abcdef")];
}

/* Our keys cover all of a frame but its time and its files' names, so a conflict means that the
 * daemon has the frame. */
static json_t *conflicting_job(const smrf_remote_t *remote)
{
    const char *slash = strrchr(remote->location, '/');
    return slash && is_job_id(slash + 1) ? json_pack("{ss}", "id", slash + 1) : NULL;
}

static bool is_answer(const json_t *reply, const smrf_remote_call_t *call)
{
    return is_job_id(json_string_value(json_object_get(reply, "id"))) ||
           (!call->post && json_is_array(json_object_get(reply, "inputs")));
}

/* SMRF_BUSY and SMRF_INTERNAL may pass by themselves; SMRF_UNAUTHORIZED and SMRF_UPSTREAM need a
 * person. Only the daemon's own JSON is believed, not a captive portal's 200 or a proxy's 404. */
static smrf_status_t judge(json_t **answer, smrf_error_t *error, smrf_remote_t *remote,
                           const smrf_remote_call_t *call, json_t *reply)
{
    long http = 0;
    curl_easy_getinfo(remote->curl, CURLINFO_RESPONSE_CODE, &http);
    const char *code = json_string_value(json_object_get(reply, "code"));
    const char *detail = json_string_value(json_object_get(reply, "detail"));
    if (http / 100 == 2 && is_answer(reply, call))
        *answer = json_incref(reply);
    else if (code && strcmp(code, "idempotency_conflict") == 0)
        *answer = conflicting_job(remote);
    if (*answer)
        return SMRF_OK;

    smrf_status_t status = SMRF_UPSTREAM;
    if (code && strcmp(code, "job_damaged") == 0)
        status = SMRF_STALE;
    else if (http == 408 || http == 429 || http >= 500)
        status = http == 500 ? SMRF_INTERNAL : SMRF_BUSY;
    else if (http == 401 || http == 403)
        status = SMRF_UNAUTHORIZED;
    else if (code && strcmp(code, "unknown_job") == 0)
        status = SMRF_NOT_FOUND;
    else if (http == 413 || (http >= 400 && code))
        status = SMRF_UNUSABLE;
    return smrf_fail(error, status, "upload_failed", "HTTP %ld: %s%s", http,
                     detail ? detail : "the answer is not from stereomrfd",
                     http == 401 ? " (give --token-file or STEREOMRF_TOKEN)" : "");
}

static smrf_status_t try_once(json_t **answer, smrf_error_t *error, smrf_remote_t *remote,
                              const smrf_remote_call_t *call)
{
    smrf_status_t status = set_token(remote, error);
    if (status != SMRF_OK)
        return status;
    const CURLcode code = perform(remote, call);
    const bool lasting = code == CURLE_URL_MALFORMAT || code == CURLE_UNSUPPORTED_PROTOCOL ||
                         code == CURLE_PEER_FAILED_VERIFICATION || code == CURLE_SSL_CACERT_BADFILE;
    if (code != CURLE_OK)
        return smrf_fail(error, lasting ? SMRF_UPSTREAM : SMRF_BUSY, "upload_failed", "%s",
                         *remote->curl_error ? remote->curl_error : curl_easy_strerror(code));
    json_t *reply = NULL;
    smrf_json_parse(&reply, error, "the reply", smrf_buffer_bytes(&remote->body));
    status = judge(answer, error, remote, call, reply);
    json_decref(reply);
    return status;
}

/* The random part comes on top of Retry-After, or a whole fleet would return in the same second. */
static double pause_ms(const smrf_remote_t *remote, int failures)
{
    curl_off_t asked_s = 0;
    curl_easy_getinfo(remote->curl, CURLINFO_RETRY_AFTER, &asked_s);
    const double span_ms =
        fmin(ldexp(FIRST_PAUSE_MS, failures < 16 ? failures - 1 : 16), LONGEST_PAUSE_MS);
    const double least_ms = fmax(span_ms / 2, 1e3 * fmin((double)asked_s, LONGEST_RETRY_AFTER_S));
    return least_ms + randombytes_uniform((uint32_t)(span_ms / 2));
}

smrf_status_t smrf_remote_call(json_t **answer, smrf_error_t *error, smrf_remote_t *remote,
                               const smrf_remote_call_t *call)
{
    *answer = NULL;
    for (int failures = 1, faults = 0;; failures++) {
        const smrf_status_t status = try_once(answer, error, remote, call);
        if (status == SMRF_INTERNAL && ++faults == SERVER_FAULTS)
            return smrf_fail(error, SMRF_UNUSABLE, error->code, "%s", error->detail);
        const bool needs_person = status == SMRF_UNAUTHORIZED || status == SMRF_UPSTREAM;
        const bool passing =
            status == SMRF_BUSY || status == SMRF_INTERNAL || (needs_person && remote->patient);
        if (!passing || (remote->retries && failures > remote->retries))
            return status;
        const double ms = pause_ms(remote, failures);
        smrf_cli_say("stereomrf: %s; trying again in %.1f s", error->detail, ms / 1e3);
        smrf_sleep_ms(ms);
    }
}
