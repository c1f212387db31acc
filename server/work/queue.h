/* A set of threads behind a fair, bounded queue. The daemon has one for each kind of work, so that
 * none can hold up another. Every function may be called from any thread.
 *
 * Interactive tasks go ahead of the backlog, and interrupt its newest task when no thread is free.
 * The backlog cannot starve: its oldest task is never interrupted, and while it has none running it
 * gets a share of the turns. Within a lane, clients take turns. */
#ifndef SMRF_WORK_QUEUE_H
#define SMRF_WORK_QUEUE_H

#include "server/work/worker.h"

typedef enum {
    SMRF_LANE_INTERACTIVE, /* someone waits for it; bounded by the queue's capacity */
    SMRF_LANE_BACKLOG,     /* never refused: its feeder keeps only a few tasks queued */
    SMRF_LANE_COUNT,
} smrf_lane_t;

typedef struct smrf_queue smrf_queue_t;
typedef struct smrf_task smrf_task_t;

/* Embed it in the state of the work. Borrowed by the queue until run or dropped is called: exactly
 * one of them is, and it may free the task or submit it again. */
struct smrf_task {
    void (*run)(smrf_task_t *task, smrf_worker_t *worker); /* worker: NULL off the compute queue */
    void (*dropped)(smrf_task_t *task); /* pushed out by another client, or the queue has closed */

    /* Optional. A backlog task that has it may be interrupted, which sets cancel. It stays borrowed
     * after run until this is called, with the queue locked; its submitter then submits it again.
     */
    void (*ended)(smrf_task_t *task);

    void *data; /* the submitter's */
    smrf_lane_t lane;
    const char *client; /* borrowed; NULL is one more client */
    atomic_bool cancel; /* for smrf_params_t; also ends a wait for memory */

    smrf_task_t *next; /* the queue's, as is turn */
    uint64_t turn;
};

typedef struct {
    int waiting[SMRF_LANE_COUNT];
    int running;
} smrf_queue_load_t;

/* workers is NULL, or borrowed with one worker a thread. NULL when resources run out. */
smrf_queue_t *smrf_queue_create(const char *name, int threads, int capacity,
                                smrf_workers_t *workers);

/* Drops what is waiting, refuses more, and waits for what is running. */
void smrf_queue_close(smrf_queue_t *queue);
void smrf_queue_destroy(smrf_queue_t *queue);

/* False when the queue is full or closed; no callback is then made. A full queue makes room by
 * dropping the newest task of a client who holds more than this one. */
bool smrf_queue_submit(smrf_queue_t *queue, smrf_task_t *task);

/* Whether an interactive task of this client would be taken now. Once the queue is over half full,
 * this many tasks that are on their way count as waiting. */
bool smrf_queue_has_room(smrf_queue_t *queue, const char *client, int arriving);

/* Takes a waiting task back, with no callback. False when it is not waiting. */
bool smrf_queue_withdraw(smrf_queue_t *queue, smrf_task_t *task);

smrf_queue_load_t smrf_queue_load(smrf_queue_t *queue);

static inline int smrf_queue_load_total(smrf_queue_load_t load)
{
    return load.running + load.waiting[SMRF_LANE_INTERACTIVE] + load.waiting[SMRF_LANE_BACKLOG];
}

#endif
