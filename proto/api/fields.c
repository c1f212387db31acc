#include "proto/api/fields.h"

#include "proto/bytes/limits.h"

#include <assert.h>
#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char *const truths[] = {"false", "true", "no", "yes", "off", "on", "0", "1", NULL};

bool smrf_name_is_valid(const char *name)
{
    size_t size = 0;
    while (isalnum((unsigned char)name[size]) || (size && name[size] && strchr("._-", name[size])))
        size++;
    return size > 0 && size <= SMRF_MAX_NAME && !name[size];
}

smrf_status_t smrf_name_check(smrf_error_t *error, const char *kind, const char *name)
{
    if (smrf_name_is_valid(name))
        return SMRF_OK;
    return smrf_fail(error, SMRF_MALFORMED, "bad_name",
                     "a %s's name is up to %d letters, digits, '.', '_' and '-', and starts "
                     "with a letter or digit; \"%.80s\" is not",
                     kind, SMRF_MAX_NAME, name);
}

static int find_choice(const char *const *choices, smrf_bytes_t word)
{
    for (int i = 0; choices[i]; i++)
        if (smrf_bytes_are(smrf_bytes_trim(word), choices[i]))
            return i;
    return -1;
}

static bool parse_set(unsigned *set, const char *const *choices, smrf_bytes_t rest)
{
    unsigned found = 0;
    do {
        const int choice = find_choice(choices, smrf_bytes_split(&rest, ','));
        if (choice < 0)
            return false;
        found |= 1u << choice;
    } while (rest.size);
    *set = found;
    return true;
}

static bool parse_number(void *member, const smrf_field_t *field, const char *text)
{
    char *end = NULL;
    const double value = strtod(text, &end);
    if (end == text || smrf_bytes_trim(smrf_bytes_of(end)).size ||
        !(value >= field->min && value <= field->max))
        return false;
    if (field->type == SMRF_FIELD_NUMBER)
        *(double *)member = value;
    else if (value == floor(value))
        *(int *)member = (int)value;
    else
        return false;
    return true;
}

static bool parse(void *member, const smrf_field_t *field, const char *text)
{
    switch (field->type) {
    case SMRF_FIELD_BOOL: {
        const int truth = find_choice(truths, smrf_bytes_of(text));
        if (truth >= 0)
            *(bool *)member = truth % 2;
        return truth >= 0;
    }
    case SMRF_FIELD_CHOICE: {
        const int choice = find_choice(field->choices, smrf_bytes_of(text));
        if (choice >= 0)
            *(int *)member = choice;
        return choice >= 0;
    }
    case SMRF_FIELD_SET:
        return parse_set(member, field->choices, smrf_bytes_of(text));
    case SMRF_FIELD_NAME:
        return smrf_name_is_valid(text) && memcpy(member, text, strlen(text) + 1);
    case SMRF_FIELD_TEXT:
        return strlen(text) <= (size_t)field->max && memcpy(member, text, strlen(text) + 1);
    default:
        return parse_number(member, field, text);
    }
}

void smrf_fields_init(void *target, const smrf_field_t *table)
{
    for (const smrf_field_t *field = table; field->name; field++) {
        void *member = (char *)target + field->offset;
        if (field->fallback) {
            const bool valid = parse(member, field, field->fallback);
            assert(valid);
            (void)valid;
        } else if (field->type == SMRF_FIELD_NUMBER) {
            *(double *)member = NAN;
        } else if (field->type == SMRF_FIELD_INT || field->choices) {
            *(int *)member = 0;
        } else {
            *(char *)member = 0;
        }
    }
}

const smrf_field_t *smrf_fields_find(const smrf_field_t *table, const char *name)
{
    for (const smrf_field_t *field = table; field->name; field++) {
        size_t i = 0;
        while (name[i] && (name[i] == '-' ? '_' : name[i]) == field->name[i])
            i++;
        if (!name[i] && !field->name[i])
            return field;
    }
    return NULL;
}

