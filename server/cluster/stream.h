/* The JetStream work queue that holds the tickets, and the one consumer that all worker nodes
 * share.
 */
#ifndef SMRF_SERVER_CLUSTER_STREAM_H
#define SMRF_SERVER_CLUSTER_STREAM_H

#include "server/cluster/broker.h"

#define SMRF_CONSUMER "workers"

/* What a gateway remembers of the stream between checks. Zero-initialise. */
typedef struct {
    int64_t created;         /* the consumer's time of creation */
    double replicate_ms;     /* when next to look at the number of replicas */
    double failing_since_ms; /* 0 while the stream answers */
    bool on_disk;            /* so an operator made it, and it is left as it is */
} smrf_stream_watch_t;

/* For a gateway: makes or repairs the stream where need be. *replaced is set where the tickets may
 * have been lost since the last check. */
natsStatus smrf_stream_ensure(bool *replaced, smrf_stream_watch_t *watch, smrf_broker_t *broker);

/* Whether the consumer is there and answers. */
natsStatus smrf_stream_probe(smrf_broker_t *broker);

#endif
