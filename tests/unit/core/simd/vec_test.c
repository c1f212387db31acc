#include "core/base/random.h"
#include "tests/support/check.h"
#include "tests/unit/core/simd/primitives_kernel.h"

TEST(every_primitive_matches_its_definition_on_every_tier)
{
    static const uint8_t extremes[] = {0, 1, 127, 128, 254, 255};
    smrf_isa_t tiers[CHECK_MAX_TIERS];
    const int count = check_tiers(tiers);
    smrf_random_t random = {1};
    for (int trial = 0; trial < 200; trial++) {
        uint8_t bytes[1024];
        for (size_t i = 0; i < sizeof bytes; i++)
            bytes[i] = trial % 2 ? extremes[smrf_random_below(&random, sizeof extremes)]
                                 : (uint8_t)smrf_random_next(&random);
        for (int tier = 0; tier < count; tier++)
            primitives(tiers[tier])->check(bytes);
    }
}
