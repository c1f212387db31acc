#include "core/base/arena.h"

#include "core/base/numbers.h"

#include <string.h>
#include <sys/mman.h>

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
/* Code that leans on what earlier work left in memory then fails every time, and not by chance. */
#define SCRIBBLE(start, bytes) memset(start, 0xff, bytes)
#else
#define SCRIBBLE(start, bytes) ((void)0)
#define ASAN_POISON_MEMORY_REGION(start, bytes) ((void)0)
#define ASAN_UNPOISON_MEMORY_REGION(start, bytes) ((void)0)
#endif

#define GAP_BYTES ((size_t)SMRF_ALIGN)
#define HEADER_BYTES ((size_t)SMRF_ALIGN)

/* Blocks come straight from the kernel: malloc would keep freed ones in the process. */
struct smrf_block {
    smrf_block_t *next;
    size_t used, capacity; /* both count the header */
};

static smrf_block_t *block_create(smrf_block_t *next, size_t bytes)
{
    const size_t capacity = (HEADER_BYTES + bytes + SMRF_ARENA_BLOCK_BYTES - 1) /
                            SMRF_ARENA_BLOCK_BYTES * SMRF_ARENA_BLOCK_BYTES;
    smrf_block_t *block =
        mmap(NULL, capacity, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (block == MAP_FAILED)
        return NULL;
    madvise(block, capacity, MADV_HUGEPAGE);
    *block = (smrf_block_t){.next = next, .used = HEADER_BYTES, .capacity = capacity};
    ASAN_POISON_MEMORY_REGION((char *)block + HEADER_BYTES, capacity - HEADER_BYTES);
    return block;
}

void *smrf_arena_alloc(smrf_arena_t *arena, size_t count, size_t size)
{
    size_t bytes = 0;
    if (__builtin_mul_overflow(count, size, &bytes) || bytes > SIZE_MAX / 4 ||
        (arena->countdown && --*arena->countdown == 0)) {
        arena->failed = true;
        return NULL;
    }
    /* Readable slack on both sides, then a gap that ASan guards. */
    const size_t taken = (bytes + GAP_BYTES - 1) / GAP_BYTES * GAP_BYTES + 3 * GAP_BYTES;
    smrf_block_t *block = arena->blocks;
    while (block && block->capacity - block->used < taken)
        block = block->next;
    if (!block) {
        block = block_create(arena->blocks, taken);
        if (!block) {
            arena->failed = true;
            return NULL;
        }
        arena->blocks = block;
    }
    char *start = (char *)block + block->used;
    block->used += taken;
    arena->used += taken;
    arena->most_used = arena->used > arena->most_used ? arena->used : arena->most_used;
    ASAN_UNPOISON_MEMORY_REGION(start, bytes + 2 * GAP_BYTES);
    SCRIBBLE(start, bytes + 2 * GAP_BYTES);
    return start + GAP_BYTES;
}

void *smrf_arena_zero(smrf_arena_t *arena, size_t count, size_t size)
{
    void *memory = smrf_arena_alloc(arena, count, size);
    return memory ? memset(memory, 0, count * size) : NULL;
}

void *smrf_arena_copy(smrf_arena_t *arena, const void *items, ptrdiff_t count, size_t size)
{
    void *copy = items ? smrf_arena_alloc(arena, (size_t)count, size) : NULL;
    return copy ? memcpy(copy, items, (size_t)count * size) : NULL;
}

smrf_map_u8_t smrf_arena_map_u8(smrf_arena_t *arena, int width, int height)
{
    const ptrdiff_t stride = smrf_round_up(width, SMRF_ALIGN);
    return (smrf_map_u8_t){SMRF_NEW(arena, uint8_t, stride * height), width, height, stride};
}

smrf_map_u16_t smrf_arena_map_u16(smrf_arena_t *arena, int width, int height)
{
    const ptrdiff_t stride = smrf_round_up(width, SMRF_ALIGN);
    return (smrf_map_u16_t){SMRF_NEW(arena, uint16_t, stride * height), width, height, stride};
}

smrf_map_f32_t smrf_arena_map_f32(smrf_arena_t *arena, int width, int height)
{
    const ptrdiff_t stride = smrf_round_up(width, SMRF_ALIGN);
    return (smrf_map_f32_t){SMRF_NEW(arena, float, stride *height), width, height, stride};
}

void smrf_arena_reset(smrf_arena_t *arena)
{
    arena->failed = false;
    arena->used = 0;
    smrf_block_t *block = arena->blocks;
    if (block && block->next) {
        /* One block of the size that was used holds the same work again, and no more. */
        size_t used = 0;
        for (; block; block = block->next)
            used += block->used;
        smrf_arena_release(arena);
        arena->blocks = block_create(NULL, used);
    } else if (block) {
        ASAN_POISON_MEMORY_REGION((char *)block + HEADER_BYTES, block->used - HEADER_BYTES);
        block->used = HEADER_BYTES;
    }
}

void smrf_arena_release(smrf_arena_t *arena)
{
    while (arena->blocks) {
        smrf_block_t *block = arena->blocks;
        arena->blocks = block->next;
        ASAN_UNPOISON_MEMORY_REGION(block, block->capacity);
        munmap(block, block->capacity);
    }
    arena->failed = false;
    arena->used = 0;
}

size_t smrf_arena_bytes(const smrf_arena_t *arena)
{
    size_t bytes = 0;
    for (const smrf_block_t *block = arena->blocks; block; block = block->next)
        bytes += block->capacity;
    return bytes;
}
