/* The threads of one context. Work is split into tasks that do not depend on the thread count, and
 * sums over tasks are taken in task order, so results do not depend on it either. */
#ifndef SMRF_BASE_POOL_H
#define SMRF_BASE_POOL_H

typedef struct smrf_pool smrf_pool_t;

/* thread is below smrf_pool_threads(), and names scratch memory that no running task shares. */
typedef void smrf_task_fn(void *job, int task, int thread);

/* Works on items first to end - 1. */
typedef void smrf_span_fn(void *job, int first, int end, int thread);

/* threads counts the caller's own, so 1 starts none. Owned by the caller; NULL on failure. */
smrf_pool_t *smrf_pool_create(int threads);
void smrf_pool_destroy(smrf_pool_t *pool);

/* How many threads work on the following batches: at first, all. */
void smrf_pool_limit(smrf_pool_t *pool, int threads);
int smrf_pool_threads(const smrf_pool_t *pool);

/* Runs tasks 0 to count - 1, started in that order, and returns when all are done. A task must not
 * call its own pool. */
void smrf_pool_run(smrf_pool_t *pool, int count, smrf_task_fn *run, void *job);

/* The same over count items, such as rows, in spans of grain items and in no set order. With
 * no pool, the caller's thread does them in one span. */
void smrf_pool_spans(smrf_pool_t *pool, int count, int grain, smrf_span_fn *run, void *job);

#endif
