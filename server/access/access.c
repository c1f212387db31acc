#include "server/access/access.h"

#include "core/base/clock.h"
#include "host/file.h"
#include "host/tokens.h"
#include "proto/bytes/base64.h"
#include "server/address.h"

#include <math.h>
#include <pthread.h>
#include <sodium.h>
#include <stdlib.h>
#include <string.h>
#include <sys/inotify.h>
#include <unistd.h>

/* inotify hears nothing of another machine's changes to a network file system. */
#define RECHECK_MS 2000

/* A token bucket, counted as what has been spent, so that all zero is full. */
typedef struct {
    double spent, at_ms;
} token_bucket_t;

struct smrf_access {
    const smrf_settings_t *settings;
    char node_key[SMRF_TOKEN_BYTES];
    int watch; /* inotify, or -1 */
    smrf_task_t recheck;
    double recheck_ms;
    atomic_bool rechecking;
    atomic_uint changes_seen, changes_read;
    atomic_bool needs_tokens;

    pthread_mutex_t refreshing; /* guards these two; taken before lock */
    smrf_buffer_t text;         /* of the file, as it was when last read well */
    bool failing;

    pthread_mutex_t lock; /* guards these two, which run in step */
    smrf_tokens_t tokens; /* sorted by hash */
    token_bucket_t *buckets;
};

static smrf_status_t check_exposure(smrf_error_t *error, const smrf_settings_t *settings,
                                    bool has_tokens)
{
    smrf_address_t address;
    const smrf_status_t status = smrf_address_parse(&address, error, settings->listen);
    if (status != SMRF_OK || has_tokens || smrf_address_is_loopback(&address))
        return status;
    return smrf_fail(error, SMRF_FORBIDDEN, "tokens_required",
                     "listening on %s, off loopback, needs a token; make one with: stereomrf token "
                     "create NAME --role admin --data-dir %s",
                     settings->listen, settings->data_dir);
}

smrf_status_t smrf_access_check(smrf_error_t *error, const smrf_settings_t *settings)
{
    smrf_tokens_t tokens;
    const smrf_status_t status = smrf_tokens_load(&tokens, error, settings->data_dir);
    smrf_tokens_release(&tokens);
    if (status != SMRF_OK && status != SMRF_NOT_FOUND)
        return status;
    return check_exposure(error, settings, status == SMRF_OK || *settings->admin_token_file);
}

/* The time that this takes can tell a caller something of a hash, but nothing of its secret. */
static int compare_hashes(const void *first, const void *second)
{
    return memcmp(((const smrf_token_t *)first)->hash, ((const smrf_token_t *)second)->hash,
                  SMRF_TOKEN_HASH_BYTES);
}

static const smrf_token_t *find_by_hash(const smrf_tokens_t *tokens, const smrf_token_t *wanted)
{
    return tokens->count
               ? bsearch(wanted, tokens->items, tokens->count, sizeof *wanted, compare_hashes)
               : NULL;
}

/* Takes the tokens. A token that stays keeps its bucket. */
static smrf_status_t install(smrf_access_t *access, smrf_error_t *error, smrf_tokens_t tokens)
{
    token_bucket_t *buckets = calloc(tokens.count + 1, sizeof *buckets);
    if (!buckets)
        smrf_tokens_release(&tokens);
    if (tokens.count)
        qsort(tokens.items, tokens.count, sizeof *tokens.items, compare_hashes);
    pthread_mutex_lock(&access->lock);
    for (size_t i = 0; buckets && i < tokens.count; i++) {
        const smrf_token_t *old = find_by_hash(&access->tokens, &tokens.items[i]);
        if (old)
            buckets[i] = access->buckets[old - access->tokens.items];
    }
    smrf_tokens_release(&access->tokens);
    free(access->buckets);
    access->tokens = tokens;
    access->buckets = buckets;
    pthread_mutex_unlock(&access->lock);
    return buckets ? SMRF_OK : smrf_fail_memory(error);
}

/* A file that is gone, damaged or unreadable leaves no token valid, since it may have revoked any.
 * Only a lack of memory or of descriptors to read it leaves things as they are, until the next try.
 * Nothing opens the daemon again. */
static smrf_status_t read_tokens(smrf_access_t *access, smrf_error_t *error)
{
    smrf_buffer_t text = {0};
    smrf_status_t status = smrf_tokens_read(&text, error, access->settings->data_dir);
    if (status != SMRF_NOT_FOUND)
        atomic_store(&access->needs_tokens, true);
    const bool same = status == SMRF_OK && text.size && text.size == access->text.size &&
                      memcmp(text.data, access->text.data, text.size) == 0;
    if (same || status == SMRF_NO_MEMORY || status == SMRF_BUSY) {
        smrf_buffer_release(&text);
        return status;
    }
    smrf_tokens_t tokens = {0};
    if (status == SMRF_OK)
        status = smrf_tokens_parse(&tokens, error, smrf_buffer_bytes(&text));
    const smrf_status_t installed = install(access, error, tokens);
    smrf_buffer_release(&access->text);
    access->text = text;
    if (status != SMRF_OK || installed != SMRF_OK)
        smrf_buffer_release(&access->text);
    return status == SMRF_OK || status == SMRF_NOT_FOUND ? installed : status;
}

