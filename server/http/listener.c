/* libmicrohttpd on the libuv loop. The library has no thread: the loop watches its epoll set, and
 * runs it when that is ready, when its timeout comes, and after a connection is resumed. */
#include "core/base/numbers.h"
#include "host/file.h"
#include "server/http/internal.h"

#include <errno.h>
#include <math.h>
#include <netinet/tcp.h>
#include <sodium.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/resource.h>
#include <unistd.h>

#define CONNECTION_BYTES ((size_t)64 << 10) /* for the headers, and the pieces of a body */
#define MAX_PEM_BYTES ((size_t)1 << 20)
#define SPARE_CONNECTIONS 64 /* past the limit, so that health is answered and 503 is heard */
#define SPARE_FILES 192
#define TLS_PRIORITIES "NORMAL:-VERS-TLS1.0:-VERS-TLS1.1"

static void run_library(smrf_http_t *http);

static void on_events(uv_poll_t *handle, int status, int events)
{
    (void)status;
    (void)events;
    run_library(handle->data);
}

static void on_timeout(uv_timer_t *handle)
{
    run_library(handle->data);
}

static void on_again(uv_idle_t *handle)
{
    run_library(handle->data);
}

/* An idle handle, because a timer that restarts itself at zero keeps libuv from polling. */
void smrf_http_wake(smrf_http_t *http)
{
    uv_idle_start(&http->again, on_again);
}

static void run_library(smrf_http_t *http)
{
    uv_idle_stop(&http->again);
    MHD_run(http->library);
    MHD_UNSIGNED_LONG_LONG timeout_ms = 0;
    if (MHD_get_timeout(http->library, &timeout_ms) != MHD_YES)
        uv_timer_stop(&http->library_timer);
    else if (timeout_ms == 0)
        smrf_http_wake(http);
    else
        uv_timer_start(&http->library_timer, on_timeout, timeout_ms, 0);
}

/* target.c decodes, after it has split the path. */
static size_t leave_escaped(void *data, struct MHD_Connection *connection, char *text)
{
    (void)data;
    (void)connection;
    return strlen(text);
}

/* With a socket below 0 the library is started only to try the certificate. */
static struct MHD_Daemon *start_library(smrf_http_t *http, const smrf_settings_t *settings,
                                        int socket, const smrf_buffer_t pem[2])
{
    const bool tls = pem[0].data;
    struct MHD_OptionItem tls_options[] = {{MHD_OPTION_HTTPS_MEM_CERT, 0, pem[0].data},
                                           {MHD_OPTION_HTTPS_MEM_KEY, 0, pem[1].data},
                                           {MHD_OPTION_HTTPS_PRIORITIES, 0, TLS_PRIORITIES},
                                           {MHD_OPTION_END, 0, NULL}};
    struct MHD_OptionItem options[] = {
        {MHD_OPTION_CONNECTION_LIMIT, (http ? http->max_connections : 0) + SPARE_CONNECTIONS, NULL},
        {MHD_OPTION_CONNECTION_TIMEOUT, (intptr_t)ceil(settings->idle_timeout_s) + 1, NULL},
        {MHD_OPTION_CONNECTION_MEMORY_LIMIT, CONNECTION_BYTES, NULL},
        {socket < 0 ? MHD_OPTION_END : MHD_OPTION_LISTEN_SOCKET, socket, NULL},
        {MHD_OPTION_END, 0, NULL}};
    const unsigned flags = MHD_USE_EPOLL | MHD_ALLOW_SUSPEND_RESUME | (tls ? MHD_USE_TLS : 0) |
                           (socket < 0 ? MHD_USE_NO_LISTEN_SOCKET : 0);
    return MHD_start_daemon(flags, 0, NULL, NULL, smrf_intake_handle, http, MHD_OPTION_ARRAY,
                            options, MHD_OPTION_NOTIFY_COMPLETED, smrf_intake_end, http,
                            MHD_OPTION_NOTIFY_CONNECTION, smrf_connection_notice, http,
                            MHD_OPTION_UNESCAPE_CALLBACK, leave_escaped, NULL,
                            tls ? MHD_OPTION_ARRAY : MHD_OPTION_END, tls_options, MHD_OPTION_END);
}

static smrf_status_t open_library(struct MHD_Daemon **library, smrf_error_t *error,
                                  smrf_http_t *http, const smrf_settings_t *settings, int socket)
{
    smrf_buffer_t pem[2] = {0};
    const char *const paths[2] = {settings->tls_cert, settings->tls_key};
    smrf_status_t status = SMRF_OK;
    for (int i = 0; i < 2 && *paths[i] && status == SMRF_OK; i++)
        status = smrf_file_read(&pem[i], error, paths[i], MAX_PEM_BYTES);
    *library = status == SMRF_OK ? start_library(http, settings, socket, pem) : NULL;
    smrf_buffer_release(&pem[0]);
    smrf_buffer_release(&pem[1]);
    if (status != SMRF_OK || *library)
        return status;
    if (!*settings->tls_cert)
        return smrf_fail(error, SMRF_INTERNAL, "cannot_listen", "cannot start libmicrohttpd");
    return smrf_fail(error, SMRF_MALFORMED, "bad_certificate",
                     "tls-cert %s and tls-key %s are not a PEM certificate and its unencrypted key",
                     paths[0], paths[1]);
}

