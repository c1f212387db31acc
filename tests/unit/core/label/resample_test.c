#include "core/base/random.h"
#include "core/label/net/resample.h"
#include "tests/support/check.h"

/* The share of output i that input k gives. */
static double overlap(int i, int to, int k, int from)
{
    const double ratio = (double)from / to, box = fmax(ratio, 1);
    const double start = fmin(fmax((i + 0.5) * ratio - box / 2, 0), from - box);
    return fmax(fmin(start + box, k + 1) - fmax(start, k), 0) / box;
}

static void check_means(smrf_map_u8_t to, smrf_map_u8_t from)
{
    for (int y = 0; y < to.height; y++) {
        for (int x = 0; x < to.width; x++) {
            double mean = 0;
            for (int v = 0; v < from.height; v++)
                for (int u = 0; u < from.width; u++)
                    mean += overlap(y, to.height, v, from.height) *
                            overlap(x, to.width, u, from.width) * SMRF_ROW(from, v)[u];
            CHECK_NEAR(SMRF_ROW(to, y)[x], mean, 2);
        }
    }
}

TEST(gives_box_means_on_every_tier)
{
    static const int sizes[][4] = {{67, 9, 33, 4}, {8, 8, 19, 8}, {70, 5, 3, 2},
                                   {40, 4, 20, 2}, {1, 1, 3, 2},  {35, 3, 35, 3}};
    smrf_isa_t tiers[CHECK_MAX_TIERS];
    smrf_random_t random = {1};
    for (int t = check_tiers(tiers) - 1; t >= 0; t--) {
        smrf_context_t *context = smrf_context_create(1, tiers[t]);
        for (int i = 0; i < 6; i++) {
            const smrf_map_u8_t from = smrf_arena_map_u8(&context->kept, sizes[i][0], sizes[i][1]);
            const smrf_map_u8_t to = smrf_arena_map_u8(&context->kept, sizes[i][2], sizes[i][3]);
            for (int k = 0; k < from.stride * from.height; k++)
                from.data[k] = (uint8_t)smrf_random_next(&random);
            CHECK(smrf_resample(to, context, from));
            check_means(to, from);
        }
        smrf_context_destroy(context);
    }
}
