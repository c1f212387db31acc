/* A request's path and query, decoded. The path is split before it is decoded, so that an escaped
 * slash stays inside its segment. */
#ifndef SMRF_HTTP_TARGET_H
#define SMRF_HTTP_TARGET_H

#include "server/exchange.h"

#define SMRF_MAX_TARGET_BYTES 8192
#define SMRF_MAX_SEGMENTS 12
#define SMRF_MAX_QUERY_ITEMS 64

/* Zero-initialise. */
typedef struct {
    const char *path; /* as it was sent */
    const char *segments[SMRF_MAX_SEGMENTS];
    smrf_query_item_t query[SMRF_MAX_QUERY_ITEMS];
    int segment_count, query_count;
    size_t used;
    char text[SMRF_MAX_TARGET_BYTES];
} smrf_target_t;

/* "/" has one empty segment. */
smrf_status_t smrf_target_set_path(smrf_target_t *target, smrf_error_t *error, const char *path);

/* Both are still escaped, and value may be NULL. */
smrf_status_t smrf_target_add_query(smrf_target_t *target, smrf_error_t *error, const char *name,
                                    const char *value);

/* How well the path fits a route's pattern: 0 if not at all, and more the earlier its literals. */
unsigned smrf_target_match(const smrf_target_t *target, const char *pattern);

/* The segment that stands at {name} in a pattern that fits, or NULL. */
const char *smrf_target_value(const smrf_target_t *target, const char *pattern, const char *name);

#endif
