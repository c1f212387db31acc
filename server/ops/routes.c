#include "server/ops/routes.h"

#include "server/exchange.h"
#include "server/http/http.h"
#include "server/http/router.h"
#include "server/metrics.h"

#include <stdlib.h>
#include <sys/statvfs.h>

#define METRICS_TYPE "text/plain; version=0.0.4; charset=utf-8"

static smrf_status_t health(smrf_exchange_t *exchange, smrf_error_t *error)
{
    (void)error;
    static const char text[] = "{\"status\":\"ok\"}\n";
    return smrf_reply_static(exchange, 200, SMRF_JSON_TYPE, text, sizeof text - 1);
}

static smrf_status_t ready(smrf_exchange_t *exchange, smrf_error_t *error)
{
    const smrf_server_t *server = exchange->server;
    if (atomic_load(&server->draining))
        return smrf_fail(error, SMRF_BUSY, "draining", "the daemon is shutting down");
    smrf_status_t status = SMRF_OK;
    for (int i = 0; status == SMRF_OK && server->modules[i]; i++)
        if (server->modules[i]->check_ready)
            status = server->modules[i]->check_ready(server->states[i], error);
    return status == SMRF_OK ? health(exchange, error) : status;
}

static void gauge(smrf_metrics_page_t *page, const char *name, const char *help, double value)
{
    smrf_metrics_family(page, name, "gauge", help);
    smrf_metrics_sample(page, NULL, NULL, value);
}

static void write_queues(smrf_metrics_page_t *page, const smrf_server_t *server)
{
    static const char *const names[] = {[SMRF_ON_WORKER] = "worker",
                                        [SMRF_ON_DISK] = "disk",
                                        [SMRF_ON_FRAMES] = "frames",
                                        [SMRF_ON_NETWORK] = "network"};
    smrf_queue_load_t loads[SMRF_PLACE_COUNT];
    smrf_metrics_family(page, "queue_running", "gauge", "Tasks that are running.");
    for (int place = SMRF_ON_WORKER; place < SMRF_PLACE_COUNT; place++) {
        loads[place] = smrf_queue_load(server->queues[place]);
        smrf_metrics_sample(page, "queue", names[place], loads[place].running);
    }
    smrf_metrics_family(page, "queue_waiting", "gauge", "Requests that wait for a thread.");
    for (int place = SMRF_ON_WORKER; place < SMRF_PLACE_COUNT; place++)
        smrf_metrics_sample(page, "queue", names[place],
                            loads[place].waiting[SMRF_LANE_INTERACTIVE]);
    gauge(page, "queue_capacity", "Requests that may wait for a worker.", server->settings->queue);
    gauge(page, "workers", "Pairs that can run at once.", server->settings->workers);
}

/* Call it on the loop. libuv closes the file that it reads by a bare system call, which TSan
 * misses: it would see a race with the next socket to linger under that descriptor's number. */
static void write_resident_memory(smrf_metrics_page_t *page)
{
    size_t resident = 0;
    if (uv_resident_set_memory(&resident) == 0)
        gauge(page, "resident_memory_bytes", "The process's resident memory.", (double)resident);
}

static void write_machine(smrf_metrics_page_t *page, const smrf_server_t *server)
{
    const smrf_settings_t *settings = server->settings;
    gauge(page, "memory_used_bytes", "What running work has reserved and idle workers keep.",
          (double)smrf_workers_bytes(server->workers));
    gauge(page, "memory_budget_bytes", "The setting memory-mb.", 1048576.0 * settings->memory_mb);
    struct statvfs disk;
    if (statvfs(settings->data_dir, &disk) == 0) {
        gauge(page, "disk_free_bytes", "Free space where the data folder is.",
              (double)disk.f_bavail * (double)disk.f_frsize);
        gauge(page, "disk_size_bytes", "The size of that file system.",
              (double)disk.f_blocks * (double)disk.f_frsize);
    }
    smrf_metrics_family(page, "build_info", "gauge", "The program's version.");
    smrf_metrics_sample(page, "version", SMRF_VERSION, 1);
    smrf_metrics_family(page, "isa_info", "gauge", "The instruction set in use.");
    smrf_metrics_sample(page, "isa", smrf_isa_name(smrf_isa_choose(settings->isa)), 1);
    smrf_metrics_family(page, "log_dropped_total", "counter", "Log lines lost to a slow reader.");
    smrf_metrics_sample(page, NULL, NULL, (double)smrf_log_dropped());
}

