/* stereomrf: the command line. */
#include "clients/cli/common/flags.h"
#include "clients/cli/eval/eval.h"
#include "clients/cli/infer/infer.h"
#include "clients/cli/render.h"
#include "clients/cli/store.h"
#include "clients/cli/token.h"
#include "clients/cli/train.h"
#include "clients/cli/upload/upload.h"
#include "core/base/numbers.h"
#include "proto/bytes/json.h"

#include <stdio.h>
#include <string.h>

static const struct {
    const char *name;
    smrf_command_fn *run;
    const char *help;
} commands[] = {
    {"infer", smrf_infer_main, "labels and disparity for a pair, or for folders of pairs"},
    {"train", smrf_train_main, "learns a model from folders of labelled frames"},
    {"eval", smrf_eval_main, "scores labels and disparity against folders with the truth"},
    {"upload", smrf_upload_main, "follows a folder of pairs and sends each to a daemon as a job"},
    {"render", smrf_render_main, "draws streets with exact truth, as a folder to try things on"},
    {"store", smrf_store_main,
     "checks the daemon's jobs, backs them up, or moves them to a bucket"},
    {"token", smrf_token_main, "make, list and revoke the daemon's access tokens"},
};

static void show_usage(FILE *to)
{
    fputs("Usage: stereomrf COMMAND [ARGUMENTS]\n\n", to);
    for (int i = 0; i < SMRF_COUNT(commands); i++)
        fprintf(to, "  %-8s %s\n", commands[i].name, commands[i].help);
    fputs("\nEach command takes --help.\n", to);
}

int main(int argc, char **argv)
{
    smrf_json_watch_memory();
    const char *name = argc > 1 ? argv[1] : "";
    for (int i = 0; i < SMRF_COUNT(commands); i++)
        if (strcmp(name, commands[i].name) == 0)
            return commands[i].run(argc - 1, argv + 1);
    if (strcmp(name, "--version") == 0) {
        puts("stereomrf " SMRF_VERSION);
        return 0;
    }
    if (strcmp(name, "--help") == 0 || strcmp(name, "-h") == 0 || strcmp(name, "help") == 0) {
        show_usage(stdout);
        return 0;
    }
    if (*name)
        smrf_cli_say("stereomrf: there is no command \"%s\"", name);
    show_usage(stderr);
    return SMRF_EXIT_USAGE;
}