smrf_status_t smrf_http_check_tls(smrf_error_t *error, const smrf_settings_t *settings)
{
    struct MHD_Daemon *library = NULL;
    const smrf_status_t status = open_library(&library, error, NULL, settings, -1);
    if (library)
        MHD_stop_daemon(library);
    return status;
}

/* Accepted sockets inherit TCP_NODELAY. */
static smrf_status_t listen_on(int *listener, smrf_error_t *error, smrf_http_t *http)
{
    const char *text = http->server->settings->listen;
    smrf_address_t address;
    const smrf_status_t status = smrf_address_parse(&address, error, text);
    if (status != SMRF_OK)
        return status;
    struct sockaddr *name = (struct sockaddr *)&address.storage;
    const int on = 1;
    *listener = socket(name->sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (*listener < 0 || setsockopt(*listener, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) != 0 ||
        setsockopt(*listener, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on) != 0 ||
        bind(*listener, name, address.size) != 0 || listen(*listener, SOMAXCONN) != 0 ||
        getsockname(*listener, name, &address.size) != 0)
        return smrf_fail(error, SMRF_INTERNAL, "cannot_listen", "cannot listen on %s: %s", text,
                         uv_strerror(-errno));
    char bound[SMRF_ADDRESS_BYTES];
    smrf_address_format(bound, name);
    snprintf(http->url, sizeof http->url, "%s://%s", http->tls ? "https" : "http", bound);
    return SMRF_OK;
}

/* Raises the limit on open files as far as is needed and allowed. */
static int affordable_connections(int wanted)
{
    const rlim_t spare = SPARE_CONNECTIONS + SPARE_FILES, needed = (rlim_t)wanted + spare;
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) != 0 || limit.rlim_cur >= needed)
        return wanted;
    limit.rlim_cur = needed < limit.rlim_max ? needed : limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &limit);
    return smrf_clamp((int)limit.rlim_cur - (int)spare, 1, wanted);
}

static smrf_status_t watch(smrf_http_t *http, smrf_error_t *error)
{
    uv_loop_t *loop = http->server->loop;
    const int events = MHD_get_daemon_info(http->library, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd;
    http->hangup_set = epoll_create1(EPOLL_CLOEXEC);
    if (uv_poll_init(loop, &http->events, events) != 0 ||
        uv_poll_init(loop, &http->hangups, http->hangup_set) != 0 ||
        uv_async_init(loop, &http->returns, smrf_steps_collect) != 0)
        return smrf_fail(error, SMRF_INTERNAL, "cannot_listen", "cannot watch the sockets");
    uv_timer_init(loop, &http->library_timer);
    uv_timer_init(loop, &http->sweep_timer);
    uv_idle_init(loop, &http->again);
    http->events.data = http->hangups.data = http->returns.data = http;
    http->library_timer.data = http->sweep_timer.data = http->again.data = http;
    uv_poll_start(&http->events, UV_READABLE, on_events);
    uv_poll_start(&http->hangups, UV_READABLE, smrf_steps_notice_hangups);
    return SMRF_OK;
}

smrf_status_t smrf_http_open(smrf_http_t **opened, smrf_error_t *error, smrf_server_t *server)
{
    smrf_http_t *http = *opened = calloc(1, sizeof *http);
    if (!http)
        return smrf_fail_memory(error);
    http->server = server;
    http->tls = *server->settings->tls_cert;
    http->hangup_set = -1;
    http->max_connections = affordable_connections(server->settings->max_connections);
    randombytes_buf(&http->next_id, sizeof http->next_id);
    TAILQ_INIT(&http->connections);
    STAILQ_INIT(&http->returned);
    pthread_mutex_init(&http->lock, NULL);

    int listener = -1;
    smrf_status_t status = listen_on(&listener, error, http);
    if (status == SMRF_OK)
        status = open_library(&http->library, error, http, server->settings, listener);
    if (status == SMRF_OK)
        return watch(http, error);
    if (listener >= 0)
        close(listener);
    return status;
}

void smrf_http_close(smrf_http_t *http)
{
    if (!http)
        return;
    uv_handle_t *const handles[] = {
        (uv_handle_t *)&http->events,      (uv_handle_t *)&http->hangups,
        (uv_handle_t *)&http->returns,     (uv_handle_t *)&http->library_timer,
        (uv_handle_t *)&http->sweep_timer, (uv_handle_t *)&http->again};
    for (int i = 0; i < SMRF_COUNT(handles); i++)
        if (handles[i]->loop)
            uv_close(handles[i], NULL);
    smrf_http_abandon(http);
    if (http->library)
        MHD_stop_daemon(http->library);
    if (http->hangup_set >= 0)
        close(http->hangup_set);
}

void smrf_http_destroy(smrf_http_t *http)
{
    if (http)
        pthread_mutex_destroy(&http->lock);
    free(http);
}

const char *smrf_http_url(const smrf_http_t *http)
{
    return http->url;
}

smrf_http_load_t smrf_http_load(const smrf_http_t *http)
{
    return http->load;
}
