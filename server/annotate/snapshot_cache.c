#include "server/annotate/snapshot_cache.h"

#include "core/camera/rectifier.h"
#include "proto/masks/label_map.h"
#include "server/infer/infer.h"
#include "server/metrics.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>

struct smrf_cached_frame {
    TAILQ_ENTRY(smrf_cached_frame) link; /* under the cache's lock, as is references */
    int references;                      /* the cache's own counts */
    char key[SMRF_SNAPSHOT_KEY_BYTES];
    char model_name[SMRF_MAX_NAME + 1];
    char image_name[sizeof((smrf_part_t *)0)->filename];
    smrf_snapshot_t *snapshot;
    smrf_rectifier_t *rectifier; /* a reference, or NULL */
    smrf_map_u8_t labels;        /* under all hints; from malloc */
    smrf_model_t model;          /* a copy, so that the cache keeps no version from being pruned */
};

typedef struct {
    pthread_mutex_t lock;
    TAILQ_HEAD(, smrf_cached_frame) frames; /* least recently used first */
    size_t bytes, max_bytes;
    uint64_t hits, misses;
} cache_t;

static cache_t *cache_of(const smrf_server_t *server)
{
    return smrf_server_state(server, &smrf_snapshots_module);
}

static size_t bytes_of(const smrf_cached_frame_t *frame)
{
    return sizeof *frame + smrf_snapshot_bytes(frame->snapshot) +
           (size_t)frame->labels.width * (size_t)frame->labels.height;
}

/* These three need the lock. */
static void drop_reference(smrf_cached_frame_t *frame)
{
    if (--frame->references > 0)
        return;
    smrf_snapshot_destroy(frame->snapshot);
    smrf_rectifier_release(frame->rectifier);
    free(frame->labels.data);
    free(frame);
}

static void make_room(cache_t *cache, size_t bytes)
{
    for (smrf_cached_frame_t *frame = TAILQ_FIRST(&cache->frames), *next;
         frame && cache->bytes + bytes > cache->max_bytes; frame = next) {
        next = TAILQ_NEXT(frame, link);
        TAILQ_REMOVE(&cache->frames, frame, link);
        cache->bytes -= bytes_of(frame);
        drop_reference(frame);
    }
}

static smrf_cached_frame_t *lookup(const cache_t *cache, const char *key)
{
    smrf_cached_frame_t *frame = TAILQ_FIRST(&cache->frames);
    while (frame && strcmp(frame->key, key) != 0)
        frame = TAILQ_NEXT(frame, link);
    return frame;
}

smrf_cached_frame_t *smrf_snapshots_find(smrf_server_t *server, const char *key)
{
    cache_t *cache = cache_of(server);
    pthread_mutex_lock(&cache->lock);
    smrf_cached_frame_t *frame = lookup(cache, key);
    if (frame) {
        frame->references++;
        TAILQ_REMOVE(&cache->frames, frame, link);
        TAILQ_INSERT_TAIL(&cache->frames, frame, link);
    }
    ++*(frame ? &cache->hits : &cache->misses);
    pthread_mutex_unlock(&cache->lock);
    return frame;
}

void smrf_snapshots_release(smrf_server_t *server, smrf_cached_frame_t *frame)
{
    if (!frame)
        return;
    cache_t *cache = cache_of(server);
    pthread_mutex_lock(&cache->lock);
    drop_reference(frame);
    pthread_mutex_unlock(&cache->lock);
}

void smrf_snapshots_clear(smrf_server_t *server)
{
    cache_t *cache = cache_of(server);
    pthread_mutex_lock(&cache->lock);
    make_room(cache, cache->max_bytes);
    pthread_mutex_unlock(&cache->lock);
}

/* A frame larger than the whole cache serves its own request, and is not kept. */
static void insert(cache_t *cache, smrf_cached_frame_t *frame)
{
    if (bytes_of(frame) > cache->max_bytes)
        return;
    pthread_mutex_lock(&cache->lock);
    if (!lookup(cache, frame->key)) {
        make_room(cache, bytes_of(frame));
        TAILQ_INSERT_TAIL(&cache->frames, frame, link);
        cache->bytes += bytes_of(frame);
        frame->references++;
    }
    pthread_mutex_unlock(&cache->lock);
}

