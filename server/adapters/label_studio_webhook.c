/* Label Studio waits one second for its webhook, so events are queued for one thread.
 *
 * It also sends no credentials. A daemon that has tokens therefore believes nothing in an event but
 * the id of a task or a project. It asks its own Label Studio for the rest, and goes on only if
 * that project has a webhook with this route's path. A forged event can then cause nothing but what
 * a true one would have. */
#include "server/adapters/label_studio_webhook.h"

#include "host/log.h"
#include "server/access/access.h"
#include "server/adapters/label_studio_store.h"
#include "server/work/thread_group.h"

#include <stdlib.h>
#include <string.h>

#define MAX_WAITING 1000
#define MAX_WAITING_BYTES (32 << 20) /* of the events that are kept whole */
#define TASKS_A_PAGE 100
#define IDLE_MS 60000

/* task is 0 for all of a project's. */
typedef struct {
    json_int_t project, task;
    char model[SMRF_MAX_NAME + 1];
    json_t *whole; /* the event, where it is believed; else NULL */
    size_t bytes;
} event_t;

struct smrf_ls_inbox {
    smrf_server_t *server;
    smrf_ls_fetcher_t blank_fetcher;
    smrf_thread_group_t thread;
    atomic_bool cancel;
    pthread_mutex_t lock;         /* guards the rest */
    event_t waiting[MAX_WAITING]; /* the first is being dealt with */
    int count;
    size_t bytes;
};

static void log_failure(const event_t *event, json_int_t task, const smrf_error_t *error)
{
    smrf_log_object(SMRF_LOG_WARNING, "label_studio_annotation_failed",
                    json_pack("{sI sI ss so}", "project", event->project, "task", task, "code",
                              error->code, "detail", smrf_json_text(error->detail)));
}

/* Times have one form and one zone, so they compare as text. NULL where all were skipped. */
static const json_t *newest_annotation(const json_t *task)
{
    const json_t *annotations = json_object_get(task, "annotations"), *newest = NULL;
    const char *newest_time = "";
    for (size_t i = 0; i < json_array_size(annotations); i++) {
        const json_t *annotation = json_array_get(annotations, i);
        const char *time = json_string_value(json_object_get(annotation, "updated_at"));
        if (time && strcmp(time, newest_time) >= 0 &&
            !json_is_true(json_object_get(annotation, "was_cancelled"))) {
            newest = annotation;
            newest_time = time;
        }
    }
    return newest;
}

static void pull_task(smrf_ls_submission_t submission, const event_t *event, json_int_t id)
{
    smrf_error_t error;
    json_t *task = NULL;
    smrf_status_t status =
        smrf_ls_fetch_json(&task, &error, submission.fetcher, "tasks/%lld/?resolve_uri=false", id);
    submission.task = task;
    submission.annotation = newest_annotation(task);
    if (status == SMRF_OK && submission.annotation &&
        json_integer_value(json_object_get(task, "project")) == event->project)
        status = smrf_ls_submission_store(&error, &submission);
    if (status != SMRF_OK)
        log_failure(event, id, &error);
    json_decref(task);
}

static smrf_status_t pull_all_tasks(smrf_error_t *error, smrf_ls_submission_t submission,
                                    const event_t *event)
{
    smrf_status_t status = SMRF_OK;
    for (json_int_t page = 0, total = 1; page * TASKS_A_PAGE < total && status == SMRF_OK; page++) {
        json_t *listing = NULL;
        status = smrf_ls_fetch_json(
            &listing, error, submission.fetcher,
            "tasks/?project=%lld&page=%lld&page_size=%d&include=id,total_annotations",
            event->project, page + 1, TASKS_A_PAGE);
        total = json_integer_value(json_object_get(listing, "total"));
        const json_t *tasks = json_object_get(listing, "tasks");
        for (size_t i = 0; i < json_array_size(tasks) && !*submission.fetcher->cancel; i++)
            if (json_integer_value(json_object_get(json_array_get(tasks, i), "total_annotations")))
                pull_task(submission, event, smrf_ls_id_of(json_array_get(tasks, i)));
        json_decref(listing);
    }
    return status;
}

