/* What the subcommands share: flags from field tables, help, and the way they fail. */
#ifndef SMRF_CLIENTS_CLI_COMMON_FLAGS_H
#define SMRF_CLIENTS_CLI_COMMON_FLAGS_H

#include "host/machine.h"
#include "proto/api/fields.h"

enum {
    SMRF_EXIT_FAILURE = 1,
    SMRF_EXIT_USAGE = 2
};

/* A subcommand. argv[0] is its name, and it returns the exit status. */
typedef int smrf_command_fn(int argc, char **argv);

typedef struct {
    const smrf_field_t *table;
    void *target;
} smrf_flag_group_t;

typedef struct {
    const char *usage; /* what follows "Usage: ", with a few lines on what the command does */
    smrf_flag_group_t groups[8]; /* where two have a flag of one name, the first has it */
    int min_arguments, max_arguments;
} smrf_flags_t;

/* Gives the targets their defaults, then reads --name value, --name=value and, for a bool, --name;
 * -o stands for --out. Text given again goes to the fields NAME2, NAME3 and so on; a field
 * with no help is not listed. Moves the other arguments to argv[0] on, and returns their number.
 * Exits after --help, and with a message after a mistake. */
int smrf_flags_parse(const smrf_flags_t *flags, int argc, char **argv);

/* Prints the error on stderr and returns SMRF_EXIT_FAILURE. */
int smrf_cli_fail(const smrf_error_t *error);

/* Prints a line on stderr, above any progress bar, with control characters made harmless. */
void smrf_cli_say(const char *format, ...) __attribute__((format(printf, 1, 2)));

#endif
