/* The daemon's life: start, serve, reload at SIGHUP, drain at SIGTERM, stop. */
#include "server/daemon/daemon.h"

#include "core/base/clock.h"
#include "core/base/numbers.h"
#include "host/backbones.h"
#include "host/catalog/registry.h"
#include "host/data_dir.h"
#include "host/file.h"
#include "host/machine.h"
#include "server/access/access.h"
#include "server/access/origin.h"
#include "server/http/http.h"
#include "server/metrics.h"

#include <sodium.h>
#include <unistd.h>

#define DISK_THREADS 8    /* they spend their time in fsync, and the disk commits several at once */
#define BUCKET_THREADS 32 /* enough for 300 uploads a second at 100 ms each */
#define NETWORK_THREADS 4
#define IO_QUEUE 1024
#define DRAIN_CHECK_MS 5

static const int handled_signals[] = {SIGTERM, SIGINT, SIGHUP};

typedef struct {
    smrf_server_t server;
    int data_lock, module_count;
    uv_signal_t signals[SMRF_COUNT(handled_signals)];
    uv_timer_t drain_timer;
    double drain_deadline_ms;
    smrf_task_t reload;
    atomic_int reloads_wanted;
} process_t;

/* Signals that come during a reload bring one more. */
static void reload(smrf_task_t *task, smrf_worker_t *worker)
{
    (void)worker;
    process_t *process = task->data;
    smrf_server_t *server = &process->server;
    int served = 0;
    do {
        served = atomic_load(&process->reloads_wanted);
        smrf_access_refresh(server->access);
        for (int i = 0; i < process->module_count; i++)
            if (smrf_modules[i]->reload)
                smrf_modules[i]->reload(server->states[i]);
        smrf_log(SMRF_LOG_INFO, "reloaded", "read the models and tokens again");
    } while (atomic_fetch_sub(&process->reloads_wanted, served) > served);
}

static void skip_reload(smrf_task_t *task)
{
    (void)task;
}

static void check_drained(uv_timer_t *timer)
{
    const process_t *process = timer->data;
    const smrf_server_t *server = &process->server;
    const bool overdue = smrf_now_ms() >= process->drain_deadline_ms;
    int work = smrf_http_load(server->http).requests;
    for (int place = SMRF_ON_WORKER; place < SMRF_PLACE_COUNT; place++)
        work += smrf_queue_load_total(smrf_queue_load(server->queues[place]));
    for (int i = 0; !overdue && i < process->module_count; i++)
        work += smrf_modules[i]->is_busy && smrf_modules[i]->is_busy(server->states[i]);
    if (!work)
        uv_stop(server->loop);
    if (!overdue)
        return;
    smrf_http_abandon(server->http);
    for (int i = 0; i < process->module_count; i++)
        if (smrf_modules[i]->abandon)
            smrf_modules[i]->abandon(server->states[i]);
}

/* The socket stays open meanwhile, so that /readyz can say why requests are refused. */
static void drain(process_t *process)
{
    smrf_server_t *server = &process->server;
    if (atomic_exchange(&server->draining, true)) {
        process->drain_deadline_ms = 0;
        return;
    }
    smrf_log(SMRF_LOG_INFO, "draining", "finishing what is running; a second signal cancels it");
    process->drain_deadline_ms = smrf_now_ms() + 1e3 * server->settings->drain_timeout_s;
    for (int i = 0; i < process->module_count; i++)
        if (smrf_modules[i]->drain)
            smrf_modules[i]->drain(server->states[i]);
    smrf_http_drain(server->http);
    uv_timer_start(&process->drain_timer, check_drained, DRAIN_CHECK_MS, DRAIN_CHECK_MS);
}

static void on_signal(uv_signal_t *handle, int number)
{
    process_t *process = handle->data;
    if (number != SIGHUP)
        drain(process);
    else if (atomic_fetch_add(&process->reloads_wanted, 1) == 0)
        smrf_queue_submit(process->server.queues[SMRF_ON_DISK], &process->reload);
}

