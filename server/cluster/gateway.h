/* The state of smrf_gateway_backend, which its two halves share. */
#ifndef SMRF_CLUSTER_GATEWAY_H
#define SMRF_CLUSTER_GATEWAY_H

#include "server/cluster/cluster.h"
#include "server/cluster/link.h"

typedef struct {
    smrf_jobs_t *jobs;
    smrf_link_t link; /* its keeper offers the tickets */
    atomic_bool draining;
    smrf_buffer_t ticket; /* the body of every ticket */

    pthread_mutex_t lock;    /* guards cancelled */
    smrf_buffer_t cancelled; /* ids to announce, each with its zero byte */

    /* For as long as a connection lasts. */
    natsSubscription *calls;
    smrf_crew_t clerks;
} smrf_gateway_t;

/* A clerk's thread, given the gateway: answers workers' calls until the subscription ends. */
void *smrf_gateway_answer_calls(void *state);

#endif
