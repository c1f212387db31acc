#include "core/base/pool.h"

#include "core/base/clock.h"
#include "core/base/numbers.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>

/* A frame's batches follow each other within microseconds, and waking a sleeper takes longer. */
#define SPIN_MS 0.5

typedef struct {
    smrf_pool_t *pool;
    pthread_t handle;
    int index;
} helper_t;

struct smrf_pool {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    /* Written under lock. They are atomic so that a thread may watch them before it sleeps. */
    atomic_int batch;   /* counts the batches posted */
    atomic_int working; /* helpers inside the batch */
    /* Under lock, and constant while working is above 0. */
    smrf_task_fn *run; /* NULL while no batch is open */
    void *job;
    int count;
    bool closing;
    int limit;

    atomic_int next_task;
    int threads;
    helper_t helpers[];
};

/* Called and returns with the lock held, once the value is no longer the one seen. */
static void await_change(smrf_pool_t *pool, const atomic_int *value, int seen)
{
    pthread_mutex_unlock(&pool->lock);
    const double until = smrf_now_ms() + SPIN_MS;
    while (*value == seen && smrf_now_ms() < until)
        sched_yield();
    pthread_mutex_lock(&pool->lock);
    while (*value == seen)
        pthread_cond_wait(&pool->changed, &pool->lock);
}

/* Called and returns with the lock held. */
static void take_tasks(smrf_pool_t *pool, int thread)
{
    smrf_task_fn *const run = pool->run;
    pthread_mutex_unlock(&pool->lock);
    for (int task = pool->next_task++; task < pool->count; task = pool->next_task++)
        run(pool->job, task, thread);
    pthread_mutex_lock(&pool->lock);
}

static void *helper_main(void *argument)
{
    const helper_t *helper = argument;
    smrf_pool_t *pool = helper->pool;
    pthread_mutex_lock(&pool->lock);
    while (!pool->closing) {
        const int batch = pool->batch;
        if (pool->run && helper->index < pool->limit) {
            pool->working++;
            take_tasks(pool, helper->index);
            pool->working--;
            pthread_cond_broadcast(&pool->changed);
        }
        await_change(pool, &pool->batch, batch);
    }
    pthread_mutex_unlock(&pool->lock);
    return NULL;
}

smrf_pool_t *smrf_pool_create(int threads)
{
    smrf_pool_t *pool = calloc(1, sizeof *pool + (size_t)smrf_max(threads, 1) * sizeof(helper_t));
    if (!pool)
        return NULL;
    pthread_mutex_init(&pool->lock, NULL);
    pthread_cond_init(&pool->changed, NULL);
    for (pool->threads = 1; pool->threads < threads; pool->threads++) {
        helper_t *helper = &pool->helpers[pool->threads];
        *helper = (helper_t){.pool = pool, .index = pool->threads};
        if (pthread_create(&helper->handle, NULL, helper_main, helper) != 0) {
            smrf_pool_destroy(pool);
            return NULL;
        }
    }
    smrf_pool_limit(pool, threads);
    return pool;
}

void smrf_pool_destroy(smrf_pool_t *pool)
{
    if (!pool)
        return;
    pthread_mutex_lock(&pool->lock);
    pool->closing = true;
    pool->batch++;
    pthread_cond_broadcast(&pool->changed);
    pthread_mutex_unlock(&pool->lock);
    for (int i = 1; i < pool->threads; i++)
        pthread_join(pool->helpers[i].handle, NULL);
    pthread_cond_destroy(&pool->changed);
    pthread_mutex_destroy(&pool->lock);
    free(pool);
}

void smrf_pool_limit(smrf_pool_t *pool, int threads)
{
    pthread_mutex_lock(&pool->lock);
    pool->limit = smrf_clamp(threads, 1, pool->threads);
    pthread_mutex_unlock(&pool->lock);
}

int smrf_pool_threads(const smrf_pool_t *pool)
{
    return pool->limit;
}

void smrf_pool_run(smrf_pool_t *pool, int count, smrf_task_fn *run, void *job)
{
    if (pool->limit == 1 || count <= 1) {
        for (int task = 0; task < count; task++)
            run(job, task, 0);
        return;
    }
    pthread_mutex_lock(&pool->lock);
    pool->run = run;
    pool->job = job;
    pool->count = count;
    pool->next_task = 0;
    pool->batch++;
    pthread_cond_broadcast(&pool->changed);
    take_tasks(pool, 0);
    pool->run = NULL; /* a helper that wakes late finds nothing, and is not waited for */
    while (pool->working > 0)
        await_change(pool, &pool->working, pool->working);
    pthread_mutex_unlock(&pool->lock);
}

enum {
    MOST_SHARES = 16
};

typedef struct {
    smrf_span_fn *run;
    void *job;
    int count, grain, share_count;
    struct {
        _Alignas(64) atomic_int next; /* a cache line each */
        int end;
    } shares[MOST_SHARES];
} spans_t;

/* A thread starts on the same part of every batch, whose data its core has cached, and then helps
 * with the other parts. */
static void run_spans(void *job, int task, int thread)
{
    (void)task;
    spans_t *spans = job;
    for (int i = 0; i < spans->share_count; i++) {
        const int share = (thread + i) % spans->share_count;
        atomic_int *next = &spans->shares[share].next;
        for (int span = (*next)++; span < spans->shares[share].end; span = (*next)++) {
            const int first = span * spans->grain;
            spans->run(spans->job, first, smrf_min(first + spans->grain, spans->count), thread);
        }
    }
}

void smrf_pool_spans(smrf_pool_t *pool, int count, int grain, smrf_span_fn *run, void *job)
{
    if (!pool) {
        run(job, 0, count, 0);
        return;
    }
    const int span_count = smrf_div_up(count, grain), threads = smrf_min(pool->limit, span_count);
    spans_t spans = {run, job, count, grain, .share_count = smrf_min(threads, MOST_SHARES)};
    for (int i = 0; i < spans.share_count; i++) {
        spans.shares[i].next = span_count * i / spans.share_count;
        spans.shares[i].end = span_count * (i + 1) / spans.share_count;
    }
    smrf_pool_run(pool, threads, run_spans, &spans);
}
