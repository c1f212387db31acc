#include "core/select/ranking.h"

#include "core/base/random.h"
#include "tests/support/check.h"

#include <string.h>

enum {
    MOST = 6000, /* more than the shortlist holds */
    BYTES = SMRF_APPEARANCE_BYTES + 2 * sizeof "..people",
};

static smrf_candidate_t frames[MOST];
static uint8_t descriptors[MOST][BYTES];
static smrf_ranked_t order[MOST];

static void put_class(uint8_t *at, const char *name, float share)
{
    const int units = (int)(share * UINT16_MAX);
    at[0] = (uint8_t)units;
    at[1] = (uint8_t)(units >> 8);
    memcpy(at + 2, name, sizeof "people");
}

/* Frames of one scene look nearly alike, and any two scenes are unrelated. */
static void make_frame(int index, int scene, float uncertainty, float people)
{
    smrf_random_t looks = {(uint64_t)scene}, noise = {(uint64_t)index << 32};
    uint8_t *descriptor = descriptors[index];
    for (int i = 0; i < SMRF_APPEARANCE_BYTES; i++)
        descriptor[i] =
            (uint8_t)(50 + smrf_random_below(&looks, 60) + smrf_random_below(&noise, 2));
    put_class(descriptor + SMRF_APPEARANCE_BYTES, "ground", 1 - people);
    put_class(descriptor + SMRF_APPEARANCE_BYTES + sizeof "..people", "people", people);
    frames[index] =
        (smrf_candidate_t){index, uncertainty, .descriptor = descriptor, .descriptor_size = BYTES};
}

/* The frames from count on are the approved ones. */
static void rank(int count, int approved)
{
    smrf_arena_t arena = {0};
    CHECK(smrf_rank_by_value(order, &arena, frames, count, frames + count, approved));
    smrf_arena_release(&arena);
    static bool seen[MOST];
    memset(seen, 0, sizeof seen);
    for (int i = 0; i < count; i++) {
        CHECK(order[i].number < count && !seen[order[i].number]);
        seen[order[i].number] = true;
    }
}

TEST(a_clip_longer_than_the_shortlist_gets_one_early_place)
{
    const int clip = 5000;
    for (int i = 0; i < MOST; i++)
        make_frame(i, i < clip ? -1 : i, i < clip ? 0.5f : 0.1f, 0);
    rank(MOST, 0);
    CHECK(order[0].number < clip);
    for (int i = 1; i < 100; i++)
        CHECK(order[i].number >= clip);
}

TEST(uncertainty_and_rare_classes_come_first_and_each_tenth_is_drawn)
{
    for (int i = 0; i < 40; i++)
        make_frame(i, i, i == 30 ? 0.4f : 0.1f, i == 20 ? 0.02f : 0);
    rank(40, 0);
    CHECK(order[0].number == 20 && order[0].reason == SMRF_REASON_RARE_CLASS);
    CHECK(order[1].number == 30 && order[1].reason == SMRF_REASON_UNCERTAIN);
    for (int i = 0; i < 40; i++)
        CHECK((order[i].reason == SMRF_REASON_RANDOM) == (i % 10 == 9));

    for (int i = 40; i < 50; i++)
        make_frame(i, i, -1, 0.5f);
    rank(40, 10);
    CHECK_EQUAL(order[0].number, 30);
}

TEST(a_common_scene_comes_before_a_freak_unless_it_is_approved)
{
    for (int i = 0; i < 21; i++)
        make_frame(i, i > 0, i > 0 ? 0.1f : 0.3f, 0);
    rank(20, 0);
    CHECK(order[0].number > 0 && order[1].number == 0);
    rank(20, 1);
    CHECK_EQUAL(order[0].number, 0);
}

TEST(frames_with_no_descriptor_are_told_apart_by_their_times)
{
    for (int i = 0; i < 9; i++)
        frames[i] = (smrf_candidate_t){i, 0.3f - 0.01f * (float)i, .vehicle = 7,
                                       .time_ns = (i / 3 * 600 + i) * (int64_t)100000000};
    rank(9, 0);
    CHECK(order[0].number == 0 && order[1].number == 3 && order[2].number == 6);
}

TEST(any_bytes_are_a_safe_descriptor)
{
    smrf_random_t random = {5};
    for (int i = 0; i < 300; i++) {
        for (int k = 0; k < BYTES; k++)
            descriptors[i][k] =
                (uint8_t)(smrf_random_below(&random, 5) ? smrf_random_next(&random) : 0);
        frames[i] =
            (smrf_candidate_t){i, (float)(i % 3 - 1), .descriptor = descriptors[i],
                               .descriptor_size = (size_t)smrf_random_below(&random, BYTES + 1)};
    }
    rank(250, 50);
}
