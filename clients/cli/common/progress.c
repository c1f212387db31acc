#include "clients/cli/common/progress.h"

#include "clients/cli/common/flags.h"
#include "core/base/clock.h"
#include "core/base/numbers.h"

#include <stdio.h>
#include <unistd.h>

#define BAR_INTERVAL_MS 100
#define LINE_INTERVAL_MS 5000

typedef struct {
    char text[48];
} count_t;

static count_t count_of(const smrf_progress_t *progress)
{
    count_t count;
    if (progress->total || !progress->done)
        snprintf(count.text, sizeof count.text, "%ld/%ld", progress->done, progress->total);
    else
        snprintf(count.text, sizeof count.text, "%ld", progress->done);
    return count;
}

static void show(smrf_progress_t *progress)
{
    static const char full[] = "##############################";
    const int width = (int)sizeof full - 1;
    const bool terminal = isatty(STDERR_FILENO);
    const double now_ms = smrf_now_ms();
    if (now_ms - progress->shown_ms < (terminal ? BAR_INTERVAL_MS : LINE_INTERVAL_MS))
        return;
    progress->shown_ms = now_ms;

    const double share = progress->total > 0 ? (double)progress->done / (double)progress->total : 0;
    char left[32] = "";
    if (share > 0 && share < 1)
        snprintf(left, sizeof left, ", %.0f s left",
                 (now_ms - progress->start_ms) / 1e3 * (1 - share) / share);
    if (terminal)
        fprintf(stderr, "\r\033[K%s [%-*.*s] %s%s", progress->label, width,
                smrf_clamp((int)(share * width), 0, width), full, count_of(progress).text, left);
    else
        smrf_cli_say("%s: %s%s", progress->label, count_of(progress).text, left);
}

void smrf_progress_start(smrf_progress_t *progress, const char *label, long total)
{
    const double now_ms = smrf_now_ms();
    *progress = (smrf_progress_t){
        label, 0, total, now_ms, now_ms - BAR_INTERVAL_MS, PTHREAD_MUTEX_INITIALIZER};
    smrf_progress_advance(progress, 0);
}

void smrf_progress_advance(smrf_progress_t *progress, long count)
{
    pthread_mutex_lock(&progress->lock);
    progress->done += count;
    show(progress);
    pthread_mutex_unlock(&progress->lock);
}

void smrf_progress_set(smrf_progress_t *progress, long done, long total)
{
    pthread_mutex_lock(&progress->lock);
    progress->done = done;
    progress->total = total;
    show(progress);
    pthread_mutex_unlock(&progress->lock);
}

void smrf_progress_finish(smrf_progress_t *progress)
{
    smrf_cli_say("%s: %s in %.1f s", progress->label, count_of(progress).text,
                 (smrf_now_ms() - progress->start_ms) / 1e3);
}
