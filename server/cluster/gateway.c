/* The gateway's first half: it keeps a ticket in the stream for each job that it has taken. */
#include "server/cluster/gateway.h"

#include "core/base/clock.h"
#include "server/access/access.h"
#include "server/cluster/http_rpc.h"
#include "server/cluster/stream.h"

#include <stdio.h>
#include <stdlib.h>

#define HANDLER_THREADS 8
#define TICK_MS 250
#define CHECK_MS 1000
#define ID_BYTES (SMRF_JOB_ID_LENGTH + 1)

typedef struct {
    smrf_stream_watch_t stream;
    double check_ms, offer_again_ms; /* when each is next due */
} schedule_t;

/* The stream refuses a ticket whose subject it already holds, so offering twice does no harm. */
static natsStatus offer(bool *held, smrf_gateway_t *gateway, const char *id)
{
    char subject[SMRF_SUBJECT_BYTES];
    snprintf(subject, sizeof subject, "%s.job.%s.%s", gateway->broker.name,
             smrf_store_name(gateway->jobs->store), id);
    jsPubOptions options;
    jsPubOptions_Init(&options);
    options.ExpectNoMessage = true;
    jsErrCode cause = 0;
    const natsStatus status =
        js_Publish(NULL, gateway->broker.jetstream, subject, gateway->ticket.data,
                   (int)gateway->ticket.size, &options, &cause);
    *held = cause == JSStreamWrongLastSequenceErr;
    return *held ? NATS_OK : status;
}

static natsStatus offer_again(smrf_gateway_t *gateway)
{
    smrf_buffer_t ids = {0};
    smrf_error_t error;
    natsStatus status =
        smrf_store_taken(&ids, &error, gateway->jobs->store) == SMRF_OK ? NATS_OK : NATS_ERR;
    bool held;
    for (size_t at = 0; status == NATS_OK && at < ids.size; at += ID_BYTES)
        status = offer(&held, gateway, (const char *)ids.data + at);
    smrf_buffer_release(&ids);
    return status;
}

static natsStatus feed(smrf_gateway_t *gateway, schedule_t *schedule)
{
    const smrf_settings_t *settings = gateway->broker.settings;
    const double now = smrf_now_ms();
    natsStatus status = NATS_OK;
    bool replaced = false;
    if (now >= schedule->check_ms) {
        status = smrf_stream_ensure(&replaced, &schedule->stream, &gateway->broker);
        schedule->check_ms = now + CHECK_MS;
    }
    if (status == NATS_OK && (replaced || now >= schedule->offer_again_ms)) {
        status = offer_again(gateway);
        schedule->offer_again_ms = now + 1e3 * settings->cluster_lease_s;
    }
    smrf_job_t job;
    while (status == NATS_OK && smrf_jobs_take(gateway->jobs, &job, settings->cluster_window)) {
        /* The old ticket of a job that was given back is about to be used up. */
        bool held;
        status = offer(&held, gateway, job.id);
        if (held && schedule->offer_again_ms > now + TICK_MS)
            schedule->offer_again_ms = now + TICK_MS;
    }
    return status;
}

/* A worker that misses this only finishes the job in vain. */
static void announce_cancelled(smrf_gateway_t *gateway)
{
    pthread_mutex_lock(&gateway->lock);
    smrf_buffer_t ids = gateway->cancelled;
    gateway->cancelled = (smrf_buffer_t){0};
    pthread_mutex_unlock(&gateway->lock);
    char subject[SMRF_SUBJECT_BYTES];
    snprintf(subject, sizeof subject, "%s.cancel", gateway->broker.name);
    for (size_t at = 0; at < ids.size; at += ID_BYTES)
        natsConnection_PublishString(gateway->broker.connection, subject,
                                     (const char *)ids.data + at);
    smrf_buffer_release(&ids);
}

static bool results_can_come(smrf_gateway_t *gateway)
{
    smrf_store_totals_t totals;
    smrf_error_t error;
    return (atomic_load(&gateway->broker.connected) || gateway->ticket.size) &&
           smrf_store_totals(&totals, &error, gateway->jobs->store) == SMRF_OK &&
           totals.jobs[SMRF_JOB_RUNNING];
}

static void offer_jobs(smrf_gateway_t *gateway)
{
    smrf_broker_t *broker = &gateway->broker;
    schedule_t schedule = {0};
    for (double pause_ms = 0; smrf_broker_holds(broker, pause_ms); pause_ms = TICK_MS) {
        const bool connected = atomic_load(&broker->connected);
        if (connected)
            announce_cancelled(gateway);
        if (atomic_load(&gateway->draining)) {
            atomic_store(&gateway->awaiting, results_can_come(gateway));
            continue;
        }
        const natsStatus status =
            connected ? feed(gateway, &schedule) : NATS_CONNECTION_DISCONNECTED;
        atomic_store(&broker->stream_answers, status == NATS_OK);
        if (status == NATS_OK)
            continue;
        if (connected)
            smrf_broker_complain(broker, "offer jobs (is JetStream on, and its stream not full?)",
                                 status);
        else
            schedule.stream.failing_since_ms = 0;
        schedule.check_ms = schedule.offer_again_ms = 0;
        smrf_thread_group_sleep(&broker->thread, TICK_MS);
    }
}

