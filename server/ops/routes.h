#ifndef SMRF_OPS_ROUTES_H
#define SMRF_OPS_ROUTES_H

#include "server/server.h"

/* /healthz, /readyz, /metrics and /openapi.json. */
extern const smrf_module_t smrf_ops_module;

#endif
