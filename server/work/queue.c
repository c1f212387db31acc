/* Fairness is by turns: a task's turn is one after its client's last waiting task, or after the
 * turn being served if it has none, and each lane is kept in order of turn. */
#include "server/work/queue.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

/* A backlog with nothing running gets a task in after this many interactive ones. */
#define INTERACTIVE_RUN 4

typedef struct {
    smrf_queue_t *queue;
    pthread_t id;
    pthread_cond_t woken;
    bool idle;
    smrf_task_t *interruptible; /* the running task, if it is */
    bool interrupted;
    uint64_t start; /* its number among the tasks started */
} thread_t;

struct smrf_queue {
    smrf_workers_t *workers;
    int capacity, thread_count;

    pthread_mutex_t lock; /* guards all below */
    smrf_task_t *lanes[SMRF_LANE_COUNT];
    uint64_t turns[SMRF_LANE_COUNT], starts;
    smrf_queue_load_t load;
    int interactive_run;
    bool closed;
    thread_t threads[];
};

static bool same_client(const char *first, const char *second)
{
    return first && second ? strcmp(first, second) == 0 : first == second;
}

static bool unlink_task(smrf_queue_t *queue, const smrf_task_t *task)
{
    smrf_task_t **link = &queue->lanes[task->lane];
    while (*link && *link != task)
        link = &(*link)->next;
    if (!*link)
        return false;
    *link = task->next;
    queue->load.waiting[task->lane]--;
    return true;
}

typedef struct {
    int running, interrupted;
    thread_t *newest; /* of those running */
} backlog_count_t;

static backlog_count_t count_interruptible(smrf_queue_t *queue)
{
    backlog_count_t backlog = {0};
    for (thread_t *each = queue->threads; each < queue->threads + queue->thread_count; each++) {
        backlog.interrupted += each->interrupted;
        if (!each->interruptible || each->interrupted)
            continue;
        if (!backlog.running++ || each->start > backlog.newest->start)
            backlog.newest = each;
    }
    return backlog;
}

/* The newest has the least work to lose. */
static void free_a_thread(smrf_queue_t *queue)
{
    const backlog_count_t backlog = count_interruptible(queue);
    const int soon_free = queue->thread_count - queue->load.running + backlog.interrupted;
    if (backlog.running < 2 || soon_free >= queue->load.waiting[SMRF_LANE_INTERACTIVE])
        return;
    backlog.newest->interrupted = true;
    atomic_store(&backlog.newest->interruptible->cancel, true);
}

static smrf_task_t *take_next(smrf_queue_t *queue)
{
    smrf_task_t *interactive = queue->lanes[SMRF_LANE_INTERACTIVE];
    smrf_task_t *backlog = queue->lanes[SMRF_LANE_BACKLOG];
    const bool kept_out = backlog && interactive && !count_interruptible(queue).running;
    const bool backlog_due = kept_out && queue->interactive_run >= INTERACTIVE_RUN;
    smrf_task_t *task = backlog_due || !interactive ? backlog : interactive;
    if (!task)
        return NULL;
    queue->interactive_run = kept_out && !backlog_due ? queue->interactive_run + 1 : 0;
    queue->turns[task->lane] = task->turn;
    unlink_task(queue, task);
    return task;
}

static void run_task(const thread_t *thread, smrf_task_t *task, int load)
{
    const smrf_queue_t *queue = thread->queue;
    const int index = (int)(thread - queue->threads);
    smrf_worker_t *worker =
        queue->workers ? smrf_workers_begin(queue->workers, index, load, &task->cancel) : NULL;
    task->run(task, worker);
    if (worker)
        smrf_workers_end(worker);
}

static void *serve(void *argument)
{
    thread_t *thread = argument;
    smrf_queue_t *queue = thread->queue;
    smrf_queue_load_t *load = &queue->load;
    pthread_mutex_lock(&queue->lock);
    while (!queue->closed) {
        smrf_task_t *task = take_next(queue);
        thread->idle = !task;
        if (!task) {
            pthread_cond_wait(&thread->woken, &queue->lock);
            continue;
        }
        load->running++;
        thread->interruptible = task->ended ? task : NULL;
        thread->start = queue->starts++;
        const int tasks = smrf_queue_load_total(*load);
        pthread_mutex_unlock(&queue->lock);
        run_task(thread, task, tasks);
        pthread_mutex_lock(&queue->lock);
        load->running--;
        if (thread->interruptible)
            thread->interruptible->ended(thread->interruptible);
        thread->interruptible = NULL;
        thread->interrupted = false;
    }
    pthread_mutex_unlock(&queue->lock);
    return NULL;
}

