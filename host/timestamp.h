/* Times of day, as nanoseconds since 1970 in UTC. */
#ifndef SMRF_HOST_TIMESTAMP_H
#define SMRF_HOST_TIMESTAMP_H

#include "proto/bytes/buffer.h"

#define SMRF_TIMESTAMP_SIZE 40

/* Reads RFC 3339 (2026-05-01T12:00:00.5+02:00), a date alone (midnight in UTC) or seconds since
 * 1970. A time with no zone is refused. name starts the message. */
smrf_status_t smrf_timestamp_parse(int64_t *ns, smrf_error_t *error, const char *name,
                                   const char *text);

/* RFC 3339 in UTC, with as many decimals as it takes. ns is not negative. */
void smrf_timestamp_format(char text[SMRF_TIMESTAMP_SIZE], int64_t ns);

int64_t smrf_timestamp_now_ms(void);

#endif
