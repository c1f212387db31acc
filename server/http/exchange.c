/* What a step can read of its request. */
#include "server/http/internal.h"

#include <string.h>

const char *smrf_exchange_path(const smrf_exchange_t *exchange, const char *name)
{
    return smrf_target_value(&smrf_call_of(exchange)->target, exchange->route->path, name);
}

const char *smrf_exchange_query(const smrf_exchange_t *exchange, const char *name)
{
    for (int i = 0; i < exchange->query_count; i++)
        if (strcmp(exchange->query[i].name, name) == 0)
            return exchange->query[i].value;
    return NULL;
}

const char *smrf_exchange_header(const smrf_exchange_t *exchange, const char *name)
{
    return MHD_lookup_connection_value(smrf_call_of(exchange)->library, MHD_HEADER_KIND, name);
}

smrf_status_t smrf_exchange_check_query(const smrf_exchange_t *exchange, smrf_error_t *error,
                                        const char *const *known)
{
    for (int i = 0; i < exchange->query_count; i++) {
        const char *const *name = known;
        while (*name && strcmp(*name, exchange->query[i].name) != 0)
            name++;
        if (!*name)
            return smrf_fail(error, SMRF_MALFORMED, "unknown_option",
                             "this route has no option \"%.80s\"", exchange->query[i].name);
    }
    return SMRF_OK;
}

smrf_status_t smrf_exchange_fields(const smrf_exchange_t *exchange, smrf_error_t *error,
                                   const smrf_field_t *table, void *target,
                                   const smrf_field_t *second_table, void *second_target)
{
    smrf_fields_init(target, table);
    if (second_table)
        smrf_fields_init(second_target, second_table);
    for (int i = 0; i < exchange->query_count; i++) {
        const smrf_query_item_t *item = &exchange->query[i];
        if (strcmp(smrf_exchange_query(exchange, item->name), item->value) != 0)
            return smrf_fail(error, SMRF_MALFORMED, "repeated_option",
                             "%.80s is given twice; give it once, with commas between the items "
                             "of a list",
                             item->name);
        const bool second = second_table && smrf_fields_find(second_table, item->name);
        const smrf_status_t status =
            smrf_fields_set(second ? second_target : target, error, second ? second_table : table,
                            item->name, item->value);
        if (status != SMRF_OK)
            return status;
    }
    return SMRF_OK;
}
