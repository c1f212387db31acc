#include "core/label/net/scene.h"

#include "core/label/net/resample.h"

#include <string.h>

bool smrf_scene_allocate(smrf_scene_t *scene, smrf_arena_t *arena, int width, int height)
{
    *scene = (smrf_scene_t){.width = width, .height = height};
    scene->luma = smrf_arena_map_u8(arena, 2 * width, 2 * height);
    for (int k = 0; k < 2; k++)
        scene->chroma[k] = smrf_arena_map_u8(arena, width, height);
    return !arena->failed;
}

bool smrf_scene_resample(smrf_scene_t *scene, const smrf_frame_t *frame)
{
    if (!smrf_resample(scene->luma, frame->context, frame->grey[0]) ||
        !smrf_resample(scene->chroma[0], frame->context, frame->luv[1]) ||
        !smrf_resample(scene->chroma[1], frame->context, frame->luv[2]))
        return false;
    scene->levels = smrf_scene_levels(scene);
    return true;
}

void smrf_scene_aim(smrf_scene_t *scene, const smrf_frame_t *frame, const smrf_camera_t *camera,
                    float pitch)
{
    const float zoom = (float)scene->height / (float)frame->height;
    scene->focal_y = (float)camera->fy * zoom;
    scene->horizon_y = ((float)camera->cy + 0.5f) * zoom - 0.5f + pitch * scene->focal_y;
}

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

int *smrf_centres_in(smrf_arena_t *arena, int count, int parts)
{
    int *centres = SMRF_NEW(arena, int, parts);
    for (int i = 0; centres && i < parts; i++)
        centres[i] = smrf_centre_in(count, i, parts);
    return centres;
}
