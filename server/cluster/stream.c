#include "server/cluster/stream.h"

#include "core/base/clock.h"
#include "host/log.h"

#include <stdio.h>

#define MAX_TICKETS 100000 /* of all gateways together */
#define REPLICAS 3         /* the fewest that keep a majority when one is lost */
#define REPLICATE_MS 5000
#define ELECTION_MS 15000 /* NATS replaces a lost leader within 10 s */

/* Tickets live in memory, since the gateways can make them again. A lone server refuses replicas,
 * and so does a cluster that has fewer than three nodes up. */
static natsStatus add_stream(smrf_broker_t *broker)
{
    char subject[SMRF_SUBJECT_BYTES];
    snprintf(subject, sizeof subject, "%s.job.*.*", broker->name);
    jsStreamConfig stream;
    jsStreamConfig_Init(&stream);
    stream.Name = broker->name;
    stream.Subjects = (const char *[]){subject};
    stream.SubjectsLen = 1;
    stream.Retention = js_WorkQueuePolicy;
    stream.Storage = js_MemoryStorage;
    stream.Discard = js_DiscardNew;
    stream.MaxMsgs = MAX_TICKETS;
    stream.Replicas = REPLICAS;
    jsErrCode cause = 0;
    natsStatus status = js_AddStream(NULL, broker->jetstream, &stream, NULL, &cause);
    if (cause == JSStreamReplicasNotSupportedErr || cause == JSInsufficientResourcesErr ||
        cause == JSClusterNoPeersErr) {
        stream.Replicas = 1;
        status = js_AddStream(NULL, broker->jetstream, &stream, NULL, &cause);
    }
    return cause == JSStreamNameExistErr ? NATS_OK : status;
}

static natsStatus add_consumer(smrf_broker_t *broker)
{
    jsConsumerConfig consumer;
    jsConsumerConfig_Init(&consumer);
    consumer.Durable = SMRF_CONSUMER;
    consumer.AckPolicy = js_AckExplicit;
    consumer.AckWait = (int64_t)broker->settings->cluster_lease_s * 1000000000;
    consumer.MaxAckPending = consumer.MaxWaiting = MAX_TICKETS;
    return js_AddConsumer(NULL, broker->jetstream, broker->name, &consumer, NULL, NULL);
}

/* A consumer that has no leader may still be described, by one of its followers. */
static natsStatus find_consumer(int64_t *created, smrf_broker_t *broker)
{
    jsConsumerInfo *info = NULL;
    natsStatus status =
        js_GetConsumerInfo(&info, broker->jetstream, broker->name, SMRF_CONSUMER, NULL, NULL);
    if (status == NATS_OK && info->Cluster && info->Cluster->ReplicasLen && !info->Cluster->Leader)
        status = NATS_NO_RESPONDERS;
    if (status == NATS_OK)
        *created = info->Created;
    jsConsumerInfo_Destroy(info);
    return status;
}

natsStatus smrf_stream_probe(smrf_broker_t *broker)
{
    int64_t created;
    return find_consumer(&created, broker);
}

/* Gives replicas to a stream that was made while a node was down. It fails until there are three.
 */
static void replicate(smrf_stream_watch_t *watch, smrf_broker_t *broker)
{
    jsStreamInfo *info = NULL;
    if (js_GetStreamInfo(&info, broker->jetstream, broker->name, NULL, NULL) != NATS_OK)
        return;
    watch->on_disk = info->Config->Storage == js_FileStorage;
    if (!watch->on_disk && info->Cluster && info->Cluster->Name && info->Config->Replicas == 1) {
        info->Config->Replicas = REPLICAS;

        /* A consumer that is made afresh has its stream's replicas. */
        if (js_UpdateStream(NULL, broker->jetstream, info->Config, NULL, NULL) == NATS_OK)
            js_DeleteConsumer(broker->jetstream, broker->name, SMRF_CONSUMER, NULL, NULL);
    }
    jsStreamInfo_Destroy(info);
}

/* A stream that no election brings back has lost its only holder, or most of its replicas. */
static void give_up_if_dead(smrf_stream_watch_t *watch, smrf_broker_t *broker, double now_ms)
{
    if (!watch->failing_since_ms)
        watch->failing_since_ms = now_ms;
    if (watch->on_disk || now_ms < watch->failing_since_ms + ELECTION_MS)
        return;
    smrf_log(SMRF_LOG_WARNING, "stream_replaced", "stream %s does not answer; making it anew",
             broker->name);
    js_DeleteStream(broker->jetstream, broker->name, NULL, NULL);
    watch->failing_since_ms = 0;
}

natsStatus smrf_stream_ensure(bool *replaced, smrf_stream_watch_t *watch, smrf_broker_t *broker)
{
    int64_t created = 0;

    /* A gateway's first check also brings the consumer's lease up to date. */
    natsStatus status = watch->created ? find_consumer(&created, broker) : NATS_NOT_FOUND;
    if (status != NATS_OK && status != NATS_TIMEOUT) {
        status = add_stream(broker);
        if (status == NATS_OK)
            status = add_consumer(broker);
        if (status == NATS_OK)
            status = find_consumer(&created, broker);
    }
    const double now_ms = smrf_now_ms();
    if (status != NATS_OK) {
        give_up_if_dead(watch, broker, now_ms);
        return status;
    }
    *replaced = created != watch->created;
    watch->created = created;
    watch->failing_since_ms = 0;
    if (now_ms >= watch->replicate_ms) {
        replicate(watch, broker);
        watch->replicate_ms = now_ms + REPLICATE_MS;
    }
    return NATS_OK;
}
