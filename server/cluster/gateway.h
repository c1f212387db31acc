/* The state of smrf_gateway_backend, which its two halves share. */
#ifndef SMRF_CLUSTER_GATEWAY_H
#define SMRF_CLUSTER_GATEWAY_H

#include "server/cluster/broker.h"
#include "server/cluster/cluster.h"

typedef struct {
    smrf_jobs_t *jobs;
    smrf_broker_t broker; /* its thread offers the tickets */
    atomic_bool draining;
    smrf_buffer_t ticket; /* the body of every ticket */

    pthread_mutex_t lock;    /* guards cancelled */
    smrf_buffer_t cancelled; /* ids to announce, each with its zero byte */

    /* For as long as a connection lasts. */
    natsSubscription *calls;
    smrf_thread_group_t handlers;
} smrf_gateway_t;

/* A clerk's thread, given the gateway: answers workers' calls until the subscription ends. */
void *smrf_gateway_answer_calls(void *state);

#endif
