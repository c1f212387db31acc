/* One JSON object a line on standard error. Any thread. Pass no secret. */
#ifndef SMRF_HOST_LOG_H
#define SMRF_HOST_LOG_H

#include <jansson.h>
#include <stdint.h>

typedef enum {
    SMRF_LOG_ERROR,
    SMRF_LOG_WARNING,
    SMRF_LOG_INFO,
} smrf_log_level_t;

/* Their names; ends with NULL. */
extern const char *const smrf_log_levels[];

/* event is a stable name, such as "job_failed". The message may hold users' bytes. */
void smrf_log(smrf_log_level_t level, const char *event, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* The same with members of the caller's choice. Takes the reference, which may be NULL. */
void smrf_log_object(smrf_log_level_t level, const char *event, json_t *members);

/* Between these, a thread does the writing, so that a slow reader of the log holds nobody up. */
void smrf_log_start(smrf_log_level_t level);
void smrf_log_stop(void);

/* The lines lost because the reader fell too far behind. */
uint64_t smrf_log_dropped(void);

#endif
