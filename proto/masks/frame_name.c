#include "proto/masks/frame_name.h"

#include "proto/bytes/text.h"

#include <stdio.h>
#include <string.h>

#define SEPARATORS "/\\"

static const char *last_dot(const char *name)
{
    const char *slash = strrchr(name, '/'), *file = slash ? slash + 1 : name;
    const char *dot = strrchr(file, '.');
    return dot == file ? NULL : dot;
}

size_t smrf_frame_name_stem(const char *safe)
{
    const char *dot = last_dot(safe);
    return dot ? (size_t)(dot - safe) : strlen(safe);
}

/* A third of the room, so that every byte can be escaped. */
typedef char path_t[SMRF_FRAME_NAME_BYTES / 3];

static void normalise(path_t path, const char *name)
{
    *path = 0;
    for (size_t size; *name; name += size + strspn(name + size, SEPARATORS)) {
        size = strcspn(name, SEPARATORS);
        const size_t used = strlen(path);
        if (size > 1 || (size == 1 && *name != '.'))
            snprintf(path + used, sizeof(path_t) - used, "%s%.*s", used ? "/" : "", (int)size,
                     name);
    }
    if (!*path)
        snprintf(path, sizeof(path_t), "_");
}

/* Whether a folder's or the stem's last part, which starts here, has nothing but dots. */
static bool starts_dots(const char *path, size_t at, size_t stem)
{
    const size_t end = at + strspn(path + at, ".");
    return (at == 0 || path[at - 1] == '/') && end > at && (path[end] == '/' || end >= stem);
}

bool smrf_frame_name_make_safe(char safe[SMRF_FRAME_NAME_BYTES], const char *name)
{
    path_t path, valid;
    normalise(path, name);
    smrf_text_make_valid(memcpy(valid, path, strlen(path) + 1));
    const size_t stem = smrf_frame_name_stem(path);
    bool same = !strspn(name, SEPARATORS);
    for (size_t at = 0, unsafe_end = 0; path[at]; at++) {
        unsigned code;
        const size_t control = smrf_text_control(&code, smrf_bytes_of(valid + at));
        unsafe_end = control ? at + control : unsafe_end;
        const bool unsafe = at < unsafe_end || valid[at] != path[at] ||
                            starts_dots(path, at, stem) || (at == 1 && path[at] == ':') ||
                            (at == 0 && path[at] == '#') ||
                            (path[at] == ' ' && (at == 0 || at + 1 == stem));
        safe += snprintf(safe, sizeof "%XX", unsafe ? "%%%02X" : "%c", (unsigned char)path[at]);
        same = same && !unsafe;
    }
    return same;
}
