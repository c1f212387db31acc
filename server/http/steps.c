/* Runs a route's steps. After each, the call comes back to the loop, which alone decides what is
 * next; so a call is always in exactly one place: on the loop, in a queue, running, or parked. */
#include "core/base/clock.h"
#include "core/base/numbers.h"
#include "server/http/internal.h"

#include <math.h>
#include <string.h>
#include <sys/epoll.h>

static void proceed(smrf_call_t *call);

smrf_status_t smrf_fail_queue_full(smrf_error_t *error)
{
    return smrf_fail(error, SMRF_BUSY, "queue_full",
                     "the queue is full; try again shortly, or use /v1/jobs");
}

smrf_status_t smrf_exchange_then(smrf_exchange_t *exchange, smrf_place_t place, smrf_step_fn *step)
{
    smrf_call_t *call = smrf_call_of(exchange);
    call->next = step;
    call->next_place = place;
    return SMRF_OK;
}

smrf_status_t smrf_exchange_wait(smrf_exchange_t *exchange, double timeout_ms, smrf_place_t place,
                                 smrf_step_fn *step)
{
    smrf_call_t *call = smrf_call_of(exchange);
    call->must_wait = true;
    call->wait_ms = timeout_ms;
    return smrf_exchange_then(exchange, place, step);
}

void smrf_exchange_watch(smrf_exchange_t *exchange, const char *topic)
{
    smrf_call_t *call = smrf_call_of(exchange);
    pthread_mutex_lock(&call->http->lock);
    if (!call->watching)
        LIST_INSERT_HEAD(&call->http->watchers, call, watcher);
    call->watching = true;
    call->notified = false;
    snprintf(call->topic, sizeof call->topic, "%s", topic);
    pthread_mutex_unlock(&call->http->lock);
}

void smrf_steps_unwatch(smrf_call_t *call)
{
    if (!call->watching)
        return;
    pthread_mutex_lock(&call->http->lock);
    LIST_REMOVE(call, watcher);
    pthread_mutex_unlock(&call->http->lock);
}

/* Under the lock. */
static void hand_back(smrf_call_t *call)
{
    call->parked = false;
    STAILQ_INSERT_TAIL(&call->http->returned, call, returning);
}

void smrf_server_notify(smrf_server_t *server, const char *topic)
{
    smrf_http_t *http = server->http;
    smrf_call_t *call = NULL;
    pthread_mutex_lock(&http->lock);
    LIST_FOREACH(call, &http->watchers, watcher)
    {
        if (strncmp(call->topic, topic, sizeof call->topic - 1) != 0)
            continue;
        call->notified = true;
        if (call->parked) {
            hand_back(call);
            uv_async_send(&http->returns);
        }
    }
    pthread_mutex_unlock(&http->lock);
}

static void end_wait(smrf_call_t *call)
{
    pthread_mutex_lock(&call->http->lock);
    if (call->parked) {
        hand_back(call);
        uv_async_send(&call->http->returns);
    }
    pthread_mutex_unlock(&call->http->lock);
}

void smrf_http_drain(smrf_http_t *http)
{
    smrf_connection_t *connection = NULL;
    TAILQ_FOREACH(connection, &http->connections, link)
    {
        if (connection->call)
            end_wait(connection->call);
    }
}

void smrf_steps_collect(uv_async_t *returns)
{
    smrf_http_t *http = returns->data;
    for (;;) {
        pthread_mutex_lock(&http->lock);
        smrf_call_t *call = STAILQ_FIRST(&http->returned);
        if (call)
            STAILQ_REMOVE_HEAD(&http->returned, returning);
        pthread_mutex_unlock(&http->lock);
        if (!call)
            return;
        proceed(call);
    }
}

static void run_step(smrf_call_t *call, smrf_worker_t *worker)
{
    smrf_step_fn *step = call->next;
    call->next = NULL;
    call->exchange.worker = worker;
    const unsigned begun = smrf_json_work_begin();
    const smrf_status_t status = step(&call->exchange, &call->error);
    call->error.status = smrf_json_work_end(&call->error, begun, status);
    call->exchange.worker = NULL;
}

/* http outlives the queues' threads, though the call may end as soon as the lock is free. */
static void return_to_loop(smrf_call_t *call)
{
    smrf_http_t *http = call->http;
    pthread_mutex_lock(&http->lock);
    hand_back(call);
    pthread_mutex_unlock(&http->lock);
    uv_async_send(&http->returns);
}

static void run_task(smrf_task_t *task, smrf_worker_t *worker)
{
    smrf_call_t *call = task->data;
    call->exchange.queue_ms += smrf_now_ms() - call->queued_ms;
    run_step(call, worker);
    return_to_loop(call);
}

