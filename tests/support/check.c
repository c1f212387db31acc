#include "tests/support/check.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    MAX_CASES = 256
};

typedef enum {
    PASSED,
    FAILED,
    SKIPPED,
} outcome_t;

static struct {
    const char *name;
    void (*run)(void);
} cases[MAX_CASES];
static int case_count;
static const char *running;
static jmp_buf case_end;

void check_register(const char *name, void (*run)(void))
{
    if (case_count == MAX_CASES)
        abort();
    cases[case_count].name = name;
    cases[case_count++].run = run;
}

void check_fail(const char *file, int line, const char *format, ...)
{
    printf("%s:%d: %s failed: ", file, line, running);
    va_list arguments;
    va_start(arguments, format);
    vprintf(format, arguments);
    va_end(arguments);
    puts("");
    longjmp(case_end, FAILED);
}

int check_tiers(smrf_isa_t tiers[CHECK_MAX_TIERS])
{
    int count = 0;
    for (smrf_isa_t isa = SMRF_ISA_SSE2; isa <= SMRF_ISA_NEON; isa++)
        if (smrf_isa_choose(isa) == isa)
            tiers[count++] = isa;
    return count;
}

const char *check_data_path(const char *relative)
{
    static char path[4096];
    const char *given = getenv("SMRF_DATA");
    const char *root = given ? given : "../shared/data";
    if (access(root, R_OK) != 0) {
        CHECK_THAT(!getenv("CI"), "%s is missing", root);
        printf("%s skipped: %s is missing\n", running, root);
        longjmp(case_end, SKIPPED);
    }
    snprintf(path, sizeof path, "%s/%s", root, relative);
    return path;
}

static outcome_t run_case(void (*run)(void))
{
    switch (setjmp(case_end)) {
    case 0:
        run();
        return PASSED;
    case SKIPPED:
        return SKIPPED;
    default:
        return FAILED;
    }
}

int main(int argc, char **argv)
{
    setvbuf(stdout, NULL, _IOLBF, 0);
    int outcomes[3] = {0};
    for (int i = 0; i < case_count; i++) {
        running = cases[i].name;
        if (argc < 2 || strstr(running, argv[1]))
            outcomes[run_case(cases[i].run)]++;
    }
    const char *slash = strrchr(argv[0], '/');
    printf("%s: %d passed, %d failed, %d skipped\n", slash ? slash + 1 : argv[0], outcomes[PASSED],
           outcomes[FAILED], outcomes[SKIPPED]);
    return outcomes[FAILED] > 0 || outcomes[PASSED] + outcomes[SKIPPED] == 0;
}
