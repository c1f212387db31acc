#include "proto/bytes/json.h"

#include "proto/bytes/limits.h"
#include "proto/bytes/text.h"

#include <float.h>
#include <stdlib.h>
#include <string.h>

/* This thread's allocations that have failed, and how many of them a caller has been told of. */
static _Thread_local unsigned failures, reported;

static void *allocate(size_t size)
{
    void *block = malloc(size);
    failures += !block;
    return block;
}

void smrf_json_watch_memory(void)
{
    json_set_alloc_funcs(allocate, free);
}

unsigned smrf_json_work_begin(void)
{
    return reported = failures;
}

smrf_status_t smrf_json_work_end(smrf_error_t *error, unsigned begun, smrf_status_t status)
{
    return failures == begun ? status : smrf_fail_memory(error);
}

size_t smrf_json_string_size(smrf_bytes_t text)
{
    for (size_t from = 1; from < text.size;) {
        const uint8_t *quote = memchr(text.data + from, '"', text.size - from);
        if (!quote)
            break;
        const uint8_t *run = quote;
        while (run[-1] == '\\')
            run--;
        from = (size_t)(quote - text.data) + 1;
        if ((quote - run) % 2 == 0)
            return from;
    }
    return text.size;
}

/* jansson has no limits that can be set, and its tree is many times the size of the text. */
static smrf_status_t check_limits(smrf_error_t *error, const char *what, smrf_bytes_t text)
{
    int depth = 0, values = 0, containers = 0;
    for (size_t i = 0; i < text.size; i++) {
        const uint8_t c = text.data[i];
        if (c == '"')
            i += smrf_json_string_size(smrf_bytes_after(text, i)) - 1;
        if ((c == '}' || c == ']') && depth > 0)
            depth--;
        if ((c == '{' || c == '[') && ++depth > SMRF_MAX_JSON_DEPTH)
            return smrf_fail(error, SMRF_TOO_LARGE, "json_too_deep",
                             "%s is nested deeper than the limit of %d levels", what,
                             SMRF_MAX_JSON_DEPTH);
        if ((c == ',' && ++values > SMRF_MAX_JSON_VALUES) ||
            ((c == '{' || c == '[') && ++containers > SMRF_MAX_JSON_CONTAINERS))
            return smrf_fail(error, SMRF_TOO_LARGE, "json_too_large",
                             "%s holds more than the limit of %d JSON values, or of %d arrays and "
                             "objects",
                             what, SMRF_MAX_JSON_VALUES, SMRF_MAX_JSON_CONTAINERS);
    }
    return SMRF_OK;
}

smrf_status_t smrf_json_parse(json_t **root, smrf_error_t *error, const char *what,
                              smrf_bytes_t text)
{
    *root = NULL;
    if (smrf_bytes_start_with(text, SMRF_BYTE_ORDER_MARK))
        text = smrf_bytes_after(text, 3);
    if (!text.size)
        return smrf_fail(error, SMRF_MALFORMED, "bad_json", "%s is empty; it must be JSON", what);
    const smrf_status_t status = check_limits(error, what, text);
    if (status != SMRF_OK)
        return status;
    json_error_t fault;
    const unsigned before = failures;
    *root = json_loadb((const char *)text.data, text.size, JSON_REJECT_DUPLICATES, &fault);
    if (failures != before) {
        json_decref(*root);
        *root = NULL;
        return smrf_fail_memory(error);
    }
    if (*root)
        return SMRF_OK;
    return smrf_fail(error, SMRF_MALFORMED, "bad_json", "%s is not valid JSON: %s, on line %d",
                     what, fault.text, fault.line);
}

json_t *smrf_json_text(const char *text)
{
    json_t *string = json_string(text);
    char *copy = string ? NULL : strdup(text);
    if (!copy)
        return string;
    smrf_text_make_valid(copy);
    string = json_string(copy);
    free(copy);
    return string;
}

/* jansson escapes the C0 controls alone, and hands over whole characters. */
static int append(const char *text, size_t size, void *out)
{
    const uint8_t *bytes = (const uint8_t *)text;
    size_t from = 0;
    for (size_t at = 0; at < size; at++) {
        unsigned code;
        const size_t control =
            bytes[at] < 0x7f ? 0 : smrf_text_control(&code, (smrf_bytes_t){bytes + at, size - at});
        if (!control)
            continue;
        smrf_buffer_append(out, text + from, at - from);
        smrf_buffer_printf(out, "\\u%04x", code);
        from = at + control;
        at = from - 1;
    }
    smrf_buffer_append(out, text + from, size - from);
    return 0;
}

void smrf_json_write_rounded(smrf_buffer_t *out, json_t *value, int digits)
{
    const size_t flags = JSON_COMPACT | JSON_ENCODE_ANY | JSON_REAL_PRECISION(digits);
    if (!value || json_dump_callback(value, append, out, flags) != 0 || failures != reported)
        out->failed = true;
    reported = failures;
    json_decref(value);
}

void smrf_json_write(smrf_buffer_t *out, json_t *value)
{
    smrf_json_write_rounded(out, value, DBL_DIG);
}
