#include "core/frame/frame.h"

#include <stdarg.h>
#include <stdio.h>

void smrf_frame_warn(smrf_frame_t *frame, const char *format, ...)
{
    smrf_result_t *result = frame->result;
    if (result->warning_count == SMRF_MAX_WARNINGS)
        return;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(result->warnings[result->warning_count++], sizeof result->warnings[0], format,
              arguments);
    va_end(arguments);
}
