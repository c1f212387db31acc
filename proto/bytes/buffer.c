#include "proto/bytes/buffer.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/mman.h>
#include <unistd.h>

#define LARGE_BYTES ((size_t)8 << 20)

smrf_bytes_t smrf_bytes_of(const char *text)
{
    return (smrf_bytes_t){(const uint8_t *)text, strlen(text)};
}

smrf_bytes_t smrf_bytes_after(smrf_bytes_t bytes, size_t count)
{
    count = count < bytes.size ? count : bytes.size;
    return count ? (smrf_bytes_t){bytes.data + count, bytes.size - count} : bytes;
}

smrf_bytes_t smrf_bytes_trim(smrf_bytes_t bytes)
{
    while (bytes.size && isspace(bytes.data[0]))
        bytes = smrf_bytes_after(bytes, 1);
    while (bytes.size && isspace(bytes.data[bytes.size - 1]))
        bytes.size--;
    return bytes;
}

smrf_bytes_t smrf_bytes_text(smrf_bytes_t bytes)
{
    const bool marked = smrf_bytes_start_with(bytes, SMRF_BYTE_ORDER_MARK);
    return smrf_bytes_trim(smrf_bytes_after(bytes, marked ? strlen(SMRF_BYTE_ORDER_MARK) : 0));
}

bool smrf_bytes_start_with(smrf_bytes_t bytes, const char *prefix)
{
    const size_t size = strlen(prefix);
    return bytes.size >= size && (!size || memcmp(bytes.data, prefix, size) == 0);
}

bool smrf_bytes_are(smrf_bytes_t bytes, const char *word)
{
    return bytes.size == strlen(word) &&
           (!bytes.size || strncasecmp((const char *)bytes.data, word, bytes.size) == 0);
}

smrf_bytes_t smrf_bytes_split(smrf_bytes_t *rest, char separator)
{
    const uint8_t *found = rest->size ? memchr(rest->data, separator, rest->size) : NULL;
    const smrf_bytes_t first = {rest->data, found ? (size_t)(found - rest->data) : rest->size};
    *rest = smrf_bytes_after(*rest, first.size + 1);
    return first;
}

uint8_t *smrf_bytes_resize(uint8_t *old, size_t size)
{
    uint8_t *data = realloc(old, size);
    if (data && size >= LARGE_BYTES) {
        const size_t before = (uintptr_t)data % (size_t)getpagesize();
        madvise(data - before, before + size, MADV_HUGEPAGE);
    }
    return data;
}

uint8_t *smrf_buffer_reserve(smrf_buffer_t *buffer, size_t count)
{
    buffer->failed |= count > SIZE_MAX / 4 - buffer->size;
    if (buffer->failed)
        return NULL;
    const size_t needed = buffer->size + count + 1;
    if (needed > buffer->capacity) {
        const size_t grown = buffer->capacity + buffer->capacity / 2 + 64;
        const size_t capacity = needed > grown ? needed : grown;
        uint8_t *data = smrf_bytes_resize(buffer->data, capacity);
        if (!data) {
            buffer->failed = true;
            return NULL;
        }
        buffer->data = data;
        buffer->capacity = capacity;
    }
    return buffer->data + buffer->size;
}

void smrf_buffer_append(smrf_buffer_t *buffer, const void *data, size_t size)
{
    uint8_t *end = smrf_buffer_reserve(buffer, size);
    if (!end)
        return;
    if (size)
        memcpy(end, data, size);
    end[size] = 0;
    buffer->size += size;
}

void smrf_buffer_puts(smrf_buffer_t *buffer, const char *text)
{
    smrf_buffer_append(buffer, text, strlen(text));
}

void smrf_buffer_printf(smrf_buffer_t *buffer, const char *format, ...)
{
    for (size_t room = 128;;) {
        char *end = (char *)smrf_buffer_reserve(buffer, room);
        if (!end)
            return;
        va_list arguments;
        va_start(arguments, format);
        const size_t size = (size_t)vsnprintf(end, room + 1, format, arguments);
        va_end(arguments);
        if (size <= room) {
            buffer->size += size;
            return;
        }
        room = size;
    }
}

void smrf_buffer_clear(smrf_buffer_t *buffer)
{
    buffer->size = 0;
    buffer->failed = false;
    if (buffer->data)
        buffer->data[0] = 0;
}

void smrf_buffer_release(smrf_buffer_t *buffer)
{
    free(buffer->data);
    *buffer = (smrf_buffer_t){0};
}
