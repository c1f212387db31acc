/* Prometheus metrics. A module keeps its own numbers and writes them in its metrics hook. */
#ifndef SMRF_OPS_METRICS_H
#define SMRF_OPS_METRICS_H

#include "server/server.h"

/* Starts a family. name follows "stereomrf_"; type is "counter" (name it *_total) or "gauge". */
void smrf_metrics_family(smrf_metrics_page_t *page, const char *name, const char *type,
                         const char *help);

/* A sample of the last family. label is NULL where there is none. */
void smrf_metrics_sample(smrf_metrics_page_t *page, const char *label, const char *label_value,
                         double value);

/* Adds to the stage latencies. stage is static. Any thread. */
void smrf_metrics_stage(smrf_metrics_t *metrics, const char *stage, double ms);

#endif