static void drop_task(smrf_task_t *task)
{
    smrf_call_t *call = task->data;
    smrf_fail_queue_full(&call->error);
    return_to_loop(call);
}

void smrf_steps_cancel(smrf_call_t *call)
{
    atomic_store(&call->task.cancel, true);
    end_wait(call);
    smrf_queue_t *queue = call->exchange.server->queues[call->place];
    if (queue && smrf_queue_withdraw(queue, &call->task)) {
        call->exchange.queue_ms += smrf_now_ms() - call->queued_ms;
        return_to_loop(call);
    }
}

static void on_deadline(uv_timer_t *timer)
{
    smrf_call_t *call = timer->data;
    call->timed_out = true;
    smrf_steps_cancel(call);
}

static void on_wait_over(uv_timer_t *timer)
{
    end_wait(timer->data);
}

void smrf_steps_notice_hangups(uv_poll_t *hangups, int status, int events)
{
    (void)status;
    (void)events;
    const smrf_http_t *http = hangups->data;
    struct epoll_event found[64];
    const int count = epoll_wait(http->hangup_set, found, SMRF_COUNT(found), 0);
    for (int i = 0; i < count; i++) {
        smrf_call_t *call = found[i].data.ptr;
        call->client_left = true;
        smrf_steps_cancel(call);
    }
}

/* The library stops watching a suspended connection, so we watch it for the client leaving. */
static void suspend(smrf_call_t *call, uv_timer_cb on_time, double ms)
{
    uv_update_time(call->timer.loop);
    uv_timer_start(&call->timer, on_time, (uint64_t)ceil(fmax(ms, 0)) + 1, 0);
    if (call->suspended)
        return;
    call->suspended = true;
    MHD_suspend_connection(call->library);
    smrf_connection_enter(call->connection, SMRF_CONNECTION_WORKING);
    struct epoll_event watch = {.events = EPOLLRDHUP | EPOLLONESHOT, .data.ptr = call};
    if (call->phase == SMRF_CALL_STEPPING)
        epoll_ctl(call->http->hangup_set, EPOLL_CTL_ADD, call->connection->socket, &watch);
}

static void resume(smrf_call_t *call)
{
    call->suspended = false;
    uv_timer_stop(&call->timer);
    epoll_ctl(call->http->hangup_set, EPOLL_CTL_DEL, call->connection->socket, NULL);
    MHD_resume_connection(call->library);
    smrf_http_wake(call->http);
}

static bool park(smrf_call_t *call)
{
    call->must_wait = false;
    pthread_mutex_lock(&call->http->lock);
    const bool parked = !call->notified && !atomic_load(&call->exchange.server->draining);
    call->parked = parked;
    pthread_mutex_unlock(&call->http->lock);
    if (parked) {
        call->deadline_ms += call->wait_ms;
        suspend(call, on_wait_over, call->wait_ms);
    }
    return parked;
}

static bool enqueue(smrf_call_t *call)
{
    call->place = call->next_place;
    call->queued_ms = smrf_now_ms();
    if (!smrf_queue_submit(call->exchange.server->queues[call->place], &call->task)) {
        smrf_fail_queue_full(&call->error);
        return false;
    }
    suspend(call, on_deadline, call->deadline_ms - call->queued_ms);
    return true;
}

static void proceed(smrf_call_t *call)
{
    smrf_error_t *error = &call->error;
    while (call->next && error->status == SMRF_OK) {
        if (atomic_load(&call->task.cancel)) {
            smrf_error_set(error, SMRF_CANCELLED, "cancelled", "the request was cancelled");
            break;
        }
        if (call->must_wait && park(call))
            return;
        if (call->next_place == SMRF_ON_LOOP)
            run_step(call, NULL);
        else if (enqueue(call))
            return;
    }
    if (error->status == SMRF_CANCELLED && call->timed_out)
        smrf_error_set(error, SMRF_TIMED_OUT, "deadline_exceeded",
                       "the request passed the daemon's request-timeout-s of %g, having queued "
                       "for %.0f ms; /v1/jobs has no deadline",
                       call->exchange.server->settings->request_timeout_s, call->exchange.queue_ms);
    if (call->suspended)
        resume(call);
}

void smrf_steps_start(smrf_call_t *call, smrf_place_t place, smrf_step_fn *step)
{
    call->task.run = run_task;
    call->task.dropped = drop_task;
    call->task.data = call;
    call->task.client = call->client;
    call->deadline_ms = smrf_now_ms() + 1e3 * call->exchange.server->settings->request_timeout_s;
    smrf_exchange_then(&call->exchange, place, step);
    proceed(call);
}
