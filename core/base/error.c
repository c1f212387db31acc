#include "core/base/error.h"

#include <stdarg.h>
#include <stdio.h>

void smrf_error_set(smrf_error_t *error, smrf_status_t status, const char *code, const char *format,
                    ...)
{
    char detail[sizeof error->detail]; /* an argument may be the error's own detail */
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(detail, sizeof detail, format, arguments);
    va_end(arguments);
    error->status = status;
    error->code = code;
    snprintf(error->detail, sizeof error->detail, "%s", detail);
}
