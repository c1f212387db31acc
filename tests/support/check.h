/* Unit tests. Each tests/unit/.../NAME_test.c is a program of TEST(name) { CHECK(...); } cases.
 * It needs only libc, so that the core's tests also run cross-compiled. Arguments choose cases. */
#ifndef SMRF_TESTS_CHECK_H
#define SMRF_TESTS_CHECK_H

#include "core/stereomrf.h"

#include <math.h>

void check_register(const char *name, void (*run)(void));
_Noreturn void check_fail(const char *file, int line, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

#define CHECK_MAX_TIERS 4

/* Fills tiers with the instruction sets that this processor has, and returns their number. */
int check_tiers(smrf_isa_t tiers[CHECK_MAX_TIERS]);

/* The path of a file under the shared data folder (SMRF_DATA, else ../shared/data), valid until
 * the next call. Where the folder is missing the case is skipped, or under CI fails. */
const char *check_data_path(const char *relative);

#define TEST(name)                                                                                 \
    static void name(void);                                                                        \
    __attribute__((constructor)) static void register_##name(void)                                 \
    {                                                                                              \
        check_register(#name, name);                                                               \
    }                                                                                              \
    static void name(void)

/* A failed check ends its case. */
#define CHECK_THAT(condition, ...)                                                                 \
    ((condition) ? (void)0 : check_fail(__FILE__, __LINE__, __VA_ARGS__))
#define CHECK(condition) CHECK_THAT(condition, "%s", #condition)
#define CHECK_EQUAL(actual, expected)                                                              \
    check_near((double)(actual), (double)(expected), 0, #actual, __FILE__, __LINE__)
#define CHECK_NEAR(actual, expected, tolerance)                                                    \
    check_near((double)(actual), (double)(expected), tolerance, #actual, __FILE__, __LINE__)

static inline void check_near(double actual, double expected, double tolerance, const char *text,
                              const char *file, int line)
{
    if (!(fabs(actual - expected) <= tolerance))
        check_fail(file, line, "%s is %.9g, not %.9g (within %g)", text, actual, expected,
                   tolerance);
}

#endif
