#include "server/body_members.h"

#include <stdlib.h>

static smrf_status_t set_member(void *target, smrf_error_t *error, const smrf_field_t *table,
                                const char *name, const json_t *value)
{
    if (json_is_string(value))
        return smrf_fields_set(target, error, table, name, json_string_value(value));
    if (json_is_null(value) && smrf_fields_find(table, name))
        return SMRF_OK;
    char *text = json_dumps(value, JSON_ENCODE_ANY | JSON_COMPACT);
    const smrf_status_t status =
        text ? smrf_fields_set(target, error, table, name, text) : smrf_fail_memory(error);
    free(text);
    return status;
}

smrf_status_t smrf_exchange_members(const smrf_exchange_t *exchange, smrf_error_t *error,
                                    const smrf_field_t *table, void *target)
{
    smrf_status_t status = smrf_exchange_fields(exchange, error, table, target, NULL, NULL);
    if (status != SMRF_OK || !exchange->body_size)
        return status;
    json_t *body = NULL, *value;
    const char *name;
    status = smrf_json_parse(&body, error, "the body",
                             (smrf_bytes_t){exchange->body, exchange->body_size});
    if (status == SMRF_OK && !json_is_object(body))
        status = smrf_fail(error, SMRF_MALFORMED, "bad_json", "the body must be a JSON object");
    json_object_foreach(body, name, value)
    {
        if (status == SMRF_OK)
            status = set_member(target, error, table, name, value);
    }
    json_decref(body);
    return status;
}
