/* A worker draws tickets for as long as it has threads free, and holds each by renewing its lease.
 * If the worker dies the lease runs out, and NATS hands the ticket to another. */
#include "server/cluster/worker.h"

#include "server/metrics.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define RENEW_MS 250 /* the shortest lease is a second */
#define DRAW_MS 500
#define RETRY_MS 250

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
    const char *name = puller->worker->broker.name;
    char gateway[SMRF_JOB_ID_LENGTH + 1], id[SMRF_JOB_ID_LENGTH + 1];
    if (sscanf(natsMsg_GetSubject(ticket), "%*[^.].job.%32[0-9a-f].%32[0-9a-f]", gateway, id) ==
        2) {
        snprintf(puller->gateway, sizeof puller->gateway, "%s.call.%s", name, gateway);
        smrf_http_rpc_set_target(&puller->http,
                                 (smrf_bytes_t){(const uint8_t *)natsMsg_GetData(ticket),
                                                (size_t)natsMsg_GetDataLength(ticket)});
        hold(puller, ticket);
        smrf_puller_run(puller, id, was_delivered_before(ticket));
        hold(puller, NULL);
    }
    natsMsg_Ack(ticket, NULL);
}

static natsStatus draw(smrf_puller_t *puller, natsSubscription **tickets)
{
    smrf_cluster_worker_t *worker = puller->worker;
    if (natsConnection_Status(worker->broker.connection) != NATS_CONN_STATUS_CONNECTED)
        return NATS_CONNECTION_DISCONNECTED;
    jsSubOptions options;
    jsSubOptions_Init(&options);
    options.Stream = worker->broker.name;
    options.Consumer = SMRF_CONSUMER;
    natsStatus status = NATS_OK;
    if (!*tickets)
        status = js_PullSubscribe(tickets, worker->broker.jetstream, NULL, SMRF_CONSUMER, NULL,
                                  &options, NULL);
    natsMsgList drawn = {0};
    if (status == NATS_OK)
        status = natsSubscription_Fetch(&drawn, *tickets, 1, DRAW_MS, NULL);
    if (status == NATS_OK && atomic_load(&worker->draining))
        natsMsg_Nak(drawn.Msgs[0], NULL);
    else if (status == NATS_OK)
        serve_ticket(puller, drawn.Msgs[0]);
    natsMsgList_Destroy(&drawn);
    return status == NATS_TIMEOUT ? NATS_OK : status;
}

static void *pull(void *state)
{
    smrf_cluster_worker_t *worker = state;
    smrf_puller_t *puller = &worker->pullers[atomic_fetch_add(&worker->started, 1)];
    puller->worker = worker;
    puller->http.settings = worker->broker.settings;
    natsSubscription *tickets = NULL;
    const bool opened = smrf_nats_rpc_open(&puller->nats, &worker->broker) == NATS_OK;
    while (opened && !atomic_load(&worker->draining) &&
           !smrf_thread_group_stopping(&worker->threads)) {
        const natsStatus status = draw(puller, &tickets);
        if (status == NATS_OK)
            continue;
        if (status != NATS_CONNECTION_DISCONNECTED)
            smrf_broker_complain(&worker->broker, "draw jobs (has a gateway started?)", status);
        smrf_thread_group_sleep(&worker->threads, RETRY_MS);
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

static void tend(smrf_cluster_worker_t *worker, natsSubscription *cancels, int count)
{
    while (smrf_broker_holds(&worker->broker, RENEW_MS)) {
        for (int i = 0; i < count && atomic_load(&worker->broker.connected); i++)
            renew(&worker->pullers[i]);
        for (natsMsg *cancel; natsSubscription_NextMsg(&cancel, cancels, 0) == NATS_OK;) {
            if (natsMsg_GetDataLength(cancel))
                smrf_runner_cancel(&worker->runner, natsMsg_GetData(cancel));
            natsMsg_Destroy(cancel);
        }
    }
}

static void use_connection(void *state)
{
    smrf_cluster_worker_t *worker = state;
    smrf_broker_t *broker = &worker->broker;
    const int count = smrf_runner_threads(worker->runner.server);
    worker->threads = (smrf_thread_group_t){0};
    worker->pullers = calloc((size_t)count, sizeof *worker->pullers);
    atomic_store(&worker->started, 0);

    char subject[SMRF_SUBJECT_BYTES];
    snprintf(subject, sizeof subject, "%s.cancel", broker->name);
    natsSubscription *cancels = NULL;
    smrf_error_t error;
    natsStatus status = natsConnection_SubscribeSync(&cancels, broker->connection, subject);
    if (status == NATS_OK &&
        (!worker->pullers ||
         smrf_thread_group_start(&worker->threads, &error, "job", count, pull, worker) != SMRF_OK))
        status = NATS_NO_MEMORY;
    if (status == NATS_OK)
        tend(worker, cancels, count);
    else
        smrf_broker_complain(broker, "start drawing jobs", status);

    smrf_thread_group_join(&worker->threads);
    natsSubscription_Destroy(cancels);
    free(worker->pullers);
}

static smrf_status_t start(void **state, smrf_error_t *error, smrf_server_t *server)
{
    if (server->settings->role != SMRF_NODE_WORKER)
        return SMRF_OK;
    if (curl_global_init(CURL_GLOBAL_DEFAULT) != CURLE_OK)
        return smrf_fail_memory(error);
    smrf_cluster_worker_t *worker = *state = calloc(1, sizeof *worker);
    if (!worker)
        return smrf_fail_memory(error);
    worker->runner.server = server;
    worker->broker = (smrf_broker_t){server->settings, use_connection, .data = worker};
    return smrf_broker_start(&worker->broker, error);
}

static void drain(void *state)
{
    smrf_cluster_worker_t *worker = state;
    if (!worker)
        return;
    atomic_store(&worker->draining, true);
    smrf_runner_drain(&worker->runner);
}

static void abandon(void *state)
{
    smrf_cluster_worker_t *worker = state;
    if (worker)
        smrf_runner_cancel(&worker->runner, NULL);
}

static void stop(void *state)
{
    smrf_cluster_worker_t *worker = state;
    if (!worker)
        return;
    smrf_broker_stop(&worker->broker);
    smrf_model_cache_release(&worker->models);
    free(worker);
    curl_global_cleanup();
}

static void write_metrics(void *state, smrf_metrics_page_t *page)
{
    smrf_cluster_worker_t *worker = state;
    if (!worker)
        return;
    smrf_broker_metrics(&worker->broker, page);
    smrf_metrics_family(page, "worker_jobs_total", "counter", "Outcomes delivered to gateways.");
    smrf_metrics_sample(page, NULL, NULL, (double)atomic_load(&worker->delivered));
    smrf_metrics_family(page, "worker_model_fetches_total", "counter",
                        "Models fetched from gateways.");
    smrf_metrics_sample(page, NULL, NULL, (double)atomic_load(&worker->fetched_models));
}

const smrf_module_t smrf_cluster_worker_module = {.check = smrf_broker_check,
                                                  .start = start,
                                                  .drain = drain,
                                                  .abandon = abandon,
                                                  .stop = stop,
                                                  .metrics = write_metrics};
