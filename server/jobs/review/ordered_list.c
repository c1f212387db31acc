#include "server/jobs/review/ordered_list.h"

#include "core/base/numbers.h"
#include "host/store/descriptors.h"
#include "server/jobs/review/describe.h"

#include <inttypes.h>
#include <math.h>
#include <sodium.h>
#include <stdio.h>

/* Past either limit the order that was read longest ago is forgotten. A job takes 16 bytes. */
#define KEPT_ORDERS 256
#define KEPT_JOBS 4000000

typedef struct {
    uint64_t name; /* random, so that a cursor from before a restart finds none */
    uint64_t last_use;
    bool by_likeness;
    smrf_ranked_t *jobs; /* from malloc; NULL in a free place */
    int count;
} order_t;

typedef struct {
    smrf_server_t *server;
    smrf_thread_group_t describer;
    pthread_mutex_t lock; /* guards the rest. Held while ranking, which bounds the memory for it */
    order_t orders[KEPT_ORDERS];
    uint64_t uses;
} review_t;

static const char *const reason_names[] = {"null", "\"uncertain\"", "\"new\"", "\"rare_class\"",
                                           "\"random\""};

static int count_of(const smrf_buffer_t *candidates)
{
    return (int)(candidates->size / sizeof(smrf_candidate_t));
}

static smrf_status_t rank(order_t *order, smrf_error_t *error, smrf_store_t *store,
                          const smrf_ordered_list_t *list)
{
    smrf_arena_t arena = {0};
    smrf_buffer_t selected = {0}, approved = {0};
    smrf_appearance_t example;
    bool described = true;
    smrf_status_t status =
        list->like ? smrf_store_appearance(&example, &described, error, store, list->like)
                   : smrf_store_candidates(&approved, error, &arena, store,
                                           &(smrf_job_filter_t){.approved = &(bool){true}});
    if (status == SMRF_OK)
        status = described ? smrf_store_candidates(&selected, error, &arena, store, list->filter)
                           : smrf_fail_unknown_job(error, list->like);
    const smrf_candidate_t *candidates = (const void *)selected.data;
    *order = (order_t){.by_likeness = list->like, .count = count_of(&selected)};
    randombytes_buf(&order->name, sizeof order->name);
    if (status == SMRF_OK && !(order->jobs = calloc((size_t)order->count + 1, sizeof *order->jobs)))
        status = smrf_fail_memory(error);
    if (status == SMRF_OK && list->like)
        smrf_rank_by_likeness(order->jobs, candidates, order->count, &example);
    else if (status == SMRF_OK &&
             !smrf_rank_by_value(order->jobs, &arena, candidates, order->count,
                                 (const void *)approved.data, count_of(&approved)))
        status = smrf_fail_memory(error);
    smrf_buffer_release(&selected);
    smrf_buffer_release(&approved);
    smrf_arena_release(&arena);
    return status;
}

/* Takes the order's memory. */
static void keep(review_t *review, const order_t *order)
{
    for (;;) {
        order_t *vacant = NULL, *oldest = NULL;
        int64_t jobs = order->count;
        for (order_t *each = review->orders; each < review->orders + KEPT_ORDERS; each++) {
            jobs += each->count;
            if (!each->jobs)
                vacant = each;
            else if (!oldest || each->last_use < oldest->last_use)
                oldest = each;
        }
        if (vacant && (jobs <= KEPT_JOBS || !oldest)) {
            *vacant = *order;
            vacant->last_use = ++review->uses;
            return;
        }
        free(oldest->jobs);
        *oldest = (order_t){0};
    }
}

/* A cursor is "r", the order's name, a dot and the place in it. */
static smrf_status_t find_order(order_t *order, int *place, smrf_error_t *error, review_t *review,
                                const char *cursor, bool by_likeness)
{
    char *end = NULL;
    const uint64_t name = *cursor == 'r' ? strtoull(cursor + 1, &end, 16) : 0;
    const long number = end && *end == '.' ? strtol(end + 1, &end, 10) : -1;
    order_t *found = review->orders;
    while (found < review->orders + KEPT_ORDERS && !(found->jobs && found->name == name))
        found++;
    const bool kept = found < review->orders + KEPT_ORDERS;
    if (number < 0 || *end ||
        (kept && (number > found->count || found->by_likeness != by_likeness)))
        return smrf_fail(error, SMRF_MALFORMED, "invalid_cursor",
                         "cursor '%s' is not the next_cursor of a page with this sort", cursor);
    if (!kept)
        return smrf_fail(error, SMRF_CONFLICT, "cursor_expired",
                         "the order of this list is no longer kept, as after a restart; read the "
                         "list again from its first page");
    found->last_use = ++review->uses;
    *order = *found;
    *place = (int)number;
    return SMRF_OK;
}

