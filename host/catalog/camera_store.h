/* Stored cameras: one file a camera in DATA_DIR/cameras, all of them also held in memory. A
 * camera's text is the stored form of proto/calib/calibration.h, and so serves as a calib file.
 * Any thread may call these; only open, put and remove wait for the disk. */
#ifndef SMRF_HOST_CATALOG_CAMERA_STORE_H
#define SMRF_HOST_CATALOG_CAMERA_STORE_H

#include "proto/calib/calibration.h"

typedef struct smrf_camera_store smrf_camera_store_t;

/* Reads every camera of a data directory, which need not exist yet. The caller closes the store. */
smrf_status_t smrf_camera_store_open(smrf_camera_store_t **store, smrf_error_t *error,
                                     const char *data_dir);
void smrf_camera_store_close(smrf_camera_store_t *store);

/* A copy of the camera's text, which the caller frees. SMRF_NOT_FOUND for an unknown name. */
smrf_status_t smrf_camera_store_get(char **text, smrf_error_t *error, smrf_camera_store_t *store,
                                    const char *name);

/* The camera object, and {"cameras": [...]} in name order. New references. */
smrf_status_t smrf_camera_store_describe(json_t **camera, smrf_error_t *error,
                                         smrf_camera_store_t *store, const char *name);
json_t *smrf_camera_store_list(smrf_camera_store_t *store);

/* These return once the change would survive a power cut. */
smrf_status_t smrf_camera_store_put(smrf_camera_store_t *store, smrf_error_t *error,
                                    const char *name, const smrf_calibration_t *calibration);
smrf_status_t smrf_camera_store_remove(smrf_camera_store_t *store, smrf_error_t *error,
                                       const char *name);

#endif
