#include "core/base/pool.h"
#include "tests/support/check.h"

typedef struct {
    int visits[100];
    atomic_int threads_seen; /* a bit each */
} job_t;

static void visit(void *argument, int first, int end, int thread)
{
    job_t *job = argument;
    job->threads_seen |= 1 << thread;
    for (int i = first; i < end; i++)
        job->visits[i]++;
}

TEST(each_item_is_visited_once_by_an_allowed_thread)
{
    smrf_pool_t *pool = smrf_pool_create(4);
    for (int batch = 0; batch < 300; batch++) {
        const int limit = 1 + batch % 4, count = batch % 101;
        job_t job = {0};
        smrf_pool_limit(pool, limit);
        smrf_pool_spans(pool, count, 1 + batch % 7, visit, &job);
        CHECK(job.threads_seen < 1 << limit);
        for (int i = 0; i < 100; i++)
            CHECK_EQUAL(job.visits[i], i < count);
    }
    smrf_pool_destroy(pool);
}
