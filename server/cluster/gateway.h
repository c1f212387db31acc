/* The state of smrf_gateway_module, which its two halves share. */
#ifndef SMRF_CLUSTER_GATEWAY_H
#define SMRF_CLUSTER_GATEWAY_H

#include "server/cluster/broker.h"
#include "server/cluster/cluster.h"
#include "server/jobs/running/lifecycle.h"

typedef struct {
    smrf_jobs_t *jobs;
    smrf_broker_t broker; /* its thread offers the tickets */
    smrf_buffer_t ticket; /* the body of every ticket */

    atomic_bool draining;
    atomic_bool awaiting; /* results can still come, or no drain has looked yet */
    double drain_end_ms;  /* the loop's */

    pthread_mutex_t lock;    /* guards cancelled */
    smrf_buffer_t cancelled; /* ids to announce, each with its zero byte */

    /* For as long as a connection lasts. */
    natsSubscription *calls;
    smrf_thread_group_t handlers;
} smrf_gateway_t;

/* A handler's thread, given the gateway: answers calls over NATS until the subscription ends. */
void *smrf_gateway_answer_calls(void *state);

/* Answers one call over HTTP. */
smrf_step_fn smrf_gateway_answer_http;

#endif
