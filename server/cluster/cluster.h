/* Jobs computed on other machines, over NATS.
 *
 *   gateway --ticket--> JetStream work queue --> worker
 *   gateway <--"start", "model", "finish"------- worker
 *
 * A ticket is a message whose subject, NAME.job.GATEWAY.ID, names a job. The worker that
 * draws it calls the gateway, on NAME.call.GATEWAY, for the inputs and later with the result. So
 * the broker stores no frame, a job is as safe as the gateway's disk, and any ticket may be lost or
 * doubled: the gateway offers its unfinished jobs again, and keeps the first result of each.
 * shortcut.h lets the calls bypass the broker. */
#ifndef SMRF_CLUSTER_CLUSTER_H
#define SMRF_CLUSTER_CLUSTER_H

#include "server/jobs/running/lifecycle.h"

#define SMRF_SUBJECT_BYTES 256
#define SMRF_CONSUMER "workers"

extern const smrf_backend_t smrf_gateway_backend;
extern const smrf_module_t smrf_gateway_module;
extern const smrf_module_t smrf_cluster_worker_module;

#endif
