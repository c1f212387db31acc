/* The clock on each connection. The library only notices total silence; here headers must be whole
 * in time, and bodies and replies must keep up a least rate. At the limit on connections, the one
 * silent for longest makes way.
 *
 * A client that is refused in mid-upload often reads nothing until it has sent everything, and
 * closing on unread bytes resets the connection and loses the reply. So such a socket lingers: it
 * outlives the library's connection, and what arrives is thrown away for a while. */
#include "core/base/clock.h"
#include "server/http/internal.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <poll.h>
#include <stdlib.h>
#include <unistd.h>

#define LONGEST_SWEEP_MS 1000
#define DISCARD_BYTES (512 << 10)
#define DISCARD_WINDOW_BYTES (4 << 20)

static void renew(smrf_connection_t *connection)
{
    smrf_http_t *http = connection->http;
    connection->window_bytes = 0;
    connection->deadline_ms = smrf_now_ms() + 1e3 * http->server->settings->idle_timeout_s;
    TAILQ_REMOVE(&http->connections, connection, link);
    TAILQ_INSERT_TAIL(&http->connections, connection, link);
}

static double least_bytes_per_s(const smrf_connection_t *connection)
{
    return 1024.0 * connection->http->server->settings->min_rate_kb;
}

void smrf_connection_enter(smrf_connection_t *connection, smrf_connection_phase_t phase)
{
    if (connection->phase == SMRF_CONNECTION_DROPPED)
        return;
    connection->phase = phase;
    renew(connection);
}

void smrf_connection_send(smrf_connection_t *connection, size_t bytes)
{
    smrf_connection_enter(connection, SMRF_CONNECTION_SENDING);
    connection->deadline_ms += 1e3 * (double)bytes / least_bytes_per_s(connection);
}

void smrf_connection_hear(smrf_connection_t *connection, size_t bytes)
{
    connection->heard = true;
    connection->window_bytes += bytes;
    const double window_s = connection->http->server->settings->idle_timeout_s;
    if ((double)connection->window_bytes >= least_bytes_per_s(connection) * window_s)
        renew(connection);
}

static void forget(smrf_connection_t *connection)
{
    smrf_http_t *http = connection->http;
    http->load.connections -= connection->phase != SMRF_CONNECTION_DROPPED;
    TAILQ_REMOVE(&http->connections, connection, link);
    if (TAILQ_EMPTY(&http->connections))
        uv_timer_stop(&http->sweep_timer);
}

static void free_lingerer(uv_handle_t *handle)
{
    smrf_connection_t *connection = handle->data;
    close(connection->socket);
    free(connection);
}

void smrf_connection_drop(smrf_connection_t *connection)
{
    if (connection->phase == SMRF_CONNECTION_LINGERING) {
        forget(connection);
        uv_close((uv_handle_t *)&connection->lingering, free_lingerer);
    } else if (connection->phase != SMRF_CONNECTION_DROPPED) {
        /* The library sees the hang-up, and closes the connection in its usual way. */
        shutdown(connection->socket, SHUT_RDWR);
        connection->phase = SMRF_CONNECTION_DROPPED;
        connection->http->load.connections--;
    }
}

static void discard_input(uv_poll_t *handle, int status, int events)
{
    (void)events;
    static char unused[DISCARD_WINDOW_BYTES]; /* with MSG_TRUNC, TCP copies nothing */
    smrf_connection_t *connection = handle->data;
    const ssize_t count = recv(connection->socket, unused, sizeof unused, MSG_TRUNC | MSG_DONTWAIT);
    if (status < 0 || count == 0 || (count < 0 && errno != EAGAIN && errno != EINTR))
        smrf_connection_drop(connection);
}

