/* A frame's name in an export. Tools match masks to images by the image's relative path less its
 * extension, the stem, so the name keeps its folders. */
#ifndef SMRF_PROTO_MASKS_FRAME_NAME_H
#define SMRF_PROTO_MASKS_FRAME_NAME_H

#include <stdbool.h>
#include <stddef.h>

#define SMRF_FRAME_NAME_BYTES 1024

/* Makes a user's text a path that stays inside the folder that it is unpacked in, and that is one
 * line of a list. Folders are parted by slashes, and empty ones and "." are dropped. What would be
 * unsafe is written as %XX, a byte at a time: controls, bytes that are not UTF-8, the first dot of
 * "..", a drive's colon, and spaces or a # that a list would lose. A safe name stays as it is.
 *
 * Returns whether the name still means the same file. */
bool smrf_frame_name_make_safe(char safe[SMRF_FRAME_NAME_BYTES], const char *name);

/* The length of a safe name without its extension. */
size_t smrf_frame_name_stem(const char *safe);

#endif
