/* Tables that map names to the members of a struct. One table drives query strings, command-line
 * flags, help, stored text and the OpenAPI document. */
#ifndef SMRF_PROTO_API_FIELDS_H
#define SMRF_PROTO_API_FIELDS_H

#include "proto/bytes/buffer.h"

typedef enum {
    SMRF_FIELD_BOOL,   /* bool: true or false, also yes, no, on, off, 1 and 0 */
    SMRF_FIELD_INT,    /* int from min to max */
    SMRF_FIELD_NUMBER, /* double from min to max */
    SMRF_FIELD_CHOICE, /* int or enum: an index into choices */
    SMRF_FIELD_SET,    /* unsigned: a bit for each of the choices named, with commas between */
    SMRF_FIELD_NAME,   /* char[SMRF_MAX_NAME + 1] that smrf_name_is_valid accepts */
    SMRF_FIELD_TEXT,   /* char[max + 1] */
} smrf_field_type_t;

/* A table ends with a field whose name is NULL. */
typedef struct {
    const char *name; /* in snake_case; a flag may use hyphens instead */
    smrf_field_type_t type;
    size_t offset;
    const char *help;
    const char *fallback; /* the default, as text. With none a number is NaN and the rest are 0 */
    double min, max;
    const char *const *choices; /* ends with NULL; letter case does not matter */
} smrf_field_t;

/* Gives every field of the table its default. */
void smrf_fields_init(void *target, const smrf_field_t *table);

/* NULL where the table has no such field. */
const smrf_field_t *smrf_fields_find(const smrf_field_t *table, const char *name);

/* Parses one value. The message names the field, the value and what would do. */
smrf_status_t smrf_field_set(void *target, smrf_error_t *error, const smrf_field_t *field,
                             const char *text);

/* Both of those. An unknown name is an error that lists the known ones. */
smrf_status_t smrf_fields_set(void *target, smrf_error_t *error, const smrf_field_t *table,
                              const char *name, const char *text);

/* Appends what the field takes, such as "one of fast, sgm" or "a number from 0 to 100". */
void smrf_field_describe(smrf_buffer_t *out, const smrf_field_t *field);

/* Appends the field's value, as smrf_field_set reads it. Nothing for a number that is not set. */
void smrf_field_format(smrf_buffer_t *out, const smrf_field_t *field, const void *source);

/* Letters, digits, '.', '_' and '-', starting with a letter or digit: safe in a path or a URL. */
bool smrf_name_is_valid(const char *name);

/* The same as an error. kind is what would have the name, such as "camera". */
smrf_status_t smrf_name_check(smrf_error_t *error, const char *kind, const char *name);

#endif
