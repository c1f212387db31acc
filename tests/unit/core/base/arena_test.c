#include "core/base/arena.h"
#include "tests/support/check.h"

TEST(the_same_work_again_takes_no_new_memory)
{
    smrf_arena_t arena = {0};
    size_t settled = 0;
    for (int frame = 0; frame < 4; frame++) {
        for (size_t bytes = 1; bytes < 9000000; bytes = 3 * bytes + 1) {
            uint8_t *memory = smrf_arena_alloc(&arena, bytes, 1);
            CHECK(memory && (uintptr_t)memory % SMRF_ALIGN == 0);
            memory[0] = memory[bytes - 1] = 1;
        }
        if (frame > 0)
            CHECK_EQUAL(smrf_arena_bytes(&arena), settled);
        smrf_arena_reset(&arena);
        settled = smrf_arena_bytes(&arena);
    }
    smrf_arena_release(&arena);
    CHECK_EQUAL(smrf_arena_bytes(&arena), 0);
}

TEST(a_size_that_overflows_fails_until_the_next_reset)
{
    smrf_arena_t arena = {0};
    CHECK(!smrf_arena_alloc(&arena, SIZE_MAX / 2, 4));
    CHECK(smrf_arena_alloc(&arena, 1, 1) && arena.failed);
    smrf_arena_reset(&arena);
    CHECK(!arena.failed);
    smrf_arena_release(&arena);
}
