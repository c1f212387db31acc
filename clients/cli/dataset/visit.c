#include "clients/cli/common/progress.h"
#include "clients/cli/dataset/dataset.h"

#include <stdlib.h>

typedef struct {
    smrf_sample_t sample;
    int failed_index; /* the data set's count while there is no error */
    smrf_error_t error;
} visitor_t;

typedef struct {
    const smrf_dataset_t *dataset;
    smrf_sample_visit_fn *visit;
    void *data;
    visitor_t *visitors;     /* one a thread */
    atomic_int failed_index; /* of some frame that failed: later ones need not be read */
    smrf_progress_t progress;
} pass_t;

static void visit_frame(void *data, int index, int thread)
{
    pass_t *pass = data;
    visitor_t *own = &pass->visitors[thread];
    if (index > pass->failed_index || index > own->failed_index)
        return;
    if (smrf_dataset_load(&own->sample, &own->error, pass->dataset, index) == SMRF_OK &&
        pass->visit(pass->data, &own->error, &own->sample, index, thread) == SMRF_OK)
        smrf_progress_advance(&pass->progress, 1);
    else
        pass->failed_index = own->failed_index = index;
}

smrf_status_t smrf_dataset_visit(smrf_error_t *error, const smrf_dataset_t *dataset, int threads,
                                 const char *task, smrf_sample_visit_fn *visit, void *data)
{
    pass_t pass = {dataset, visit, data, calloc((size_t)threads, sizeof(visitor_t)),
                   .failed_index = dataset->count};
    smrf_pool_t *pool = pass.visitors ? smrf_pool_create(threads) : NULL;
    if (!pool) {
        free(pass.visitors);
        return smrf_fail_memory(error);
    }
    for (int i = 0; i < threads; i++)
        pass.visitors[i].failed_index = dataset->count;
    smrf_progress_start(&pass.progress, task, dataset->count);
    smrf_pool_run(pool, dataset->count, visit_frame, &pass);
    smrf_progress_finish(&pass.progress);

    int earliest = dataset->count;
    for (visitor_t *visitor = pass.visitors; visitor < pass.visitors + threads; visitor++) {
        if (visitor->failed_index < earliest) {
            earliest = visitor->failed_index;
            *error = visitor->error;
        }
        smrf_sample_release(&visitor->sample);
    }
    smrf_pool_destroy(pool);
    free(pass.visitors);
    return earliest < dataset->count ? error->status : SMRF_OK;
}
