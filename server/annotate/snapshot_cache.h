/* The frames being corrected, kept so that a click need not run the pair again. The least recently
 * used go once the cache passes the setting refine-cache-mb.
 *
 *     smrf_cached_frame_t *frame = smrf_snapshots_find(server, key);
 *     if (!frame)
 *         status = smrf_snapshots_compute(&frame, error, exchange, key, &request);
 *     status = smrf_snapshots_refine(&answer, error, exchange, frame, hints, count);
 *     smrf_snapshots_release(server, frame);      once the answer has been used
 */
#ifndef SMRF_ANNOTATE_SNAPSHOT_CACHE_H
#define SMRF_ANNOTATE_SNAPSHOT_CACHE_H

#include "core/objects/edit.h"
#include "host/inference.h"
#include "server/exchange.h"

extern const smrf_module_t smrf_snapshots_module;

/* A key names all that the frame's result depends on, such as a job's id or a hash. */
#define SMRF_SNAPSHOT_KEY_BYTES 160

typedef struct smrf_cached_frame smrf_cached_frame_t;

/* NULL on a miss. Any thread, as is release, which accepts NULL. */
smrf_cached_frame_t *smrf_snapshots_find(smrf_server_t *server, const char *key);
void smrf_snapshots_release(smrf_server_t *server, smrf_cached_frame_t *frame);

/* Forgets every frame; one that is in use lasts until it is released. Any thread. */
void smrf_snapshots_clear(smrf_server_t *server);

/* On a worker: runs the request, whatever it wants, and keeps its frame. Nothing stays borrowed. */
smrf_status_t smrf_snapshots_compute(smrf_cached_frame_t **frame, smrf_error_t *error,
                                     smrf_exchange_t *exchange, const char *key,
                                     const smrf_request_t *request);

/* The same, for a pair that was labelled before, perhaps by another release. labels, a PNG file
 * unless it is empty, takes the place of the labels that the pair gets now. */
smrf_status_t smrf_snapshots_reopen(smrf_cached_frame_t **frame, smrf_error_t *error,
                                    smrf_exchange_t *exchange, const char *key,
                                    const smrf_request_t *request, smrf_bytes_t labels);

/* A model that has the frame's classes and version; borrowed from the frame. */
const smrf_model_t *smrf_cached_frame_model(const smrf_cached_frame_t *frame);

/* On a worker. The answer borrows from the frame and the worker, and its outputs are the labels. */
smrf_status_t smrf_snapshots_refine(smrf_answer_t *answer, smrf_error_t *error,
                                    smrf_exchange_t *exchange, const smrf_cached_frame_t *frame,
                                    const smrf_hint_t *hints, int count);

/* An smrf_saved_labels_t with PNG files for maps. An empty file stands for the frame's labels. */
typedef struct {
    smrf_bytes_t labels, base;
    const smrf_hint_t *hints;
    int count;
} smrf_saved_files_t;

/* The same, going on from saved labels. */
smrf_status_t smrf_snapshots_resume(smrf_answer_t *answer, smrf_error_t *error,
                                    smrf_exchange_t *exchange, const smrf_cached_frame_t *frame,
                                    const smrf_saved_files_t *files, const smrf_hint_t *hints,
                                    int count);

/* After either: brings the answer's objects, which are still the frame's own, into line with its
 * labels and these edits. */
smrf_status_t smrf_snapshots_correct_objects(smrf_answer_t *answer, smrf_error_t *error,
                                             smrf_exchange_t *exchange,
                                             const smrf_cached_frame_t *frame,
                                             const smrf_object_edit_t *edits, int count);

#endif
