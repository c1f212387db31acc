#include "core/label/net/scene.h"

#include <string.h>

void smrf_map_mirror(smrf_map_u8_t to, smrf_map_u8_t from)
{
    for (int y = 0; y < from.height; y++) {
        const uint8_t *source = SMRF_ROW(from, y);
        uint8_t *row = SMRF_ROW(to, y);
        int left = 0, right = from.width;
        for (; right - left >= 16; left += 8, right -= 8) {
            uint64_t ends[2];
            memcpy(&ends[0], source + left, 8);
            memcpy(&ends[1], source + right - 8, 8);
            memcpy(row + left, &(uint64_t){__builtin_bswap64(ends[1])}, 8);
            memcpy(row + right - 8, &(uint64_t){__builtin_bswap64(ends[0])}, 8);
        }
        for (; left <= --right; left++) {
            const uint8_t kept = source[left];
            row[left] = source[right];
            row[right] = kept;
        }
    }
}

bool smrf_scene_mirror(smrf_scene_t *to, smrf_arena_t *arena, const smrf_scene_t *from)
{
    const ptrdiff_t width = from->width;
    *to = *from;
    to->luma = smrf_arena_map_u8(arena, from->luma.width, from->luma.height);
    for (int k = 0; k < 2; k++)
        to->chroma[k] = smrf_arena_map_u8(arena, from->width, from->height);
    to->piece_at = SMRF_NEW(arena, int32_t, width * from->height);
    to->pieces = SMRF_NEW(arena, smrf_piece_t, from->piece_count);
    if (arena->failed)
        return false;
    smrf_map_mirror(to->luma, from->luma);
    for (int k = 0; k < 2; k++)
        smrf_map_mirror(to->chroma[k], from->chroma[k]);
    for (ptrdiff_t y = 0; y < from->height; y++)
        for (ptrdiff_t x = 0; x < width; x++)
            to->piece_at[y * width + x] = from->piece_at[(y + 1) * width - 1 - x];
    for (int i = 0; i < from->piece_count; i++) {
        to->pieces[i] = from->pieces[i];
        to->pieces[i].x = (float)(width - 1) - from->pieces[i].x;
    }
    return true;
}