static void list_choices(smrf_buffer_t *out, const char *const *choices, unsigned set,
                         const char *separator)
{
    const char *before = "";
    for (int i = 0; choices[i]; i++)
        if (set >> i & 1) {
            smrf_buffer_printf(out, "%s%s", before, choices[i]);
            before = separator;
        }
}

void smrf_field_describe(smrf_buffer_t *out, const smrf_field_t *field)
{
    switch (field->type) {
    case SMRF_FIELD_BOOL:
        smrf_buffer_puts(out, "true or false");
        break;
    case SMRF_FIELD_INT:
        smrf_buffer_printf(out, "a whole number from %.0f to %.0f", field->min, field->max);
        break;
    case SMRF_FIELD_NUMBER:
        smrf_buffer_printf(out, "a number from %.10g to %.10g", field->min, field->max);
        break;
    case SMRF_FIELD_CHOICE:
    case SMRF_FIELD_SET:
        smrf_buffer_puts(out,
                         field->type == SMRF_FIELD_SET ? "a comma-separated list of " : "one of ");
        list_choices(out, field->choices, ~0u, ", ");
        break;
    case SMRF_FIELD_NAME:
        smrf_buffer_printf(out, "a name of up to %d letters, digits, '.', '_' and '-'",
                           SMRF_MAX_NAME);
        break;
    case SMRF_FIELD_TEXT:
        smrf_buffer_printf(out, "text of up to %.0f bytes", field->max);
        break;
    }
}

smrf_status_t smrf_field_set(void *target, smrf_error_t *error, const smrf_field_t *field,
                             const char *text)
{
    if (parse((char *)target + field->offset, field, text))
        return SMRF_OK;
    smrf_buffer_t takes = {0};
    smrf_field_describe(&takes, field);
    smrf_error_set(error, SMRF_MALFORMED, "bad_option", "%s is \"%.80s\"; it must be %s",
                   field->name, text, takes.failed ? "valid" : (char *)takes.data);
    smrf_buffer_release(&takes);
    return SMRF_MALFORMED;
}

smrf_status_t smrf_fields_set(void *target, smrf_error_t *error, const smrf_field_t *table,
                              const char *name, const char *text)
{
    const smrf_field_t *found = smrf_fields_find(table, name);
    if (found)
        return smrf_field_set(target, error, found, text);
    smrf_error_set(error, SMRF_MALFORMED, "unknown_option",
                   "there is no option \"%.80s\"; the options are:", name);
    for (const smrf_field_t *field = table; field->name; field++)
        smrf_error_set(error, SMRF_MALFORMED, error->code, "%s%s %s", error->detail,
                       field == table ? "" : ",", field->name);
    return SMRF_MALFORMED;
}

/* Text that reads back exactly, with no '+', which a query string takes for a space. */
static void format_number(smrf_buffer_t *out, double value)
{
    char text[32];
    snprintf(text, sizeof text, "%.15g", value);
    if (strtod(text, NULL) != value)
        snprintf(text, sizeof text, "%.17g", value);
    for (const char *c = text; *c; c++)
        smrf_buffer_append(out, c, *c != '+');
}

void smrf_field_format(smrf_buffer_t *out, const smrf_field_t *field, const void *source)
{
    const void *member = (const char *)source + field->offset;
    switch (field->type) {
    case SMRF_FIELD_BOOL:
        smrf_buffer_puts(out, truths[*(const bool *)member]);
        break;
    case SMRF_FIELD_INT:
        smrf_buffer_printf(out, "%d", *(const int *)member);
        break;
    case SMRF_FIELD_NUMBER:
        if (!isnan(*(const double *)member))
            format_number(out, *(const double *)member);
        break;
    case SMRF_FIELD_CHOICE:
        smrf_buffer_puts(out, field->choices[*(const int *)member]);
        break;
    case SMRF_FIELD_SET:
        list_choices(out, field->choices, *(const unsigned *)member, ",");
        break;
    case SMRF_FIELD_NAME:
    case SMRF_FIELD_TEXT:
        smrf_buffer_puts(out, member);
        break;
    }
}
