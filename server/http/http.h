/* The HTTP side of the daemon, as the server drives it. All on the loop. */
#ifndef SMRF_HTTP_HTTP_H
#define SMRF_HTTP_HTTP_H

#include "server/server.h"

/* Binds the socket; requests are served once the loop runs. Close *opened even after a failure. */
smrf_status_t smrf_http_open(smrf_http_t **opened, smrf_error_t *error, smrf_server_t *server);

/* No request may be at work. Destroy it once the loop has run again. Both accept NULL. */
void smrf_http_close(smrf_http_t *http);
void smrf_http_destroy(smrf_http_t *http);

/* Whether the certificate and key, if any, can be used. */
smrf_status_t smrf_http_check_tls(smrf_error_t *error, const smrf_settings_t *settings);

/* Such as "http://127.0.0.1:8080", with the port that was really bound. */
const char *smrf_http_url(const smrf_http_t *http);

/* Ends every long poll's wait. */
void smrf_http_drain(smrf_http_t *http);

/* Cancels the requests at work, and drops the connections of the others. */
void smrf_http_abandon(smrf_http_t *http);

typedef struct {
    int connections, requests;
    size_t buffered_bytes;
} smrf_http_load_t;

smrf_http_load_t smrf_http_load(const smrf_http_t *http);

#endif
