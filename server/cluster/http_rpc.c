#include "server/cluster/http_rpc.h"

#include "host/file.h"
#include "host/log.h"
#include "host/tokens.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define CONNECT_MS 2000L
#define PIECE_BYTES (512L << 10)

smrf_status_t smrf_http_rpc_check(smrf_error_t *error, const smrf_settings_t *settings)
{
    const char *url = settings->gateway_url, *ca = settings->gateway_ca;
    const bool web = !strncmp(url, "http://", 7) || !strncmp(url, "https://", 8);
    if (*url && (!web || strpbrk(url, " @?#")))
        return smrf_fail(error, SMRF_MALFORMED, "bad_setting",
                         "gateway-url must be a plain URL, such as https://gateway.example:8080");
    if (*ca && access(ca, R_OK) != 0)
        return smrf_fail_file(error, "read gateway-ca", ca);
    return SMRF_OK;
}

static size_t collect(char *data, size_t size, size_t count, void *answer)
{
    smrf_buffer_t *out = answer;
    smrf_buffer_append(out, data, size * count);
    return out->failed ? 0 : size * count;
}

static CURL *create_handle(const smrf_settings_t *settings)
{
    CURL *curl = curl_easy_init();
    if (!curl)
        return NULL;
    curl_easy_setopt(curl, CURLOPT_PROTOCOLS, (long)(CURLPROTO_HTTP | CURLPROTO_HTTPS));
    curl_easy_setopt(curl, CURLOPT_PROXY, "");
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(curl, CURLOPT_FAILONERROR, 1L);
    curl_easy_setopt(curl, CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
    curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT_MS, CONNECT_MS);
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, 1L);
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_TIME, (long)settings->cluster_lease_s);
    curl_easy_setopt(curl, CURLOPT_BUFFERSIZE, PIECE_BYTES);
    curl_easy_setopt(curl, CURLOPT_UPLOAD_BUFFERSIZE, PIECE_BYTES);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, collect);
    if (*settings->gateway_ca)
        curl_easy_setopt(curl, CURLOPT_CAINFO, settings->gateway_ca);
    return curl;
}

void smrf_http_rpc_set_target(smrf_http_rpc_t *rpc, smrf_bytes_t ticket)
{
    rpc->usable = false;
    if (!ticket.size || (!rpc->curl && !(rpc->curl = create_handle(rpc->settings))))
        return;
    const smrf_bytes_t word = smrf_bytes_split(&ticket, ' ');
    while (ticket.size && ticket.data[ticket.size - 1] == '/')
        ticket.size--;
    char key[SMRF_TOKEN_BYTES], url[SMRF_SETTING_BYTES + sizeof SMRF_HTTP_RPC_PATH];
    snprintf(key, sizeof key, "%.*s", (int)word.size, (const char *)word.data);
    snprintf(url, sizeof url, "%.*s" SMRF_HTTP_RPC_PATH, (int)ticket.size,
             (const char *)ticket.data);
    rpc->usable = curl_easy_setopt(rpc->curl, CURLOPT_URL, url) == CURLE_OK &&
                  curl_easy_setopt(rpc->curl, CURLOPT_XOAUTH2_BEARER, key) == CURLE_OK;
}

bool smrf_http_rpc_call(smrf_buffer_t *answer, smrf_http_rpc_t *rpc, smrf_bytes_t pack)
{
    if (!rpc->usable)
        return false;
    char why[CURL_ERROR_SIZE] = "";
    smrf_buffer_clear(answer);
    curl_easy_setopt(rpc->curl, CURLOPT_ERRORBUFFER, why);
    curl_easy_setopt(rpc->curl, CURLOPT_WRITEDATA, answer);
    curl_easy_setopt(rpc->curl, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)pack.size);
    curl_easy_setopt(rpc->curl, CURLOPT_POSTFIELDS, pack.data);
    rpc->usable = curl_easy_perform(rpc->curl) == CURLE_OK;
    curl_easy_setopt(rpc->curl, CURLOPT_ERRORBUFFER, NULL);
    if (!rpc->usable && !rpc->failing)
        smrf_log(SMRF_LOG_WARNING, "gateway_url_failed", "%s; going through NATS", why);
    rpc->failing = !rpc->usable;
    return rpc->usable;
}

void smrf_http_rpc_close(smrf_http_rpc_t *rpc)
{
    curl_easy_cleanup(rpc->curl);
}
