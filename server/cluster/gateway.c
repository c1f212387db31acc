/* The gateway's first half: it keeps a ticket in the stream for each job that it has taken. */
#include "server/cluster/gateway.h"

#include "core/base/clock.h"
#include "server/access/access.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define HANDLER_THREADS 8
#define TICK_MS 250
#define CHECK_MS 1000
#define DRAIN_POLL_MS 20
#define MAX_TICKETS 100000 /* of all gateways together */
#define ID_BYTES (SMRF_JOB_ID_LENGTH + 1)

/* What the thread knows of the stream. */
typedef struct {
    int64_t created; /* the consumer's time of creation: another means that tickets were lost */
    double check_ms, sweep_ms; /* when each is next due */
} watch_t;

/* Tickets live in memory, since the gateways can make them again. A stream of this name that an
 * operator has made, say with replicas, is used as it is. */
static natsStatus make_queue(smrf_broker_t *broker)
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
    jsErrCode cause = 0;
    const natsStatus status = js_AddStream(NULL, broker->jetstream, &stream, NULL, &cause);
    if (status != NATS_OK && cause != JSStreamNameExistErr)
        return status;

    jsConsumerConfig consumer;
    jsConsumerConfig_Init(&consumer);
    consumer.Durable = SMRF_CONSUMER;
    consumer.AckPolicy = js_AckExplicit;
    consumer.AckWait = (int64_t)broker->settings->cluster_lease_s * 1000000000;
    consumer.MaxAckPending = consumer.MaxWaiting = MAX_TICKETS;
    return js_AddConsumer(NULL, broker->jetstream, broker->name, &consumer, NULL, NULL);
}

static natsStatus check_queue(smrf_broker_t *broker, watch_t *watch)
{
    jsConsumerInfo *info = NULL;
    natsStatus status = NATS_NOT_FOUND;
    if (watch->created)
        status =
            js_GetConsumerInfo(&info, broker->jetstream, broker->name, SMRF_CONSUMER, NULL, NULL);
    if (status != NATS_OK && (status = make_queue(broker)) == NATS_OK)
        status =
            js_GetConsumerInfo(&info, broker->jetstream, broker->name, SMRF_CONSUMER, NULL, NULL);
    if (status == NATS_OK && info->Created != watch->created) {
        watch->created = info->Created;
        watch->sweep_ms = 0;
    }
    jsConsumerInfo_Destroy(info);
    return status;
}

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

static natsStatus feed(smrf_gateway_t *gateway, watch_t *watch)
{
    const smrf_settings_t *settings = gateway->broker.settings;
    const double now = smrf_now_ms();
    natsStatus status = NATS_OK;
    if (now >= watch->check_ms) {
        status = check_queue(&gateway->broker, watch);
        watch->check_ms = now + CHECK_MS;
    }
    if (status == NATS_OK && now >= watch->sweep_ms) {
        status = offer_again(gateway);
        watch->sweep_ms = now + 1e3 * settings->cluster_lease_s;
    }
    smrf_job_t job;
    while (status == NATS_OK && smrf_jobs_take(gateway->jobs, &job, settings->cluster_window)) {
        /* The old ticket of a job that was given back is about to be used up. */
        bool held;
        status = offer(&held, gateway, job.id);
        if (held && watch->sweep_ms > now + TICK_MS)
            watch->sweep_ms = now + TICK_MS;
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

static void offer_jobs(smrf_gateway_t *gateway)
{
    smrf_broker_t *broker = &gateway->broker;
    watch_t watch = {0};
    for (double pause_ms = 0; smrf_broker_holds(broker, pause_ms); pause_ms = TICK_MS) {
        natsStatus status = NATS_CONNECTION_DISCONNECTED;
        if (atomic_load(&broker->connected)) {
            announce_cancelled(gateway);
            status = atomic_load(&gateway->draining) ? NATS_OK : feed(gateway, &watch);
            if (status != NATS_OK)
                smrf_broker_complain(
                    broker, "offer jobs (is JetStream on, and its stream not full?)", status);
        }
        if (status != NATS_OK) {
            watch = (watch_t){0};
            smrf_thread_group_sleep(&broker->thread, TICK_MS);
        }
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
    if (status == NATS_OK)
        offer_jobs(gateway);
    else
        smrf_broker_complain(broker, "listen for workers", status);

    smrf_thread_group_stop(&gateway->handlers);
    natsConnection_Close(broker->connection);
    smrf_thread_group_join(&gateway->handlers);
    natsSubscription_Destroy(gateway->calls);
}

static smrf_status_t start(void **state, smrf_error_t *error, smrf_jobs_t *jobs)
{
    smrf_gateway_t *gateway = *state = calloc(1, sizeof *gateway);
    if (!gateway)
        return smrf_fail_memory(error);
    gateway->jobs = jobs;
    gateway->broker = (smrf_broker_t){jobs->server->settings, use_connection, .data = gateway};
    const char *url = jobs->server->settings->gateway_url;
    if (*url)
        smrf_buffer_printf(&gateway->ticket, "%s %s", smrf_access_worker_key(jobs->server->access),
                           url);
    return smrf_broker_start(&gateway->broker, error);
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

static void drain(void *state)
{
    smrf_gateway_t *gateway = state;
    atomic_store(&gateway->draining, true);
}

/* Gives the jobs that are running a lease's time to come back. */
static void await_results(smrf_gateway_t *gateway)
{
    const smrf_settings_t *settings = gateway->broker.settings;
    const double lease_s = settings->cluster_lease_s, most_s = settings->drain_timeout_s;
    const double end_ms = smrf_now_ms() + 1e3 * (lease_s < most_s ? lease_s : most_s);
    smrf_store_totals_t totals;
    smrf_error_t error;
    while (atomic_load(&gateway->broker.connected) && smrf_now_ms() < end_ms &&
           smrf_store_totals(&totals, &error, gateway->jobs->store) == SMRF_OK &&
           totals.jobs[SMRF_JOB_RUNNING])
        smrf_thread_group_sleep(&gateway->broker.thread, DRAIN_POLL_MS);
}

static void stop(void *state)
{
    smrf_gateway_t *gateway = state;
    drain(gateway);
    await_results(gateway);
    smrf_broker_stop(&gateway->broker);
    smrf_buffer_release(&gateway->cancelled);
    smrf_buffer_release(&gateway->ticket);
    free(gateway);
}

static void write_metrics(void *state, smrf_metrics_page_t *page)
{
    smrf_gateway_t *gateway = state;
    smrf_broker_metrics(&gateway->broker, page);
}

const smrf_backend_t smrf_gateway_backend = {start, wake, cancel,
                                             drain, stop, .metrics = write_metrics};
