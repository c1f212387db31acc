#include "proto/bytes/base64.h"

#include <ctype.h>
#include <openssl/evp.h>
#include <string.h>
#include <strings.h>

#define STEP_BYTES ((size_t)12 << 20) /* OpenSSL counts in int; a multiple of both 3 and 4 */

static size_t step_of(smrf_bytes_t bytes)
{
    return bytes.size < STEP_BYTES ? bytes.size : STEP_BYTES;
}

void smrf_base64_encode(smrf_buffer_t *out, smrf_bytes_t bytes)
{
    if (!smrf_buffer_reserve(out, (bytes.size + 2) / 3 * 4))
        return;
    out->data[out->size] = 0;
    for (; bytes.size; bytes = smrf_bytes_after(bytes, STEP_BYTES))
        out->size +=
            (size_t)EVP_EncodeBlock(out->data + out->size, bytes.data, (int)step_of(bytes));
}

/* Decodes whole groups of the standard alphabet. OpenSSL would read '=' as zero anywhere. */
static bool decode_plain(smrf_buffer_t *out, smrf_bytes_t text)
{
    const uint8_t *pad = text.size ? memchr(text.data, '=', text.size) : NULL;
    const size_t padding = pad ? (size_t)(text.data + text.size - pad) : 0;
    uint8_t *start = smrf_buffer_reserve(out, text.size / 4 * 3);
    if (!start || text.size % 4 || padding > 2 || (padding == 2 && pad[1] != '='))
        return false;
    size_t size = 0;
    for (; text.size; text = smrf_bytes_after(text, STEP_BYTES)) {
        const int expected = (int)(step_of(text) / 4 * 3);
        if (EVP_DecodeBlock(start + size, text.data, (int)step_of(text)) != expected)
            return false;
        size += (size_t)expected;
    }
    start[size - padding] = 0;
    out->size += size - padding;
    return true;
}

static bool decode_untidy(smrf_buffer_t *out, smrf_bytes_t text)
{
    smrf_buffer_t tidy = {0};
    uint8_t *plain = smrf_buffer_reserve(&tidy, text.size + 2);
    out->failed |= !plain;
    if (!plain)
        return false;
    for (size_t i = 0; i < text.size; i++) {
        const uint8_t c = text.data[i];
        if (!isspace(c))
            plain[tidy.size++] = c == '-' ? '+' : c == '_' ? '/' : c;
    }
    while (tidy.size % 4 >= 2)
        plain[tidy.size++] = '=';
    const bool valid = decode_plain(out, smrf_buffer_bytes(&tidy));
    smrf_buffer_release(&tidy);
    return valid;
}

smrf_status_t smrf_base64_decode(smrf_buffer_t *out, smrf_error_t *error, const char *what,
                                 smrf_bytes_t text)
{
    if (text.size >= 5 && strncasecmp((const char *)text.data, "data:", 5) == 0) {
        const smrf_bytes_t head = smrf_bytes_split(&text, ',');
        if (head.size < 12 || !smrf_bytes_are(smrf_bytes_after(head, head.size - 7), ";base64"))
            return smrf_fail(error, SMRF_MALFORMED, "bad_base64",
                             "%s is a data URL without \";base64,\"; only that form is read", what);
    }
    if (decode_plain(out, text) || decode_untidy(out, text))
        return SMRF_OK;
    if (out->failed)
        return smrf_fail_memory(error);
    return smrf_fail(error, SMRF_MALFORMED, "bad_base64",
                     "%s is not a file's bytes in base64, nor a data URL; it starts \"%.*s\"", what,
                     SMRF_SHOW(text));
}