void smrf_access_refresh(smrf_access_t *access)
{
    pthread_mutex_lock(&access->refreshing);
    const unsigned changes = atomic_load(&access->changes_seen);
    smrf_error_t error;
    const bool failed = read_tokens(access, &error) != SMRF_OK;
    if (failed && !access->failing)
        smrf_log(SMRF_LOG_ERROR, "tokens_unreadable", "%s", error.detail);
    access->failing = failed;
    atomic_store(&access->changes_read, changes);
    pthread_mutex_unlock(&access->refreshing);
}

static void end_recheck(smrf_task_t *task)
{
    atomic_store(&((smrf_access_t *)task->data)->rechecking, false);
}

static void recheck(smrf_task_t *task, smrf_worker_t *worker)
{
    (void)worker;
    smrf_access_refresh(task->data);
    end_recheck(task);
}

bool smrf_access_is_current(smrf_access_t *access, smrf_queue_t *disk)
{
    const double now_ms = smrf_now_ms();
    if (now_ms >= access->recheck_ms && !atomic_exchange(&access->rechecking, true)) {
        access->recheck_ms = now_ms + RECHECK_MS;
        access->recheck = (smrf_task_t){
            .run = recheck, .dropped = end_recheck, .data = access, .lane = SMRF_LANE_BACKLOG};
        smrf_queue_submit(disk, &access->recheck);
    }
    char events[4096];
    bool changed = access->watch < 0;
    while (access->watch >= 0 && read(access->watch, events, sizeof events) > 0)
        changed = true;
    atomic_fetch_add(&access->changes_seen, changed);
    return atomic_load(&access->changes_seen) == atomic_load(&access->changes_read);
}

bool smrf_access_needs_tokens(smrf_access_t *access)
{
    return atomic_load(&access->needs_tokens);
}

const char *smrf_access_node_key(const smrf_access_t *access)
{
    return access->node_key;
}

/* The secret is stored first: after a crash between the two, the next start does both again. */
static smrf_status_t make_first_token(smrf_access_t *access, smrf_error_t *error)
{
    const smrf_settings_t *settings = access->settings;
    char secret[SMRF_TOKEN_BYTES], line[SMRF_TOKEN_BYTES + 1];
    smrf_token_generate(secret);
    snprintf(line, sizeof line, "%s\n", secret);
    smrf_status_t status = smrf_file_write(error, settings->admin_token_file, smrf_bytes_of(line),
                                           SMRF_FILE_DURABLE | SMRF_FILE_PRIVATE);
    if (status == SMRF_OK)
        status = smrf_tokens_add(error, settings->data_dir, "admin", SMRF_ROLE_ADMIN, secret);
    if (status != SMRF_OK)
        return status;
    smrf_log(SMRF_LOG_INFO, "first_token", "the token named admin is in %s",
             settings->admin_token_file);
    return read_tokens(access, error);
}

static smrf_status_t watch_folder(smrf_access_t *access, smrf_error_t *error)
{
    char folder[PATH_MAX];
    smrf_status_t status = smrf_tokens_folder(folder, error, access->settings->data_dir);
    if (status == SMRF_OK)
        status = smrf_folder_create(error, folder, SMRF_FILE_DURABLE | SMRF_FILE_PRIVATE);
    access->watch = status == SMRF_OK ? inotify_init1(IN_NONBLOCK | IN_CLOEXEC) : -1;
    if (access->watch >= 0 &&
        inotify_add_watch(access->watch, folder,
                          IN_MOVE | IN_CLOSE_WRITE | IN_CREATE | IN_DELETE | IN_ATTRIB) < 0) {
        close(access->watch);
        access->watch = -1;
    }
    return status;
}

smrf_status_t smrf_access_open(smrf_access_t **opened, smrf_error_t *error,
                               const smrf_settings_t *settings)
{
    smrf_access_t *access = *opened = calloc(1, sizeof *access);
    if (!access)
        return smrf_fail_memory(error);
    access->settings = settings;
    smrf_token_generate(access->node_key);
    pthread_mutex_init(&access->refreshing, NULL);
    pthread_mutex_init(&access->lock, NULL);
    smrf_status_t status = watch_folder(access, error);
    if (status == SMRF_OK)
        status = read_tokens(access, error);
    if (status == SMRF_OK && !smrf_access_needs_tokens(access) && *settings->admin_token_file)
        status = make_first_token(access, error);
    if (status != SMRF_OK)
        return status;
    return check_exposure(error, settings, smrf_access_needs_tokens(access));
}