static bool start_lingering(smrf_connection_t *connection)
{
    const int socket = fcntl(connection->socket, F_DUPFD_CLOEXEC, 0);
    if (socket < 0)
        return false;
    if (uv_poll_init(connection->http->server->loop, &connection->lingering, socket) != 0) {
        close(socket);
        return false;
    }
    shutdown(socket, SHUT_WR);
    /* Linux grows the receive window to fit a low-water mark, and leaves it so. A body then comes
     * in a few bursts, at half the cost. The second mark wakes the loop for a whole buffer or for
     * the end, not for each packet. */
    setsockopt(socket, SOL_SOCKET, SO_RCVLOWAT, &(int){DISCARD_WINDOW_BYTES}, sizeof(int));
    setsockopt(socket, SOL_SOCKET, SO_RCVLOWAT, &(int){DISCARD_BYTES}, sizeof(int));
    connection->socket = socket;
    connection->lingering.data = connection;
    uv_poll_start(&connection->lingering, UV_READABLE, discard_input);
    smrf_connection_enter(connection, SMRF_CONNECTION_LINGERING);
    return true;
}

/* The library misses a close that arrives together with the last bytes before it. */
static bool has_hung_up(const smrf_connection_t *connection)
{
    struct pollfd watch = {.fd = connection->socket, .events = POLLRDHUP};
    char byte = 0;
    return poll(&watch, 1, 0) > 0 && recv(watch.fd, &byte, 1, MSG_PEEK | MSG_DONTWAIT) <= 0;
}

static void sweep(uv_timer_t *timer)
{
    smrf_http_t *http = timer->data;
    const double now_ms = smrf_now_ms();
    smrf_connection_t *next = NULL;
    for (smrf_connection_t *each = TAILQ_FIRST(&http->connections); each; each = next) {
        next = TAILQ_NEXT(each, link);
        const bool silent = each->phase == SMRF_CONNECTION_READING && !each->heard;
        each->heard = false;
        if (each->phase == SMRF_CONNECTION_WORKING || each->phase == SMRF_CONNECTION_DROPPED)
            continue;
        each->timed_out = now_ms > each->deadline_ms;
        if (each->timed_out || (silent && has_hung_up(each)))
            smrf_connection_drop(each);
    }
}

static void make_way(smrf_http_t *http)
{
    smrf_connection_t *each = NULL;
    TAILQ_FOREACH(each, &http->connections, link)
    {
        if (each->phase != SMRF_CONNECTION_WORKING && each->phase != SMRF_CONNECTION_DROPPED) {
            smrf_connection_drop(each);
            return;
        }
    }
}

static smrf_connection_t *connection_create(smrf_http_t *http, struct MHD_Connection *library)
{
    smrf_connection_t *connection = calloc(1, sizeof *connection);
    if (!connection)
        return NULL;
    if (http->load.connections >= http->max_connections)
        make_way(http);
    if (TAILQ_EMPTY(&http->connections)) {
        const double period_ms =
            fmin(250 * http->server->settings->idle_timeout_s, LONGEST_SWEEP_MS);
        uv_timer_start(&http->sweep_timer, sweep, (uint64_t)period_ms, (uint64_t)period_ms);
    }
    connection->http = http;
    connection->socket =
        MHD_get_connection_info(library, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
    TAILQ_INSERT_TAIL(&http->connections, connection, link);
    http->load.connections++;
    smrf_connection_enter(connection, SMRF_CONNECTION_IDLE);
    return connection;
}

void smrf_connection_notice(void *http, struct MHD_Connection *library, void **state,
                            enum MHD_ConnectionNotificationCode event)
{
    if (event == MHD_CONNECTION_NOTIFY_STARTED) {
        *state = connection_create(http, library);
        return;
    }
    smrf_connection_t *connection = *state;
    if (!connection || (connection->must_linger && connection->phase != SMRF_CONNECTION_DROPPED &&
                        start_lingering(connection)))
        return;
    forget(connection);
    free(connection);
}

void smrf_http_abandon(smrf_http_t *http)
{
    smrf_connection_t *next = NULL;
    for (smrf_connection_t *each = TAILQ_FIRST(&http->connections); each; each = next) {
        next = TAILQ_NEXT(each, link);
        if (each->call && each->call->suspended)
            smrf_steps_cancel(each->call);
        else
            smrf_connection_drop(each);
    }
}
