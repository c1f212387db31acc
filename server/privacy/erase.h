/* DELETE /v1/jobs: erases every job that the filters select. See docs/privacy.md. */
#ifndef SMRF_SERVER_PRIVACY_ERASE_H
#define SMRF_SERVER_PRIVACY_ERASE_H

#include "server/server.h"

extern const smrf_module_t smrf_erase_module;

#endif
