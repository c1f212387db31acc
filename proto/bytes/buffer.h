/* Bytes that are borrowed, and bytes that are owned and grow. */
#ifndef SMRF_PROTO_BYTES_BUFFER_H
#define SMRF_PROTO_BYTES_BUFFER_H

#include "core/base/error.h"

#define SMRF_BYTE_ORDER_MARK "\xef\xbb\xbf"

/* Borrowed, and not terminated. */
typedef struct {
    const uint8_t *data;
    size_t size;
} smrf_bytes_t;

/* Zero-initialise. data comes from malloc, so whoever takes it over can free it. Once an allocation
 * has failed nothing more is added: append freely, then check once. */
typedef struct {
    uint8_t *data;
    size_t size, capacity;
    bool failed;
} smrf_buffer_t;

/* For printf's "%.*s", cut to a length that suits a message. */
#define SMRF_SHOW(bytes) (int)((bytes).size < 80 ? (bytes).size : 80), (const char *)(bytes).data

smrf_bytes_t smrf_bytes_of(const char *text);
smrf_bytes_t smrf_bytes_after(smrf_bytes_t bytes, size_t count);
smrf_bytes_t smrf_bytes_trim(smrf_bytes_t bytes);

/* A text file's content: without a byte-order mark, and without white space around it. */
smrf_bytes_t smrf_bytes_text(smrf_bytes_t bytes);

bool smrf_bytes_start_with(smrf_bytes_t bytes, const char *prefix);

/* Compares without regard to ASCII letter case. */
bool smrf_bytes_are(smrf_bytes_t bytes, const char *word);

/* Returns what precedes the first separator, or everything, and leaves what follows it in rest. */
smrf_bytes_t smrf_bytes_split(smrf_bytes_t *rest, char separator);

/* As realloc. A large block asks for huge pages: filling it would otherwise cost more in page
 * faults than in writing. */
uint8_t *smrf_bytes_resize(uint8_t *old, size_t size);

/* Room for count more bytes at the end, which the caller fills and adds to size; or NULL. */
uint8_t *smrf_buffer_reserve(smrf_buffer_t *buffer, size_t count);

/* These keep a zero byte after the end, so that text can be used as a C string. */
void smrf_buffer_append(smrf_buffer_t *buffer, const void *data, size_t size);
void smrf_buffer_puts(smrf_buffer_t *buffer, const char *text);
void smrf_buffer_printf(smrf_buffer_t *buffer, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Empties the buffer and keeps its memory. */
void smrf_buffer_clear(smrf_buffer_t *buffer);
void smrf_buffer_release(smrf_buffer_t *buffer);

static inline smrf_bytes_t smrf_buffer_bytes(const smrf_buffer_t *buffer)
{
    return (smrf_bytes_t){buffer->data, buffer->size};
}

static inline smrf_status_t smrf_buffer_check(const smrf_buffer_t *buffer, smrf_error_t *error)
{
    return buffer->failed ? smrf_fail_memory(error) : SMRF_OK;
}

#endif
