#include "proto/bytes/json.h"
#include "proto/bytes/text.h"
#include "server/daemon/daemon.h"

#include <malloc.h>
#include <openssl/crypto.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define EXIT_USAGE 2

static const char usage[] =
    "Usage: stereomrfd [--NAME VALUE]... [--check-config | --version | --help]\n\n"
    "Serves labels, disparity and beliefs for stereo pairs over HTTP. --check-config tries the\n"
    "settings, prints them and exits. Each flag, shown with its default, is also a line of the\n"
    "config file (data-dir = DIR) and a variable (STEREOMRF_DATA_DIR).\n\n";

/* Takes the flag out of the arguments. */
static bool take_switch(int *argc, char **argv, const char *flag)
{
    int kept = 1;
    for (int i = 1; i < *argc; i++)
        if (strcmp(argv[i], flag) != 0)
            argv[kept++] = argv[i];
    const bool found = kept < *argc;
    *argc = kept;
    return found;
}

static int print(smrf_buffer_t *text)
{
    const bool printed = !text->failed && fputs((const char *)text->data, stdout) >= 0;
    smrf_buffer_release(text);
    return printed ? EXIT_SUCCESS : EXIT_FAILURE;
}

static int fail(smrf_error_t *error, int exit_status)
{
    smrf_text_make_printable(error->detail);
    fprintf(stderr, "stereomrfd: %s\n", error->detail);
    return exit_status;
}

/* Bodies and replies are allocated on one thread and freed on another. One heap that keeps some
 * slack serves them without page faults; larger ones go straight back to the system. */
static void tune_allocator(void)
{
    mallopt(M_ARENA_MAX, 1);
    mallopt(M_MMAP_THRESHOLD, 8 << 20);
    mallopt(M_TRIM_THRESHOLD, 24 << 20);
}

int main(int argc, char **argv)
{
    /* libnats frees a part of OpenSSL's state, which OpenSSL would free again at exit. */
    OPENSSL_init_crypto(OPENSSL_INIT_NO_ATEXIT, NULL);

    smrf_json_watch_memory();

    smrf_buffer_t text = {0};
    if (take_switch(&argc, argv, "--help") || take_switch(&argc, argv, "-h")) {
        smrf_buffer_puts(&text, usage);
        smrf_settings_help(&text);
        return print(&text);
    }
    if (take_switch(&argc, argv, "--version")) {
        smrf_buffer_puts(&text, "stereomrfd " SMRF_VERSION "\n");
        return print(&text);
    }
    const bool only_check = take_switch(&argc, argv, "--check-config");

    static smrf_settings_t settings;
    smrf_error_t error;
    if (smrf_settings_load(&settings, &error, argc - 1, (const char *const *)argv + 1) != SMRF_OK)
        return fail(&error, EXIT_USAGE);
    if (only_check) {
        if (smrf_server_check(&error, &settings) != SMRF_OK)
            return fail(&error, EXIT_FAILURE);
        smrf_settings_format(&text, &settings);
        return print(&text);
    }

    tune_allocator();
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    return smrf_server_run(&error, &settings) == SMRF_OK ? EXIT_SUCCESS
                                                         : fail(&error, EXIT_FAILURE);
}