/* Fills labels from the file. The workspace's decoded views have served their turn, and give the
 * memory. */
static smrf_status_t decode(smrf_map_u8_t labels, smrf_error_t *error,
                            const smrf_exchange_t *exchange, const smrf_cached_frame_t *frame,
                            smrf_bytes_t file)
{
    smrf_arena_t *scratch = &exchange->worker->workspace->views[1];
    smrf_arena_reset(scratch);
    const smrf_status_t status = smrf_label_map_decode(
        labels, error, scratch, (smrf_image_file_t){"labels.png", file}, frame->model.class_count);
    return status == SMRF_OK || status == SMRF_NO_MEMORY
               ? status
               : smrf_fail(error, SMRF_INTERNAL, "job_damaged", "job %s: %s", frame->key,
                           error->detail);
}

static smrf_status_t set_labels(smrf_cached_frame_t *frame, smrf_error_t *error,
                                const smrf_exchange_t *exchange, smrf_map_u8_t fresh,
                                smrf_bytes_t stored)
{
    frame->labels = (smrf_map_u8_t){malloc((size_t)fresh.width * (size_t)fresh.height), fresh.width,
                                    fresh.height, fresh.width};
    if (!frame->labels.data)
        return smrf_fail_memory(error);
    if (stored.size)
        return decode(frame->labels, error, exchange, frame, stored);
    smrf_copy_labels(frame->labels, fresh);
    return SMRF_OK;
}

smrf_status_t smrf_snapshots_compute(smrf_cached_frame_t **frame, smrf_error_t *error,
                                     smrf_exchange_t *exchange, const char *key,
                                     const smrf_request_t *request)
{
    return smrf_snapshots_reopen(frame, error, exchange, key, request, (smrf_bytes_t){0});
}

smrf_status_t smrf_snapshots_reopen(smrf_cached_frame_t **frame, smrf_error_t *error,
                                    smrf_exchange_t *exchange, const char *key,
                                    const smrf_request_t *request, smrf_bytes_t labels)
{
    smrf_request_t whole = *request;
    whole.want = SMRF_WANT_SNAPSHOT | SMRF_WANT_OBJECTS;
    smrf_answer_t answer;
    smrf_status_t status =
        smrf_worker_run(&answer, error, exchange->server, exchange->worker, &whole);
    if (status != SMRF_OK)
        return status;
    smrf_cached_frame_t *fresh = calloc(1, sizeof *fresh);
    if (!fresh ||
        !(fresh->snapshot = smrf_snapshot_create(&answer.result, &answer.left, answer.model))) {
        free(fresh);
        return smrf_fail_memory(error);
    }
    fresh->references = 1;
    fresh->model = *answer.model;
    fresh->rectifier = exchange->worker->workspace->camera.rectifier;
    if (fresh->rectifier)
        atomic_fetch_add(&fresh->rectifier->references, 1);
    snprintf(fresh->key, sizeof fresh->key, "%s", key);
    snprintf(fresh->model_name, sizeof fresh->model_name, "%s", answer.model_name);
    snprintf(fresh->image_name, sizeof fresh->image_name, "%s", answer.name ? answer.name : "");
    status = set_labels(fresh, error, exchange, answer.result.labels, labels);
    if (status != SMRF_OK) {
        smrf_snapshots_release(exchange->server, fresh);
        return status;
    }
    insert(cache_of(exchange->server), fresh);
    *frame = fresh;
    return SMRF_OK;
}

const smrf_model_t *smrf_cached_frame_model(const smrf_cached_frame_t *frame)
{
    return &frame->model;
}

smrf_status_t smrf_snapshots_refine(smrf_answer_t *answer, smrf_error_t *error,
                                    smrf_exchange_t *exchange, const smrf_cached_frame_t *frame,
                                    const smrf_hint_t *hints, int count)
{
    return smrf_snapshots_resume(answer, error, exchange, frame, &(smrf_saved_files_t){0}, hints,
                                 count);
}

