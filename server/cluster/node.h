/* The state of smrf_worker_node_module. It keeps nothing on disk. */
#ifndef SMRF_SERVER_CLUSTER_NODE_H
#define SMRF_SERVER_CLUSTER_NODE_H

#include "server/cluster/http_rpc.h"
#include "server/cluster/nats_rpc.h"
#include "server/jobs/running/runner.h"

typedef struct smrf_puller smrf_puller_t;

typedef struct {
    smrf_broker_t broker; /* its thread renews the tickets' leases */
    smrf_runner_t runner;
    smrf_bucket_t *bucket; /* or NULL */
    atomic_bool draining;
    atomic_bool bucket_failing;
    _Atomic int64_t delivered, fetched_models, relayed;

    /* For as long as a connection lasts. */
    smrf_thread_group_t threads, stream_check;
    smrf_puller_t *pullers;
    atomic_int started;
} smrf_node_t;

/* One of the threads, which draws a ticket at a time. */
struct smrf_puller {
    smrf_node_t *node;
    smrf_nats_rpc_t nats;
    smrf_http_rpc_t http;
    smrf_buffer_t inputs, answer;
    char store[SMRF_JOB_ID_LENGTH + 1]; /* the name of the ticket's gateway, and of its store */

    pthread_mutex_t lock; /* guards ticket against the broker's thread */
    natsMsg *ticket;
};

/* Fetches the job, computes it and delivers the result. Whatever goes wrong, the gateway still has
 * the job. False after a passing fault. */
bool smrf_puller_run(smrf_puller_t *puller, const char *id, bool suspect);

#endif
