#include "server/http/target.h"

#include <microhttpd.h>
#include <string.h>

static smrf_status_t keep(const char **kept, smrf_error_t *error, smrf_target_t *target,
                          smrf_bytes_t bytes, bool decode)
{
    if (bytes.size >= sizeof target->text - target->used)
        return smrf_fail(error, SMRF_MALFORMED, "url_too_long",
                         "the URL is too long; the limit is %d bytes, in which the path counts "
                         "twice",
                         SMRF_MAX_TARGET_BYTES);
    char *text = memcpy(target->text + target->used, bytes.data, bytes.size);
    text[bytes.size] = 0;
    target->used += bytes.size + 1;
    *kept = text;
    const size_t size = decode ? MHD_http_unescape(text) : bytes.size;
    if (size != strlen(text))
        return smrf_fail(error, SMRF_MALFORMED, "bad_url", "the URL holds %%00 after \"%.80s\"",
                         text);
    return SMRF_OK;
}

smrf_status_t smrf_target_set_path(smrf_target_t *target, smrf_error_t *error, const char *path)
{
    smrf_status_t status = keep(&target->path, error, target, smrf_bytes_of(path), false);
    if (status == SMRF_OK && *path != '/')
        return smrf_fail(error, SMRF_MALFORMED, "bad_url",
                         "the path \"%.80s\" does not start with a slash", path);
    while (status == SMRF_OK && *path++ == '/') {
        if (target->segment_count == SMRF_MAX_SEGMENTS)
            return smrf_fail(error, SMRF_NOT_FOUND, "unknown_route",
                             "no route has more than %d segments", SMRF_MAX_SEGMENTS);
        const smrf_bytes_t segment = {(const uint8_t *)path, strcspn(path, "/")};
        status = keep(&target->segments[target->segment_count], error, target, segment, true);
        target->segment_count += status == SMRF_OK;
        path += segment.size;
    }
    return status;
}

smrf_status_t smrf_target_add_query(smrf_target_t *target, smrf_error_t *error, const char *name,
                                    const char *value)
{
    if (!*name && !value)
        return SMRF_OK;
    if (target->query_count == SMRF_MAX_QUERY_ITEMS)
        return smrf_fail(error, SMRF_MALFORMED, "url_too_long",
                         "the query has more than the limit of %d options", SMRF_MAX_QUERY_ITEMS);
    smrf_query_item_t *item = &target->query[target->query_count];
    smrf_status_t status = keep(&item->name, error, target, smrf_bytes_of(name), true);
    if (status == SMRF_OK)
        status = keep(&item->value, error, target, smrf_bytes_of(value ? value : ""), true);
    target->query_count += status == SMRF_OK;
    return status;
}

static bool is_text(const char *start, size_t size, const char *text)
{
    return strncmp(start, text, size) == 0 && !text[size];
}

unsigned smrf_target_match(const smrf_target_t *target, const char *pattern)
{
    unsigned fit = 1;
    for (int i = 0; i < target->segment_count; i++) {
        if (*pattern++ != '/')
            return 0;
        const size_t size = strcspn(pattern, "/");
        const bool literal = *pattern != '{';
        if (literal ? !is_text(pattern, size, target->segments[i]) : !*target->segments[i])
            return 0;
        fit = 2 * fit + literal;
        pattern += size;
    }
    return *pattern ? 0 : fit;
}

const char *smrf_target_value(const smrf_target_t *target, const char *pattern, const char *name)
{
    for (int i = 0; *pattern++ == '/'; i++) {
        const size_t size = strcspn(pattern, "/");
        if (*pattern == '{' && is_text(pattern + 1, size - 2, name))
            return target->segments[i];
        pattern += size;
    }
    return NULL;
}
