/* jansson, with our limits on the way in and users' bytes made valid on the way out. */
#ifndef SMRF_PROTO_BYTES_JSON_H
#define SMRF_PROTO_BYTES_JSON_H

#include "proto/bytes/buffer.h"

#include <jansson.h>

#define SMRF_JSON_TYPE "application/json"

/* Where an allocation fails, jansson may report a syntax error, or drop a character or a member and
 * go on. Once a program has called this, parsing and writing fail for lack of memory instead. It
 * replaces jansson's allocator, so a library must leave it to the program. */
void smrf_json_watch_memory(void);

/* These bracket a piece of work on one thread. The second gives SMRF_NO_MEMORY where jansson lacked
 * memory since the first, whatever the work made of it, and otherwise the work's status. */
unsigned smrf_json_work_begin(void);
smrf_status_t smrf_json_work_end(smrf_error_t *error, unsigned begun, smrf_status_t status);

/* The caller owns *root. Skips a byte-order mark; refuses duplicate keys and anything past
 * SMRF_MAX_JSON_DEPTH or SMRF_MAX_JSON_VALUES. what starts the message, as in "the body". */
smrf_status_t smrf_json_parse(json_t **root, smrf_error_t *error, const char *what,
                              smrf_bytes_t text);

/* The size, with its quotes, of the string that text starts with; all of it if that never ends. */
size_t smrf_json_string_size(smrf_bytes_t text);

/* A new string in which bytes that are not UTF-8 have become question marks. */
json_t *smrf_json_text(const char *text);

/* Appends the value, compactly, and drops the caller's reference. NULL, which is how jansson
 * reports a failure to build one, fails the buffer. Control characters are escaped. */
void smrf_json_write(smrf_buffer_t *out, json_t *value);

/* The same, with this many significant digits in a real number. */
void smrf_json_write_rounded(smrf_buffer_t *out, json_t *value, int digits);

#endif
