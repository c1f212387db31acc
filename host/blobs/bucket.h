/* Blobs as objects in an S3-compatible bucket: S3-URL/STORE/NAME, where STORE is the name of the
 * store that owns them. Any thread.
 *
 * Whatever keeps a call from succeeding, from an outage to a wrong key, is SMRF_BUSY with the code
 * storage_unavailable. A write that fails may still arrive later. */
#ifndef SMRF_HOST_BLOBS_BUCKET_H
#define SMRF_HOST_BLOBS_BUCKET_H

#include "host/blobs/blob.h"
#include "host/settings.h"

typedef struct smrf_bucket smrf_bucket_t;

/* Checks the s3- settings, which stay borrowed, and does not connect. *opened is NULL where s3-url
 * is not set. Call it before other threads use libcurl. */
smrf_status_t smrf_bucket_open(smrf_bucket_t **opened, smrf_error_t *error,
                               const smrf_settings_t *settings);

/* Both accept NULL. Interrupting makes every call fail within a second, now and from then on. */
void smrf_bucket_interrupt(smrf_bucket_t *bucket);
void smrf_bucket_close(smrf_bucket_t *bucket);

smrf_status_t smrf_bucket_write(smrf_error_t *error, smrf_bucket_t *bucket, const char *store,
                                const char *name, const smrf_bytes_t *pieces, int count);

/* Appends the object unchecked, and a zero byte that size does not count. SMRF_NOT_FOUND where the
 * bucket says that it has none. */
smrf_status_t smrf_bucket_read(smrf_buffer_t *out, smrf_error_t *error, smrf_bucket_t *bucket,
                               const char *store, const smrf_blob_t *blob);

/* Succeeds too where there is none. */
smrf_status_t smrf_bucket_remove(smrf_error_t *error, smrf_bucket_t *bucket, const char *store,
                                 const char *name);

#endif