static void use_connection(void *state)
{
    smrf_gateway_t *gateway = state;
    smrf_broker_t *broker = &gateway->broker;
    char subject[SMRF_SUBJECT_BYTES];
    snprintf(subject, sizeof subject, "%s.call.%s", broker->name,
             smrf_store_name(gateway->jobs->store));
    gateway->calls = NULL;
    gateway->handlers = (smrf_thread_group_t){0};
    smrf_error_t error;
    natsStatus status = natsConnection_SubscribeSync(&gateway->calls, broker->connection, subject);
    if (status == NATS_OK &&
        smrf_thread_group_start(&gateway->handlers, &error, "rpc", HANDLER_THREADS,
                                smrf_gateway_answer_calls, gateway) != SMRF_OK)
        status = NATS_NO_MEMORY;
    atomic_store(&gateway->awaiting, true);
    if (status == NATS_OK)
        offer_jobs(gateway);
    else
        smrf_broker_complain(broker, "listen for workers", status);

    atomic_store(&gateway->awaiting, false);
    smrf_thread_group_stop(&gateway->handlers);
    natsConnection_Close(broker->connection);
    smrf_thread_group_join(&gateway->handlers);
    natsSubscription_Destroy(gateway->calls);
}

static void wake(void *state)
{
    smrf_gateway_t *gateway = state;
    smrf_thread_group_wake(&gateway->broker.thread);
}

static void cancel(void *state, const char *id)
{
    smrf_gateway_t *gateway = state;
    pthread_mutex_lock(&gateway->lock);
    if (atomic_load(&gateway->broker.connected))
        smrf_buffer_append(&gateway->cancelled, id, ID_BYTES);
    pthread_mutex_unlock(&gateway->lock);
    wake(gateway);
}

static smrf_status_t start(void **state, smrf_error_t *error, smrf_server_t *server)
{
    if (server->settings->role != SMRF_NODE_GATEWAY)
        return SMRF_OK;
    smrf_gateway_t *gateway = *state = calloc(1, sizeof *gateway);
    if (!gateway)
        return smrf_fail_memory(error);
    gateway->jobs = smrf_server_state(server, &smrf_jobs_module);
    gateway->jobs->backend = (smrf_backend_t){wake, cancel, gateway};
    gateway->broker = (smrf_broker_t){server->settings, use_connection, .data = gateway};
    const char *url = server->settings->gateway_url;
    if (*url)
        smrf_buffer_printf(&gateway->ticket, "%s %s", smrf_access_node_key(server->access), url);
    return smrf_broker_start(&gateway->broker, error);
}

static smrf_status_t check_ready(void *state, smrf_error_t *error)
{
    smrf_gateway_t *gateway = state;
    return gateway ? smrf_broker_check_ready(error, &gateway->broker) : SMRF_OK;
}

/* The jobs that are running get a lease's time to come back, over NATS or HTTP. */
static void drain(void *state)
{
    smrf_gateway_t *gateway = state;
    if (!gateway)
        return;
    gateway->drain_end_ms = smrf_now_ms() + 1e3 * gateway->broker.settings->cluster_lease_s;
    atomic_store(&gateway->draining, true);
    wake(gateway);
}

static bool is_busy(void *state)
{
    const smrf_gateway_t *gateway = state;
    return gateway && atomic_load(&gateway->awaiting) && smrf_now_ms() < gateway->drain_end_ms;
}

static void stop(void *state)
{
    smrf_gateway_t *gateway = state;
    if (!gateway)
        return;
    smrf_bucket_interrupt(gateway->jobs->bucket);
    smrf_broker_stop(&gateway->broker);
    smrf_buffer_release(&gateway->cancelled);
    smrf_buffer_release(&gateway->ticket);
    free(gateway);
}

static void write_metrics(void *state, smrf_metrics_page_t *page)
{
    smrf_gateway_t *gateway = state;
    if (gateway)
        smrf_broker_metrics(&gateway->broker, page);
}

static const smrf_route_doc_t call_doc = {
    .summary = "For a cluster's worker nodes alone, whose key comes to them over NATS",
    .body = "Binary",
    .body_type = SMRF_HTTP_RPC_TYPE,
    .reply = "Binary",
    .reply_type = SMRF_HTTP_RPC_TYPE};

static const smrf_route_t routes[] = {
    {"POST", SMRF_HTTP_RPC_PATH, SMRF_ROLE_NODE, SMRF_BODY_LARGE, SMRF_ON_FRAMES,
     smrf_gateway_answer_http, &call_doc},
};

const smrf_module_t smrf_gateway_module = {
    SMRF_ROUTES(routes), .start = start, .check_ready = check_ready, .drain = drain,
    .is_busy = is_busy,  .stop = stop,   .metrics = write_metrics};
