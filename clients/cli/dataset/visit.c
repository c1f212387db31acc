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
} tour_t;

static void visit_frame(void *data, int index, int thread)
{
    tour_t *tour = data;
    visitor_t *own = &tour->visitors[thread];
    if (index > tour->failed_index || index > own->failed_index)
        return;
    if (smrf_dataset_load(&own->sample, &own->error, tour->dataset, index) == SMRF_OK &&
        tour->visit(tour->data, &own->error, &own->sample, index, thread) == SMRF_OK)
        smrf_progress_advance(&tour->progress, 1);
    else
        tour->failed_index = own->failed_index = index;
}

smrf_status_t smrf_dataset_visit(smrf_error_t *error, const smrf_dataset_t *dataset, int threads,
                                 const char *task, smrf_sample_visit_fn *visit, void *data)
{
    tour_t tour = {dataset, visit, data, calloc((size_t)threads, sizeof(visitor_t)),
                   .failed_index = dataset->count};
    smrf_pool_t *pool = tour.visitors ? smrf_pool_create(threads) : NULL;
    if (!pool) {
        free(tour.visitors);
        return smrf_fail_memory(error);
    }
    for (int i = 0; i < threads; i++)
        tour.visitors[i].failed_index = dataset->count;
    smrf_progress_start(&tour.progress, task, dataset->count);
    smrf_pool_run(pool, dataset->count, visit_frame, &tour);
    smrf_progress_finish(&tour.progress);

    int earliest = dataset->count;
    for (visitor_t *visitor = tour.visitors; visitor < tour.visitors + threads; visitor++) {
        if (visitor->failed_index < earliest) {
            earliest = visitor->failed_index;
            *error = visitor->error;
        }
        smrf_sample_release(&visitor->sample);
    }
    smrf_pool_destroy(pool);
    free(tour.visitors);
    return earliest < dataset->count ? error->status : SMRF_OK;
}
