#include "server/cluster/shortcut.h"

#include "host/file.h"
#include "host/log.h"
#include "host/tokens.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define CONNECT_MS 2000L
#define PIECE_BYTES (512L << 10)

smrf_status_t smrf_shortcut_check(smrf_error_t *error, const smrf_settings_t *settings)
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
    curl_easy_setopt(curl, CURLOPT_PROTOCOLS_STR, "http,https");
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

void smrf_shortcut_aim(smrf_shortcut_t *shortcut, smrf_bytes_t ticket)
{
    shortcut->usable = false;
    if (!ticket.size || (!shortcut->curl && !(shortcut->curl = create_handle(shortcut->settings))))
        return;
    const smrf_bytes_t word = smrf_bytes_split(&ticket, ' ');
    while (ticket.size && ticket.data[ticket.size - 1] == '/')
        ticket.size--;
    char key[SMRF_TOKEN_BYTES], url[SMRF_SETTING_BYTES + sizeof SMRF_SHORTCUT_PATH];
    snprintf(key, sizeof key, "%.*s", (int)word.size, (const char *)word.data);
    snprintf(url, sizeof url, "%.*s" SMRF_SHORTCUT_PATH, (int)ticket.size,
             (const char *)ticket.data);
    shortcut->usable = curl_easy_setopt(shortcut->curl, CURLOPT_URL, url) == CURLE_OK &&
                       curl_easy_setopt(shortcut->curl, CURLOPT_XOAUTH2_BEARER, key) == CURLE_OK;
}

bool smrf_shortcut_call(smrf_buffer_t *answer, smrf_shortcut_t *shortcut, smrf_bytes_t pack)
{
    if (!shortcut->usable)
        return false;
    char why[CURL_ERROR_SIZE] = "";
    smrf_buffer_clear(answer);
    curl_easy_setopt(shortcut->curl, CURLOPT_ERRORBUFFER, why);
    curl_easy_setopt(shortcut->curl, CURLOPT_WRITEDATA, answer);
    curl_easy_setopt(shortcut->curl, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)pack.size);
    curl_easy_setopt(shortcut->curl, CURLOPT_POSTFIELDS, pack.data);
    shortcut->usable = curl_easy_perform(shortcut->curl) == CURLE_OK;
    curl_easy_setopt(shortcut->curl, CURLOPT_ERRORBUFFER, NULL);
    if (!shortcut->usable && !shortcut->failing)
        smrf_log(SMRF_LOG_WARNING, "gateway_url_failed", "%s; going through NATS", why);
    shortcut->failing = !shortcut->usable;
    return shortcut->usable;
}

void smrf_shortcut_close(smrf_shortcut_t *shortcut)
{
    curl_easy_cleanup(shortcut->curl);
}
