#ifndef SMRF_CAMERAS_ROUTES_H
#define SMRF_CAMERAS_ROUTES_H

#include "server/server.h"

/* /v1/cameras. */
extern const smrf_module_t smrf_cameras_module;

#endif
