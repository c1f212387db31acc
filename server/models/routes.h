#ifndef SMRF_MODELS_ROUTES_H
#define SMRF_MODELS_ROUTES_H

#include "server/server.h"

/* /v1/models. */
extern const smrf_module_t smrf_models_module;

#endif
