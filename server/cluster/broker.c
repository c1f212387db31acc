#include "server/cluster/broker.h"

#include "host/file.h"
#include "host/log.h"
#include "server/cluster/http_rpc.h"
#include "server/metrics.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define MAX_SERVERS 16
#define MAX_SECRET_BYTES 4096
#define RECONNECT_MS 250
#define PING_MS 5000 /* two unanswered pings end a connection */
#define JETSTREAM_WAIT_MS 2000
#define CLOSE_WAIT_MS 2000

static smrf_status_t check(smrf_error_t *error, natsStatus status, const char *setting)
{
    if (status == NATS_OK)
        return SMRF_OK;
    return smrf_fail(error, SMRF_MALFORMED, "bad_setting", "%s cannot be used: %s", setting,
                     natsStatus_GetText(status));
}

static natsStatus set_servers(natsOptions *options, const char *urls)
{
    char copy[SMRF_SETTING_BYTES], *rest = NULL;
    snprintf(copy, sizeof copy, "%s", urls);
    const char *servers[MAX_SERVERS + 1];
    int count = 0;
    while (count <= MAX_SERVERS && (servers[count] = strtok_r(count ? NULL : copy, ", ", &rest)))
        count++;
    return count && count <= MAX_SERVERS ? natsOptions_SetServers(options, servers, count)
                                         : NATS_INVALID_ARG;
}

/* The file holds user:password, or a token. */
static smrf_status_t set_secret(natsOptions *options, smrf_error_t *error, const char *path)
{
    smrf_buffer_t file = {0};
    smrf_status_t status = smrf_file_read(&file, error, path, MAX_SECRET_BYTES);
    if (status == SMRF_OK) {
        const smrf_bytes_t text = smrf_bytes_text(smrf_buffer_bytes(&file));
        char secret[MAX_SECRET_BYTES + 1];
        snprintf(secret, sizeof secret, "%.*s", (int)text.size, (const char *)text.data);
        char *colon = strchr(secret, ':');
        if (colon)
            *colon = 0;
        status = check(error,
                       colon ? natsOptions_SetUserInfo(options, secret, colon + 1)
                             : natsOptions_SetToken(options, secret),
                       "nats-secret-file");
    }
    smrf_buffer_release(&file);
    return status;
}

static smrf_status_t set_access(natsOptions *options, smrf_error_t *error,
                                const smrf_settings_t *settings)
{
    const char *ca = settings->nats_ca, *cert = settings->nats_cert, *key = settings->nats_key;
    const char *credentials = settings->nats_credentials;
    if (*credentials && access(credentials, R_OK) != 0)
        return smrf_fail_file(error, "read nats-credentials", credentials);
    smrf_status_t status = *settings->nats_secret_file
                               ? set_secret(options, error, settings->nats_secret_file)
                               : SMRF_OK;
    if (status == SMRF_OK && *credentials)
        status = check(error, natsOptions_SetUserCredentialsFromFiles(options, credentials, NULL),
                       "nats-credentials");

    /* libnats ignores the scheme, and would otherwise talk in the clear to a server without TLS. */
    if (status == SMRF_OK && (*ca || *cert || strcasestr(settings->nats_url, "tls://")))
        status = check(error, natsOptions_SetSecure(options, true), "TLS to NATS");
    if (status == SMRF_OK && *ca)
        status = check(error, natsOptions_LoadCATrustedCertificates(options, ca), "nats-ca");
    if (status == SMRF_OK && (*cert || *key))
        status = check(error, natsOptions_LoadCertificatesChain(options, cert, key),
                       "nats-cert with nats-key");
    return status;
}

/* Only the status is logged: the library's own text may quote a URL with its password. */
void smrf_broker_complain(smrf_broker_t *broker, const char *doing, natsStatus status)
{
    if (atomic_exchange(&broker->complaint, (int)status) != (int)status)
        smrf_log(SMRF_LOG_WARNING, "nats_failed", "cannot %s: %s; trying again", doing,
                 natsStatus_GetText(status));
}

static void on_error(natsConnection *connection, natsSubscription *subscription, natsStatus status,
                     void *broker)
{
    (void)connection, (void)subscription;
    smrf_broker_complain(broker, "use NATS", status);
}

