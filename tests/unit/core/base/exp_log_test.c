#include "core/base/exp_log.h"
#include "tests/support/check.h"

TEST(exp_and_log_agree_with_libm)
{
    for (int i = -6000; i <= 6000; i++) {
        const float x = (float)i / 100, power = expf(x);
        CHECK_NEAR(smrf_exp(x) / exp((double)x), 1, 1e-6 + 1e-7 * fabs((double)x));
        CHECK_NEAR(smrf_log(power), log((double)power), 1e-6 + 1e-7 * fabs((double)x));
    }
    CHECK_EQUAL(smrf_exp(0), 1);
    CHECK_EQUAL(smrf_exp(-1e30f), smrf_exp(-60));
}
