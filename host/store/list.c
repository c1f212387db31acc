/* Jobs with their texts, one by one and a page at a time. A cursor is the sort key of the last job
 * shown, so a page costs the same anywhere in a listing, and jobs that come and go do not shift it.
 */
#include "host/store/descriptors.h"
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

smrf_status_t smrf_store_visit_number(smrf_error_t *error, smrf_store_t *store, int64_t number,
                                      const smrf_job_filter_t *filter, smrf_job_visit_fn *visit,
                                      void *data)
{
    smrf_db_query_t query = {0};
    smrf_db_query_add(&query, "SELECT " COLUMNS " FROM jobs WHERE seq = ?", "l", number);
    smrf_store_add_conditions(&query, filter);
    smrf_db_t *db = &store->reader;
    smrf_db_begin(db, SMRF_DB_READ);
    sqlite3_stmt *row = smrf_db_query_run(db, &query);
    if (row)
        visit_row(row, visit, data);
    smrf_buffer_release(&query.sql);
    return smrf_db_end(db, error, SMRF_OK);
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

/* The index is named, since the planner would sometimes sort a whole car's jobs instead. */
static void write_query(smrf_db_query_t *query, const smrf_job_filter_t *filter, place_t place,
                        int limit)
{
    static const char *const keys[] = {"seq", "time_ns", "uncertainty_ppm"};
    const char *key = keys[filter->sort / 2], *index = key;
    const bool by_seq = key == keys[0], descending = filter->sort % 2;
    if (by_seq && (filter->vehicle || filter->client))
        index = filter->vehicle ? "vehicle" : "client";
    const char *direction = descending ? "DESC" : "ASC", *beyond = descending ? "<" : ">";

    smrf_buffer_t *sql = &query->sql;
    smrf_db_query_add(query, "SELECT " COLUMNS, "ll", place.key, place.seq);
    smrf_buffer_printf(sql, ", %s, seq FROM jobs INDEXED BY by_%s WHERE ", key, index);
    if (by_seq)
        smrf_buffer_printf(sql, "seq %s ?2", beyond);
    else
        smrf_buffer_printf(sql, "%s %s= ?1 AND (%s != ?1 OR seq %s ?2)", key, beyond, key, beyond);
    smrf_store_add_conditions(query, filter);
    smrf_buffer_printf(sql, " ORDER BY %s %s", key, direction);
    if (!by_seq)
        smrf_buffer_printf(sql, ", seq %s", direction);
    smrf_db_query_add(query, " LIMIT ?", "i", limit);
}

smrf_status_t smrf_store_list(smrf_job_cursor_t *cursor, smrf_error_t *error, smrf_store_t *store,
                              const smrf_job_filter_t *filter, int limit, smrf_job_visit_fn *visit,
                              void *data)
{
    place_t place;
    const smrf_status_t status = parse_cursor(&place, error, cursor->text, filter->sort);
    if (status != SMRF_OK)
        return status;
    smrf_db_query_t query = {0};
    write_query(&query, filter, place, limit + 1);

    smrf_db_t *db = &store->scanner;
    smrf_db_begin(db, SMRF_DB_READ);
    sqlite3_stmt *row = smrf_db_query_run(db, &query);
    for (int shown = 0; row && shown < limit; shown++, row = smrf_db_next(db, row)) {
        visit_row(row, visit, data);
        place.key = sqlite3_column_int64(row, COLUMN_COUNT);
        place.seq = sqlite3_column_int64(row, COLUMN_COUNT + 1);
    }
    *cursor = (smrf_job_cursor_t){""};
    if (row)
        snprintf(cursor->text, sizeof cursor->text, "%d.%" PRId64 ".%" PRId64, (int)filter->sort,
                 place.key, place.seq);
    smrf_buffer_release(&query.sql);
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

smrf_status_t smrf_store_models(smrf_error_t *error, smrf_store_t *store,
                                smrf_model_visit_fn *visit, void *data)
{
    smrf_db_t *db = &store->reader;
    smrf_db_begin(db, SMRF_DB_READ);
    for (char last[SMRF_MAX_NAME + 1] = "";;) {
        sqlite3_stmt *row = smrf_db_run(db,
                                        "SELECT model, model_version FROM jobs INDEXED BY by_model"
                                        " WHERE model_version > ? ORDER BY model_version",
                                        "t", last);
        if (!row)
            return smrf_db_end(db, error, SMRF_OK);
        snprintf(last, sizeof last, "%s", smrf_db_text(row, 1));
        visit(data, smrf_db_text(row, 0), last);
    }
}
