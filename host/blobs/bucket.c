/* libcurl signs the requests. Its signer in version 7.81 has gaps, which these rules avoid:
 *
 *   - It signs the host without its port, so the Host header is sent without one.
 *   - It signs the SHA-256 of CURLOPT_POSTFIELDS whatever x-amz-content-sha256 says, and does not
 *     send that header. So a body goes in one piece, and before 7.87 we send its true hash.
 *   - It signs the path and the query as they stand, and no x-amz- header of ours. So there is no
 *     query, no character that needs escaping, and no session token. */
#include "host/blobs/bucket.h"

#include "core/base/numbers.h"
#include "host/file.h"

#include <arpa/inet.h>
#include <curl/curl.h>
#include <isa-l/crc.h>
#include <openssl/sha.h>
#include <pthread.h>
#include <sodium.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define MAX_SECRET_BYTES 1024
#define MAX_IDLE_HANDLES 64
#define MAX_OBJECT_BYTES ((size_t)5 << 30) /* S3's limit for one PUT */
#define TRANSFER_BYTES (512L << 10)
#define MIN_BYTES_PER_MS 1000 /* a transfer's time limit grows by a second a megabyte */
#define CURL_7_87 0x075700
#define TRIES 3
#define FIRST_PAUSE_US 50000

#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define UNESCAPED LETTERS "0123456789-._~"

struct smrf_bucket {
    const smrf_settings_t *settings;
    smrf_setting_text_t url; /* with no slash at its end */
    char host_header[300], signing[SMRF_MAX_NAME + 16];
    char secret[MAX_SECRET_BYTES + 1]; /* the access key, a zero byte and the secret key */
    atomic_bool interrupted;

    pthread_mutex_t lock;         /* guards the rest */
    CURL *idle[MAX_IDLE_HANDLES]; /* each keeps its connection open */
    int idle_count;
};

static smrf_status_t read_url(smrf_bucket_t *bucket, smrf_error_t *error, const char *url)
{
    const size_t scheme = !strncmp(url, "http://", 7) ? 7 : !strncmp(url, "https://", 8) ? 8 : 0;
    const char *host = url + scheme, *port = host + strspn(host, UNESCAPED);
    const char *path = *port == ':' ? port + 1 + strspn(port + 1, "0123456789") : port;
    if (!scheme || port == host || port - host > 255 || (*path && *path != '/') ||
        path[strspn(path, UNESCAPED "/")] || strstr(path, "//") || strstr(path, "/."))
        return smrf_fail(error, SMRF_MALFORMED, "bad_setting",
                         "s3-url must be http:// or https://, a host name or IPv4 address, and a "
                         "plain path, such as https://s3.eu-west-1.amazonaws.com/BUCKET/PREFIX");
    snprintf(bucket->host_header, sizeof bucket->host_header, "Host: %.*s", (int)(port - host),
             host);
    const int length = (int)strlen(url);
    snprintf(bucket->url, sizeof bucket->url, "%.*s", length - (url[length - 1] == '/'), url);
    return SMRF_OK;
}

static smrf_status_t read_secret(smrf_bucket_t *bucket, smrf_error_t *error, const char *path)
{
    smrf_buffer_t file = {0};
    smrf_status_t status = *path ? smrf_file_read(&file, error, path, MAX_SECRET_BYTES) : SMRF_OK;
    smrf_bytes_t secret = smrf_bytes_text(smrf_buffer_bytes(&file));
    const smrf_bytes_t access_key = smrf_bytes_trim(smrf_bytes_split(&secret, ':'));
    secret = smrf_bytes_trim(secret);
    if (status == SMRF_OK &&
        (!access_key.size || !secret.size || memchr(access_key.data, '\n', access_key.size) ||
         memchr(secret.data, '\n', secret.size)))
        status =
            smrf_fail(error, SMRF_MALFORMED, "bad_setting",
                      "s3-url needs s3-secret-file, a file of one line: ACCESS_KEY:SECRET_KEY");
    if (status == SMRF_OK) {
        memcpy(bucket->secret, access_key.data, access_key.size);
        memcpy(bucket->secret + access_key.size + 1, secret.data, secret.size);
    }
    smrf_buffer_release(&file);
    return status;
}

smrf_status_t smrf_bucket_open(smrf_bucket_t **opened, smrf_error_t *error,
                               const smrf_settings_t *settings)
{
    *opened = NULL;
    if (!*settings->s3_url)
        return SMRF_OK;
    if (*settings->s3_ca && access(settings->s3_ca, R_OK) != 0)
        return smrf_fail_file(error, "read s3-ca", settings->s3_ca);
    smrf_bucket_t *bucket = calloc(1, sizeof *bucket);
    if (!bucket || curl_global_init(CURL_GLOBAL_DEFAULT) != CURLE_OK) {
        free(bucket);
        return smrf_fail_memory(error);
    }
    bucket->settings = settings;
    pthread_mutex_init(&bucket->lock, NULL);
    snprintf(bucket->signing, sizeof bucket->signing, "aws:amz:%s:s3", settings->s3_region);
    smrf_status_t status = read_url(bucket, error, settings->s3_url);
    if (status == SMRF_OK)
        status = read_secret(bucket, error, settings->s3_secret_file);
    if (status == SMRF_OK)
        *opened = bucket;
    else
        smrf_bucket_close(bucket);
    return status;
}

