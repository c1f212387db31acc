/* The Open Inference Protocol (KServe V2) under /v2. */
#ifndef SMRF_ADAPTERS_KSERVE_H
#define SMRF_ADAPTERS_KSERVE_H

#include "server/server.h"

extern const smrf_module_t smrf_kserve_module;

#endif
