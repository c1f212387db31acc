/* A file's bytes to entries: JSON, YAML, XML, INI, lines of a key and numbers, RealSense's report
 * and NumPy's arrays. */
#ifndef SMRF_PROTO_CALIB_SYNTAX_PARSE_H
#define SMRF_PROTO_CALIB_SYNTAX_PARSE_H

#include "proto/bytes/buffer.h"
#include "proto/calib/syntax/entries.h"

#include <jansson.h>

#define SMRF_CALIB_MAX_TEXT_BYTES (1 << 20)

/* The member that marks a stored camera, and holds its version. */
#define SMRF_STORED_CAMERA_KEY "stereomrf_camera"

/* Adds one file's entries; its name, which may be NULL, stays borrowed. Lines of bare numbers are
 * named row0, row1 and so on. A stored camera adds none, and is returned instead; the caller
 * releases it. */
json_t *smrf_entries_parse(smrf_entries_t *entries, smrf_bytes_t file, const char *name);

#endif