void smrf_bucket_interrupt(smrf_bucket_t *bucket)
{
    if (bucket)
        atomic_store(&bucket->interrupted, true);
}

void smrf_bucket_close(smrf_bucket_t *bucket)
{
    if (!bucket)
        return;
    while (bucket->idle_count)
        curl_easy_cleanup(bucket->idle[--bucket->idle_count]);
    curl_global_cleanup();
    pthread_mutex_destroy(&bucket->lock);
    free(bucket);
}

static CURL *take_handle(smrf_bucket_t *bucket)
{
    pthread_mutex_lock(&bucket->lock);
    CURL *curl = bucket->idle_count ? bucket->idle[--bucket->idle_count] : NULL;
    pthread_mutex_unlock(&bucket->lock);
    return curl ? curl : curl_easy_init();
}

static void return_handle(smrf_bucket_t *bucket, CURL *curl)
{
    curl_easy_reset(curl);
    pthread_mutex_lock(&bucket->lock);
    const bool kept = bucket->idle_count < SMRF_COUNT(bucket->idle);
    if (kept)
        bucket->idle[bucket->idle_count++] = curl;
    pthread_mutex_unlock(&bucket->lock);
    if (!kept)
        curl_easy_cleanup(curl);
}

typedef struct {
    const char *method, *store, *name;
    smrf_bytes_t body;
    size_t reply_bytes;   /* expected */
    smrf_buffer_t *reply; /* appended to */
} request_t;

static size_t collect(char *data, size_t size, size_t count, void *reply)
{
    smrf_buffer_t *out = reply;
    smrf_buffer_append(out, data, size * count);
    return out->failed || out->size > MAX_OBJECT_BYTES ? 0 : size * count;
}

static int is_interrupted(void *data, curl_off_t a, curl_off_t b, curl_off_t c, curl_off_t d)
{
    (void)a, (void)b, (void)c, (void)d;
    const smrf_bucket_t *bucket = data;
    return atomic_load(&bucket->interrupted);
}

static bool configure(CURL *curl, smrf_bucket_t *bucket, const request_t *request,
                      struct curl_slist *headers)
{
    const smrf_settings_t *settings = bucket->settings;
    char url[SMRF_SETTING_BYTES + 128];
    snprintf(url, sizeof url, "%s/%s/%s", bucket->url, request->store, request->name);
    const size_t transfer_ms = (request->body.size + request->reply_bytes) / MIN_BYTES_PER_MS;
    curl_easy_setopt(curl, CURLOPT_TIMEOUT_MS,
                     (long)(1e3 * settings->s3_timeout_s) + (long)transfer_ms);
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(curl, CURLOPT_HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1);
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, collect);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, request->reply);
    curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
    curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, is_interrupted);
    curl_easy_setopt(curl, CURLOPT_XFERINFODATA, bucket);
    if (request->reply_bytes)
        curl_easy_setopt(curl, CURLOPT_BUFFERSIZE, TRANSFER_BYTES);
    if (request->body.size) {
        curl_easy_setopt(curl, CURLOPT_UPLOAD_BUFFERSIZE, TRANSFER_BYTES);
        curl_easy_setopt(curl, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)request->body.size);
        curl_easy_setopt(curl, CURLOPT_POSTFIELDS, request->body.data);
    }

    /* These copy their text, and so can fail. */
    const char *secret_key = bucket->secret + strlen(bucket->secret) + 1;
    return !curl_easy_setopt(curl, CURLOPT_URL, url) &&
           !curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, request->method) &&
           !curl_easy_setopt(curl, CURLOPT_PROXY, "") &&
           !curl_easy_setopt(curl, CURLOPT_USERNAME, bucket->secret) &&
           !curl_easy_setopt(curl, CURLOPT_PASSWORD, secret_key) &&
           !curl_easy_setopt(curl, CURLOPT_AWS_SIGV4, bucket->signing) &&
           (!*settings->s3_ca || !curl_easy_setopt(curl, CURLOPT_CAINFO, settings->s3_ca));
}

/* The reply's Code element, such as NoSuchKey; or "". */
static void read_error_code(char code[64], smrf_bytes_t reply)
{
    const char *element = reply.size ? strstr((const char *)reply.data, "<Code>") : NULL;
    if (!element || sscanf(element, "<Code>%63[" LETTERS "0-9]", code) != 1)
        *code = 0;
}

