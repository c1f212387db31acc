/* The state of smrf_cluster_worker_module. It keeps nothing on disk. */
#ifndef SMRF_CLUSTER_WORKER_H
#define SMRF_CLUSTER_WORKER_H

#include "server/cluster/line.h"
#include "server/cluster/link.h"
#include "server/cluster/model_cache.h"
#include "server/cluster/shortcut.h"
#include "server/jobs/runner.h"

typedef struct smrf_puller smrf_puller_t;

typedef struct {
    smrf_link_t link; /* its keeper renews the tickets' leases */
    smrf_runner_t runner;
    smrf_model_cache_t models;
    atomic_bool draining;
    _Atomic int64_t delivered, fetched_models;

    /* For as long as a connection lasts. */
    smrf_crew_t crew;
    smrf_puller_t *pullers;
    atomic_int started;
} smrf_cluster_worker_t;

/* One thread of the crew, which draws a ticket at a time. */
struct smrf_puller {
    smrf_cluster_worker_t *worker;
    smrf_line_t line;
    smrf_shortcut_t shortcut;
    smrf_buffer_t inputs, answer;
    char gateway[SMRF_SUBJECT_BYTES]; /* the subject on which to call the ticket's */

    pthread_mutex_t lock; /* guards ticket against the keeper */
    natsMsg *ticket;
};

/* Fetches the job from its gateway, computes it and delivers the result. Whatever goes wrong, the
 * gateway still has the job. */
void smrf_puller_run(smrf_puller_t *puller, const char *id, bool suspect);

#endif
