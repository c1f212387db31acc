#include "server/adapters/label_studio_hosts.h"

#include <curl/curl.h>
#include <sodium.h>
#include <string.h>
#include <strings.h>

#define MAX_URL_BYTES 8192

static bool copy_part(char *to, size_t size, CURLU *url, CURLUPart part, unsigned flags)
{
    char *text = NULL;
    const CURLUcode code = curl_url_get(url, part, &text, flags);
    const bool fits = snprintf(to, size, "%s", text ? text : "") < (int)size;
    curl_free(text);
    return fits && (code == CURLUE_OK || code == CURLUE_NO_PORT);
}

/* The parser is libcurl's own, so the host that is checked is the host that is dialled. */
static bool parse_origin(smrf_origin_t *origin, const char *text, unsigned port_flags)
{
    CURLU *url = curl_url();
    const bool parsed =
        url && curl_url_set(url, CURLUPART_URL, text, 0) == CURLUE_OK &&
        copy_part(origin->scheme, sizeof origin->scheme, url, CURLUPART_SCHEME, 0) &&
        copy_part(origin->host, sizeof origin->host, url, CURLUPART_HOST, 0) &&
        copy_part(origin->port, sizeof origin->port, url, CURLUPART_PORT, port_flags);
    curl_url_cleanup(url);
    return parsed && (strcmp(origin->scheme, "http") == 0 || strcmp(origin->scheme, "https") == 0);
}

static smrf_status_t add_listed(smrf_ls_hosts_t *hosts, smrf_error_t *error, smrf_bytes_t entry)
{
    const bool bare = !memmem(entry.data, entry.size, "://", 3);
    char url[SMRF_SETTING_BYTES + 8];
    snprintf(url, sizeof url, "%s%.*s", bare ? "http://" : "", (int)entry.size, entry.data);
    const char *slash = strchr(strstr(url, "://") + 3, '/');
    if (hosts->count == SMRF_LS_MAX_HOSTS || strchr(url, '*') || (slash && slash[1]) ||
        !parse_origin(&hosts->listed[hosts->count], url, 0))
        return smrf_fail(
            error, SMRF_MALFORMED, "bad_setting",
            "label-studio-hosts holds \"%.*s\"; it takes up to %d of HOST or HOST:PORT, "
            "with no wildcard or path",
            SMRF_SHOW(entry), SMRF_LS_MAX_HOSTS);
    if (bare)
        hosts->listed[hosts->count].scheme[0] = '\0';
    hosts->count++;
    return SMRF_OK;
}

smrf_status_t smrf_ls_hosts_read(smrf_ls_hosts_t *hosts, smrf_error_t *error,
                                 const smrf_settings_t *settings)
{
    *hosts = (smrf_ls_hosts_t){0};
    size_t size = strlen(settings->label_studio_url);
    while (size > 0 && settings->label_studio_url[size - 1] == '/')
        size--;
    memcpy(hosts->base, settings->label_studio_url, size);
    if (size && (!strstr(hosts->base, "://") ||
                 !parse_origin(&hosts->studio, hosts->base, CURLU_DEFAULT_PORT)))
        return smrf_fail(error, SMRF_MALFORMED, "bad_setting",
                         "label-studio-url must be a URL that starts with http:// or https://");
    smrf_status_t status = SMRF_OK;
    for (smrf_bytes_t rest = smrf_bytes_of(settings->label_studio_hosts);
         rest.size && status == SMRF_OK;) {
        const smrf_bytes_t entry = smrf_bytes_trim(smrf_bytes_split(&rest, ','));
        status = entry.size ? add_listed(hosts, error, entry) : SMRF_OK;
    }
    return status;
}

/* As a browser does: file names come with spaces and accents, and what is escaped already stays. */
static void append_escaped(smrf_buffer_t *url, const char *text)
{
    for (const unsigned char *c = (const unsigned char *)text; *c; c++)
        smrf_buffer_printf(url, *c > ' ' && *c <= '~' ? "%c" : "%%%02X", *c);
}