/* *again is whether to try once more at once: S3 answers a small share of requests with 5xx. */
static smrf_status_t try_once(bool *again, smrf_error_t *error, CURL *curl,
                              const request_t *request)
{
    smrf_buffer_t *reply = request->reply;
    const size_t start = reply->size;
    const CURLcode result = curl_easy_perform(curl);
    long http_status = 0;
    curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &http_status);
    smrf_buffer_puts(reply, "");
    *again = false;
    if (reply->failed || result == CURLE_OUT_OF_MEMORY)
        return smrf_fail_memory(error);
    if (result == CURLE_OK && http_status / 100 == 2)
        return SMRF_OK;

    char code[64];
    read_error_code(code, smrf_bytes_after(smrf_buffer_bytes(reply), start));
    reply->size = start;
    *again = result == CURLE_SEND_ERROR || result == CURLE_RECV_ERROR ||
             result == CURLE_GOT_NOTHING || result == CURLE_PARTIAL_FILE || http_status >= 500;
    if (result != CURLE_OK)
        return smrf_fail(error, SMRF_BUSY, "storage_unavailable", "cannot reach the bucket: %s",
                         curl_easy_strerror(result));
    if (http_status == 404 && strcmp(code, "NoSuchKey") == 0)
        return smrf_fail(error, SMRF_NOT_FOUND, "no_such_file", "the bucket has no object %s",
                         request->name);
    return smrf_fail(error, SMRF_BUSY, "storage_unavailable", "the bucket answers a %s with %ld %s",
                     request->method, http_status, code);
}

typedef struct {
    char hash[128], crc[64];
} digest_headers_t;

/* Hashing a frame would be a third of a gateway's work on it. So where libcurl allows, the body is
 * left out of the signature, and goes with a CRC by which the server can tell that it is whole. */
static bool make_digest_headers(digest_headers_t *headers, smrf_bytes_t body)
{
    char text[2 * SHA256_DIGEST_LENGTH + 1] = "UNSIGNED-PAYLOAD";
    if (body.size && curl_version_info(CURLVERSION_NOW)->version_num >= CURL_7_87) {
        const uint32_t crc = htonl(crc32_gzip_refl(0, body.data, body.size));
        char base64[16];
        snprintf(headers->crc, sizeof headers->crc, "x-amz-checksum-crc32: %s",
                 sodium_bin2base64(base64, sizeof base64, (const uint8_t *)&crc, sizeof crc,
                                   sodium_base64_VARIANT_ORIGINAL));
    } else {
        uint8_t hash[SHA256_DIGEST_LENGTH];
        if (!SHA256(body.data, body.size, hash))
            return false;
        sodium_bin2hex(text, sizeof text, hash, sizeof hash);
    }
    snprintf(headers->hash, sizeof headers->hash, "x-amz-content-sha256: %s", text);
    return true;
}

static smrf_status_t send_request(smrf_error_t *error, smrf_bucket_t *bucket,
                                  const request_t *request)
{
    digest_headers_t digests = {0};
    CURL *curl = make_digest_headers(&digests, request->body) ? take_handle(bucket) : NULL;
    if (!curl)
        return smrf_fail_memory(error);
    char type[] = "Content-Type: application/octet-stream";
    struct curl_slist headers[] = {{bucket->host_header, &headers[1]},
                                   {digests.hash, request->body.size ? &headers[2] : NULL},
                                   {type, *digests.crc ? &headers[3] : NULL},
                                   {digests.crc, NULL}};

    bool again = configure(curl, bucket, request, headers);
    smrf_status_t status = again ? SMRF_OK : smrf_fail_memory(error);
    for (int tries = 0; again && tries < TRIES; tries++) {
        if (tries)
            usleep(FIRST_PAUSE_US << (tries - 1));
        status = try_once(&again, error, curl, request);
    }
    return_handle(bucket, curl);
    return status;
}

smrf_status_t smrf_bucket_write(smrf_error_t *error, smrf_bucket_t *bucket, const char *store,
                                const char *name, const smrf_bytes_t *pieces, int count)
{
    smrf_buffer_t joined = {0}, reply = {0};
    if (count > 1) {
        size_t size = 1;
        for (int i = 0; i < count; i++)
            size += pieces[i].size;
        smrf_buffer_reserve(&joined, size);
        for (int i = 0; i < count; i++)
            smrf_buffer_append(&joined, pieces[i].data, pieces[i].size);
    }
    const request_t request = {"PUT", store, name,
                               count > 1 ? smrf_buffer_bytes(&joined) : pieces[0], .reply = &reply};
    const smrf_status_t status =
        joined.failed ? smrf_fail_memory(error) : send_request(error, bucket, &request);
    smrf_buffer_release(&joined);
    smrf_buffer_release(&reply);
    return status;
}

smrf_status_t smrf_bucket_read(smrf_buffer_t *out, smrf_error_t *error, smrf_bucket_t *bucket,
                               const char *store, const smrf_blob_t *blob)
{
    const request_t request = {"GET", store, blob->name,
                               .reply_bytes = blob->size > 0 ? (size_t)blob->size : 0,
                               .reply = out};
    smrf_buffer_reserve(out, request.reply_bytes + 1);
    return send_request(error, bucket, &request);
}

smrf_status_t smrf_bucket_remove(smrf_error_t *error, smrf_bucket_t *bucket, const char *store,
                                 const char *name)
{
    smrf_buffer_t reply = {0};
    const smrf_status_t status =
        send_request(error, bucket, &(request_t){"DELETE", store, name, .reply = &reply});
    smrf_buffer_release(&reply);
    return status == SMRF_NOT_FOUND ? SMRF_OK : status;
}