smrf_queue_t *smrf_queue_create(const char *name, int threads, int capacity,
                                smrf_workers_t *workers)
{
    smrf_queue_t *queue = calloc(1, sizeof *queue + (size_t)threads * sizeof(thread_t));
    if (!queue)
        return NULL;
    queue->workers = workers;
    queue->capacity = capacity;
    pthread_mutex_init(&queue->lock, NULL);
    pthread_mutex_lock(&queue->lock);
    for (; queue->thread_count < threads; queue->thread_count++) {
        thread_t *thread = &queue->threads[queue->thread_count];
        *thread = (thread_t){.queue = queue, .woken = PTHREAD_COND_INITIALIZER};
        if (pthread_create(&thread->id, NULL, serve, thread) != 0)
            break;
        pthread_setname_np(thread->id, name);
    }
    pthread_mutex_unlock(&queue->lock);
    if (queue->thread_count == threads)
        return queue;
    smrf_queue_destroy(queue);
    return NULL;
}

void smrf_queue_close(smrf_queue_t *queue)
{
    pthread_mutex_lock(&queue->lock);
    const bool was_closed = queue->closed;
    queue->closed = true;
    for (smrf_task_t *task = take_next(queue); task; task = take_next(queue)) {
        pthread_mutex_unlock(&queue->lock);
        task->dropped(task);
        pthread_mutex_lock(&queue->lock);
    }
    pthread_mutex_unlock(&queue->lock);
    for (int i = 0; !was_closed && i < queue->thread_count; i++) {
        pthread_cond_signal(&queue->threads[i].woken);
        pthread_join(queue->threads[i].id, NULL);
        pthread_cond_destroy(&queue->threads[i].woken);
    }
}

void smrf_queue_destroy(smrf_queue_t *queue)
{
    if (!queue)
        return;
    smrf_queue_close(queue);
    pthread_mutex_destroy(&queue->lock);
    free(queue);
}

static uint64_t next_turn(const smrf_queue_t *queue, smrf_lane_t lane, const char *client)
{
    uint64_t turn = queue->turns[lane];
    for (const smrf_task_t *task = queue->lanes[lane]; task; task = task->next)
        if (same_client(task->client, client))
            turn = task->turn;
    return turn + 1;
}

/* *victim is the task that has to make room, or NULL. */
static bool find_room(smrf_task_t **victim, const smrf_queue_t *queue, const char *client,
                      int arriving)
{
    *victim = NULL;
    const int free_threads = queue->thread_count - queue->load.running;
    const int waiting = queue->load.waiting[SMRF_LANE_INTERACTIVE];
    if (waiting + (2 * waiting > queue->capacity ? arriving : 0) < queue->capacity + free_threads)
        return true;
    smrf_task_t *last = queue->lanes[SMRF_LANE_INTERACTIVE];
    while (last && last->next)
        last = last->next;
    if (last && last->turn > next_turn(queue, SMRF_LANE_INTERACTIVE, client))
        *victim = last;
    return *victim != NULL;
}

static void insert(smrf_queue_t *queue, smrf_task_t *task)
{
    task->turn = next_turn(queue, task->lane, task->client);
    smrf_task_t **link = &queue->lanes[task->lane];
    while (*link && (*link)->turn <= task->turn)
        link = &(*link)->next;
    task->next = *link;
    *link = task;
    queue->load.waiting[task->lane]++;
}

/* Always the first that is idle: under a light load one context stays warm and the rest empty. */
static thread_t *claim_idle_thread(smrf_queue_t *queue)
{
    for (int i = 0; i < queue->thread_count; i++) {
        if (queue->threads[i].idle) {
            queue->threads[i].idle = false;
            return &queue->threads[i];
        }
    }
    return NULL;
}

bool smrf_queue_submit(smrf_queue_t *queue, smrf_task_t *task)
{
    smrf_task_t *victim = NULL;
    pthread_mutex_lock(&queue->lock);
    const bool taken = !queue->closed && (task->lane == SMRF_LANE_BACKLOG ||
                                          find_room(&victim, queue, task->client, 0));
    if (victim)
        unlink_task(queue, victim);
    if (taken) {
        insert(queue, task);
        thread_t *thread = claim_idle_thread(queue);
        if (thread)
            pthread_cond_signal(&thread->woken);
        else if (task->lane == SMRF_LANE_INTERACTIVE)
            free_a_thread(queue);
    }
    pthread_mutex_unlock(&queue->lock);
    if (victim)
        victim->dropped(victim);
    return taken;
}

bool smrf_queue_has_room(smrf_queue_t *queue, const char *client, int arriving)
{
    smrf_task_t *victim = NULL;
    pthread_mutex_lock(&queue->lock);
    const bool room = !queue->closed && find_room(&victim, queue, client, arriving);
    pthread_mutex_unlock(&queue->lock);
    return room;
}

bool smrf_queue_withdraw(smrf_queue_t *queue, smrf_task_t *task)
{
    pthread_mutex_lock(&queue->lock);
    const bool was_waiting = unlink_task(queue, task);
    pthread_mutex_unlock(&queue->lock);
    return was_waiting;
}

smrf_queue_load_t smrf_queue_load(smrf_queue_t *queue)
{
    pthread_mutex_lock(&queue->lock);
    const smrf_queue_load_t load = queue->load;
    pthread_mutex_unlock(&queue->lock);
    return load;
}
