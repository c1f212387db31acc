/* Jobs with their texts, one by one and a page at a time. A cursor is the sort key of the last job
 * shown, so a page costs the same anywhere in a listing, and jobs that come and go do not shift it.
 */
#include "host/store/private.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#define COLUMNS                                                                                    \
    SMRF_JOB_COLUMNS ", metadata, options, camera,"                                                \
                     " (SELECT names FROM class_sets WHERE number = classes), problem"
#define COLUMN_COUNT (SMRF_JOB_COLUMN_COUNT + 5)

static void visit_row(sqlite3_stmt *row, smrf_job_visit_fn *visit, void *data)
{
    smrf_job_t job;
    smrf_store_read_row(&job, row);
    const char *text[COLUMN_COUNT - SMRF_JOB_COLUMN_COUNT];
    for (int i = SMRF_JOB_COLUMN_COUNT; i < COLUMN_COUNT; i++)
        text[i - SMRF_JOB_COLUMN_COUNT] = (const char *)sqlite3_column_text(row, i);
    visit(data, &job, &(smrf_job_texts_t){text[0], text[1], text[2], text[3], text[4]});
}

smrf_status_t smrf_store_visit(smrf_error_t *error, smrf_store_t *store, const char *id,
                               smrf_job_visit_fn *visit, void *data)
{
    smrf_db_t *db = &store->reader;
    smrf_db_begin(db, SMRF_DB_READ);
    sqlite3_stmt *row = smrf_db_run(db, "SELECT " COLUMNS " FROM jobs WHERE id = ?", "t", id);
    if (row)
        visit_row(row, visit, data);
    return smrf_db_end(db, error, row ? SMRF_OK : smrf_fail_unknown_job(error, id));
}

typedef struct {
    int64_t key, seq;
} place_t;

static smrf_status_t parse_cursor(place_t *place, smrf_error_t *error, const char *text,
                                  smrf_job_sort_t sort)
{
    const int64_t start = sort % 2 ? INT64_MAX : INT64_MIN;
    *place = (place_t){start, start};
    if (!*text)
        return SMRF_OK;
    char *end;
    if (strtol(text, &end, 10) == (long)sort && *end == '.') {
        place->key = strtoll(end + 1, &end, 10);
        if (*end == '.' && end[1]) {
            place->seq = strtoll(end + 1, &end, 10);
            if (!*end)
                return SMRF_OK;
        }
    }
    return smrf_fail(error, SMRF_MALFORMED, "invalid_cursor",
                     "cursor '%s' is not the next_cursor of a page with this sort", text);
}

static void write_filters(smrf_buffer_t *sql, const smrf_job_filter_t *filter)
{
    smrf_buffer_puts(sql, filter->statuses ? " AND (1 << status) & ?3" : "");
    smrf_buffer_puts(sql, filter->approved ? " AND approved = ?4" : "");
    smrf_buffer_puts(sql, filter->since_ns ? " AND time_ns >= ?5" : "");
    smrf_buffer_puts(sql, filter->until_ns ? " AND time_ns < ?6" : "");
    smrf_buffer_puts(sql, filter->client ? " AND client = ?7" : "");
    smrf_buffer_puts(sql, filter->vehicle ? " AND vehicle = ?8" : "");
    if (filter->labelled)
        smrf_buffer_puts(sql,
                         *filter->labelled ? " AND classes IS NOT NULL" : " AND classes IS NULL");
    if (filter->class_name) /* the search only spares most sets the exact, slow test */
        smrf_buffer_puts(sql, " AND classes IN (SELECT number FROM class_sets"
                              " WHERE instr(names, json_quote(?9))"
                              " AND EXISTS (SELECT 1 FROM json_each(names) WHERE value = ?9))");
}

