/* Labels that were made in another tool become a job's corrections, as a finished mask does. */
#ifndef SMRF_SERVER_ANNOTATE_IMPORT_IMPORT_H
#define SMRF_SERVER_ANNOTATE_IMPORT_IMPORT_H

#include "server/annotate/annotate.h"

extern const smrf_module_t smrf_import_module;

/* Puts the labels in place of what corrections hold, unless they hold these very labels, which
 * *changed then says. Nothing is stored yet. */
smrf_status_t smrf_import_labels(bool *changed, smrf_corrections_t *corrections,
                                 smrf_error_t *error, smrf_map_u8_t labels, const char *author);

/* Stores them if they have changed, and with an approver approves them if they are not yet. Brings
 * the corrections' job up to date. SMRF_STALE where someone has saved since they were loaded. */
smrf_status_t smrf_import_commit(smrf_corrections_t *corrections, smrf_error_t *error,
                                 smrf_store_t *store, bool changed, const char *approver);

#endif
