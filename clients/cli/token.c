/* stereomrf token: changes the token file of a data folder. A running daemon sees it at once. */
#include "clients/cli/token.h"

#include "clients/cli/common/flags.h"
#include "host/settings.h"
#include "host/tokens.h"

#include <sodium.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

typedef struct {
    smrf_role_t role;
    smrf_setting_text_t data_dir, config;
} token_flags_t;

static const smrf_field_t token_fields[] = {
    {"role", SMRF_FIELD_CHOICE, offsetof(token_flags_t, role), "what a new token may do", "upload",
     .choices = smrf_role_names},
    {"data_dir", SMRF_FIELD_TEXT, offsetof(token_flags_t, data_dir),
     "the daemon's data folder; found as the daemon finds it if unset",
     .max = SMRF_SETTING_BYTES - 1},
    {"config", SMRF_FIELD_TEXT, offsetof(token_flags_t, config),
     "the daemon's config file, to take the data folder from", .max = SMRF_SETTING_BYTES - 1},
    {0},
};

static const char usage[] =
    "stereomrf token create NAME [--role ROLE] | revoke NAME | list\n\n"
    "create prints a new token, once. From the first one on, the daemon needs a token for all but\n"
    "health and its page. upload sends pairs and sees its own jobs; annotate also sees and\n"
    "corrects every job; admin also changes models and cameras.";

static smrf_status_t create(smrf_error_t *error, const char *data_dir, const char *name,
                            smrf_role_t role)
{
    char secret[SMRF_TOKEN_BYTES];
    smrf_token_generate(secret);
    const smrf_status_t status = smrf_tokens_add(error, data_dir, name, role, secret);
    if (status != SMRF_OK)
        return status;
    if (puts(secret) < 0 || fflush(stdout) != 0)
        return smrf_fail(error, SMRF_INTERNAL, "file_error",
                         "cannot print the token; revoke %s and make it again", name);
    smrf_cli_say("made %s (%s) for the daemon whose data is in %s; it is not shown again", name,
                 smrf_role_names[role], data_dir);
    return SMRF_OK;
}

static smrf_status_t list(smrf_error_t *error, const char *data_dir)
{
    smrf_tokens_t tokens;
    const smrf_status_t status = smrf_tokens_load(&tokens, error, data_dir);
    if (status == SMRF_NOT_FOUND)
        smrf_cli_say("no token was ever made in %s", data_dir);
    for (size_t i = 0; i < tokens.count; i++) {
        const time_t created = tokens.items[i].created;
        struct tm parts = {0};
        char day[32];
        gmtime_r(&created, &parts);
        strftime(day, sizeof day, "%Y-%m-%d", &parts);
        printf("%-24s %-8s %s\n", tokens.items[i].name, smrf_role_names[tokens.items[i].role], day);
    }
    smrf_tokens_release(&tokens);
    return status == SMRF_NOT_FOUND ? SMRF_OK : status;
}

int smrf_token_main(int argc, char **argv)
{
    token_flags_t given;
    const smrf_flags_t flags = {usage, {{token_fields, &given}}, 1, 2};
    const int count = smrf_flags_parse(&flags, argc, argv);
    smrf_setting_text_t data_dir;
    smrf_error_t error;
    smrf_status_t status = smrf_settings_data_dir(data_dir, &error, given.data_dir, given.config);
    if (status != SMRF_OK)
        return smrf_cli_fail(&error);

    if (sodium_init() < 0) {
        status = smrf_fail(&error, SMRF_INTERNAL, "cannot_start", "cannot start libsodium");
    } else if (count == 2 && strcmp(argv[0], "create") == 0) {
        status = create(&error, data_dir, argv[1], given.role);
    } else if (count == 2 && strcmp(argv[0], "revoke") == 0) {
        status = smrf_tokens_revoke(&error, data_dir, argv[1]);
    } else if (count == 1 && strcmp(argv[0], "list") == 0) {
        status = list(&error, data_dir);
    } else {
        smrf_cli_say("Usage: %.*s", (int)strcspn(usage, "\n"), usage);
        return SMRF_EXIT_USAGE;
    }
    return status == SMRF_OK ? 0 : smrf_cli_fail(&error);
}
