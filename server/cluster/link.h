/* The connection to NATS, kept up by a thread of its own, so that the daemon starts and goes on
 * without it. libnats reconnects after an outage; where it gives up, the link starts afresh. */
#ifndef SMRF_CLUSTER_LINK_H
#define SMRF_CLUSTER_LINK_H

#include "server/jobs/crew.h"
#include "server/server.h"

#include <nats/nats.h>

/* Zero-initialise, and set the first three members. */
typedef struct {
    const smrf_settings_t *settings;
    void (*use)(void *data); /* for each connection; returns once smrf_link_holds is false */
    void *data;

    char name[SMRF_MAX_NAME + 1]; /* of the stream, and the first word of every subject */
    natsConnection *connection;   /* these two are set while use runs */
    jsCtx *jetstream;

    smrf_crew_t keeper;
    natsOptions *options;
    atomic_bool connected;
    atomic_int complaint; /* the failure last logged */
} smrf_link_t;

/* Fails only on settings that can never work. Stop the link on failure too. */
smrf_status_t smrf_link_start(smrf_link_t *link, smrf_error_t *error);
void smrf_link_stop(smrf_link_t *link);

/* For use: waits that long, or until the keeper is woken. False once the connection has been closed
 * for good or the link is stopping. */
bool smrf_link_holds(smrf_link_t *link, double ms);

/* Logs a failure to do something, unless it is the one last logged. */
void smrf_link_complain(smrf_link_t *link, const char *doing, natsStatus status);

/* Tries a gateway's or a worker's settings, without connecting. */
smrf_status_t smrf_link_check(smrf_error_t *error, const smrf_settings_t *settings);

void smrf_link_metrics(smrf_link_t *link, smrf_metrics_page_t *page);

#endif