static void watch_signals(process_t *process)
{
    process->reload = (smrf_task_t){
        .run = reload, .dropped = skip_reload, .data = process, .lane = SMRF_LANE_BACKLOG};
    uv_timer_init(process->server.loop, &process->drain_timer);
    process->drain_timer.data = process;
    for (int i = 0; i < SMRF_COUNT(handled_signals); i++) {
        uv_signal_init(process->server.loop, &process->signals[i]);
        process->signals[i].data = process;
        uv_signal_start(&process->signals[i], on_signal, handled_signals[i]);
    }
}

/* A cluster's worker stores nothing, so several may share a folder. */
static smrf_status_t claim_data_dir(process_t *process, smrf_error_t *error)
{
    const smrf_settings_t *settings = process->server.settings;
    const smrf_status_t status =
        smrf_folder_create(error, settings->data_dir, SMRF_FILE_DURABLE | SMRF_FILE_PRIVATE);
    if (status != SMRF_OK || settings->role == SMRF_NODE_WORKER)
        return status;
    return smrf_data_dir_claim(&process->data_lock, error, settings->data_dir);
}

static smrf_status_t start_threads(smrf_server_t *server, smrf_error_t *error)
{
    const smrf_settings_t *settings = server->settings;
    server->metrics = smrf_metrics_create();
    server->rectifiers = smrf_rectifier_cache_create();
    server->workers = smrf_workers_create(
        &(smrf_workers_plan_t){.count = settings->workers,
                               .threads = settings->threads,
                               .cores = smrf_machine_cores(),
                               .isa = settings->isa,
                               .budget_bytes = (size_t)settings->memory_mb << 20,
                               .rectifiers = server->rectifiers});
    smrf_queue_t **queues = server->queues;
    queues[SMRF_ON_WORKER] =
        smrf_queue_create("worker", settings->workers, settings->queue, server->workers);
    queues[SMRF_ON_DISK] = smrf_queue_create("disk", DISK_THREADS, IO_QUEUE, NULL);
    queues[SMRF_ON_FRAMES] = smrf_queue_create(
        "frames", *settings->s3_url ? BUCKET_THREADS : DISK_THREADS, IO_QUEUE, NULL);
    queues[SMRF_ON_NETWORK] = smrf_queue_create("network", NETWORK_THREADS, IO_QUEUE, NULL);
    if (server->metrics && server->rectifiers && server->workers && queues[SMRF_ON_WORKER] &&
        queues[SMRF_ON_DISK] && queues[SMRF_ON_FRAMES] && queues[SMRF_ON_NETWORK])
        return SMRF_OK;
    return smrf_fail(error, SMRF_NO_MEMORY, "out_of_memory",
                     "cannot start %d workers of %d threads", settings->workers, settings->threads);
}

static smrf_status_t start_modules(process_t *process, smrf_error_t *error)
{
    smrf_server_t *server = &process->server;
    smrf_status_t status = SMRF_OK;
    for (int i = 0; smrf_modules[i] && status == SMRF_OK; i++) {
        if (smrf_modules[i]->start)
            status = smrf_modules[i]->start(&server->states[i], error, server);
        if (status == SMRF_OK || server->states[i])
            process->module_count = i + 1;
    }
    return status;
}

static smrf_status_t start(process_t *process, smrf_error_t *error)
{
    smrf_server_t *server = &process->server;
    smrf_backbones_configure(server->settings->backbone_dir, server->settings->backbone_provider);
    smrf_status_t status = smrf_origin_check_list(error, server->settings->cors_origins);
    if (status == SMRF_OK)
        status = claim_data_dir(process, error);
    if (status == SMRF_OK)
        status = smrf_access_open(&server->access, error, server->settings);
    if (status == SMRF_OK)
        status = smrf_http_open(&server->http, error, server);
    if (status == SMRF_OK)
        status = smrf_registry_open(&server->models, error, server->settings);
    if (status == SMRF_OK)
        status = smrf_camera_store_open(&server->cameras, error, server->settings->data_dir);
    if (status == SMRF_OK)
        status = start_threads(server, error);
    return status == SMRF_OK ? start_modules(process, error) : status;
}