static void append_presigned(smrf_buffer_t *url, const char *uri, long long task)
{
    char code[sodium_base64_ENCODED_LEN(MAX_URL_BYTES, sodium_base64_VARIANT_URLSAFE)];
    sodium_bin2base64(code, sizeof code, (const unsigned char *)uri, strlen(uri),
                      sodium_base64_VARIANT_URLSAFE);
    smrf_buffer_printf(url, "/tasks/%lld/presign/?fileuri=%s", task, code);
}

/* A Label Studio that is served under a prefix puts it before the paths of its uploads, and
 * label-studio-url has it already. */
static const char *without_prefix(const char *path, const char *base)
{
    const char *prefix = strchr(strstr(base, "://") + 3, '/');
    const size_t size = prefix ? strlen(prefix) : 0;
    const bool prefixed = size && strncmp(path, prefix, size) == 0 &&
                          smrf_bytes_start_with(smrf_bytes_of(path + size), "/data/");
    return prefixed ? path + size : path;
}

smrf_status_t smrf_ls_url_of(smrf_buffer_t *url, smrf_error_t *error, const smrf_ls_hosts_t *hosts,
                             const char *value, long long task)
{
    const smrf_bytes_t text = smrf_bytes_of(value);
    const bool cloud = smrf_bytes_start_with(text, "s3:") || smrf_bytes_start_with(text, "gs:") ||
                       smrf_bytes_start_with(text, "azure-blob:");
    /* Where Label Studio keeps uploads in a bucket, their tasks hold bare storage names. It serves
     * these under /data/ as it does uploads on its disk. */
    const bool upload = smrf_bytes_start_with(text, "upload/");
    const bool held = cloud || upload || *value == '/';
    if (text.size > MAX_URL_BYTES)
        return smrf_fail(error, SMRF_UNUSABLE, "bad_url", "an image's URL is over %d bytes long",
                         MAX_URL_BYTES);
    if (held && !*hosts->base)
        return smrf_fail(error, SMRF_FORBIDDEN, "host_not_allowed",
                         "the task's images are held by Label Studio; set label-studio-url and "
                         "label-studio-token to fetch them");
    smrf_buffer_puts(url, held ? hosts->base : "");
    smrf_buffer_puts(url, upload ? "/data/" : "");
    if (cloud)
        append_presigned(url, value, task);
    else
        append_escaped(url, held ? without_prefix(value, hosts->base) : value);
    return smrf_buffer_check(url, error);
}

static bool admits(const smrf_origin_t *allowed, const smrf_origin_t *origin)
{
    const char *usual_port = strcmp(origin->scheme, "https") == 0 ? "443" : "80";
    return strcasecmp(allowed->host, origin->host) == 0 &&
           (!*allowed->scheme || strcmp(allowed->scheme, origin->scheme) == 0) &&
           strcmp(*allowed->port ? allowed->port : usual_port, origin->port) == 0;
}

smrf_status_t smrf_ls_hosts_check(bool *is_studio, smrf_error_t *error,
                                  const smrf_ls_hosts_t *hosts, const char *url)
{
    smrf_origin_t origin;
    if (!parse_origin(&origin, url, CURLU_DEFAULT_PORT))
        return smrf_fail(error, SMRF_UNUSABLE, "bad_url",
                         "an image must be an http, https, s3, gs, azure-blob or data URL, or a "
                         "path on Label Studio that starts with / or upload/");
    *is_studio = *hosts->base && admits(&hosts->studio, &origin);
    bool allowed = *is_studio;
    for (int i = 0; i < hosts->count; i++)
        allowed |= admits(&hosts->listed[i], &origin);
    if (allowed)
        return SMRF_OK;
    return smrf_fail(error, SMRF_FORBIDDEN, "host_not_allowed",
                     "images are not fetched from %s:%s; add it to label-studio-hosts", origin.host,
                     origin.port);
}
