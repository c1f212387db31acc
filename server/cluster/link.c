#include "server/cluster/link.h"

#include "host/file.h"
#include "host/log.h"
#include "server/cluster/shortcut.h"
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
    if (*settings->nats_secret_file &&
        set_secret(options, error, settings->nats_secret_file) != SMRF_OK)
        return error->status;
    if (*credentials && access(credentials, R_OK) != 0)
        return smrf_fail_file(error, "read nats-credentials", credentials);

    /* libnats ignores the scheme, and would otherwise talk in the clear to a server without TLS. */
    const bool secure = *ca || *cert || strcasestr(settings->nats_url, "tls://");
    if ((*credentials &&
         check(error, natsOptions_SetUserCredentialsFromFiles(options, credentials, NULL),
               "nats-credentials") != SMRF_OK) ||
        (secure && check(error, natsOptions_SetSecure(options, true), "TLS to NATS") != SMRF_OK) ||
        (*ca &&
         check(error, natsOptions_LoadCATrustedCertificates(options, ca), "nats-ca") != SMRF_OK) ||
        ((*cert || *key) && check(error, natsOptions_LoadCertificatesChain(options, cert, key),
                                  "nats-cert with nats-key") != SMRF_OK))
        return error->status;
    return SMRF_OK;
}

/* Only the status is logged: the library's own text may quote a URL with its password. */
void smrf_link_complain(smrf_link_t *link, const char *doing, natsStatus status)
{
    if (atomic_exchange(&link->complaint, (int)status) != (int)status)
        smrf_log(SMRF_LOG_WARNING, "nats_failed", "cannot %s: %s; trying again", doing,
                 natsStatus_GetText(status));
}

static void on_error(natsConnection *connection, natsSubscription *subscription, natsStatus status,
                     void *link)
{
    (void)connection, (void)subscription;
    smrf_link_complain(link, "use NATS", status);
}

static smrf_status_t make_options(smrf_link_t *link, smrf_error_t *error)
{
    const char *name = link->settings->cluster_name;
    if (strchr(name, '.'))
        return smrf_fail(error, SMRF_MALFORMED, "bad_setting",
                         "cluster-name is \"%s\"; NATS allows no dot in it", name);
    snprintf(link->name, sizeof link->name, "%s", name);
    if (smrf_shortcut_check(error, link->settings) != SMRF_OK)
        return error->status;
    if (natsOptions_Create(&link->options) != NATS_OK)
        return smrf_fail_memory(error);
    natsOptions *options = link->options;
    natsOptions_SetName(options, "stereomrfd");
    natsOptions_SetMaxReconnect(options, -1);
    natsOptions_SetReconnectWait(options, RECONNECT_MS);
    natsOptions_SetPingInterval(options, PING_MS);
    natsOptions_SetSendAsap(options, true);
    natsOptions_SetErrorHandler(options, on_error, link);
    if (check(error, set_servers(options, link->settings->nats_url), "nats-url") != SMRF_OK)
        return error->status;
    return set_access(options, error, link->settings);
}

static void note_state(smrf_link_t *link, bool connected)
{
    if (atomic_exchange(&link->connected, connected) == connected)
        return;
    atomic_store(&link->complaint, NATS_OK);
    if (connected)
        smrf_log(SMRF_LOG_INFO, "nats_connected", "cluster %s", link->name);
    else if (!smrf_crew_stopping(&link->keeper))
        smrf_log(SMRF_LOG_WARNING, "nats_lost", "jobs wait until NATS is back");
}

bool smrf_link_holds(smrf_link_t *link, double ms)
{
    const bool going = smrf_crew_wait(&link->keeper, ms);
    note_state(link, natsConnection_Status(link->connection) == NATS_CONN_STATUS_CONNECTED);
    return going && !natsConnection_IsClosed(link->connection);
}

static void *keep(void *data)
{
    smrf_link_t *link = data;
    jsOptions defaults;
    jsOptions_Init(&defaults);
    defaults.Wait = JETSTREAM_WAIT_MS;
    do {
        natsStatus status = natsConnection_Connect(&link->connection, link->options);
        if (status == NATS_OK)
            status = natsConnection_JetStream(&link->jetstream, link->connection, &defaults);
        if (status == NATS_OK) {
            note_state(link, true);
            link->use(link->data);
            note_state(link, false);
        } else {
            smrf_link_complain(link, "connect to NATS", status);
        }
        jsCtx_Destroy(link->jetstream);
        natsConnection_Destroy(link->connection);
        link->jetstream = NULL;
        link->connection = NULL;
    } while (smrf_crew_sleep(&link->keeper, RECONNECT_MS));
    nats_ReleaseThreadMemory();
    return NULL;
}

smrf_status_t smrf_link_start(smrf_link_t *link, smrf_error_t *error)
{
    if (make_options(link, error) != SMRF_OK)
        return error->status;
    return smrf_crew_start(&link->keeper, error, "nats", 1, keep, link);
}

void smrf_link_stop(smrf_link_t *link)
{
    smrf_crew_join(&link->keeper);
    natsOptions_Destroy(link->options);
    nats_CloseAndWait(CLOSE_WAIT_MS);
}

smrf_status_t smrf_link_check(smrf_error_t *error, const smrf_settings_t *settings)
{
    if (settings->role == SMRF_NODE_STANDALONE)
        return SMRF_OK;
    smrf_link_t link = {.settings = settings};
    const smrf_status_t status = make_options(&link, error);
    smrf_link_stop(&link);
    return status;
}

void smrf_link_metrics(smrf_link_t *link, smrf_metrics_page_t *page)
{
    smrf_metrics_family(page, "nats_connected", "gauge", "Whether NATS can be reached.");
    smrf_metrics_sample(page, NULL, NULL, atomic_load(&link->connected));
}