static void stop(process_t *process)
{
    smrf_server_t *server = &process->server;
    for (int place = SMRF_ON_WORKER; place < SMRF_PLACE_COUNT; place++)
        if (server->queues[place])
            smrf_queue_close(server->queues[place]);
    for (int i = process->module_count - 1; i >= 0; i--)
        if (smrf_modules[i]->stop)
            smrf_modules[i]->stop(server->states[i]);
    smrf_http_close(server->http);
    for (int i = 0; i < SMRF_COUNT(handled_signals); i++) {
        uv_close((uv_handle_t *)&process->signals[i], NULL);
        signal(handled_signals[i], SIG_IGN);
    }
    uv_close((uv_handle_t *)&process->drain_timer, NULL);
    uv_run(server->loop, UV_RUN_DEFAULT);

    smrf_http_destroy(server->http);
    for (int place = SMRF_ON_WORKER; place < SMRF_PLACE_COUNT; place++)
        smrf_queue_destroy(server->queues[place]);
    smrf_workers_destroy(server->workers);
    smrf_rectifier_cache_destroy(server->rectifiers);
    smrf_metrics_destroy(server->metrics);
    smrf_camera_store_close(server->cameras);
    smrf_registry_close(server->models);
    smrf_access_close(server->access);
    if (process->data_lock >= 0)
        close(process->data_lock);
}

static void announce(const smrf_server_t *server)
{
    const smrf_settings_t *settings = server->settings;
    smrf_log(SMRF_LOG_INFO, "started",
             "stereomrfd " SMRF_VERSION ": workers %d, threads %d, %s, memory %d MB, data in %s",
             settings->workers, settings->threads, smrf_isa_name(smrf_isa_choose(settings->isa)),
             settings->memory_mb, settings->data_dir);
    smrf_log(SMRF_LOG_INFO, "listening", "%s", smrf_http_url(server->http));
}

smrf_status_t smrf_server_run(smrf_error_t *error, const smrf_settings_t *settings)
{
    uv_loop_t loop;
    if (sodium_init() < 0 || uv_loop_init(&loop) != 0)
        return smrf_fail(error, SMRF_INTERNAL, "cannot_start", "cannot start libsodium or libuv");
    json_object_seed(0);
    smrf_log_start(settings->log_level);
    process_t process = {.server = {.settings = settings, .modules = smrf_modules, .loop = &loop},
                         .data_lock = -1};
    watch_signals(&process);
    const smrf_status_t status = start(&process, error);
    if (status == SMRF_OK) {
        announce(&process.server);
        uv_run(&loop, UV_RUN_DEFAULT);
    }
    stop(&process);
    uv_loop_close(&loop);
    smrf_log_stop();
    return status;
}

smrf_status_t smrf_server_check(smrf_error_t *error, const smrf_settings_t *settings)
{
    smrf_status_t status = smrf_origin_check_list(error, settings->cors_origins);
    if (status == SMRF_OK)
        status = smrf_access_check(error, settings);
    if (status == SMRF_OK)
        status = smrf_http_check_tls(error, settings);
    for (int i = 0; smrf_modules[i] && status == SMRF_OK; i++)
        if (smrf_modules[i]->check)
            status = smrf_modules[i]->check(error, settings);
    smrf_registry_t *models = NULL;
    if (status == SMRF_OK)
        status = smrf_registry_open(&models, error, settings);
    if (status == SMRF_OK && smrf_registry_counts(models).refused)
        status = smrf_fail(error, SMRF_MALFORMED, "bad_model",
                           "%s/models holds a file that cannot be used", settings->data_dir);
    smrf_registry_close(models);
    return status;
}
