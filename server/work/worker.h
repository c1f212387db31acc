/* The compute workers' workspaces, and the one memory budget that they share. The budget covers
 * both running work and what idle workspaces keep for their next frame. */
#ifndef SMRF_WORK_WORKER_H
#define SMRF_WORK_WORKER_H

#include "host/inference.h"

typedef struct smrf_workers smrf_workers_t;

/* A running task's view of its worker. */
typedef struct {
    smrf_workspace_t *workspace;
    const atomic_bool *cancel; /* the running task's */
    smrf_workers_t *workers;
} smrf_worker_t;

/* Call before taking memory in proportion to a frame: it waits until the running task may use this
 * much in all, and may trim the workspace, which ends the life of its last result. The share is
 * given back when the task ends. Fails when the whole budget is too small, or the task is
 * cancelled. */
smrf_status_t smrf_worker_reserve(smrf_worker_t *worker, smrf_error_t *error, size_t bytes);

/* Fails where the whole budget is less than this. */
smrf_status_t smrf_workers_check(const smrf_workers_t *workers, smrf_error_t *error, size_t bytes);

typedef struct {
    int count, threads; /* threads is the most for one pair */
    int cores;          /* shared out among the pairs that run at once */
    smrf_isa_t isa;
    size_t budget_bytes;
    smrf_rectifier_cache_t *rectifiers;
} smrf_workers_plan_t;

/* NULL when resources run out. */
smrf_workers_t *smrf_workers_create(const smrf_workers_plan_t *plan);
void smrf_workers_destroy(smrf_workers_t *workers);

/* Bracket a task on worker index. load counts the tasks that run or wait, this one included. */
smrf_worker_t *smrf_workers_begin(smrf_workers_t *workers, int index, int load,
                                  const atomic_bool *cancel);
void smrf_workers_end(smrf_worker_t *worker);

/* How much of the budget is reserved or kept. */
size_t smrf_workers_bytes(smrf_workers_t *workers);

#endif
