/* The jobs of an export, and which of them keep their names. */
#ifndef SMRF_ANNOTATE_SELECTION_H
#define SMRF_ANNOTATE_SELECTION_H

#include "server/annotate/annotate.h"

#define SMRF_MAX_EXPORT_JOBS 10000

/* Zero-initialise, and release on failure too. */
typedef struct {
    smrf_job_t *jobs; /* all done, and none twice */
    int count;
    bool listed; /* the request named them; otherwise they are the approved ones */
    bool *named; /* a job each: it has a file name, and no other job has a better claim to it */
    bool blur;
    char blur_model[SMRF_MAX_NAME + 1];
} smrf_selection_t;

/* From the request's query or body. Reads the disk. */
smrf_status_t smrf_selection_read(smrf_selection_t *selection, smrf_error_t *error,
                                  const smrf_exchange_t *exchange);
void smrf_selection_release(smrf_selection_t *selection);

#endif
