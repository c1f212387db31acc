/* Calls and answers of any size over plain NATS, whose messages are limited.
 *
 * Bytes go a chunk at a time, and the receiver asks for each next one with an empty message, so the
 * broker never holds more than a chunk. Every message's reply subject is INBOX.CALL.REST: whom to
 * answer, a number that tells late answers to an earlier call apart, and the bytes still to come.
 */
#ifndef SMRF_CLUSTER_LINE_H
#define SMRF_CLUSTER_LINE_H

#include "server/cluster/cluster.h"
#include "server/cluster/link.h"

/* One thread's end. Zero-initialise, and close on failure too. */
typedef struct {
    natsConnection *connection;
    natsInbox *inbox;
    natsSubscription *subscription;
    double patience_ms; /* for each message */
    unsigned call;
    char peer[SMRF_SUBJECT_BYTES];
} smrf_line_t;

natsStatus smrf_line_open(smrf_line_t *line, const smrf_link_t *link);
void smrf_line_close(smrf_line_t *line);

natsStatus smrf_line_call(smrf_buffer_t *answer, smrf_line_t *line, const char *subject,
                          smrf_bytes_t pack);

/* The other end: takes a call's first message and fills question, then sends the answer. */
natsStatus smrf_line_accept(smrf_buffer_t *question, smrf_line_t *line, natsMsg *first);
natsStatus smrf_line_send(smrf_line_t *line, smrf_bytes_t pack);

#endif
