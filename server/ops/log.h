/* One JSON object a line on standard error. Any thread. Pass no secret. */
#ifndef SMRF_OPS_LOG_H
#define SMRF_OPS_LOG_H

typedef enum {
    SMRF_LOG_ERROR,
    SMRF_LOG_WARNING,
    SMRF_LOG_INFO,
} smrf_log_level_t;

/* event is a stable name, such as "job_failed". The message may hold users' bytes. */
void smrf_log(smrf_log_level_t level, const char *event, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

#endif