/* Leaves the frame's labels where the file is empty. */
static smrf_status_t read_saved(smrf_map_u8_t *labels, smrf_error_t *error,
                                const smrf_exchange_t *exchange, const smrf_cached_frame_t *frame,
                                smrf_bytes_t file)
{
    *labels = frame->labels;
    if (!file.size)
        return SMRF_OK;
    *labels =
        smrf_arena_map_u8(&exchange->worker->workspace->views[0], labels->width, labels->height);
    return decode(*labels, error, exchange, frame, file);
}

smrf_status_t smrf_snapshots_resume(smrf_answer_t *answer, smrf_error_t *error,
                                    smrf_exchange_t *exchange, const smrf_cached_frame_t *frame,
                                    const smrf_saved_files_t *files, const smrf_hint_t *hints,
                                    int count)
{
    *answer = (smrf_answer_t){
        .model = &frame->model,
        .left = smrf_snapshot_left(frame->snapshot),
        .name = frame->image_name[0] ? frame->image_name : NULL,
        .cancel = exchange->cancel,
        .outputs = SMRF_OUTPUT_LABELS,
        .queue_ms = exchange->queue_ms,
    };
    memcpy(answer->model_name, frame->model_name, sizeof answer->model_name);
    /* Decoding and encoding take about as much again. */
    smrf_status_t status =
        smrf_worker_reserve(exchange->worker, error, 2 * smrf_refine_bytes(frame->snapshot));
    smrf_saved_labels_t saved = {.hints = files->hints, .count = files->count};
    smrf_arena_reset(&exchange->worker->workspace->views[0]);
    if (status == SMRF_OK)
        status = read_saved(&saved.labels, error, exchange, frame, files->labels);
    if (status == SMRF_OK)
        status = read_saved(&saved.base, error, exchange, frame, files->base);
    if (status == SMRF_OK)
        status = smrf_refine(&answer->result, error, exchange->worker->workspace->context,
                             frame->snapshot, &saved, hints, count);
    if (status == SMRF_OK)
        smrf_metrics_stage(exchange->server->metrics, "refine", answer->result.compute_ms);
    return status;
}

smrf_status_t smrf_snapshots_correct_objects(smrf_answer_t *answer, smrf_error_t *error,
                                             smrf_exchange_t *exchange,
                                             const smrf_cached_frame_t *frame,
                                             const smrf_object_edit_t *edits, int count)
{
    const smrf_object_corrections_t corrections = {
        &frame->model, smrf_rectifier_used(frame->rectifier, &answer->result),
        smrf_snapshot_labels(frame->snapshot), edits, count};
    return smrf_objects_correct(&answer->result, error, exchange->worker->workspace->context,
                                &corrections);
}

static smrf_status_t start(void **state, smrf_error_t *error, smrf_server_t *server)
{
    cache_t *cache = calloc(1, sizeof *cache);
    if (!cache)
        return smrf_fail_memory(error);
    pthread_mutex_init(&cache->lock, NULL);
    TAILQ_INIT(&cache->frames);
    cache->max_bytes = (size_t)server->settings->refine_cache_mb << 20;
    *state = cache;
    return SMRF_OK;
}

static void stop(void *state)
{
    cache_t *cache = state;
    make_room(cache, cache->max_bytes);
    pthread_mutex_destroy(&cache->lock);
    free(cache);
}

static void write_metrics(void *state, smrf_metrics_page_t *page)
{
    cache_t *cache = state;
    pthread_mutex_lock(&cache->lock);
    smrf_metrics_family(page, "refine_cache_bytes", "gauge",
                        "Memory of the frames being corrected");
    smrf_metrics_sample(page, NULL, NULL, (double)cache->bytes);
    smrf_metrics_family(page, "refine_cache_lookups_total", "counter",
                        "Refinements, by whether their frame was at hand");
    smrf_metrics_sample(page, "result", "hit", (double)cache->hits);
    smrf_metrics_sample(page, "result", "miss", (double)cache->misses);
    pthread_mutex_unlock(&cache->lock);
}

const smrf_module_t smrf_snapshots_module = {
    .start = start, .stop = stop, .metrics = write_metrics};
