#include "core/camera/stacked.h"

#include "core/base/numbers.h"

#include <string.h>

enum {
    TILE = 32 /* elements a side, so that reading down columns stays in the cache */
};

/* Elements of any size. Strides are in bytes. */
typedef struct {
    void *data;
    int width, height;
    ptrdiff_t stride, size;
} grid_t;

#define GRID(map)                                                                                  \
    ((grid_t){(map).data, (map).width, (map).height, (map).stride * (ptrdiff_t)sizeof *(map).data, \
              sizeof *(map).data})

static grid_t upside_down_if(bool flip, grid_t grid)
{
    if (flip && grid.data) {
        grid.data = (uint8_t *)grid.data + (grid.height - 1) * grid.stride;
        grid.stride = -grid.stride;
    }
    return grid;
}

static inline void transpose_sized(grid_t to, grid_t from, size_t size)
{
    for (int top = 0; top < from.height; top += TILE) {
        const int end = smrf_min(top + TILE, from.height);
        for (ptrdiff_t x = 0; x < from.width; x++)
            for (ptrdiff_t y = top; y < end; y++)
                memcpy((uint8_t *)to.data + x * to.stride + y * from.size,
                       (const uint8_t *)from.data + y * from.stride + x * from.size, size);
    }
}

/* Does nothing where either has no data. A constant size makes each copy one instruction. */
static void transpose(grid_t to, grid_t from)
{
    if (!to.data || !from.data)
        return;
    if (from.size == 1)
        transpose_sized(to, from, 1);
    else if (from.size == 3)
        transpose_sized(to, from, 3);
    else
        transpose_sized(to, from, sizeof(float));
}

static void rotate(grid_t to, grid_t upright, smrf_layout_t layout)
{
    transpose(to, upside_down_if(layout == SMRF_LAYOUT_ABOVE, upright));
}

static void rotate_back(grid_t upright, grid_t from, smrf_layout_t layout)
{
    transpose(upside_down_if(layout == SMRF_LAYOUT_ABOVE, upright), from);
}

smrf_map_u8_t smrf_rotate_grey(smrf_arena_t *arena, const smrf_map_u8_t *grey, smrf_layout_t layout)
{
    const smrf_map_u8_t rotated = smrf_arena_map_u8(arena, grey->height, grey->width);
    rotate(GRID(rotated), GRID(*grey), layout);
    return rotated;
}

static smrf_image_t rotate_image(smrf_arena_t *arena, smrf_image_t image, smrf_layout_t layout)
{
    const smrf_map_u8_t bytes =
        smrf_arena_map_u8(arena, image.height * image.channels, image.width);
    rotate(GRID(bytes),
           (grid_t){image.data, image.width, image.height, image.stride, image.channels}, layout);
    return (smrf_image_t){bytes.data, image.height, image.width, image.channels, bytes.stride};
}

smrf_status_t smrf_rotate_frame(smrf_frame_t *frame, smrf_map_f32_t *disparity)
{
    smrf_arena_t *kept = &frame->context->kept;
    const smrf_layout_t layout = frame->result->layout;
    frame->left = rotate_image(kept, frame->left, layout);
    frame->right = rotate_image(kept, frame->right, layout);
    frame->width = frame->left.width;
    frame->height = frame->left.height;
    if (disparity->data) {
        const smrf_map_f32_t upright = *disparity;
        *disparity = smrf_arena_map_f32(kept, frame->width, frame->height);
        rotate(GRID(*disparity), GRID(upright), layout);
    }
    const smrf_camera_t c = frame->camera;
    const double cx = layout == SMRF_LAYOUT_BELOW ? c.cy : frame->width - 1 - c.cy;
    frame->camera = (smrf_camera_t){c.fy, c.fx, cx, c.cx, c.baseline_m, c.doffs};
    return kept->failed ? smrf_fail_memory(frame->error) : SMRF_OK;
}

smrf_status_t smrf_rotate_maps_back(smrf_frame_t *frame)
{
    smrf_arena_t *kept = &frame->context->kept;
    smrf_result_t *result = frame->result;
    const smrf_map_f32_t disparity = result->disparity;
    const smrf_map_u8_t confidence = result->confidence;
    if (disparity.data) {
        result->disparity = smrf_arena_map_f32(kept, frame->width, frame->height);
        rotate_back(GRID(result->disparity), GRID(disparity), result->layout);
    }
    if (confidence.data) {
        result->confidence = smrf_arena_map_u8(kept, frame->width, frame->height);
        rotate_back(GRID(result->confidence), GRID(confidence), result->layout);
    }
    return kept->failed ? smrf_fail_memory(frame->error) : SMRF_OK;
}
