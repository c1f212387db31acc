/* Jobs computed on other machines, over NATS.
 *
 *   gateway --ticket--> JetStream work queue --> worker node
 *   gateway <--"start", "model", "finish"------- worker node
 *
 * A ticket is a message whose subject, NAME.job.GATEWAY.ID, names a job. The node that draws it
 * calls the gateway, on NAME.call.GATEWAY, to start a run and later to finish it. So the broker
 * stores no frame, a job is as safe as the gateway's store, and any ticket or call may be lost or
 * doubled: the gateway offers its unfinished jobs again, and keeps the first result of each.
 *
 * Frames travel in the calls, unless both ends have the bucket. http_rpc.h lets the calls bypass
 * the broker. */
#ifndef SMRF_CLUSTER_CLUSTER_H
#define SMRF_CLUSTER_CLUSTER_H

#include "server/server.h"

extern const smrf_module_t smrf_gateway_module;
extern const smrf_module_t smrf_worker_node_module;

#endif
