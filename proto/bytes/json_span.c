#include "proto/bytes/json_span.h"

#include "proto/bytes/json.h"

#include <string.h>

/* Where the first comma, colon or closing bracket stands that is in no string and no nested value;
 * the text's size if there is none. */
static size_t find_delimiter(smrf_bytes_t text)
{
    size_t depth = 0;
    for (size_t at = 0; at < text.size; at++) {
        const uint8_t c = text.data[at];
        const bool closing = c == '}' || c == ']';
        if (c == '"')
            at += smrf_json_string_size(smrf_bytes_after(text, at)) - 1;
        else if (c == '{' || c == '[')
            depth++;
        else if (!depth && (closing || c == ',' || c == ':'))
            return at;
        else
            depth -= closing;
    }
    return text.size;
}

/* Takes the next name or value from rest, and returns the delimiter after it, or 0. */
static uint8_t take_item(smrf_bytes_t *item, smrf_bytes_t *rest)
{
    const size_t end = find_delimiter(*rest);
    if (end == rest->size)
        return 0;
    const uint8_t delimiter = rest->data[end];
    *item = smrf_bytes_trim((smrf_bytes_t){rest->data, end});
    *rest = smrf_bytes_after(*rest, end + 1);
    return delimiter;
}

/* What follows an object's opening brace; nothing for any other text. */
static smrf_bytes_t enter_object(smrf_bytes_t text)
{
    text = smrf_bytes_trim(text);
    return smrf_bytes_start_with(text, "{") ? smrf_bytes_after(text, 1) : (smrf_bytes_t){0};
}

smrf_bytes_t smrf_json_member(smrf_bytes_t object, const char *name)
{
    const size_t length = strlen(name);
    smrf_bytes_t rest = enter_object(object), key, value;
    for (uint8_t after = ','; after == ',' && take_item(&key, &rest) == ':';) {
        after = take_item(&value, &rest);
        if (after && key.size == length + 2 && memcmp(key.data + 1, name, length) == 0)
            return value;
    }
    return (smrf_bytes_t){0};
}

bool smrf_json_object_is_whole(smrf_bytes_t text)
{
    smrf_bytes_t rest = enter_object(text), item;
    uint8_t after = ',';
    while (after == ',' || after == ':')
        after = take_item(&item, &rest);
    return after == '}' && !rest.size;
}

smrf_bytes_t smrf_json_enter_array(smrf_bytes_t text)
{
    return smrf_bytes_start_with(text, "[") ? smrf_bytes_after(text, 1) : (smrf_bytes_t){0};
}

bool smrf_json_next_item(smrf_bytes_t *item, smrf_bytes_t *rest)
{
    return take_item(item, rest) && item->size;
}
