/* The state of smrf_cluster_worker_module. It keeps nothing on disk. */
#ifndef SMRF_CLUSTER_WORKER_H
#define SMRF_CLUSTER_WORKER_H

#include "server/cluster/broker.h"
#include "server/cluster/http_rpc.h"
#include "server/cluster/model_cache.h"
#include "server/cluster/nats_rpc.h"
#include "server/jobs/running/runner.h"

typedef struct smrf_puller smrf_puller_t;

typedef struct {
    smrf_broker_t broker; /* its thread renews the tickets' leases */
    smrf_runner_t runner;
    smrf_model_cache_t models;
    atomic_bool draining;
    _Atomic int64_t delivered, fetched_models;

    /* For as long as a connection lasts. */
    smrf_thread_group_t threads;
    smrf_puller_t *pullers;
    atomic_int started;
} smrf_cluster_worker_t;

/* One thread of the crew, which draws a ticket at a time. */
struct smrf_puller {
    smrf_cluster_worker_t *worker;
    smrf_nats_rpc_t nats;
    smrf_http_rpc_t http;
    smrf_buffer_t inputs, answer;
    char gateway[SMRF_SUBJECT_BYTES]; /* the subject on which to call the ticket's */

    pthread_mutex_t lock; /* guards ticket against the thread */
    natsMsg *ticket;
};

/* Fetches the job from its gateway, computes it and delivers the result. Whatever goes wrong, the
 * gateway still has the job. */
void smrf_puller_run(smrf_puller_t *puller, const char *id, bool suspect);

#endif
