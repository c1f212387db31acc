#include "proto/api/parts.h"

#include "proto/api/multipart.h"
#include "proto/bytes/base64.h"
#include "proto/bytes/json.h"

#include <stdio.h>
#include <string.h>

smrf_status_t smrf_parts_add(smrf_parts_t *parts, smrf_error_t *error, const char *name,
                             const char *filename, smrf_bytes_t bytes)
{
    if (parts->count == SMRF_MAX_PARTS)
        return smrf_fail(error, SMRF_TOO_LARGE, "too_many_parts",
                         "the request has more than the limit of %d parts", SMRF_MAX_PARTS);
    smrf_part_t *part = &parts->items[parts->count++];
    snprintf(part->name, sizeof part->name, "%s", name);
    snprintf(part->filename, sizeof part->filename, "%s", filename ? filename : "");
    part->bytes = bytes;
    return SMRF_OK;
}

const smrf_part_t *smrf_parts_find(const smrf_parts_t *parts, const char *name, int index)
{
    for (int i = 0; parts && i < parts->count; i++)
        if (strcmp(parts->items[i].name, name) == 0 && index-- == 0)
            return &parts->items[i];
    return NULL;
}

smrf_bytes_t smrf_parts_take(smrf_parts_t *parts, const char *name)
{
    const smrf_part_t *part = smrf_parts_find(parts, name, 0);
    if (!part)
        return (smrf_bytes_t){0};
    const smrf_bytes_t bytes = part->bytes;
    parts->count--;
    for (ptrdiff_t i = part - parts->items; i < parts->count; i++)
        parts->items[i] = parts->items[i + 1];
    return bytes;
}

void smrf_parts_release(smrf_parts_t *parts)
{
    smrf_buffer_release(&parts->storage);
    parts->count = 0;
}

/* jansson reads a string a byte at a time, which for two images takes as long as matching them. So
 * it is given the body with the parts' strings emptied, and those are decoded where they lie. */
typedef struct {
    smrf_buffer_t skeleton;
    smrf_bytes_t strings[SMRF_MAX_PARTS]; /* in order; NULL data for one that has escapes */
    int count, next;
} split_body_t;

static void split_body(split_body_t *split, smrf_bytes_t body)
{
    size_t copied = 0;
    long objects = 0;
    for (size_t i = 0; i < body.size && split->count < SMRF_MAX_PARTS; i++) {
        objects += (body.data[i] == '{') - (body.data[i] == '}');
        if (body.data[i] != '"')
            continue;
        const size_t start = i + 1;
        i += smrf_json_string_size(smrf_bytes_after(body, i)) - 1;
        size_t next = i + 1;
        while (next < body.size && body.data[next] <= ' ')
            next++;
        if (objects != 1 || next == body.size || body.data[next] == ':')
            continue;
        if (!memchr(body.data + start, '\\', i - start)) {
            split->strings[split->count] = (smrf_bytes_t){body.data + start, i - start};
            smrf_buffer_append(&split->skeleton, body.data + copied, start - copied);
            copied = i;
        }
        split->count++;
    }
    smrf_buffer_append(&split->skeleton, body.data + copied, body.size - copied);
}

/* The part gets its size now, and its address once the storage has stopped moving. */
static smrf_status_t add_value(smrf_parts_t *parts, smrf_error_t *error, split_body_t *split,
                               const char *name, json_t *value)
{
    if (json_is_null(value))
        return SMRF_OK;
    smrf_status_t status = smrf_parts_add(parts, error, name, NULL, (smrf_bytes_t){0});
    if (status != SMRF_OK)
        return status;
    const size_t start = parts->storage.size;
    if (json_is_string(value)) {
        const smrf_bytes_t text = split->strings[split->next++];
        status = smrf_base64_decode(&parts->storage, error, name,
                                    text.data ? text : smrf_bytes_of(json_string_value(value)));
    } else if (json_is_object(value)) {
        smrf_json_write(&parts->storage, json_incref(value));
        status = smrf_buffer_check(&parts->storage, error);
    } else {
        status = smrf_fail(error, SMRF_MALFORMED, "bad_part",
                           "\"%.80s\" in the body is not a file in base64; options go in the "
                           "query string",
                           name);
    }
    parts->items[parts->count - 1].bytes.size = parts->storage.size - start;
    return status;
}

static smrf_status_t add_members(smrf_parts_t *parts, smrf_error_t *error, split_body_t *split,
                                 json_t *root)
{
    if (!json_is_object(root))
        return smrf_fail(error, SMRF_MALFORMED, "bad_json",
                         "the body must be a JSON object, such as {\"left\": ..., \"right\": ...}");
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach(root, name, value)
    {
        const size_t count = json_is_array(value) ? json_array_size(value) : 1;
        for (size_t i = 0; i < count; i++) {
            json_t *item = json_is_array(value) ? json_array_get(value, i) : value;
            const smrf_status_t status = add_value(parts, error, split, name, item);
            if (status != SMRF_OK)
                return status;
        }
    }
    const uint8_t *at = parts->storage.data;
    for (int i = 0; i < parts->count; i++) {
        parts->items[i].bytes.data = at;
        at += parts->items[i].bytes.size;
    }
    return SMRF_OK;
}

static smrf_status_t parse_json(smrf_parts_t *parts, smrf_error_t *error, smrf_bytes_t body)
{
    split_body_t split = {0};
    split_body(&split, body);
    json_t *root = NULL;
    smrf_status_t status = smrf_buffer_check(&split.skeleton, error);
    if (status == SMRF_OK)
        status = smrf_json_parse(&root, error, "the body", smrf_buffer_bytes(&split.skeleton));
    smrf_buffer_release(&split.skeleton);
    if (status == SMRF_OK) {
        smrf_buffer_reserve(&parts->storage, body.size / 4 * 3);
        status = add_members(parts, error, &split, root);
    }
    json_decref(root);
    return status;
}

smrf_status_t smrf_parts_parse(smrf_parts_t *parts, smrf_error_t *error, const char *content_type,
                               smrf_bytes_t body)
{
    *parts = (smrf_parts_t){0};
    if (!body.size)
        return smrf_fail(error, SMRF_MALFORMED, "missing_part",
                         "the request has no body; send the files as multipart/form-data (curl -F "
                         "name=@file) or as base64 in JSON");
    const smrf_bytes_t header = smrf_bytes_of(content_type ? content_type : "");
    smrf_bytes_t parameters = header;
    const smrf_bytes_t type = smrf_bytes_trim(smrf_bytes_split(&parameters, ';'));
    if (smrf_bytes_are(type, "multipart/form-data"))
        return smrf_multipart_parse(parts, error, header, body);
    /* curl -d and fetch() both give JSON some other type unless they are told. */
    if (smrf_bytes_are(type, SMRF_JSON_TYPE) || smrf_bytes_start_with(smrf_bytes_text(body), "{"))
        return parse_json(parts, error, body);
    return smrf_fail(error, SMRF_UNSUPPORTED, "unsupported_media_type",
                     "Content-Type is \"%.*s\"; it must be multipart/form-data or application/json",
                     SMRF_SHOW(type));
}
