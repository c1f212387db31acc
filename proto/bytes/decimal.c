#include "proto/bytes/decimal.h"

#include <math.h>

void smrf_decimal_write(smrf_buffer_t *out, const char *before, double value, int places)
{
    static const double scales[] = {1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6};
    smrf_buffer_puts(out, before);
    uint8_t *start = smrf_buffer_reserve(out, SMRF_DECIMAL_BYTES);
    if (!start)
        return;
    const double units = fabs(value) < 1e12 ? value * scales[places] + copysign(0.5, value) : 0;
    uint8_t *end = smrf_decimal_put(start, (int64_t)units, places);
    *end = 0;
    out->size += (size_t)(end - start);
}
