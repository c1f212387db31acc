/* A filter on jobs, as SQL. */
#include "host/store/private.h"
#include "proto/bytes/json.h"

#include <stdlib.h>
#include <string.h>

/* A key may itself hold dots, so each one is tried both as a step inwards and as part of a name. */
static json_t *find_member(json_t *object, const char *key)
{
    const char *name;
    json_t *member;
    json_object_foreach(object, name, member)
    {
        const size_t length = strlen(name);
        if (strncmp(key, name, length) != 0)
            continue;
        json_t *found = !key[length]         ? member
                        : key[length] == '.' ? find_member(member, key + length + 1)
                                             : NULL;
        if (found)
            return found;
    }
    return NULL;
}

static bool spells(const char *text, const json_t *value)
{
    if (json_is_string(value))
        return strcmp(text, json_string_value(value)) == 0;
    char *end;
    if (json_is_integer(value)) { /* a double would round large ids */
        const long long number = strtoll(text, &end, 10);
        if (end != text && !*end)
            return number == json_integer_value(value);
    }
    if (json_is_number(value))
        return strtod(text, &end) == json_number_value(value) && end != text && !*end;
    if (json_is_boolean(value))
        return smrf_bytes_are(smrf_bytes_of(text), json_is_true(value) ? "true" : "false");
    return json_is_null(value) && strcmp(text, "null") == 0;
}

/* Spares most rows the parsing: with no escapes, a word that matches is there as it is written. */
static bool may_hold(const char *metadata, const char *value)
{
    return strcasestr(metadata, value) || strchr(metadata, '\\') || strchr("+-.0123456789", *value);
}

/* metadata_has(metadata, key, value). SQLite's own JSON paths miss keys written with escapes. */
static void metadata_has(sqlite3_context *context, int count, sqlite3_value **arguments)
{
    (void)count;
    const char *metadata = (const char *)sqlite3_value_text(arguments[0]);
    const char *key = (const char *)sqlite3_value_text(arguments[1]);
    const char *value = (const char *)sqlite3_value_text(arguments[2]);
    json_t *root = NULL;
    smrf_error_t error;
    if (metadata && key && value && may_hold(metadata, value) &&
        smrf_json_parse(&root, &error, "metadata", smrf_bytes_of(metadata)) == SMRF_NO_MEMORY) {
        sqlite3_result_error_nomem(context);
        return;
    }
    const json_t *member = root ? find_member(root, key) : NULL;
    bool found = member && spells(value, member);
    for (size_t i = 0; member && i < json_array_size(member) && !found; i++)
        found = spells(value, json_array_get(member, i));
    json_decref(root);
    sqlite3_result_int(context, found);
}

smrf_status_t smrf_store_define_functions(smrf_error_t *error, smrf_db_t *db)
{
    return sqlite3_create_function(db->sqlite, "metadata_has", 3, SQLITE_UTF8, NULL, metadata_has,
                                   NULL, NULL) == SQLITE_OK
               ? SMRF_OK
               : smrf_fail_memory(error);
}

/* Those that the listings' indexes can answer come first. */
void smrf_store_add_conditions(smrf_db_query_t *query, const smrf_job_filter_t *filter)
{
    if (filter->statuses)
        smrf_db_query_add(query, " AND (1 << status) & ?", "i", (int)filter->statuses);
    if (filter->approved)
        smrf_db_query_add(query, " AND approved = ?", "i", *filter->approved);
    if (filter->since_ns)
        smrf_db_query_add(query, " AND time_ns >= ?", "l", *filter->since_ns);
    if (filter->until_ns)
        smrf_db_query_add(query, " AND time_ns < ?", "l", *filter->until_ns);
    if (filter->client)
        smrf_db_query_add(query, " AND client = ?", "t", filter->client);
    if (filter->vehicle)
        smrf_db_query_add(query, " AND vehicle = ?", "t", filter->vehicle);
    if (filter->labelled)
        smrf_db_query_add(query, " AND (classes IS NOT NULL) = ?", "i", *filter->labelled);
    if (filter->class_name) /* the search only spares most sets the exact, slow test */
        smrf_db_query_add(query,
                          " AND classes IN (SELECT number FROM class_sets"
                          " WHERE instr(names, json_quote(?))"
                          " AND EXISTS (SELECT 1 FROM json_each(names) WHERE value = ?))",
                          "tt", filter->class_name, filter->class_name);
    if (filter->corrected)
        smrf_db_query_add(query, " AND (corrections_version > 0) = ?", "i", *filter->corrected);
    if (filter->model)
        smrf_db_query_add(query, " AND model = ?", "t", filter->model);
    if (filter->model_version)
        smrf_db_query_add(query, " AND model_version = ?", "t", filter->model_version);
    if (filter->object || filter->within_m > 0)
        smrf_db_query_add(query,
                          " AND EXISTS (SELECT 1 FROM objects WHERE objects.seq = jobs.seq"
                          " AND class = coalesce(?, class) AND (? OR distance_m <= ?))",
                          "tid", filter->object, !(filter->within_m > 0), filter->within_m);
    for (int i = 0; i < filter->metadata_count; i++)
        smrf_db_query_add(query, " AND metadata_has(metadata, ?, ?)", "tt", filter->metadata[i].key,
                          filter->metadata[i].value);
}
