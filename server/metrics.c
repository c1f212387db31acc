/* Labels come from static tables, never from a request, so the series are few. */
#include "server/metrics.h"

#include "core/base/numbers.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#define MAX_SERIES 512

static const double bounds_s[] = {0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1,
                                  0.25,   0.5,   1,      2.5,   10,   30,    120};

typedef struct {
    char labels[160]; /* as they are written between the braces */
    uint64_t count, buckets[SMRF_COUNT(bounds_s)];
    double sum_s;
} series_t;

typedef struct {
    int count;
    series_t series[MAX_SERIES];
} family_t;

struct smrf_metrics {
    pthread_mutex_t lock; /* guards the families */
    family_t requests, errors, durations, stages;
};

smrf_metrics_t *smrf_metrics_create(void)
{
    smrf_metrics_t *metrics = calloc(1, sizeof *metrics);
    if (metrics)
        pthread_mutex_init(&metrics->lock, NULL);
    return metrics;
}

void smrf_metrics_destroy(smrf_metrics_t *metrics)
{
    if (metrics)
        pthread_mutex_destroy(&metrics->lock);
    free(metrics);
}

static void observe(smrf_metrics_t *metrics, family_t *family, const char *labels, double ms)
{
    pthread_mutex_lock(&metrics->lock);
    int i = 0;
    while (i < family->count && strcmp(family->series[i].labels, labels) != 0)
        i++;
    if (i < MAX_SERIES) {
        series_t *series = &family->series[i];
        if (i == family->count)
            snprintf(series->labels, sizeof series->labels, "%s", labels);
        family->count = smrf_max(family->count, i + 1);
        series->count++;
        series->sum_s += ms / 1e3;
        for (int b = 0; b < SMRF_COUNT(bounds_s); b++)
            series->buckets[b] += ms / 1e3 <= bounds_s[b];
    }
    pthread_mutex_unlock(&metrics->lock);
}

void smrf_metrics_stage(smrf_metrics_t *metrics, const char *stage, double ms)
{
    char labels[64];
    snprintf(labels, sizeof labels, "stage=\"%s\"", stage);
    observe(metrics, &metrics->stages, labels, ms);
}

void smrf_metrics_request(smrf_metrics_t *metrics, const smrf_route_t *route, int status,
                          const char *code, double ms)
{
    char where[128], labels[160];
    snprintf(where, sizeof where, "method=\"%s\",route=\"%s\"", route ? route->method : "none",
             route ? route->path : "none");
    observe(metrics, &metrics->durations, where, ms);
    snprintf(labels, sizeof labels, "%s,status=\"%d\"", where, status);
    observe(metrics, &metrics->requests, labels, ms);
    if (code) {
        snprintf(labels, sizeof labels, "code=\"%s\"", code);
        observe(metrics, &metrics->errors, labels, ms);
    }
}

void smrf_metrics_family(smrf_metrics_page_t *page, const char *name, const char *type,
                         const char *help)
{
    page->family = name;
    smrf_buffer_printf(&page->text, "# HELP stereomrf_%s %s\n# TYPE stereomrf_%s %s\n", name, help,
                       name, type);
}

void smrf_metrics_sample(smrf_metrics_page_t *page, const char *label, const char *label_value,
                         double value)
{
    smrf_buffer_t *text = &page->text;
    smrf_buffer_printf(text, "stereomrf_%s", page->family);
    if (label) {
        smrf_buffer_printf(text, "{%s=\"", label);
        for (const char *c = label_value; *c; c++) {
            if (strchr("\\\"\n", *c))
                smrf_buffer_puts(text, "\\");
            smrf_buffer_append(text, *c == '\n' ? "n" : c, 1);
        }
        smrf_buffer_puts(text, "\"}");
    }
    smrf_buffer_printf(text, " %.15g\n", value);
}

static void write_counters(smrf_metrics_page_t *page, const family_t *family, const char *name,
                           const char *help)
{
    smrf_metrics_family(page, name, "counter", help);
    for (int i = 0; i < family->count; i++)
        smrf_buffer_printf(&page->text, "stereomrf_%s{%s} %" PRIu64 "\n", name,
                           family->series[i].labels, family->series[i].count);
}

static void write_histograms(smrf_metrics_page_t *page, const family_t *family, const char *name,
                             const char *help)
{
    smrf_metrics_family(page, name, "histogram", help);
    for (const series_t *series = family->series; series < family->series + family->count;
         series++) {
        const char *labels = series->labels;
        for (int b = 0; b < SMRF_COUNT(bounds_s); b++)
            smrf_buffer_printf(&page->text, "stereomrf_%s_bucket{%s,le=\"%g\"} %" PRIu64 "\n", name,
                               labels, bounds_s[b], series->buckets[b]);
        smrf_buffer_printf(&page->text,
                           "stereomrf_%s_bucket{%s,le=\"+Inf\"} %" PRIu64 "\n"
                           "stereomrf_%s_sum{%s} %.9g\nstereomrf_%s_count{%s} %" PRIu64 "\n",
                           name, labels, series->count, name, labels, series->sum_s, name, labels,
                           series->count);
    }
}

void smrf_metrics_write(smrf_metrics_page_t *page, smrf_metrics_t *metrics)
{
    pthread_mutex_lock(&metrics->lock);
    write_counters(page, &metrics->requests, "requests_total", "Requests that have ended.");
    write_counters(page, &metrics->errors, "errors_total", "Failed requests, by problem code.");
    write_histograms(page, &metrics->durations, "request_duration_seconds",
                     "From a request's headers to the end of its reply.");
    write_histograms(page, &metrics->stages, "stage_duration_seconds",
                     "Queueing, decoding, each stage of computing, and encoding.");
    pthread_mutex_unlock(&metrics->lock);
}
