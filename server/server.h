/* The daemon's shared state, and the modules that give it its routes.
 *
 *   socket -> http/ (admit, read) -> a route's steps, each on its own kind of thread -> socket
 *
 * The loop thread owns the sockets, and never decodes, computes or waits for the disk. */
#ifndef SMRF_SERVER_SERVER_H
#define SMRF_SERVER_SERVER_H

#include "host/catalog/lookup.h"
#include "host/settings.h"
#include "server/route.h"
#include "server/work/queue.h"

#include <uv.h>

typedef struct smrf_server smrf_server_t;
typedef struct smrf_http smrf_http_t;
typedef struct smrf_access smrf_access_t;
typedef struct smrf_metrics smrf_metrics_t;
typedef struct smrf_metrics_page smrf_metrics_page_t;

/* Every hook is optional. Modules start in the order of their list and stop in reverse. */
struct smrf_module {
    const smrf_route_t *routes;
    size_t route_count;
    bool on_worker_nodes; /* its routes are also served under role=worker */
    bool inflates;        /* its routes deal with Content-Encoding, which is otherwise refused */

    /* For --check-config: fails where start would for a setting's sake, and changes nothing. */
    smrf_status_t (*check)(smrf_error_t *error, const smrf_settings_t *settings);

    /* Before the loop runs, so it may block briefly. *state is then the module's own. On failure
     * the daemon exits, having called stop if *state was set. */
    smrf_status_t (*start)(void **state, smrf_error_t *error, smrf_server_t *server);

    /* On the loop, for /readyz: fails with SMRF_BUSY, in words fit for anyone, while the module
     * cannot do its work. */
    smrf_status_t (*check_ready)(void *state, smrf_error_t *error);

    /* On the loop, at SIGTERM: take on no new work. */
    void (*drain)(void *state);

    /* On the loop, during the drain: whether work outside the queues is still to be waited for. */
    bool (*is_busy)(void *state);

    /* On the loop, again and again once the drain is overdue: cancel the tasks that run. */
    void (*abandon)(void *state);

    /* After every request and task has ended and every queue has closed. A libuv handle is closed
     * here, and freed in its callback. */
    void (*stop)(void *state);

    /* On a disk thread: at SIGHUP, and for /metrics. */
    void (*reload)(void *state);
    void (*metrics)(void *state, smrf_metrics_page_t *page);

    /* On the loop: writes the reply to a failure on this module's routes, in place of
     * problem+json. */
    void (*reply_error)(smrf_exchange_t *exchange, int http_status, const smrf_error_t *error);
};

#define SMRF_ROUTES(table) .routes = (table), .route_count = sizeof(table) / sizeof *(table)
#define SMRF_MAX_MODULES 24

/* Set before any module starts, and then unchanged but for draining. */
struct smrf_server {
    const smrf_settings_t *settings;
    const smrf_module_t *const *modules; /* ends with NULL */
    uv_loop_t *loop;
    smrf_queue_t *queues[SMRF_PLACE_COUNT]; /* none for SMRF_ON_LOOP */
    smrf_workers_t *workers;
    smrf_registry_t *models;
    smrf_camera_store_t *cameras;
    smrf_rectifier_cache_t *rectifiers;
    smrf_metrics_t *metrics;
    smrf_access_t *access;
    smrf_http_t *http;
    void *states[SMRF_MAX_MODULES];
    atomic_bool draining;
};

/* A started module's state. Any thread. */
static inline void *smrf_server_state(const smrf_server_t *server, const smrf_module_t *module)
{
    for (int i = 0; server->modules[i]; i++)
        if (server->modules[i] == module)
            return server->states[i];
    return NULL;
}

/* Wakes the exchanges that watch this topic; see smrf_exchange_watch. Any thread. */
void smrf_server_notify(smrf_server_t *server, const char *topic);

#endif
