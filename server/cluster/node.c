/* A worker node draws tickets for as long as it has threads free, and holds each by renewing its
 * lease. If the node dies the lease runs out, and NATS hands the ticket to another. */
#include "server/cluster/node.h"

#include "server/cluster/cluster.h"
#include "server/cluster/stream.h"
#include "server/metrics.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define RENEW_MS 250 /* the shortest lease is a second */
#define DRAW_MS 500
#define RETRY_MS 250
#define REST_MS 1000 /* after a fault, so that other nodes draw first */
#define CHECK_MS 2000

static void hold(smrf_puller_t *puller, natsMsg *ticket)
{
    pthread_mutex_lock(&puller->lock);
    puller->ticket = ticket;
    pthread_mutex_unlock(&puller->lock);
}

static bool was_delivered_before(natsMsg *ticket)
{
    jsMsgMetaData *facts = NULL;
    const bool again = natsMsg_GetMetaData(&facts, ticket) == NATS_OK && facts->NumDelivered > 1;
    jsMsgMetaData_Destroy(facts);
    return again;
}

/* The ticket is used up even if its job did not run: it is for the gateway to offer that again,
 * and the tickets of a gateway that has gone must not go round for ever. */
static void serve_ticket(smrf_puller_t *puller, natsMsg *ticket)
{
    char id[SMRF_JOB_ID_LENGTH + 1];
    bool faultless = true;
    if (sscanf(natsMsg_GetSubject(ticket), "%*[^.].job.%32[0-9a-f].%32[0-9a-f]", puller->store,
               id) == 2) {
        smrf_http_rpc_set_target(&puller->http,
                                 (smrf_bytes_t){(const uint8_t *)natsMsg_GetData(ticket),
                                                (size_t)natsMsg_GetDataLength(ticket)});
        hold(puller, ticket);
        faultless = smrf_puller_run(puller, id, was_delivered_before(ticket));
        hold(puller, NULL);
    }
    natsMsg_Ack(ticket, NULL);
    if (!faultless)
        smrf_thread_group_sleep(&puller->node->threads, REST_MS);
}

static natsStatus draw(smrf_puller_t *puller, natsSubscription **tickets)
{
    smrf_node_t *node = puller->node;
    if (natsConnection_Status(node->broker.connection) != NATS_CONN_STATUS_CONNECTED)
        return NATS_CONNECTION_DISCONNECTED;
    jsSubOptions options;
    jsSubOptions_Init(&options);
    options.Stream = node->broker.name;
    options.Consumer = SMRF_CONSUMER;
    natsStatus status = NATS_OK;
    if (!*tickets)
        status = js_PullSubscribe(tickets, node->broker.jetstream, NULL, SMRF_CONSUMER, NULL,
                                  &options, NULL);
    natsMsgList drawn = {0};
    if (status == NATS_OK)
        status = natsSubscription_Fetch(&drawn, *tickets, 1, DRAW_MS, NULL);
    if (status == NATS_OK && atomic_load(&node->draining))
        natsMsg_Nak(drawn.Msgs[0], NULL);
    else if (status == NATS_OK)
        serve_ticket(puller, drawn.Msgs[0]);
    natsMsgList_Destroy(&drawn);
    return status == NATS_TIMEOUT ? NATS_OK : status;
}

static void *pull(void *state)
{
    smrf_node_t *node = state;
    smrf_puller_t *puller = &node->pullers[atomic_fetch_add(&node->started, 1)];
    puller->node = node;
    puller->http.settings = node->broker.settings;
    natsSubscription *tickets = NULL;
    const bool opened = smrf_nats_rpc_open(&puller->nats, &node->broker) == NATS_OK;
    while (opened && !atomic_load(&node->draining) && !smrf_thread_group_stopping(&node->threads)) {
        const natsStatus status = draw(puller, &tickets);
        if (status == NATS_OK)
            continue;
        if (status != NATS_CONNECTION_DISCONNECTED)
            smrf_broker_complain(&node->broker, "draw jobs (has a gateway started?)", status);
        smrf_thread_group_sleep(&node->threads, RETRY_MS);
    }
    natsSubscription_Destroy(tickets);
    smrf_nats_rpc_close(&puller->nats);
    smrf_http_rpc_close(&puller->http);
    smrf_buffer_release(&puller->inputs);
    smrf_buffer_release(&puller->answer);
    nats_ReleaseThreadMemory();
    return NULL;
}

static void renew(smrf_puller_t *puller)
{
    pthread_mutex_lock(&puller->lock);
    if (puller->ticket)
        natsMsg_InProgress(puller->ticket, NULL);
    pthread_mutex_unlock(&puller->lock);
}

static void renew_leases(smrf_node_t *node, natsSubscription *cancels, int count)
{
    while (smrf_broker_holds(&node->broker, RENEW_MS)) {
        for (int i = 0; i < count && atomic_load(&node->broker.connected); i++)
            renew(&node->pullers[i]);
        for (natsMsg *cancel; natsSubscription_NextMsg(&cancel, cancels, 0) == NATS_OK;) {
            if (natsMsg_GetDataLength(cancel))
                smrf_runner_cancel(&node->runner, natsMsg_GetData(cancel));
            natsMsg_Destroy(cancel);
        }
    }
}

