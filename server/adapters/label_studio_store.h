/* One annotation of Label Studio becomes the approved corrections of a job. */
#ifndef SMRF_ADAPTERS_LABEL_STUDIO_STORE_H
#define SMRF_ADAPTERS_LABEL_STUDIO_STORE_H

#include "server/adapters/label_studio_fetch.h"
#include "server/server.h"

/* 0 where it has none. */
static inline json_int_t smrf_ls_id_of(const json_t *object)
{
    return json_integer_value(json_object_get(object, "id"));
}

/* All borrowed. */
typedef struct {
    smrf_server_t *server;
    smrf_ls_fetcher_t *fetcher;
    const char *model;                         /* "" for the default */
    const json_t *project, *task, *annotation; /* as Label Studio writes them */
} smrf_ls_submission_t;

/* The job is the one that the task's data names under "job", or else one that is made of its
 * images, the same each time. Storing an annotation again changes nothing. Waits for the network.
 */
smrf_status_t smrf_ls_submission_store(smrf_error_t *error, const smrf_ls_submission_t *submission);

#endif