/* The index is named, since the planner would sometimes sort a whole car's jobs instead. */
static void write_query(smrf_buffer_t *sql, const smrf_job_filter_t *filter)
{
    static const char *const keys[] = {"seq", "time_ns", "uncertainty_ppm"};
    const char *key = keys[filter->sort / 2], *index = key;
    const bool by_seq = key == keys[0], descending = filter->sort % 2;
    if (by_seq && (filter->vehicle || filter->client))
        index = filter->vehicle ? "vehicle" : "client";
    const char *direction = descending ? "DESC" : "ASC", *beyond = descending ? "<" : ">";

    smrf_buffer_puts(sql, "SELECT " COLUMNS);
    smrf_buffer_printf(sql, ", %s, seq FROM jobs INDEXED BY by_%s WHERE ", key, index);
    if (by_seq)
        smrf_buffer_printf(sql, "seq %s ?2", beyond);
    else
        smrf_buffer_printf(sql, "%s %s= ?1 AND (%s != ?1 OR seq %s ?2)", key, beyond, key, beyond);
    write_filters(sql, filter);
    smrf_buffer_printf(sql, " ORDER BY %s %s", key, direction);
    if (!by_seq)
        smrf_buffer_printf(sql, ", seq %s", direction);
    smrf_buffer_puts(sql, " LIMIT ?10");
}

smrf_status_t smrf_store_list(smrf_job_cursor_t *cursor, smrf_error_t *error, smrf_store_t *store,
                              const smrf_job_filter_t *filter, int limit, smrf_job_visit_fn *visit,
                              void *data)
{
    place_t place;
    const smrf_status_t status = parse_cursor(&place, error, cursor->text, filter->sort);
    if (status != SMRF_OK)
        return status;
    smrf_buffer_t sql = {0};
    write_query(&sql, filter);
    if (sql.failed) {
        smrf_buffer_release(&sql);
        return smrf_fail_memory(error);
    }

    smrf_db_t *db = &store->reader;
    smrf_db_begin(db, SMRF_DB_READ);
    sqlite3_stmt *row = smrf_db_run(db, (const char *)sql.data, "lliillttti", place.key, place.seq,
                                    (int)filter->statuses, filter->approved && *filter->approved,
                                    filter->since_ns ? *filter->since_ns : (int64_t)0,
                                    filter->until_ns ? *filter->until_ns : (int64_t)0,
                                    filter->client, filter->vehicle, filter->class_name, limit + 1);
    for (int shown = 0; row && shown < limit; shown++, row = smrf_db_next(db, row)) {
        visit_row(row, visit, data);
        place.key = sqlite3_column_int64(row, COLUMN_COUNT);
        place.seq = sqlite3_column_int64(row, COLUMN_COUNT + 1);
    }
    *cursor = (smrf_job_cursor_t){""};
    if (row)
        snprintf(cursor->text, sizeof cursor->text, "%d.%" PRId64 ".%" PRId64, (int)filter->sort,
                 place.key, place.seq);
    smrf_buffer_release(&sql);
    return smrf_db_end(db, error, SMRF_OK);
}

static smrf_status_t visit_names(smrf_error_t *error, smrf_db_t *db, const char *sql, int limit,
                                 smrf_name_visit_fn *visit, void *data)
{
    smrf_db_begin(db, SMRF_DB_READ);
    for (sqlite3_stmt *row = smrf_db_run(db, sql, "i", limit); row; row = smrf_db_next(db, row))
        visit(data, smrf_db_text(row, 0));
    return smrf_db_end(db, error, SMRF_OK);
}

/* One step down the index for each vehicle, however many jobs it has. */
smrf_status_t smrf_store_vehicles(smrf_error_t *error, smrf_store_t *store, int limit,
                                  smrf_name_visit_fn *visit, void *data)
{
    return visit_names(error, &store->reader,
                       "WITH RECURSIVE seen (vehicle) AS (SELECT '' UNION ALL"
                       " SELECT (SELECT min(vehicle) FROM jobs WHERE vehicle > seen.vehicle)"
                       " FROM seen WHERE seen.vehicle IS NOT NULL)"
                       " SELECT vehicle FROM seen WHERE vehicle > '' LIMIT ?",
                       limit, visit, data);
}

smrf_status_t smrf_store_classes(smrf_error_t *error, smrf_store_t *store,
                                 smrf_name_visit_fn *visit, void *data)
{
    return visit_names(
        error, &store->reader,
        "SELECT DISTINCT value FROM class_sets, json_each(names) ORDER BY value LIMIT ?", INT_MAX,
        visit, data);
}