static smrf_status_t check_connected(smrf_error_t *error, smrf_ls_fetcher_t *fetcher,
                                     const event_t *event)
{
    char path[SMRF_MAX_NAME + 32];
    const size_t length = (size_t)snprintf(path, sizeof path, "/label-studio/%s%swebhook",
                                           event->model, *event->model ? "/" : "");
    json_t *hooks = NULL;
    const smrf_status_t status =
        smrf_ls_fetch_json(&hooks, error, fetcher, "webhooks/?project=%lld", event->project);
    bool found = false;
    for (size_t i = 0; i < json_array_size(hooks); i++) {
        const json_t *hook = json_array_get(hooks, i);
        const char *url = json_string_value(json_object_get(hook, "url"));
        found |= url && strlen(url) > length && strcmp(url + strlen(url) - length, path) == 0 &&
                 json_is_true(json_object_get(hook, "is_active"));
    }
    json_decref(hooks);
    return status != SMRF_OK || found
               ? status
               : smrf_fail(error, SMRF_FORBIDDEN, "project_not_connected",
                           "the project has no active webhook that ends with %s", path);
}

static smrf_status_t pull(smrf_error_t *error, smrf_ls_submission_t submission,
                          const event_t *event)
{
    json_t *project = NULL;
    smrf_status_t status = check_connected(error, submission.fetcher, event);
    if (status == SMRF_OK)
        status = smrf_ls_fetch_json(&project, error, submission.fetcher, "projects/%lld/",
                                    event->project);
    submission.project = project;
    if (status == SMRF_OK && event->task)
        pull_task(submission, event, event->task);
    else if (status == SMRF_OK)
        status = pull_all_tasks(error, submission, event);
    json_decref(project);
    return status;
}

static void deal_with(smrf_ls_inbox_t *inbox, const event_t *event)
{
    smrf_ls_fetcher_t fetcher = inbox->blank_fetcher;
    const smrf_ls_submission_t submission = {
        inbox->server,
        &fetcher,
        event->model,
        .project = json_object_get(event->whole, "project"),
        .task = json_object_get(event->whole, "task"),
        .annotation = json_object_get(event->whole, "annotation"),
    };
    smrf_error_t error;
    if ((event->whole ? smrf_ls_submission_store(&error, &submission)
                      : pull(&error, submission, event)) != SMRF_OK)
        log_failure(event, event->task, &error);
    smrf_ls_fetcher_release(&fetcher);
}

static void *work(void *state)
{
    smrf_ls_inbox_t *inbox = state;
    while (smrf_thread_group_wait(&inbox->thread, smrf_ls_inbox_is_busy(inbox) ? 0 : IDLE_MS)) {
        if (!smrf_ls_inbox_is_busy(inbox))
            continue;
        deal_with(inbox, &inbox->waiting[0]);
        pthread_mutex_lock(&inbox->lock);
        json_decref(inbox->waiting[0].whole);
        inbox->bytes -= inbox->waiting[0].bytes;
        memmove(inbox->waiting, inbox->waiting + 1, (size_t)--inbox->count * sizeof(event_t));
        pthread_mutex_unlock(&inbox->lock);
    }
    return NULL;
}

/* Asking twice would bring the same answer, unless the asking has begun. */
static smrf_status_t enqueue(smrf_ls_inbox_t *inbox, smrf_error_t *error, const event_t *event)
{
    pthread_mutex_lock(&inbox->lock);
    bool repeated = false;
    for (const event_t *other = inbox->waiting + 1; other < inbox->waiting + inbox->count; other++)
        repeated |= !event->whole && !other->whole && other->project == event->project &&
                    other->task == event->task && strcmp(other->model, event->model) == 0;
    const bool fits =
        inbox->count < MAX_WAITING && inbox->bytes + event->bytes <= MAX_WAITING_BYTES;
    if (fits && !repeated) {
        inbox->waiting[inbox->count++] = *event;
        inbox->bytes += event->bytes;
    }
    pthread_mutex_unlock(&inbox->lock);
    smrf_thread_group_wake(&inbox->thread);
    if (fits || repeated)
        return SMRF_OK;
    json_decref(event->whole);
    return smrf_fail(error, SMRF_BUSY, "too_many_events",
                     "too many annotations are waiting; Start Training in Label Studio sends all "
                     "of a project's again");
}

