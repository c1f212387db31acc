#include "host/log.h"

#include "host/tokens.h"
#include "proto/bytes/json.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <stdarg.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define MAX_PENDING_BYTES ((size_t)4 << 20)
#define REAL_DIGITS 5
#define STOP_WAIT_S 2

const char *const smrf_log_levels[] = {"error", "warning", "info", NULL};

/* Global, as standard error is. */
static struct {
    pthread_mutex_t lock; /* guards all below, but level, which is set before threads start */
    pthread_cond_t filled;
    pthread_t writer;
    smrf_buffer_t pending;
    smrf_log_level_t level;
    uint64_t dropped;
    bool running;
} sink = {
    .lock = PTHREAD_MUTEX_INITIALIZER, .filled = PTHREAD_COND_INITIALIZER, .level = SMRF_LOG_INFO};

static void write_out(smrf_bytes_t bytes)
{
    while (bytes.size) {
        const ssize_t count = write(STDERR_FILENO, bytes.data, bytes.size);
        if (count >= 0)
            bytes = smrf_bytes_after(bytes, (size_t)count);
        else if (errno == EAGAIN)
            poll(&(struct pollfd){.fd = STDERR_FILENO, .events = POLLOUT}, 1, -1);
        else if (errno != EINTR)
            return;
    }
}

static void *write_lines(void *unused)
{
    smrf_buffer_t batch = {0};
    pthread_mutex_lock(&sink.lock);
    while (sink.running || sink.pending.size) {
        if (!sink.pending.size) {
            pthread_cond_wait(&sink.filled, &sink.lock);
            continue;
        }
        const smrf_buffer_t spare = batch;
        batch = sink.pending;
        sink.pending = spare;
        pthread_mutex_unlock(&sink.lock);
        write_out(smrf_buffer_bytes(&batch));
        smrf_buffer_clear(&batch);
        pthread_mutex_lock(&sink.lock);
    }
    smrf_buffer_release(&sink.pending);
    pthread_mutex_unlock(&sink.lock);
    smrf_buffer_release(&batch);
    return unused;
}

void smrf_log_start(smrf_log_level_t level)
{
    pthread_mutex_lock(&sink.lock);
    sink.level = level;
    sink.running = pthread_create(&sink.writer, NULL, write_lines, NULL) == 0;
    pthread_mutex_unlock(&sink.lock);
}

void smrf_log_stop(void)
{
    pthread_mutex_lock(&sink.lock);
    const bool was_running = sink.running;
    sink.running = false;
    pthread_cond_signal(&sink.filled);
    pthread_mutex_unlock(&sink.lock);
    const struct timespec until = {.tv_sec = time(NULL) + STOP_WAIT_S};
    if (was_running && pthread_timedjoin_np(sink.writer, NULL, &until) != 0)
        pthread_detach(sink.writer);
}

uint64_t smrf_log_dropped(void)
{
    pthread_mutex_lock(&sink.lock);
    const uint64_t dropped = sink.dropped;
    pthread_mutex_unlock(&sink.lock);
    return dropped;
}

static void emit(smrf_bytes_t line)
{
    pthread_mutex_lock(&sink.lock);
    if (!sink.running) {
        write_out(line);
    } else if (sink.pending.size + line.size > MAX_PENDING_BYTES) {
        sink.dropped++;
    } else {
        smrf_buffer_append(&sink.pending, line.data, line.size);
        sink.dropped += sink.pending.failed;
        sink.pending.failed = false; /* the next line may find memory */
        pthread_cond_signal(&sink.filled);
    }
    pthread_mutex_unlock(&sink.lock);
}

/* A client may have put its token where a name or a path belongs. */
static void mask_tokens(char *line)
{
    for (char *c = strstr(line, SMRF_TOKEN_PREFIX); c; c = strstr(c, SMRF_TOKEN_PREFIX)) {
        c += strlen(SMRF_TOKEN_PREFIX);
        const size_t digits = strspn(c, "0123456789abcdef");
        if (digits >= 16)
            memset(c, '*', digits);
    }
}

static void format_time(char text[48])
{
    struct timespec now;
    struct tm parts;
    clock_gettime(CLOCK_REALTIME, &now);
    const size_t size = strftime(text, 32, "%Y-%m-%dT%H:%M:%S", gmtime_r(&now.tv_sec, &parts));
    snprintf(text + size, 16, ".%03dZ", (int)(now.tv_nsec / 1000000));
}

void smrf_log_object(smrf_log_level_t level, const char *event, json_t *members)
{
    if (level > sink.level) {
        json_decref(members);
        return;
    }
    char now[48];
    format_time(now);
    json_t *object =
        json_pack("{ss ss ss}", "time", now, "level", smrf_log_levels[level], "event", event);
    json_object_update(object, members);
    json_decref(members);
    smrf_buffer_t line = {0};
    smrf_json_write_rounded(&line, object, REAL_DIGITS);
    smrf_buffer_puts(&line, "\n");
    if (!line.failed) {
        mask_tokens((char *)line.data);
        emit(smrf_buffer_bytes(&line));
    }
    smrf_buffer_release(&line);
}

void smrf_log(smrf_log_level_t level, const char *event, const char *format, ...)
{
    char message[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    smrf_log_object(level, event, json_pack("{so}", "message", smrf_json_text(message)));
}