/* A request for a ticket looks the same whether the stream is idle or has gone. */
static void *check_stream(void *state)
{
    smrf_node_t *node = state;
    bool answers;
    do {
        answers =
            atomic_load(&node->broker.connected) && smrf_stream_probe(&node->broker) == NATS_OK;
        atomic_store(&node->broker.stream_answers, answers);
    } while (smrf_thread_group_sleep(&node->stream_check, answers ? CHECK_MS : RETRY_MS));
    nats_ReleaseThreadMemory();
    return NULL;
}

static void use_connection(void *state)
{
    smrf_node_t *node = state;
    smrf_broker_t *broker = &node->broker;
    const int count = smrf_runner_threads(node->runner.server);
    node->threads = node->stream_check = (smrf_thread_group_t){0};
    node->pullers = calloc((size_t)count, sizeof *node->pullers);
    atomic_store(&node->started, 0);

    char subject[SMRF_SUBJECT_BYTES];
    snprintf(subject, sizeof subject, "%s.cancel", broker->name);
    natsSubscription *cancels = NULL;
    smrf_error_t error;
    natsStatus status = natsConnection_SubscribeSync(&cancels, broker->connection, subject);
    if (status == NATS_OK &&
        (!node->pullers ||
         smrf_thread_group_start(&node->threads, &error, "job", count, pull, node) != SMRF_OK))
        status = NATS_NO_MEMORY;
    if (status == NATS_OK && smrf_thread_group_start(&node->stream_check, &error, "stream check", 1,
                                                     check_stream, node) != SMRF_OK)
        status = NATS_NO_MEMORY;
    if (status == NATS_OK)
        renew_leases(node, cancels, count);
    else
        smrf_broker_complain(broker, "start drawing jobs", status);

    smrf_thread_group_stop(&node->stream_check);
    smrf_thread_group_join(&node->threads);
    smrf_thread_group_join(&node->stream_check);
    natsSubscription_Destroy(cancels);
    free(node->pullers);
}

static smrf_status_t start(void **state, smrf_error_t *error, smrf_server_t *server)
{
    if (server->settings->role != SMRF_NODE_WORKER)
        return SMRF_OK;
    if (curl_global_init(CURL_GLOBAL_DEFAULT) != CURLE_OK)
        return smrf_fail_memory(error);
    smrf_node_t *node = *state = calloc(1, sizeof *node);
    if (!node)
        return smrf_fail_memory(error);
    node->runner.server = server;
    node->broker = (smrf_broker_t){server->settings, use_connection, .data = node};
    const smrf_status_t status = smrf_bucket_open(&node->bucket, error, server->settings);
    return status == SMRF_OK ? smrf_broker_start(&node->broker, error) : status;
}

static smrf_status_t check_ready(void *state, smrf_error_t *error)
{
    smrf_node_t *node = state;
    return node ? smrf_broker_check_ready(error, &node->broker) : SMRF_OK;
}

static void drain(void *state)
{
    smrf_node_t *node = state;
    if (!node)
        return;
    atomic_store(&node->draining, true);
    smrf_runner_drain(&node->runner);
}

static bool is_busy(void *state)
{
    smrf_node_t *node = state;
    return node && smrf_runner_is_busy(&node->runner);
}

static void abandon(void *state)
{
    smrf_node_t *node = state;
    if (!node)
        return;
    smrf_runner_cancel(&node->runner, NULL);
    smrf_bucket_interrupt(node->bucket);
}

static void stop(void *state)
{
    smrf_node_t *node = state;
    if (!node)
        return;
    smrf_broker_stop(&node->broker);
    smrf_bucket_close(node->bucket);
    free(node);
    curl_global_cleanup();
}

static void write_metrics(void *state, smrf_metrics_page_t *page)
{
    smrf_node_t *node = state;
    if (!node)
        return;
    smrf_broker_metrics(&node->broker, page);
    smrf_metrics_family(page, "worker_jobs_total", "counter", "Outcomes delivered to gateways.");
    smrf_metrics_sample(page, NULL, NULL, (double)atomic_load(&node->delivered));
    smrf_metrics_family(page, "worker_model_fetches_total", "counter",
                        "Models fetched from gateways.");
    smrf_metrics_sample(page, NULL, NULL, (double)atomic_load(&node->fetched_models));
    smrf_metrics_family(page, "worker_bucket_failures_total", "counter",
                        "Transfers that went through the gateway because the bucket failed.");
    smrf_metrics_sample(page, NULL, NULL, (double)atomic_load(&node->relayed));
}

const smrf_module_t smrf_worker_node_module = {.check = smrf_broker_check,
                                               .start = start,
                                               .check_ready = check_ready,
                                               .drain = drain,
                                               .is_busy = is_busy,
                                               .abandon = abandon,
                                               .stop = stop,
                                               .metrics = write_metrics};
