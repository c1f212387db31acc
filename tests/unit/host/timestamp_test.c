#include "core/base/numbers.h"
#include "host/timestamp.h"
#include "tests/support/check.h"

#include <string.h>

TEST(times_are_read_as_people_write_them)
{
    static const char *const cases[][2] = {
        {"2026-05-01T12:00:00Z", "2026-05-01T12:00:00Z"},
        {"2026-05-01t12:00:00z", "2026-05-01T12:00:00Z"},
        {"2026-05-01 14:00:00.5+02:00", "2026-05-01T12:00:00.500Z"},
        {"2026-05-01T14:00:00 02:00", "2026-05-01T12:00:00Z"},
        {"2026-04-30T23:30:00-0530", "2026-05-01T05:00:00Z"},
        {"2024-02-29", "2024-02-29T00:00:00Z"},
        {"0", "1970-01-01T00:00:00Z"},
        {"1700000000.000001", "2023-11-14T22:13:20.000001Z"},
        {"1700000000.1234567891234", "2023-11-14T22:13:20.123456789Z"},
    };
    for (int i = 0; i < SMRF_COUNT(cases); i++) {
        int64_t ns;
        smrf_error_t error;
        char text[SMRF_TIMESTAMP_SIZE];
        CHECK_THAT(smrf_timestamp_parse(&ns, &error, "t", cases[i][0]) == SMRF_OK, "%s",
                   error.detail);
        smrf_timestamp_format(text, ns);
        CHECK_THAT(strcmp(text, cases[i][1]) == 0, "%s gave %s", cases[i][0], text);
    }
}

TEST(times_that_could_be_misread_are_refused)
{
    static const char *const cases[] = {
        "",
        "-1",
        "now",
        "1e9",
        "1700000000000",
        "99999999999999999999",
        "20260501T120000Z",
        "2026-05-01T12:00:00",
        "2026-05-01T12:00:00 ",
        "2026-02-30",
        "2026-05-01T25:00:00Z",
        "2026-05-01T12:00:00Zx",
        "2026-05-01T12:00:00+02:00:00",
        "1969-12-31",
        "01-05-26",
        "2026-05",
    };
    for (int i = 0; i < SMRF_COUNT(cases); i++) {
        int64_t ns;
        smrf_error_t error;
        CHECK_THAT(smrf_timestamp_parse(&ns, &error, "t", cases[i]) == SMRF_MALFORMED, "took %s",
                   cases[i]);
    }
}
