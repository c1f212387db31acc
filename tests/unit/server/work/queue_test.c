#include "server/work/queue.h"
#include "tests/support/check.h"

#include <ctype.h>
#include <semaphore.h>
#include <string.h>

/* One thread, held at a gate while tasks queue up. A task is a letter, which is also its client;
 * capitals are backlog. */
typedef struct {
    smrf_queue_t *queue;
    smrf_task_t gate, tasks[64];
    char clients[64][2], ran[65], dropped[65], refused[65];
    sem_t entered, opened, finished;
    int count;
} rig_t;

static void note(char *list, const smrf_task_t *task)
{
    list[strlen(list)] = task->client[0];
}

static void hold(smrf_task_t *task, smrf_worker_t *worker)
{
    (void)worker;
    rig_t *rig = task->data;
    sem_post(&rig->entered);
    sem_wait(&rig->opened);
}

static void run(smrf_task_t *task, smrf_worker_t *worker)
{
    (void)worker;
    rig_t *rig = task->data;
    note(rig->ran, task);
    sem_post(&rig->finished);
}

static void drop(smrf_task_t *task)
{
    note(((rig_t *)task->data)->dropped, task);
}

static void fill(rig_t *rig, int capacity, const char *letters)
{
    *rig = (rig_t){.queue = smrf_queue_create("test", 1, capacity, NULL),
                   .gate = {.run = hold, .data = rig}};
    sem_init(&rig->entered, 0, 0);
    sem_init(&rig->opened, 0, 0);
    sem_init(&rig->finished, 0, 0);
    CHECK(rig->queue && smrf_queue_submit(rig->queue, &rig->gate));
    sem_wait(&rig->entered);
    for (; letters[rig->count]; rig->count++) {
        const int i = rig->count;
        rig->clients[i][0] = letters[i];
        rig->tasks[i] =
            (smrf_task_t){.run = run,
                          .dropped = drop,
                          .data = rig,
                          .client = rig->clients[i],
                          .lane = isupper(letters[i]) ? SMRF_LANE_BACKLOG : SMRF_LANE_INTERACTIVE};
        if (!smrf_queue_submit(rig->queue, &rig->tasks[i]))
            note(rig->refused, &rig->tasks[i]);
    }
}

static void expect_order(rig_t *rig, const char *expected)
{
    const int waiting = smrf_queue_load_total(smrf_queue_load(rig->queue)) - 1;
    sem_post(&rig->opened);
    for (int i = 0; i < waiting; i++)
        sem_wait(&rig->finished);
    smrf_queue_destroy(rig->queue);
    CHECK_THAT(strcmp(rig->ran, expected) == 0, "ran %s, not %s", rig->ran, expected);
}

TEST(clients_take_turns)
{
    rig_t rig;
    fill(&rig, 64, "aaaaabbc");
    expect_order(&rig, "abcabaaa");
}

TEST(interactive_goes_first_without_starving_the_backlog)
{
    rig_t rig;
    fill(&rig, 64, "AAAAiiiiiiiiii");
    expect_order(&rig, "iiiiAiiiiAiiAA");
}

TEST(a_full_queue_makes_the_greediest_give_way)
{
    rig_t rig;
    fill(&rig, 4, "aaaaabbbA");
    CHECK(!smrf_queue_has_room(rig.queue, "a", 0) && smrf_queue_has_room(rig.queue, "c", 0));
    expect_order(&rig, "ababA");
    CHECK(strcmp(rig.dropped, "aa") == 0 && strcmp(rig.refused, "ab") == 0);
}

TEST(tasks_on_their_way_count_only_in_a_crowded_queue)
{
    rig_t rig;
    fill(&rig, 4, "aa");
    CHECK(smrf_queue_has_room(rig.queue, "a", 100));
    expect_order(&rig, "aa");
    fill(&rig, 4, "aaa");
    CHECK(smrf_queue_has_room(rig.queue, "a", 0) && !smrf_queue_has_room(rig.queue, "a", 1));
    CHECK(smrf_queue_has_room(rig.queue, "b", 1));
    expect_order(&rig, "aaa");
}

TEST(no_capacity_still_uses_a_free_thread)
{
    rig_t rig;
    fill(&rig, 0, "a");
    expect_order(&rig, "");
    CHECK(strcmp(rig.refused, "a") == 0);
}

TEST(only_a_waiting_task_can_be_withdrawn)
{
    rig_t rig;
    fill(&rig, 64, "abc");
    CHECK(smrf_queue_withdraw(rig.queue, &rig.tasks[1]));
    CHECK(!smrf_queue_withdraw(rig.queue, &rig.tasks[1]));
    CHECK(!smrf_queue_withdraw(rig.queue, &rig.gate));
    expect_order(&rig, "ac");
}

typedef struct {
    smrf_task_t task;
    sem_t entered, opened, ended;
} held_t;

static void run_held(smrf_task_t *task, smrf_worker_t *worker)
{
    (void)worker;
    held_t *held = task->data;
    sem_post(&held->entered);
    sem_wait(&held->opened);
}

static void end_held(smrf_task_t *task)
{
    sem_post(&((held_t *)task->data)->ended);
}

static void submit_held(held_t *held, smrf_queue_t *queue, smrf_lane_t lane)
{
    *held = (held_t){.task = {.run = run_held, .dropped = end_held, .data = held, .lane = lane}};
    held->task.ended = lane == SMRF_LANE_BACKLOG ? end_held : NULL;
    sem_init(&held->entered, 0, 0);
    sem_init(&held->opened, 0, 0);
    sem_init(&held->ended, 0, 0);
    CHECK(smrf_queue_submit(queue, &held->task));
}

TEST(each_interactive_task_interrupts_the_newest_of_the_backlog_but_never_the_last)
{
    enum {
        THREADS = 3
    };
    smrf_queue_t *queue = smrf_queue_create("test", THREADS, 8, NULL);
    held_t backlog[THREADS], interactive[THREADS];
    for (int i = 0; i < THREADS; i++) {
        submit_held(&backlog[i], queue, SMRF_LANE_BACKLOG);
        sem_wait(&backlog[i].entered);
    }
    for (int i = 0; i < THREADS; i++) {
        submit_held(&interactive[i], queue, SMRF_LANE_INTERACTIVE);
        CHECK(atomic_load(&backlog[2].task.cancel) && !atomic_load(&backlog[0].task.cancel));
        CHECK(atomic_load(&backlog[1].task.cancel) == (i > 0));
    }
    for (int i = THREADS - 1; i >= 0; i--) {
        sem_post(&backlog[i].opened);
        sem_wait(&backlog[i].ended);
        sem_wait(&interactive[THREADS - 1 - i].entered);
    }
    for (int i = 0; i < THREADS; i++)
        sem_post(&interactive[i].opened);
    smrf_queue_destroy(queue);
}

static void drop_and_open(smrf_task_t *task)
{
    drop(task);
    sem_post(&((rig_t *)task->data)->opened);
}

TEST(closing_drops_what_waits_and_refuses_more)
{
    rig_t rig;
    fill(&rig, 64, "aB");
    rig.tasks[1].dropped = drop_and_open;
    smrf_queue_close(rig.queue);
    CHECK(!smrf_queue_submit(rig.queue, &rig.tasks[1]));
    smrf_queue_destroy(rig.queue);
    CHECK(strcmp(rig.dropped, "aB") == 0 && !rig.ran[0]);
}
