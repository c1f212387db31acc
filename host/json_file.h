/* Small records that the daemon keeps as JSON files in its data folder. */
#ifndef SMRF_HOST_JSON_FILE_H
#define SMRF_HOST_JSON_FILE_H

#include "proto/bytes/json.h"

/* The caller owns *root, which is NULL after a failure. SMRF_NOT_FOUND if there is no file. */
smrf_status_t smrf_json_file_read(json_t **root, smrf_error_t *error, const char *path);

/* Both make the folder, and write durably and privately. A NULL root is out of memory. */
smrf_status_t smrf_json_file_write(smrf_error_t *error, const char *path, json_t *root);
smrf_status_t smrf_stored_file_write(smrf_error_t *error, const char *path, smrf_bytes_t bytes);

/* The time of day, as a new string. */
json_t *smrf_json_now(void);

/* An object's member where that is a string, and otherwise "". Accepts NULL. */
const char *smrf_json_string_of(const json_t *object, const char *name);

#endif
