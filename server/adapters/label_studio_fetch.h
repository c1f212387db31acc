/* Downloads for one call from Label Studio. They block, so they run on a network thread. */
#ifndef SMRF_ADAPTERS_LABEL_STUDIO_FETCH_H
#define SMRF_ADAPTERS_LABEL_STUDIO_FETCH_H

#include "server/adapters/label_studio_hosts.h"

#include <curl/curl.h>
#include <jansson.h>

/* The caller sets the first four, which are borrowed, and zeroes the rest. */
typedef struct {
    const smrf_settings_t *settings;
    const smrf_ls_hosts_t *hosts;
    const atomic_bool *cancel;
    atomic_size_t *held_by_all; /* bytes, over every fetcher; kept within half of buffer-mb */

    CURL *curl;
    smrf_buffer_t authorization; /* the header for Label Studio, once it is known */
    smrf_buffer_t images[2];
    size_t held;
} smrf_ls_fetcher_t;

/* Replaces images with what a task's two values name. Messages never show a URL's query, which may
 * be a signature. */
smrf_status_t smrf_ls_fetch_pair(smrf_ls_fetcher_t *fetcher, smrf_error_t *error,
                                 const char *const values[2], long long task);

/* Asks Label Studio's API, at a path under /api/. The caller owns *value. The images are lost. */
smrf_status_t smrf_ls_fetch_json(json_t **value, smrf_error_t *error, smrf_ls_fetcher_t *fetcher,
                                 const char *format, ...) __attribute__((format(printf, 4, 5)));

void smrf_ls_fetcher_release(smrf_ls_fetcher_t *fetcher);

#endif