static smrf_status_t finish_metrics(smrf_exchange_t *exchange, smrf_error_t *error)
{
    const smrf_server_t *server = exchange->server;
    smrf_metrics_page_t *page = exchange->data;
    write_machine(page, server);
    smrf_metrics_write(page, server->metrics);
    for (int i = 0; server->modules[i]; i++)
        if (server->modules[i]->metrics)
            server->modules[i]->metrics(server->states[i], page);
    return smrf_reply_buffer(exchange, error, 200, METRICS_TYPE, &page->text);
}

static void release_page(void *data)
{
    smrf_metrics_page_t *page = data;
    smrf_buffer_release(&page->text);
    free(page);
}

/* Starts on the loop, which alone may read the sockets' figures. */
static smrf_status_t metrics(smrf_exchange_t *exchange, smrf_error_t *error)
{
    smrf_metrics_page_t *page = calloc(1, sizeof *page);
    if (!page)
        return smrf_fail_memory(error);
    exchange->data = page;
    exchange->release = release_page;
    const smrf_server_t *server = exchange->server;
    const smrf_http_load_t load = smrf_http_load(server->http);
    gauge(page, "connections", "Open connections.", load.connections);
    gauge(page, "requests_in_progress", "Requests that have not ended.", load.requests);
    gauge(page, "buffer_used_bytes", "Bodies and replies in memory.", (double)load.buffered_bytes);
    gauge(page, "buffer_budget_bytes", "The setting buffer-mb.",
          1048576.0 * server->settings->buffer_mb);
    write_queues(page, server);
    write_resident_memory(page);
    return smrf_exchange_then(exchange, SMRF_ON_DISK, finish_metrics);
}

static smrf_status_t openapi(smrf_exchange_t *exchange, smrf_error_t *error)
{
    smrf_buffer_t list = {0}, text = {0};
    for (const smrf_module_t *const *module = exchange->server->modules; *module; module++) {
        for (size_t i = 0; i < (*module)->route_count; i++) {
            const smrf_route_t *route = &(*module)->routes[i];
            const smrf_operation_t operation = {route->method, route->path,
                                                route->role == SMRF_ROLE_PUBLIC, route->doc};
            if (route->doc && smrf_router_serves(exchange->server->settings, *module))
                smrf_buffer_append(&list, &operation, sizeof operation);
        }
    }
    smrf_status_t status = smrf_buffer_check(&list, error);
    if (status == SMRF_OK)
        status = smrf_openapi_write(&text, error, (const smrf_operation_t *)(void *)list.data,
                                    (int)(list.size / sizeof(smrf_operation_t)));
    if (status == SMRF_OK)
        status = smrf_reply_buffer(exchange, error, 200, SMRF_JSON_TYPE, &text);
    smrf_buffer_release(&list);
    smrf_buffer_release(&text);
    return status;
}

static const smrf_route_doc_t health_doc = {.summary = "Whether the daemon is alive",
                                            .reply = "Health"};
static const smrf_route_doc_t ready_doc = {
    .summary = "Whether the daemon can do all its work; 503 says why not", .reply = "Health"};
static const smrf_route_doc_t metrics_doc = {
    .summary = "Prometheus metrics", .reply = "Text", .reply_type = "text/plain"};
static const smrf_route_doc_t openapi_doc = {.summary = "This document", .reply = "Object"};

static const smrf_route_t routes[] = {
    {"GET", "/healthz", SMRF_ROLE_PUBLIC, SMRF_BODY_NONE, SMRF_ON_LOOP, health, &health_doc},
    {"GET", "/readyz", SMRF_ROLE_PUBLIC, SMRF_BODY_NONE, SMRF_ON_LOOP, ready, &ready_doc},
    {"GET", "/metrics", SMRF_ROLE_UPLOAD, SMRF_BODY_NONE, SMRF_ON_LOOP, metrics, &metrics_doc},
    {"GET", "/openapi.json", SMRF_ROLE_UPLOAD, SMRF_BODY_NONE, SMRF_ON_DISK, openapi, &openapi_doc},
};

const smrf_module_t smrf_ops_module = {SMRF_ROUTES(routes), .on_worker_nodes = true};
