/* Prometheus metrics. A module keeps its own numbers and writes them in its metrics hook. */
#ifndef SMRF_SERVER_METRICS_H
#define SMRF_SERVER_METRICS_H

#include "server/server.h"

/* Zero-initialise; the caller owns the text. */
struct smrf_metrics_page {
    smrf_buffer_t text;
    const char *family;
};

/* Starts a family. name follows "stereomrf_"; type is "counter" (name it *_total) or "gauge". */
void smrf_metrics_family(smrf_metrics_page_t *page, const char *name, const char *type,
                         const char *help);

/* A sample of the last family. label is NULL where there is none. */
void smrf_metrics_sample(smrf_metrics_page_t *page, const char *label, const char *label_value,
                         double value);

/* Adds to the stage latencies. stage is static. Any thread. */
void smrf_metrics_stage(smrf_metrics_t *metrics, const char *stage, double ms);

/* Counts a request that has ended. route and code, an error's, are static or NULL. Any thread. */
void smrf_metrics_request(smrf_metrics_t *metrics, const smrf_route_t *route, int status,
                          const char *code, double ms);

/* NULL when memory runs out. */
smrf_metrics_t *smrf_metrics_create(void);
void smrf_metrics_destroy(smrf_metrics_t *metrics);

/* The families of requests, errors and stages. */
void smrf_metrics_write(smrf_metrics_page_t *page, smrf_metrics_t *metrics);

#endif
