/* The connection to NATS, kept up by a thread of its own, so that the daemon starts and goes on
 * without it. libnats reconnects after an outage; where it gives up, this starts afresh. */
#ifndef SMRF_SERVER_CLUSTER_BROKER_H
#define SMRF_SERVER_CLUSTER_BROKER_H

#include "server/server.h"
#include "server/work/thread_group.h"

#include <nats/nats.h>

#define SMRF_SUBJECT_BYTES 256

/* Zero-initialise, and set the first three members. */
typedef struct {
    const smrf_settings_t *settings;
    void (*use)(void *data); /* for each connection; returns once smrf_broker_holds is false */
    void *data;

    char name[SMRF_MAX_NAME + 1]; /* of the stream, and the first word of every subject */
    natsConnection *connection;   /* these two are set while use runs */
    jsCtx *jetstream;

    smrf_thread_group_t thread;
    natsOptions *options;
    atomic_bool connected;
    atomic_bool stream_answers; /* set by use */
    atomic_int complaint;       /* the failure last logged */
} smrf_broker_t;

/* Fails only on settings that can never work. Stop the broker on failure too. */
smrf_status_t smrf_broker_start(smrf_broker_t *broker, smrf_error_t *error);
void smrf_broker_stop(smrf_broker_t *broker);

/* For use: waits that long, or until the thread is woken. False once the connection has been closed
 * for good or the broker is stopping. */
bool smrf_broker_holds(smrf_broker_t *broker, double ms);

/* Logs a failure to do something, unless it is the one last logged. */
void smrf_broker_complain(smrf_broker_t *broker, const char *doing, natsStatus status);

/* Tries a gateway's or a worker's settings, without connecting. */
smrf_status_t smrf_broker_check(smrf_error_t *error, const smrf_settings_t *settings);

/* SMRF_BUSY unless tickets can pass. */
smrf_status_t smrf_broker_check_ready(smrf_error_t *error, smrf_broker_t *broker);

void smrf_broker_metrics(smrf_broker_t *broker, smrf_metrics_page_t *page);

#endif
