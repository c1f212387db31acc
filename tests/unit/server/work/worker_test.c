#include "server/work/worker.h"
#include "tests/support/check.h"

#define MB ((size_t)1 << 20)

/* A cancelled task takes what is free, and fails where it would have had to wait. */
static const atomic_bool cancelled = true;

static smrf_workers_t *create(void)
{
    smrf_workers_t *workers = smrf_workers_create(
        &(smrf_workers_plan_t){.count = 2, .threads = 1, .cores = 2, .budget_bytes = 100 * MB});
    CHECK(workers);
    return workers;
}

static smrf_status_t use(smrf_worker_t *worker, size_t bytes)
{
    smrf_error_t error;
    const smrf_status_t status = smrf_worker_reserve(worker, &error, bytes);
    if (status == SMRF_OK)
        CHECK(smrf_arena_alloc(&worker->workspace->context->kept, bytes - 5 * MB, 1));
    return status;
}

TEST(running_work_shares_the_budget)
{
    smrf_workers_t *workers = create();
    smrf_worker_t *first = smrf_workers_begin(workers, 0, 1, &cancelled);
    smrf_worker_t *second = smrf_workers_begin(workers, 1, 2, &cancelled);
    CHECK_EQUAL(use(first, 101 * MB), SMRF_TOO_LARGE);
    CHECK_EQUAL(use(first, 60 * MB), SMRF_OK);
    CHECK_EQUAL(use(second, 41 * MB), SMRF_CANCELLED);
    CHECK_EQUAL(use(second, 40 * MB), SMRF_OK);
    CHECK_EQUAL(smrf_workers_bytes(workers), 100 * MB);
    smrf_workers_destroy(workers);
}

TEST(an_idle_worker_keeps_its_memory_until_another_needs_it)
{
    smrf_workers_t *workers = create();
    smrf_worker_t *first = smrf_workers_begin(workers, 0, 1, &cancelled);
    CHECK_EQUAL(use(first, 60 * MB), SMRF_OK);
    smrf_workers_end(first);
    const size_t kept = smrf_workspace_bytes(first->workspace);
    CHECK(kept >= 55 * MB && smrf_workers_bytes(workers) == kept);

    smrf_worker_t *second = smrf_workers_begin(workers, 1, 1, &cancelled);
    CHECK_EQUAL(use(second, 30 * MB), SMRF_OK);
    CHECK_EQUAL(smrf_workspace_bytes(first->workspace), kept);
    CHECK_EQUAL(use(second, 90 * MB), SMRF_OK);
    CHECK_EQUAL(smrf_workspace_bytes(first->workspace), 0);
    CHECK(smrf_workspace_bytes(second->workspace) <= 90 * MB);
    smrf_workers_destroy(workers);
}
