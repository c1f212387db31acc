/* The daemon, as seen over a bad link: a call is tried again until it has a real answer. */
#ifndef SMRF_CLI_UPLOAD_REMOTE_H
#define SMRF_CLI_UPLOAD_REMOTE_H

#include "proto/api/parts.h"
#include "proto/bytes/json.h"

#include <curl/curl.h>

/* Zero-initialise, and set the first five members, which are borrowed; a text may be "". */
typedef struct {
    const char *url, *token_file, *ca_file;
    int retries;  /* 0 never gives up */
    bool patient; /* also waits out what needs a person: a refused token, a wrong address */

    CURL *curl;
    smrf_buffer_t body;
    char location[256]; /* that header of the last reply, or "" */
    char curl_error[CURL_ERROR_SIZE];
} smrf_remote_t;

/* Close it on failure too. */
smrf_status_t smrf_remote_open(smrf_remote_t *remote, smrf_error_t *error);
void smrf_remote_close(smrf_remote_t *remote);

/* All borrowed. */
typedef struct {
    bool post;
    const char *path;          /* with its query */
    const smrf_parts_t *parts; /* optional, as is key */
    const char *key;
} smrf_remote_call_t;

/* Gives the caller the daemon's JSON: a job, of which only the id is sure to be there, or a job's
 * inputs. SMRF_NOT_FOUND and SMRF_UNUSABLE are the daemon's refusal of this one call, and
 * SMRF_STALE says that it has lost the job's files. After any other failure there is no point in
 * making another call. */
smrf_status_t smrf_remote_call(json_t **answer, smrf_error_t *error, smrf_remote_t *remote,
                               const smrf_remote_call_t *call);

void smrf_sleep_ms(double ms);

#endif
