/* libmicrohttpd's own reader loses parts whose names are unquoted, as .NET writes them, and whole
 * bodies whose boundary is followed by another parameter. */
#include "proto/api/multipart.h"

#include <stdio.h>
#include <string.h>

#define MAX_BOUNDARY_BYTES 200 /* the standard says 70 */

typedef struct {
    char delimiter[MAX_BOUNDARY_BYTES + 4]; /* a line feed, two hyphens and the boundary */
    smrf_bytes_t rest;
    bool closed;    /* the last delimiter has been passed */
    bool uses_crlf; /* as the first delimiter does; bodies typed by hand have bare line feeds */
} reader_t;

/* The value of a parameter in `type; a=b; c="d"`. Its data is NULL where there is none. */
static smrf_bytes_t find_parameter(smrf_bytes_t header, const char *name)
{
    smrf_bytes_split(&header, ';');
    while (header.size) {
        smrf_bytes_t after = header;
        smrf_bytes_t value = smrf_bytes_split(&after, ';');
        const smrf_bytes_t key = smrf_bytes_trim(smrf_bytes_split(&value, '='));
        value = smrf_bytes_trim(value);
        if (smrf_bytes_start_with(value, "\"")) {
            after = smrf_bytes_after(header, (size_t)(value.data - header.data) + 1);
            size_t size = 0;
            while (size < after.size && after.data[size] != '"')
                size += after.data[size] == '\\' && size + 1 < after.size ? 2 : 1;
            value = (smrf_bytes_t){after.data, size};
            after = smrf_bytes_after(after, size);
            smrf_bytes_split(&after, ';');
        }
        if (smrf_bytes_are(key, name))
            return value;
        header = after;
    }
    return (smrf_bytes_t){0};
}

/* Passes what follows a boundary on its line. False where the line only starts like a delimiter. */
static bool end_delimiter(reader_t *reader, smrf_bytes_t after)
{
    const bool closed = smrf_bytes_start_with(after, "--");
    after = smrf_bytes_after(after, closed ? 2 : 0);
    while (after.size && (after.data[0] == ' ' || after.data[0] == '\t' || after.data[0] == '\r'))
        after = smrf_bytes_after(after, 1);
    if (after.size ? after.data[0] != '\n' : !closed)
        return false;
    reader->closed = closed;
    reader->rest = smrf_bytes_after(after, 1);
    return true;
}

/* Reads up to the next delimiter and passes it. */
static bool read_content(smrf_bytes_t *content, reader_t *reader)
{
    const size_t size = strlen(reader->delimiter);
    const smrf_bytes_t all = reader->rest;
    if (smrf_bytes_start_with(all, reader->delimiter + 1) &&
        end_delimiter(reader, smrf_bytes_after(all, size - 1))) {
        *content = (smrf_bytes_t){all.data, 0};
        return true;
    }
    for (size_t from = 0; from < all.size;) {
        const uint8_t *found = memmem(all.data + from, all.size - from, reader->delimiter, size);
        if (!found)
            break;
        const size_t end = (size_t)(found - all.data);
        from = end + size;
        if (end_delimiter(reader, smrf_bytes_after(all, from))) {
            *content =
                (smrf_bytes_t){all.data, end - (reader->uses_crlf && end && found[-1] == '\r')};
            return true;
        }
    }
    return false;
}

static smrf_status_t read_headers(smrf_bytes_t *disposition, smrf_error_t *error, reader_t *reader)
{
    const size_t start = reader->rest.size;
    for (;;) {
        smrf_bytes_t value = smrf_bytes_trim(smrf_bytes_split(&reader->rest, '\n'));
        if (start - reader->rest.size > SMRF_MAX_PART_HEADER_BYTES)
            return smrf_fail(error, SMRF_TOO_LARGE, "part_headers_too_large",
                             "a part's headers are longer than the limit of %d bytes",
                             SMRF_MAX_PART_HEADER_BYTES);
        if (!value.size)
            return SMRF_OK;
        const smrf_bytes_t name = smrf_bytes_trim(smrf_bytes_split(&value, ':'));
        value = smrf_bytes_trim(value);
        if (smrf_bytes_are(name, "Content-Disposition"))
            *disposition = value;
        if (smrf_bytes_are(name, "Content-Transfer-Encoding") && !smrf_bytes_are(value, "binary") &&
            !smrf_bytes_are(value, "8bit") && !smrf_bytes_are(value, "7bit"))
            return smrf_fail(error, SMRF_UNSUPPORTED, "unsupported_encoding",
                             "a part has Content-Transfer-Encoding %.*s; send its bytes as they "
                             "are, or send base64 in a JSON body",
                             SMRF_SHOW(value));
    }
}

/* The end of a long path is kept, since that tells one frame from another. */
static void copy_filename(char *to, size_t room, smrf_bytes_t name)
{
    name = smrf_bytes_after(name, name.size < room ? 0 : name.size - room + 1);
    snprintf(to, room, "%.*s", (int)name.size, name.data ? (const char *)name.data : "");
}

static smrf_status_t read_part(smrf_parts_t *parts, smrf_error_t *error, reader_t *reader)
{
    smrf_bytes_t disposition = {0}, content = {0};
    const smrf_status_t status = read_headers(&disposition, error, reader);
    if (status != SMRF_OK)
        return status;
    if (!read_content(&content, reader))
        return smrf_fail(error, SMRF_MALFORMED, "bad_multipart",
                         "the body ends before its closing boundary; was the upload cut short?");
    const smrf_bytes_t name = find_parameter(disposition, "name");
    const smrf_bytes_t file = find_parameter(disposition, "filename");
    if (!name.size)
        return smrf_fail(error, SMRF_MALFORMED, "bad_multipart",
                         "part %d has no Content-Disposition header with a name", parts->count + 1);
    if (file.data && !file.size && !content.size)
        return SMRF_OK; /* a browser's file input with nothing chosen */
    char name_text[128], file_text[sizeof parts->items->filename];
    snprintf(name_text, sizeof name_text, "%.*s", SMRF_SHOW(name));
    copy_filename(file_text, sizeof file_text, file);
    return smrf_parts_add(parts, error, name_text, file_text, content);
}

smrf_status_t smrf_multipart_parse(smrf_parts_t *parts, smrf_error_t *error,
                                   smrf_bytes_t content_type, smrf_bytes_t body)
{
    const smrf_bytes_t boundary = find_parameter(content_type, "boundary");
    if (!boundary.size || boundary.size > MAX_BOUNDARY_BYTES)
        return smrf_fail(error, SMRF_MALFORMED, "bad_multipart",
                         "Content-Type names no boundary of 1 to %d bytes; let the client library "
                         "set this header itself",
                         MAX_BOUNDARY_BYTES);
    reader_t reader = {.rest = body};
    snprintf(reader.delimiter, sizeof reader.delimiter, "\n--%.*s", (int)boundary.size,
             (const char *)boundary.data);
    smrf_bytes_t preamble;
    if (!read_content(&preamble, &reader))
        return smrf_fail(error, SMRF_MALFORMED, "bad_multipart",
                         "the body does not hold the boundary \"%.*s\" that Content-Type names",
                         SMRF_SHOW(boundary));
    reader.uses_crlf = !reader.closed && reader.rest.data[-2] == '\r';
    smrf_status_t status = SMRF_OK;
    while (status == SMRF_OK && !reader.closed)
        status = read_part(parts, error, &reader);
    return status;
}
