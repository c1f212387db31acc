#include "server/cluster/nats_rpc.h"

#include "core/base/clock.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MAX_CHUNK_BYTES ((size_t)512 << 10)
#define MAX_MESSAGE_BYTES ((size_t)1 << 32)
#define SLICE_MS 200

natsStatus smrf_nats_rpc_open(smrf_nats_rpc_t *rpc, const smrf_broker_t *broker)
{
    rpc->connection = broker->connection;
    rpc->patience_ms = 1e3 * broker->settings->cluster_lease_s;
    const natsStatus status = natsInbox_Create(&rpc->inbox);
    if (status != NATS_OK)
        return status;
    char subject[SMRF_SUBJECT_BYTES];
    snprintf(subject, sizeof subject, "%s.>", rpc->inbox);
    return natsConnection_SubscribeSync(&rpc->subscription, rpc->connection, subject);
}

void smrf_nats_rpc_close(smrf_nats_rpc_t *rpc)
{
    natsSubscription_Destroy(rpc->subscription);
    natsInbox_Destroy(rpc->inbox);
    *rpc = (smrf_nats_rpc_t){0};
}

/* What libnats would hold back during an outage would arrive when no one waits for it any more. */
static natsStatus say(smrf_nats_rpc_t *rpc, smrf_bytes_t chunk, size_t rest)
{
    if (natsConnection_Status(rpc->connection) != NATS_CONN_STATUS_CONNECTED)
        return NATS_CONNECTION_DISCONNECTED;
    char reply[SMRF_SUBJECT_BYTES];
    snprintf(reply, sizeof reply, "%s.%u.%zu", rpc->inbox, rpc->call, rest);
    return natsConnection_PublishRequest(rpc->connection, rpc->peer, reply, chunk.data,
                                         (int)chunk.size);
}

static uint64_t count_reconnects(natsConnection *connection)
{
    natsStatistics *statistics = NULL;
    uint64_t reconnects = 0;
    if (natsStatistics_Create(&statistics) == NATS_OK &&
        natsConnection_GetStats(connection, statistics) == NATS_OK)
        natsStatistics_GetCounts(statistics, NULL, NULL, NULL, NULL, &reconnects);
    natsStatistics_Destroy(statistics);
    return reconnects;
}

/* The next message of this call, which the caller destroys. An outage ends the wait. */
static natsStatus hear(natsMsg **message, smrf_nats_rpc_t *rpc)
{
    char prefix[SMRF_SUBJECT_BYTES];
    const int length = snprintf(prefix, sizeof prefix, "%s.%u.", rpc->inbox, rpc->call);
    const uint64_t reconnects = count_reconnects(rpc->connection);
    for (const double end_ms = smrf_now_ms() + rpc->patience_ms; smrf_now_ms() < end_ms;) {
        const natsStatus status = natsSubscription_NextMsg(message, rpc->subscription, SLICE_MS);
        if (status == NATS_OK && strncmp(natsMsg_GetSubject(*message), prefix, (size_t)length) == 0)
            return NATS_OK;
        if (status == NATS_OK)
            natsMsg_Destroy(*message);
        else if (status != NATS_TIMEOUT)
            return status;
        else if (natsConnection_IsReconnecting(rpc->connection) ||
                 count_reconnects(rpc->connection) != reconnects)
            return NATS_CONNECTION_DISCONNECTED;
    }
    return NATS_TIMEOUT;
}

/* Appends the message to bytes (or NULL), destroys it, and turns to its sender. */
static natsStatus take(smrf_buffer_t *bytes, size_t *rest, smrf_nats_rpc_t *rpc, natsMsg *message)
{
    const char *reply = natsMsg_GetReply(message), *dot = reply ? strrchr(reply, '.') : NULL;
    natsStatus status = natsMsg_IsNoResponders(message) ? NATS_NO_RESPONDERS : NATS_PROTOCOL_ERROR;
    if (dot && strlen(reply) < sizeof rpc->peer &&
        (*rest = strtoull(dot + 1, NULL, 10)) < MAX_MESSAGE_BYTES - (bytes ? bytes->size : 0)) {
        snprintf(rpc->peer, sizeof rpc->peer, "%s", reply);
        const size_t size = (size_t)natsMsg_GetDataLength(message);
        if (bytes && smrf_buffer_reserve(bytes, size + *rest + 1))
            smrf_buffer_append(bytes, natsMsg_GetData(message), size);
        status = bytes && bytes->failed ? NATS_NO_MEMORY : NATS_OK;
    }
    natsMsg_Destroy(message);
    return status;
}

static natsStatus receive(smrf_buffer_t *bytes, smrf_nats_rpc_t *rpc, natsMsg *message)
{
    smrf_buffer_clear(bytes);
    for (;;) {
        size_t rest = 0;
        natsStatus status = take(bytes, &rest, rpc, message);
        if (status != NATS_OK || !rest || (status = say(rpc, (smrf_bytes_t){0}, 0)) != NATS_OK ||
            (status = hear(&message, rpc)) != NATS_OK)
            return status;
    }
}

natsStatus smrf_nats_rpc_send(smrf_nats_rpc_t *rpc, smrf_bytes_t pack)
{
    const size_t allowed = (size_t)natsConnection_GetMaxPayload(rpc->connection);
    const size_t most = allowed && allowed < MAX_CHUNK_BYTES ? allowed : MAX_CHUNK_BYTES;
    for (;;) {
        const smrf_bytes_t chunk = {pack.data, pack.size < most ? pack.size : most};
        pack = smrf_bytes_after(pack, chunk.size);
        natsMsg *go_on = NULL;
        size_t ignored;
        natsStatus status = say(rpc, chunk, pack.size);
        if (status != NATS_OK || !pack.size || (status = hear(&go_on, rpc)) != NATS_OK ||
            (status = take(NULL, &ignored, rpc, go_on)) != NATS_OK)
            return status;
    }
}

natsStatus smrf_nats_rpc_call(smrf_buffer_t *answer, smrf_nats_rpc_t *rpc, const char *subject,
                              smrf_bytes_t pack)
{
    rpc->call++;
    snprintf(rpc->peer, sizeof rpc->peer, "%s", subject);
    natsMsg *first = NULL;
    natsStatus status = smrf_nats_rpc_send(rpc, pack);
    if (status == NATS_OK)
        status = hear(&first, rpc);
    return status == NATS_OK ? receive(answer, rpc, first) : status;
}

natsStatus smrf_nats_rpc_accept(smrf_buffer_t *question, smrf_nats_rpc_t *rpc, natsMsg *first)
{
    rpc->call++;
    return receive(question, rpc, first);
}
