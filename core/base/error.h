#ifndef SMRF_BASE_ERROR_H
#define SMRF_BASE_ERROR_H

#include "core/stereomrf.h"

/* Fills in error. code must be static. The detail is cut to fit and may hold users' bytes. */
void smrf_error_set(smrf_error_t *error, smrf_status_t status, const char *code, const char *format,
                    ...) __attribute__((format(printf, 4, 5)));

/* return smrf_fail(error, status, code, format, ...). A macro, so that analysers see the status. */
#define smrf_fail(error, status, ...) (smrf_error_set((error), (status), __VA_ARGS__), (status))

static inline smrf_status_t smrf_fail_memory(smrf_error_t *error)
{
    return smrf_fail(error, SMRF_NO_MEMORY, "out_of_memory", "there is not enough memory");
}

#endif
