#include "clients/cli/common/flags.h"

#include "core/base/numbers.h"
#include "proto/bytes/text.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define HELP_INDENT 24
#define HELP_WIDTH 100

void smrf_cli_say(const char *format, ...)
{
    char line[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    smrf_text_make_printable(line);
    fprintf(stderr, "%s%s\n", isatty(STDERR_FILENO) ? "\r\033[K" : "", line);
}

int smrf_cli_fail(const smrf_error_t *error)
{
    smrf_cli_say("stereomrf: %s", error->detail);
    return SMRF_EXIT_FAILURE;
}

static const smrf_field_t *find_flag(void **target, const smrf_flags_t *flags, const char *name)
{
    for (int i = 0; i < SMRF_COUNT(flags->groups) && flags->groups[i].table; i++) {
        const smrf_field_t *field = smrf_fields_find(flags->groups[i].table, name);
        *target = flags->groups[i].target;
        if (field)
            return field;
    }
    return NULL;
}

static void print_wrapped(smrf_bytes_t text, int column)
{
    for (bool first = true; text.size; first = false) {
        const smrf_bytes_t word = smrf_bytes_split(&text, ' ');
        if (column + (int)word.size >= HELP_WIDTH || (first && column >= HELP_INDENT)) {
            putchar('\n');
            column = 0;
        }
        column += printf("%*s%.*s", smrf_max(HELP_INDENT - column, 1), "", (int)word.size,
                         (const char *)word.data);
    }
    putchar('\n');
}

static void print_flag(const smrf_field_t *field)
{
    static const char *const values[] = {
        [SMRF_FIELD_BOOL] = "",        [SMRF_FIELD_INT] = " N",    [SMRF_FIELD_NUMBER] = " X",
        [SMRF_FIELD_CHOICE] = " WORD", [SMRF_FIELD_SET] = " LIST", [SMRF_FIELD_NAME] = " NAME",
        [SMRF_FIELD_TEXT] = " ...",
    };
    int column = printf(strcmp(field->name, "out") == 0 ? "  -o, --" : "  --");
    for (const char *c = field->name; *c; c++)
        column += printf("%c", *c == '_' ? '-' : *c);
    column += printf("%s", values[field->type]);

    smrf_buffer_t text = {0};
    smrf_buffer_puts(&text, field->help);
    if (field->choices) {
        smrf_buffer_puts(&text, "; ");
        smrf_field_describe(&text, field);
    }
    if (field->fallback && *field->fallback && field->type != SMRF_FIELD_BOOL)
        smrf_buffer_printf(&text, " [%s]", field->fallback);
    else if (field->fallback && strcmp(field->fallback, "true") == 0)
        smrf_buffer_puts(&text, " [on; add =false to turn it off]");
    print_wrapped(smrf_buffer_bytes(&text), column);
    smrf_buffer_release(&text);
}

static _Noreturn void show_help(const smrf_flags_t *flags)
{
    const smrf_bytes_t usage = smrf_bytes_trim(smrf_bytes_of(flags->usage));
    printf("Usage: %.*s\n\n", (int)usage.size, (const char *)usage.data);
    void *target = NULL;
    for (int i = 0; i < SMRF_COUNT(flags->groups) && flags->groups[i].table; i++)
        for (const smrf_field_t *field = flags->groups[i].table; field->name; field++)
            if (field->help && find_flag(&target, flags, field->name) == field)
                print_flag(field);
    exit(EXIT_SUCCESS);
}

/* Returns the number of words that the flag takes up, or 0 after a mistake. */
static int read_flag(smrf_error_t *error, const smrf_flags_t *flags, const char *word,
                     const char *next)
{
    const char *equals = strchr(word, '=');
    char name[64] = "";
    if (strcmp(word, "-o") == 0)
        snprintf(name, sizeof name, "out");
    else if (word[1] == '-')
        snprintf(name, sizeof name, "%.*s", (int)strcspn(word + 2, "="), word + 2);
    void *target = NULL;
    const smrf_field_t *field = find_flag(&target, flags, name);
    if (!field) {
        smrf_error_set(error, SMRF_MALFORMED, "unknown_option", "there is no flag %s", word);
        return 0;
    }
    /* A flag that may be repeated has further rows, such as calib2 and calib3. */
    const char *first = field->name;
    for (int nth = 2;
         field->type == SMRF_FIELD_TEXT && !field->fallback && ((char *)target)[field->offset];
         nth++) {
        snprintf(name, sizeof name, "%s%d", first, nth);
        field = find_flag(&target, flags, name);
        if (!field) {
            smrf_error_set(error, SMRF_MALFORMED, "bad_option", "%s is given too often", word);
            return 0;
        }
    }
    const bool alone = equals || field->type == SMRF_FIELD_BOOL;
    const char *value = equals ? equals + 1 : alone ? "true" : next;
    if (!value || (!alone && strncmp(value, "--", 2) == 0)) {
        smrf_error_set(error, SMRF_MALFORMED, "bad_option", "%s needs a value", word);
        return 0;
    }
    return smrf_field_set(target, error, field, value) != SMRF_OK ? 0 : alone ? 1 : 2;
}

int smrf_flags_parse(const smrf_flags_t *flags, int argc, char **argv)
{
    for (int i = 0; i < SMRF_COUNT(flags->groups) && flags->groups[i].table; i++)
        smrf_fields_init(flags->groups[i].target, flags->groups[i].table);
    const char *command = argv[0];
    int count = 0;
    bool ended = false;
    smrf_error_t error = {0};
    for (int i = 1, used = 1; i < argc && used; i += used) {
        used = 1;
        if (ended || argv[i][0] != '-' || !argv[i][1])
            argv[count++] = argv[i];
        else if (strcmp(argv[i], "--") == 0)
            ended = true;
        else if (strcmp(argv[i], "--help") == 0 || strcmp(argv[i], "-h") == 0)
            show_help(flags);
        else
            used = read_flag(&error, flags, argv[i], i + 1 < argc ? argv[i + 1] : NULL);
    }
    if (error.status == SMRF_OK && count >= flags->min_arguments && count <= flags->max_arguments)
        return count;
    if (error.status != SMRF_OK)
        smrf_cli_fail(&error);
    else
        smrf_cli_say("Usage: %.*s", (int)strcspn(flags->usage, "\n"), flags->usage);
    smrf_cli_say("See stereomrf %s --help.", command);
    exit(SMRF_EXIT_USAGE);
}
