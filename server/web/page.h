/* The web page of clients/web, built into the daemon. */
#ifndef SMRF_SERVER_WEB_PAGE_H
#define SMRF_SERVER_WEB_PAGE_H

#include "server/server.h"

extern const smrf_module_t smrf_web_module;

#endif