void smrf_access_close(smrf_access_t *access)
{
    if (!access)
        return;
    if (access->watch >= 0)
        close(access->watch);
    smrf_buffer_release(&access->text);
    smrf_tokens_release(&access->tokens);
    free(access->buckets);
    pthread_mutex_destroy(&access->refreshing);
    pthread_mutex_destroy(&access->lock);
    free(access);
}

/* A bearer token, or the password of HTTP Basic, which is all that Label Studio can send. */
static bool hash_credentials(uint8_t hash[SMRF_TOKEN_HASH_BYTES], const char *authorization)
{
    smrf_bytes_t rest = smrf_bytes_of(authorization);
    const smrf_bytes_t scheme = smrf_bytes_split(&rest, ' ');
    rest = smrf_bytes_trim(rest);
    smrf_buffer_t decoded = {0};
    smrf_error_t ignored;
    const bool basic = smrf_bytes_are(scheme, "Basic") &&
                       smrf_base64_decode(&decoded, &ignored, "", rest) == SMRF_OK && decoded.size;
    if (basic) {
        rest = smrf_buffer_bytes(&decoded);
        smrf_bytes_split(&rest, ':');
    }
    smrf_token_hash(hash, rest);
    smrf_buffer_release(&decoded);
    return basic || smrf_bytes_are(scheme, "Bearer");
}

/* The seconds until a request is allowed; 0 allows and counts this one. */
static double spend(token_bucket_t *bucket, const smrf_settings_t *settings)
{
    if (settings->rate_limit == 0)
        return 0;
    const double now_ms = smrf_now_ms();
    bucket->spent = fmax(bucket->spent - settings->rate_limit * (now_ms - bucket->at_ms) / 1e3, 0);
    bucket->at_ms = now_ms;
    const double excess = bucket->spent + 1 - settings->rate_burst;
    if (excess > 0)
        return excess / settings->rate_limit;
    bucket->spent += 1;
    return 0;
}

/* Fills in the rest of a caller whose hash is set. */
static bool identify(smrf_token_t *caller, double *wait_s, smrf_access_t *access)
{
    pthread_mutex_lock(&access->lock);
    const smrf_token_t *found = find_by_hash(&access->tokens, caller);
    if (found) {
        *caller = *found;
        *wait_s = spend(&access->buckets[found - access->tokens.items], access->settings);
    }
    pthread_mutex_unlock(&access->lock);
    return found;
}

static smrf_status_t admit_node(const smrf_access_t *access, smrf_error_t *error,
                                const char *authorization)
{
    uint8_t given[SMRF_TOKEN_HASH_BYTES], wanted[SMRF_TOKEN_HASH_BYTES];
    smrf_token_hash(wanted, smrf_bytes_of(access->node_key));
    if (authorization && hash_credentials(given, authorization) && !crypto_verify_32(given, wanted))
        return SMRF_OK;
    return smrf_fail(error, SMRF_UNAUTHORIZED, "not_a_worker",
                     "this route is for a cluster's worker nodes, and takes no token");
}

smrf_status_t smrf_access_admit(char client[SMRF_MAX_NAME + 1], smrf_exchange_t *exchange,
                                smrf_error_t *error)
{
    smrf_access_t *access = exchange->server->access;
    const char *authorization = smrf_exchange_header(exchange, "Authorization");
    if (exchange->route && exchange->route->role == SMRF_ROLE_NODE)
        return admit_node(access, error, authorization);
    if (!smrf_access_needs_tokens(access)) {
        exchange->role = SMRF_ROLE_ADMIN;
        return SMRF_OK;
    }
    smrf_token_t caller;
    double wait_s = 0;
    if (!authorization || !hash_credentials(caller.hash, authorization) ||
        !identify(&caller, &wait_s, access)) {
        /* Never a Basic challenge: a browser would then send the password for any page. */
        smrf_reply_header(exchange, "WWW-Authenticate", "Bearer realm=\"stereomrf\"");
        return smrf_fail(error, SMRF_UNAUTHORIZED, authorization ? "bad_token" : "token_required",
                         "%s; send Authorization: Bearer TOKEN, from `stereomrf token create`",
                         authorization ? "the token is unknown or revoked" : "a token is needed");
    }
    memcpy(client, caller.name, sizeof caller.name);
    exchange->role = caller.role;
    if (wait_s > 0) {
        smrf_reply_header(exchange, "Retry-After", "%.0f", ceil(wait_s));
        return smrf_fail(error, SMRF_RATE_LIMITED, "rate_limited",
                         "the token %s has passed its rate-limit of %g requests a second", client,
                         access->settings->rate_limit);
    }
    if (exchange->route && !smrf_role_includes(caller.role, exchange->route->role))
        return smrf_fail(error, SMRF_FORBIDDEN, "role_required",
                         "this needs the role %s, and the token %s has %s",
                         smrf_role_names[exchange->route->role], client,
                         smrf_role_names[caller.role]);
    return SMRF_OK;
}
