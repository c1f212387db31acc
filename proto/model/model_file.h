/* Model files, whose format docs/models.md gives. */
#ifndef SMRF_PROTO_MODEL_MODEL_FILE_H
#define SMRF_PROTO_MODEL_MODEL_FILE_H

#include "core/model/model.h"

#define SMRF_MODEL_FORMAT 2 /* which is written; every earlier one is read too */
#define SMRF_MODEL_MAX_BYTES (64 << 20)
#define SMRF_MODEL_EXTENSION ".smrf"
#define SMRF_DEFAULT_MODEL_NAME "street"

/* Checks every byte. On success *model is the caller's to smrf_model_destroy, needs nothing of
 * data, and has a version that is a hash of the content; on failure it is NULL. */
smrf_status_t smrf_model_read(smrf_model_t **model, smrf_error_t *error, const void *data,
                              size_t size);

/* The same, of config/models/street.smrf, which is built into the program. */
smrf_status_t smrf_model_read_default(smrf_model_t **model, smrf_error_t *error);

/* That file's bytes, which are static. */
const uint8_t *smrf_model_default_file(size_t *size);

/* The caller frees the bytes. NULL when memory runs out. */
uint8_t *smrf_model_write(size_t *size, const smrf_model_t *model);

/* Sets the format, the length and the checksum in a file's header to fit what follows it. */
void smrf_model_seal(uint8_t *file, size_t size, int format);

#endif
