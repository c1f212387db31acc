#ifndef SMRF_CAMERAS_ROUTES_H
#define SMRF_CAMERAS_ROUTES_H

#include "server/cameras/camera_store.h"
#include "server/server.h"

/* Its state is the daemon's smrf_camera_store_t. */
extern const smrf_module_t smrf_cameras_module;

#endif
