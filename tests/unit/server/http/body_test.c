#include "core/base/numbers.h"
#include "server/http/internal.h"
#include "tests/support/check.h"

static const smrf_route_t upload = {.body = SMRF_BODY_LARGE, .place = SMRF_ON_WORKER};

TEST(a_body_leaves_the_tally_once_and_only_its_own_tally)
{
    static smrf_http_t http = {.arriving.until_ms = 250};
    static smrf_call_t calls[3];
    for (int i = 0; i < SMRF_COUNT(calls); i++) {
        calls[i].http = &http;
        calls[i].exchange.route = &upload;
        calls[i].stated_bytes = (size_t)100 << i;
    }
    smrf_body_expect(&calls[0]);
    smrf_body_expect(&calls[1]);
    CHECK(http.arriving.count[SMRF_ON_WORKER] == 2 && http.arriving.bytes == 300);

    smrf_body_end(&calls[0]);
    smrf_body_release(&calls[0], 0);
    CHECK(http.arriving.count[SMRF_ON_WORKER] == 1 && http.arriving.bytes == 200);

    http.arriving = (smrf_arriving_t){.until_ms = 500};
    smrf_body_expect(&calls[2]);
    smrf_body_release(&calls[1], 0);
    CHECK(http.arriving.count[SMRF_ON_WORKER] == 1 && http.arriving.bytes == 400);
}