static bool is_believed(smrf_access_t *access)
{
    if (!smrf_access_needs_tokens(access))
        smrf_access_refresh(access); /* the first token may have been made just now */
    return !smrf_access_needs_tokens(access);
}

static bool is_action(const json_t *body, const char *action)
{
    const char *given = json_string_value(json_object_get(body, "action"));
    return given && strcmp(given, action) == 0;
}

smrf_status_t smrf_ls_inbox_receive(smrf_ls_inbox_t *inbox, smrf_error_t *error,
                                    const smrf_exchange_t *exchange)
{
    json_t *body = NULL;
    const smrf_status_t status = smrf_json_parse(
        &body, error, "the body", (smrf_bytes_t){exchange->body, exchange->body_size});
    const json_t *annotation = json_object_get(body, "annotation");
    const bool one = json_is_object(annotation) && (is_action(body, "ANNOTATION_CREATED") ||
                                                    is_action(body, "ANNOTATION_UPDATED"));
    const bool all = is_action(body, "START_TRAINING") || is_action(body, "ANNOTATIONS_CREATED");
    const bool skipped = json_is_true(json_object_get(annotation, "was_cancelled"));
    const char *model = smrf_exchange_path(exchange, "model");
    event_t event = {.project = smrf_ls_id_of(json_object_get(body, "project")),
                     .task = one ? smrf_ls_id_of(json_object_get(body, "task")) : 0};
    snprintf(event.model, sizeof event.model, "%s", model ? model : "");
    if (one && !skipped && is_believed(exchange->server->access)) {
        event.whole = body;
        event.bytes = exchange->body_size;
        return enqueue(inbox, error, &event);
    }
    json_decref(body);
    return status == SMRF_OK && event.project && (all || (event.task && !skipped))
               ? enqueue(inbox, error, &event)
               : status;
}

smrf_status_t smrf_ls_inbox_open(smrf_ls_inbox_t **opened, smrf_error_t *error,
                                 smrf_server_t *server, const smrf_ls_hosts_t *hosts,
                                 atomic_size_t *downloaded_bytes)
{
    smrf_ls_inbox_t *inbox = *opened = calloc(1, sizeof *inbox);
    if (!inbox)
        return smrf_fail_memory(error);
    inbox->server = server;
    inbox->blank_fetcher = (smrf_ls_fetcher_t){server->settings, hosts, &inbox->cancel,
                                               .held_by_all = downloaded_bytes};
    pthread_mutex_init(&inbox->lock, NULL);
    return smrf_thread_group_start(&inbox->thread, error, "label studio", 1, work, inbox);
}

bool smrf_ls_inbox_is_busy(smrf_ls_inbox_t *inbox)
{
    pthread_mutex_lock(&inbox->lock);
    const bool busy = inbox->count > 0 && !inbox->cancel;
    pthread_mutex_unlock(&inbox->lock);
    return busy;
}

void smrf_ls_inbox_abandon(smrf_ls_inbox_t *inbox)
{
    inbox->cancel = true;
}

void smrf_ls_inbox_close(smrf_ls_inbox_t *inbox)
{
    if (!inbox)
        return;
    smrf_ls_inbox_abandon(inbox);
    smrf_thread_group_join(&inbox->thread);
    if (inbox->count)
        smrf_log(SMRF_LOG_WARNING, "label_studio_annotations_dropped",
                 "%d were still waiting; Start Training in Label Studio sends them again",
                 inbox->count);
    for (int i = 0; i < inbox->count; i++)
        json_decref(inbox->waiting[i].whole);
    pthread_mutex_destroy(&inbox->lock);
    free(inbox);
}
