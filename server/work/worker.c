#include "server/work/worker.h"

#include "core/base/error.h"
#include "core/base/numbers.h"

#include <pthread.h>
#include <stdlib.h>
#include <time.h>

#define CANCEL_CHECK_NS 20000000L

typedef struct {
    smrf_worker_t worker; /* first, so that a worker's address is its slot's */
    size_t charged;       /* against the budget */
    size_t shaped_for;    /* the largest reservation since the workspace was trimmed */
    uint64_t ticket;      /* its place in the line for memory; 0 when not in it */
    bool busy;
} slot_t;

struct smrf_workers {
    smrf_workers_plan_t plan;
    pthread_mutex_t lock; /* guards all below, and the workspace of a slot that is not busy */
    pthread_cond_t changed;
    uint64_t tickets;
    slot_t slots[];
};

smrf_workers_t *smrf_workers_create(const smrf_workers_plan_t *plan)
{
    smrf_workers_t *workers = calloc(1, sizeof *workers + (size_t)plan->count * sizeof(slot_t));
    if (!workers)
        return NULL;
    workers->plan = *plan;
    pthread_mutex_init(&workers->lock, NULL);
    pthread_cond_init(&workers->changed, NULL);
    for (int i = 0; i < plan->count; i++) {
        smrf_workspace_t *workspace =
            smrf_workspace_create(plan->threads, plan->isa, plan->rectifiers);
        if (!workspace) {
            smrf_workers_destroy(workers);
            return NULL;
        }
        workers->slots[i].worker = (smrf_worker_t){.workspace = workspace, .workers = workers};
    }
    return workers;
}

void smrf_workers_destroy(smrf_workers_t *workers)
{
    if (!workers)
        return;
    for (int i = 0; i < workers->plan.count; i++)
        smrf_workspace_destroy(workers->slots[i].worker.workspace);
    pthread_cond_destroy(&workers->changed);
    pthread_mutex_destroy(&workers->lock);
    free(workers);
}

smrf_worker_t *smrf_workers_begin(smrf_workers_t *workers, int index, int load,
                                  const atomic_bool *cancel)
{
    slot_t *slot = &workers->slots[index];
    pthread_mutex_lock(&workers->lock);
    slot->busy = true;
    pthread_mutex_unlock(&workers->lock);

    const smrf_workers_plan_t *plan = &workers->plan;
    const int share = smrf_max(plan->cores, plan->threads) / smrf_min(load, plan->count);
    smrf_context_limit_threads(slot->worker.workspace->context,
                               smrf_clamp(share, 1, plan->threads));
    slot->worker.cancel = cancel;
    return &slot->worker;
}

static size_t charged_bytes(const smrf_workers_t *workers)
{
    size_t bytes = 0;
    for (int i = 0; i < workers->plan.count; i++)
        bytes += workers->slots[i].charged;
    return bytes;
}

static void trim(slot_t *slot)
{
    smrf_workspace_trim(slot->worker.workspace);
    slot->charged = slot->shaped_for = 0;
}

void smrf_workers_end(smrf_worker_t *worker)
{
    smrf_workers_t *workers = worker->workers;
    slot_t *slot = (slot_t *)worker;
    pthread_mutex_lock(&workers->lock);
    slot->busy = false;
    slot->charged = smrf_workspace_bytes(worker->workspace);
    if (charged_bytes(workers) > workers->plan.budget_bytes)
        trim(slot);
    pthread_cond_broadcast(&workers->changed);
    pthread_mutex_unlock(&workers->lock);
}

size_t smrf_workers_bytes(smrf_workers_t *workers)
{
    pthread_mutex_lock(&workers->lock);
    const size_t bytes = charged_bytes(workers);
    pthread_mutex_unlock(&workers->lock);
    return bytes;
}

/* Memory goes in order of asking, so small frames cannot keep a large one waiting for ever. */
static bool is_first_in_line(const smrf_workers_t *workers, const slot_t *slot)
{
    for (int i = 0; i < workers->plan.count; i++)
        if (workers->slots[i].ticket && workers->slots[i].ticket < slot->ticket)
            return false;
    return true;
}

/* Charges the slot, if need be with what idle workspaces keep. */
static bool try_charge(smrf_workers_t *workers, slot_t *slot, size_t bytes)
{
    const size_t kept = smrf_workspace_bytes(slot->worker.workspace);
    const size_t wanted = bytes > kept ? bytes : kept;
    for (int i = 0; charged_bytes(workers) - slot->charged + wanted > workers->plan.budget_bytes;
         i++) {
        if (i == workers->plan.count)
            return false;
        if (!workers->slots[i].busy)
            trim(&workers->slots[i]);
    }
    slot->charged = wanted;
    slot->shaped_for = bytes > slot->shaped_for ? bytes : slot->shaped_for;
    return true;
}

static void wait_for_change(smrf_workers_t *workers)
{
    struct timespec until;
    clock_gettime(CLOCK_REALTIME, &until);
    until.tv_nsec += CANCEL_CHECK_NS;
    until.tv_sec += until.tv_nsec / 1000000000L;
    until.tv_nsec %= 1000000000L;
    pthread_cond_timedwait(&workers->changed, &workers->lock, &until);
}

static bool wait_for_share(smrf_workers_t *workers, slot_t *slot, size_t bytes)
{
    while (!is_first_in_line(workers, slot) || !try_charge(workers, slot, bytes)) {
        if (atomic_load(slot->worker.cancel))
            return false;
        /* Whoever waits holds nothing, so two cannot wait for each other. */
        if (slot->charged || smrf_workspace_bytes(slot->worker.workspace))
            trim(slot);
        else
            wait_for_change(workers);
    }
    return true;
}

smrf_status_t smrf_workers_check(const smrf_workers_t *workers, smrf_error_t *error, size_t bytes)
{
    if (bytes > workers->plan.budget_bytes)
        return smrf_fail(error, SMRF_TOO_LARGE, "memory_budget_exceeded",
                         "this pair needs up to %zu MB and the daemon's memory-mb is %zu; send "
                         "smaller images, or raise it",
                         (bytes >> 20) + 1, workers->plan.budget_bytes >> 20);
    return SMRF_OK;
}

smrf_status_t smrf_worker_reserve(smrf_worker_t *worker, smrf_error_t *error, size_t bytes)
{
    smrf_workers_t *workers = worker->workers;
    const smrf_status_t status = smrf_workers_check(workers, error, bytes);
    if (status != SMRF_OK)
        return status;

    slot_t *slot = (slot_t *)worker;
    pthread_mutex_lock(&workers->lock);
    /* Blocks cut for a much smaller frame would lie unused beside the new ones. */
    if (slot->shaped_for && bytes > slot->shaped_for + slot->shaped_for / 4)
        trim(slot);
    slot->ticket = ++workers->tickets;
    const bool granted = wait_for_share(workers, slot, bytes);
    slot->ticket = 0;
    pthread_cond_broadcast(&workers->changed);
    pthread_mutex_unlock(&workers->lock);
    if (!granted)
        return smrf_fail(error, SMRF_CANCELLED, "cancelled", "cancelled while waiting for memory");
    return SMRF_OK;
}