/* Puts one more member in the object that the page ends with. */
static void add_rank(smrf_buffer_t *page, const order_t *order, const smrf_ranked_t *ranked)
{
    page->size--;
    if (!order->by_likeness)
        smrf_buffer_printf(page, ",\"reason\":%s}", reason_names[ranked->reason]);
    else if (isfinite(ranked->score))
        smrf_buffer_printf(page, ",\"distance\":%.3f}", ranked->score);
    else
        smrf_buffer_puts(page, ",\"distance\":null}");
}

/* The filter is applied again, so a job that has been approved or deleted since is left out. */
static smrf_status_t write_jobs(smrf_buffer_t *page, int *place, smrf_error_t *error,
                                smrf_store_t *store, const order_t *order,
                                const smrf_ordered_list_t *list)
{
    smrf_status_t status = SMRF_OK;
    for (int shown = 0; shown < list->limit && *place < order->count && status == SMRF_OK;) {
        const smrf_ranked_t *ranked = &order->jobs[(*place)++];
        const size_t before = page->size;
        status =
            smrf_store_visit_number(error, store, ranked->number, list->filter, list->write, page);
        if (page->size > before) {
            add_rank(page, order, ranked);
            shown++;
        }
    }
    return status;
}

smrf_status_t smrf_ordered_list_page(smrf_buffer_t *page, smrf_job_cursor_t *cursor,
                                     smrf_error_t *error, smrf_server_t *server,
                                     const smrf_ordered_list_t *list)
{
    review_t *review = smrf_server_state(server, &smrf_review_module);
    smrf_store_t *store = smrf_jobs_store(server);
    const bool is_first = !*cursor->text;
    order_t order = {0};
    int place = 0;
    pthread_mutex_lock(&review->lock);
    smrf_status_t status =
        is_first ? rank(&order, error, store, list)
                 : find_order(&order, &place, error, review, cursor->text, list->like);
    if (status == SMRF_OK)
        status = write_jobs(page, &place, error, store, &order, list);
    *cursor = (smrf_job_cursor_t){""};
    if (status == SMRF_OK && place < order.count)
        snprintf(cursor->text, sizeof cursor->text, "r%" PRIx64 ".%d", order.name, place);
    if (is_first && *cursor->text)
        keep(review, &order);
    else if (is_first)
        free(order.jobs);
    pthread_mutex_unlock(&review->lock);
    return status;
}

static void *describe_old_jobs(void *state)
{
    review_t *review = state;
    smrf_describe_old_jobs(review->server, &review->describer);
    return NULL;
}

static smrf_status_t start(void **state, smrf_error_t *error, smrf_server_t *server)
{
    if (server->settings->role == SMRF_NODE_WORKER)
        return SMRF_OK;
    review_t *review = *state = calloc(1, sizeof *review);
    if (!review)
        return smrf_fail_memory(error);
    review->server = server;
    pthread_mutex_init(&review->lock, NULL);
    return smrf_thread_group_start(&review->describer, error, "describe", 1, describe_old_jobs,
                                   review);
}

static void drain(void *state)
{
    review_t *review = state;
    if (review)
        smrf_thread_group_stop(&review->describer);
}

static void stop(void *state)
{
    review_t *review = state;
    if (!review)
        return;
    smrf_thread_group_stop(&review->describer);
    smrf_jobs_module.abandon(smrf_server_state(review->server, &smrf_jobs_module)); /* a download */
    smrf_thread_group_join(&review->describer);
    for (int i = 0; i < KEPT_ORDERS; i++)
        free(review->orders[i].jobs);
    pthread_mutex_destroy(&review->lock);
    free(review);
}

const smrf_module_t smrf_review_module = {.start = start, .drain = drain, .stop = stop};
