/* Numbers for JSON's large arrays, where printf would take longer than computing them did. */
#ifndef SMRF_PROTO_BYTES_DECIMAL_H
#define SMRF_PROTO_BYTES_DECIMAL_H

#include "proto/bytes/buffer.h"

#define SMRF_DECIMAL_BYTES 24 /* the most that one number takes */

/* Writes units / 10^places with no needless zeros and no terminator, and returns the end. */
static inline uint8_t *smrf_decimal_put(uint8_t *to, int64_t units, int places)
{
    *to = '-';
    to += units < 0;
    uint64_t rest = units < 0 ? -(uint64_t)units : (uint64_t)units;
    for (places = rest ? places : 0; places > 0 && rest % 10 == 0; places--)
        rest /= 10;
    uint8_t digits[SMRF_DECIMAL_BYTES];
    int count = 0;
    do {
        digits[count++] = (uint8_t)('0' + rest % 10);
        rest /= 10;
    } while (rest || count <= places);
    while (count > 0 && count > places)
        *to++ = digits[--count];
    if (count)
        *to++ = '.';
    while (count)
        *to++ = digits[--count];
    return to;
}

/* Appends before, then the value rounded to up to 6 places. NaN and absurd values become 0. */
void smrf_decimal_write(smrf_buffer_t *out, const char *before, double value, int places);

#endif
