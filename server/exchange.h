/* One request and its reply. Its steps run one after another, so a step may use all of this from
 * whichever thread it is on. Every pointer is borrowed until the exchange ends.
 *
 *     static smrf_status_t show(smrf_exchange_t *exchange, smrf_error_t *error)
 *     {
 *         json_t *thing = find(exchange->state, smrf_exchange_path(exchange, "name"));
 *         if (!thing)
 *             return smrf_fail(error, SMRF_NOT_FOUND, "unknown_thing", "...");
 *         return smrf_reply_json(exchange, error, 200, thing);
 *     }
 *
 * When the client leaves or the deadline passes, cancel is set and no further step starts. */
#ifndef SMRF_SERVER_EXCHANGE_H
#define SMRF_SERVER_EXCHANGE_H

#include "proto/bytes/json.h"
#include "server/server.h"

typedef struct {
    const char *name, *value; /* percent-decoded; value is "" where there is none */
} smrf_query_item_t;

struct smrf_exchange {
    smrf_server_t *server;
    void *state; /* of the route's module */
    const smrf_route_t *route;
    const char *id; /* the request id, as in the log and X-Request-Id */

    const char *client; /* the token's name, the same for a replaced token; "" without a token */
    smrf_role_t role;   /* admin while no token has ever been made */

    const smrf_query_item_t *query; /* in the order sent */
    int query_count;
    uint8_t *body; /* never NULL, followed by a NUL; steps may change it in place */
    size_t body_size;

    smrf_worker_t *worker;     /* during a step on SMRF_ON_WORKER, else NULL */
    const atomic_bool *cancel; /* for smrf_params_t and for long waits */
    double queue_ms;           /* spent waiting for threads so far */

    void *data;                  /* the route's own, to carry from step to step */
    void (*release)(void *data); /* optional: called on the loop at the end, however it comes */
};

/* The value of a {name} in the route's path; NULL if the path has no such name. It is one
 * percent-decoded segment, never empty: check it before it names a file. */
const char *smrf_exchange_path(const smrf_exchange_t *exchange, const char *name);

/* NULL where absent. */
const char *smrf_exchange_query(const smrf_exchange_t *exchange, const char *name);
const char *smrf_exchange_header(const smrf_exchange_t *exchange, const char *name);

/* Fails on a query name that is not in known, which ends with NULL. */
smrf_status_t smrf_exchange_check_query(const smrf_exchange_t *exchange, smrf_error_t *error,
                                        const char *const *known);

/* Reads the query into a struct through its table, defaults first. Unknown and repeated names are
 * errors. A second table and struct are optional. */
smrf_status_t smrf_exchange_fields(const smrf_exchange_t *exchange, smrf_error_t *error,
                                   const smrf_field_t *table, void *target,
                                   const smrf_field_t *second_table, void *second_target);

/* Goes on with another step: return smrf_exchange_then(...). A full queue is answered with 503. */
smrf_status_t smrf_exchange_then(smrf_exchange_t *exchange, smrf_place_t place, smrf_step_fn *step);

/* A long poll holds no thread. Call watch BEFORE looking at the thing waited for, so that no
 * smrf_server_notify is missed; then return smrf_exchange_wait(...). step runs once the topic (up
 * to 63 bytes, copied) is notified, the time is over, or the daemon drains. The wait does not count
 * against the deadline. */
void smrf_exchange_watch(smrf_exchange_t *exchange, const char *topic);
smrf_status_t smrf_exchange_wait(smrf_exchange_t *exchange, double timeout_ms, smrf_place_t place,
                                 smrf_step_fn *step);

/* Each of these sets the reply, which is sent when the step returns SMRF_OK. type is static. */

/* Takes data, which came from malloc. */
smrf_status_t smrf_reply_take(smrf_exchange_t *exchange, int status, const char *type, void *data,
                              size_t size);

/* Takes the buffer's memory and leaves it empty. A failed buffer is out of memory. */
smrf_status_t smrf_reply_buffer(smrf_exchange_t *exchange, smrf_error_t *error, int status,
                                const char *type, smrf_buffer_t *buffer);

/* Takes the descriptor of a regular file, and sends size bytes from its start. */
smrf_status_t smrf_reply_file(smrf_exchange_t *exchange, int status, const char *type, int file,
                              size_t size);

/* data outlives the daemon's loop. For no body, pass NULL, NULL and 0. */
smrf_status_t smrf_reply_static(smrf_exchange_t *exchange, int status, const char *type,
                                const void *data, size_t size);

/* Takes the reference. NULL, as from a failed json_pack, is out of memory. */
smrf_status_t smrf_reply_json(smrf_exchange_t *exchange, smrf_error_t *error, int status,
                              json_t *value);

/* Adds a header to the reply, be it a success or a failure. name is static; the value is copied,
 * with control characters replaced. */
void smrf_reply_header(smrf_exchange_t *exchange, const char *name, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

#endif
