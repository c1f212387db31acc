/* The daemon as a Label Studio ML backend. */
#ifndef SMRF_ADAPTERS_LABEL_STUDIO_H
#define SMRF_ADAPTERS_LABEL_STUDIO_H

#include "server/server.h"

extern const smrf_module_t smrf_label_studio_module;

#endif
