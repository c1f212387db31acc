/* The daemon as a whole: the one folder that knows every module. */
#ifndef SMRF_SERVER_DAEMON_DAEMON_H
#define SMRF_SERVER_DAEMON_DAEMON_H

#include "server/server.h"

/* Ends with NULL. */
extern const smrf_module_t *const smrf_modules[];

/* Whether the daemon would start with these settings. It changes nothing. */
smrf_status_t smrf_server_check(smrf_error_t *error, const smrf_settings_t *settings);

/* Serves until SIGTERM or SIGINT. */
smrf_status_t smrf_server_run(smrf_error_t *error, const smrf_settings_t *settings);

#endif
