/* What the files of this folder share. A request passes through them in this order:
 *
 *   listener.c, connection.c   the socket, and the clock on each connection
 *   intake.c                   headers (target.c, router.c, access/), then the body
 *   steps.c                    the route's steps, with the connection suspended
 *   reply.c, download.c        the reply
 *
 * Everything belongs to the loop thread, except that a running step owns its call, and where a
 * member names the lock. */
#ifndef SMRF_HTTP_INTERNAL_H
#define SMRF_HTTP_INTERNAL_H

#include "server/address.h"
#include "server/exchange.h"
#include "server/http/http.h"
#include "server/http/target.h"

#include <microhttpd.h>
#include <pthread.h>
#include <sys/queue.h>

#define SMRF_CLIENT_BUCKETS 1024

typedef struct smrf_call smrf_call_t;
typedef struct smrf_download smrf_download_t;

typedef enum {
    SMRF_CONNECTION_IDLE, /* until a request's headers are whole */
    SMRF_CONNECTION_READING,
    SMRF_CONNECTION_WORKING,
    SMRF_CONNECTION_SENDING,
    SMRF_CONNECTION_LINGERING, /* refused in mid-upload, and closed but for reading */
    SMRF_CONNECTION_DROPPED,
} smrf_connection_phase_t;

typedef struct smrf_connection {
    TAILQ_ENTRY(smrf_connection) link;
    smrf_http_t *http;
    smrf_call_t *call; /* NULL between requests */
    int socket;
    smrf_connection_phase_t phase;
    double deadline_ms;
    size_t window_bytes; /* received since the deadline last moved */
    bool heard;          /* since the last sweep */
    bool timed_out, must_linger;
    uv_poll_t lingering;
} smrf_connection_t;

typedef enum {
    SMRF_CALL_NEW,
    SMRF_CALL_READING,
    SMRF_CALL_STEPPING,
    SMRF_CALL_REPLIED,
} smrf_call_phase_t;

/* An exchange, with what routes do not see. */
struct smrf_call {
    smrf_exchange_t exchange; /* first, so that an exchange's address is its call's */
    smrf_http_t *http;
    smrf_connection_t *connection;
    struct MHD_Connection *library;
    const smrf_module_t *module;
    smrf_call_phase_t phase;
    smrf_target_t target;
    char method[16], id[SMRF_MAX_NAME + 1], client[SMRF_MAX_NAME + 1];
    double start_ms;
    bool tokens_checked;

    size_t body_limit, stated_bytes, received_bytes, body_capacity;
    size_t charged_bytes;     /* against buffer-mb */
    double arriving_until_ms; /* of the tally that it is in, or 0 */
    uint8_t no_body[1];

    smrf_step_fn *next;
    smrf_place_t next_place;
    smrf_place_t place; /* where the task was last queued */
    smrf_task_t task;
    uv_timer_t timer;
    double deadline_ms, queued_ms, wait_ms;
    bool suspended, must_wait, client_left, timed_out;

    LIST_ENTRY(smrf_call) watcher; /* these are under the lock */
    STAILQ_ENTRY(smrf_call) returning;
    char topic[64];
    bool watching, notified, parked;

    smrf_error_t error; /* its status is SMRF_OK until something fails */
    int status;         /* 0 until there is a reply */
    const char *type;
    const void *reply;
    void *owned_reply;
    smrf_download_t *download; /* owned; in place of reply */
    size_t reply_size;
    smrf_buffer_t headers; /* name and value, each followed by a NUL */
};

/* The bodies that were admitted a moment ago and have not ended. Under overload they count as if
 * they had, or a place that comes free would be offered to many, and all but one would be refused
 * only after uploading. A tally is soon forgotten, so a stalled body holds nothing for long. */
typedef struct {
    double until_ms;
    int count[SMRF_PLACE_COUNT];
    size_t bytes;
} smrf_arriving_t;

struct smrf_http {
    smrf_server_t *server;
    struct MHD_Daemon *library;
    char url[SMRF_ADDRESS_BYTES + 8];
    bool tls;
    uv_poll_t events, hangups;
    uv_timer_t library_timer, sweep_timer;
    uv_idle_t again;
    uv_async_t returns;
    int hangup_set; /* an epoll set of the suspended connections' sockets */

    TAILQ_HEAD(, smrf_connection) connections; /* the longest silent first */
    int max_connections;
    smrf_http_load_t load;
    size_t client_bytes[SMRF_CLIENT_BUCKETS]; /* by a hash of the client's name */
    smrf_arriving_t arriving;
    uint64_t next_id;

    pthread_mutex_t lock;
    LIST_HEAD(, smrf_call) watchers;
    STAILQ_HEAD(, smrf_call) returned;
};

static inline smrf_call_t *smrf_call_of(const smrf_exchange_t *exchange)
{
    return (smrf_call_t *)exchange;
}

/* listener.c: has the library run soon. Resuming a connection does not wake it. */
void smrf_http_wake(smrf_http_t *http);

/* connection.c */
void smrf_connection_notice(void *http, struct MHD_Connection *library, void **state,
                            enum MHD_ConnectionNotificationCode event);
void smrf_connection_enter(smrf_connection_t *connection, smrf_connection_phase_t phase);
void smrf_connection_send(smrf_connection_t *connection, size_t bytes);
void smrf_connection_hear(smrf_connection_t *connection, size_t bytes);
void smrf_connection_drop(smrf_connection_t *connection);

/* intake.c: the library's request handler and its notice of a request's end. */
enum MHD_Result smrf_intake_handle(void *http, struct MHD_Connection *library, const char *url,
                                   const char *method, const char *version, const char *data,
                                   size_t *size, void **state);
void smrf_intake_end(void *http, struct MHD_Connection *library, void **state,
                     enum MHD_RequestTerminationCode how);

/* body.c */
smrf_status_t smrf_body_admit(smrf_call_t *call, smrf_error_t *error);
/* Enters an admitted body in the tally of those that are arriving, and takes it out again. */
void smrf_body_expect(smrf_call_t *call);
void smrf_body_end(smrf_call_t *call);
smrf_status_t smrf_body_append(smrf_call_t *call, smrf_error_t *error, const char *data,
                               size_t size);
/* Frees the body, and counts a reply of this size in its place. */
void smrf_body_release(smrf_call_t *call, size_t reply_size);

/* steps.c. Start is called from the library's handler. If it leaves the call suspended, the
 * handler is called again when the steps are over. */
void smrf_steps_start(smrf_call_t *call, smrf_place_t place, smrf_step_fn *step);
void smrf_steps_cancel(smrf_call_t *call);
void smrf_steps_unwatch(smrf_call_t *call);
void smrf_steps_collect(uv_async_t *returns);
void smrf_steps_notice_hangups(uv_poll_t *hangups, int status, int events);
smrf_status_t smrf_fail_queue_full(smrf_error_t *error);

/* reply.c: queues the call's reply, or its error. */
enum MHD_Result smrf_reply_send(smrf_call_t *call);

/* Frees the reply's body. */
void smrf_reply_clear(smrf_call_t *call);

/* Writes the call's error straight to a plain socket: the library cannot reply during a body. */
void smrf_reply_interrupt(smrf_call_t *call);

/* download.c */
struct MHD_Response *smrf_download_response(smrf_call_t *call);
void smrf_download_end(smrf_call_t *call);

#endif