static smrf_status_t make_options(smrf_broker_t *broker, smrf_error_t *error)
{
    const char *name = broker->settings->cluster_name;
    if (strchr(name, '.'))
        return smrf_fail(error, SMRF_MALFORMED, "bad_setting",
                         "cluster-name is \"%s\"; NATS allows no dot in it", name);
    snprintf(broker->name, sizeof broker->name, "%s", name);
    smrf_status_t status = smrf_http_rpc_check(error, broker->settings);
    if (status != SMRF_OK)
        return status;
    if (natsOptions_Create(&broker->options) != NATS_OK)
        return smrf_fail_memory(error);
    natsOptions *options = broker->options;
    natsOptions_SetName(options, "stereomrfd");
    natsOptions_SetMaxReconnect(options, -1);
    natsOptions_SetReconnectWait(options, RECONNECT_MS);
    natsOptions_SetPingInterval(options, PING_MS);
    natsOptions_SetSendAsap(options, true);
    natsOptions_SetErrorHandler(options, on_error, broker);
    status = check(error, set_servers(options, broker->settings->nats_url), "nats-url");
    return status == SMRF_OK ? set_access(options, error, broker->settings) : status;
}

static void note_state(smrf_broker_t *broker, bool connected)
{
    if (atomic_exchange(&broker->connected, connected) == connected)
        return;
    atomic_store(&broker->complaint, NATS_OK);
    if (connected)
        smrf_log(SMRF_LOG_INFO, "nats_connected", "cluster %s", broker->name);
    else if (!smrf_thread_group_stopping(&broker->thread))
        smrf_log(SMRF_LOG_WARNING, "nats_lost", "jobs wait until NATS is back");
}

bool smrf_broker_holds(smrf_broker_t *broker, double ms)
{
    const bool going = smrf_thread_group_wait(&broker->thread, ms);
    note_state(broker, natsConnection_Status(broker->connection) == NATS_CONN_STATUS_CONNECTED);
    return going && !natsConnection_IsClosed(broker->connection);
}

static void *keep(void *data)
{
    smrf_broker_t *broker = data;
    jsOptions defaults;
    jsOptions_Init(&defaults);
    defaults.Wait = JETSTREAM_WAIT_MS;
    do {
        natsStatus status = natsConnection_Connect(&broker->connection, broker->options);
        if (status == NATS_OK)
            status = natsConnection_JetStream(&broker->jetstream, broker->connection, &defaults);
        if (status == NATS_OK) {
            note_state(broker, true);
            broker->use(broker->data);
            note_state(broker, false);
        } else {
            smrf_broker_complain(broker, "connect to NATS", status);
        }
        jsCtx_Destroy(broker->jetstream);
        natsConnection_Destroy(broker->connection);
        broker->jetstream = NULL;
        broker->connection = NULL;
    } while (smrf_thread_group_sleep(&broker->thread, RECONNECT_MS));
    nats_ReleaseThreadMemory();
    return NULL;
}

smrf_status_t smrf_broker_start(smrf_broker_t *broker, smrf_error_t *error)
{
    const smrf_status_t status = make_options(broker, error);
    return status == SMRF_OK
               ? smrf_thread_group_start(&broker->thread, error, "nats", 1, keep, broker)
               : status;
}

void smrf_broker_stop(smrf_broker_t *broker)
{
    smrf_thread_group_join(&broker->thread);
    natsOptions_Destroy(broker->options);
    nats_CloseAndWait(CLOSE_WAIT_MS);
}

smrf_status_t smrf_broker_check(smrf_error_t *error, const smrf_settings_t *settings)
{
    if (settings->role == SMRF_NODE_STANDALONE)
        return SMRF_OK;
    smrf_broker_t broker = {.settings = settings};
    const smrf_status_t status = make_options(&broker, error);
    smrf_broker_stop(&broker);
    return status;
}

smrf_status_t smrf_broker_check_ready(smrf_error_t *error, smrf_broker_t *broker)
{
    if (!atomic_load(&broker->connected))
        return smrf_fail(error, SMRF_BUSY, "queue_unavailable",
                         "NATS cannot be reached, so jobs wait");
    if (!atomic_load(&broker->stream_answers))
        return smrf_fail(error, SMRF_BUSY, "queue_unavailable",
                         "the cluster's stream does not answer, so jobs wait");
    return SMRF_OK;
}

void smrf_broker_metrics(smrf_broker_t *broker, smrf_metrics_page_t *page)
{
    smrf_metrics_family(page, "nats_connected", "gauge", "Whether NATS can be reached.");
    smrf_metrics_sample(page, NULL, NULL, atomic_load(&broker->connected));
    smrf_metrics_family(page, "stream_available", "gauge", "Whether the cluster's stream answers.");
    smrf_metrics_sample(page, NULL, NULL,
                        atomic_load(&broker->connected) && atomic_load(&broker->stream_answers));
}
