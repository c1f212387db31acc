/* Calls and answers of any size over plain NATS, whose messages are limited.
 *
 * Bytes go a chunk at a time, and the receiver asks for each next one with an empty message, so the
 * broker never holds more than a chunk. Every message's reply subject is INBOX.CALL.REST: whom to
 * answer, a number that tells late answers to an earlier call apart, and the bytes still to come.
 */
#ifndef SMRF_SERVER_CLUSTER_NATS_RPC_H
#define SMRF_SERVER_CLUSTER_NATS_RPC_H

#include "server/cluster/broker.h"

/* One thread's end. Zero-initialise, and close on failure too. */
typedef struct {
    natsConnection *connection;
    natsInbox *inbox;
    natsSubscription *subscription;
    double patience_ms; /* for each message */
    unsigned call;
    char peer[SMRF_SUBJECT_BYTES];
} smrf_nats_rpc_t;

natsStatus smrf_nats_rpc_open(smrf_nats_rpc_t *rpc, const smrf_broker_t *broker);
void smrf_nats_rpc_close(smrf_nats_rpc_t *rpc);

natsStatus smrf_nats_rpc_call(smrf_buffer_t *answer, smrf_nats_rpc_t *rpc, const char *subject,
                              smrf_bytes_t pack);

/* The other end: takes a call's first message and fills question, then sends the answer. */
natsStatus smrf_nats_rpc_accept(smrf_buffer_t *question, smrf_nats_rpc_t *rpc, natsMsg *first);
natsStatus smrf_nats_rpc_send(smrf_nats_rpc_t *rpc, smrf_bytes_t pack);

#endif
