#include "proto/bytes/text.h"

#include <jansson.h>
#include <string.h>

size_t smrf_text_control(unsigned *code, smrf_bytes_t text)
{
    const uint8_t *bytes = text.data;
    if (text.size >= 1 && (bytes[0] < ' ' || bytes[0] == 0x7f)) {
        *code = bytes[0];
        return 1;
    }
    if (text.size >= 2 && bytes[0] == 0xc2 && bytes[1] >= 0x80 && bytes[1] <= 0x9f) {
        *code = bytes[1];
        return 2;
    }
    if (text.size < 3 || bytes[0] != 0xe2)
        return 0;
    /* The line and paragraph separators, the embeddings and overrides; then the isolates. */
    *code = 0x2000u | (bytes[1] & 0x3fu) << 6 | (bytes[2] & 0x3fu);
    return (*code >= 0x2028 && *code <= 0x202e) || (*code >= 0x2066 && *code <= 0x2069) ? 3 : 0;
}

/* The length of the UTF-8 character at text, by jansson's own rules; 0 where there is none. */
static size_t character_size(const char *text)
{
    const unsigned char lead = (unsigned char)*text;
    if (lead < 0x80)
        return 1;
    const size_t size = lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4;
    json_t *trial = json_stringn(text, strnlen(text, size));
    const bool valid = trial != NULL;
    json_decref(trial);
    return valid ? size : 0;
}

void smrf_text_make_valid(char *text)
{
    while (*text) {
        const size_t size = character_size(text);
        if (!size)
            *text = '?';
        text += size ? size : 1;
    }
}

void smrf_text_make_printable(char *text)
{
    smrf_text_make_valid(text);
    for (smrf_bytes_t rest = smrf_bytes_of(text); rest.size;) {
        unsigned code;
        const size_t size = smrf_text_control(&code, rest);
        *text++ = (char)(size ? '?' : rest.data[0]);
        rest = smrf_bytes_after(rest, size ? size : 1);
    }
    *text = 0;
}
