/* Disparity, and what it means in metres. */
#include "proto/artifacts/encoders.h"
#include "proto/image/write.h"

#include <math.h>
#include <string.h>

#define KITTI_SCALE 256
#define FARTHEST_M 255
#define VERTEX_BYTES 15 /* three floats and three bytes */

static bool fits(const smrf_map_f32_t *disparity, int scale)
{
    const float limit = (float)UINT16_MAX / (float)scale;
    const int whole = disparity->width & ~15; /* a count that the compiler vectorises at -O2 */
    int over = 0;
    for (int y = 0; y < disparity->height && !over; y++) {
        const float *row = SMRF_ROW(*disparity, y);
        for (int x = 0; x < whole; x++)
            over |= row[x] > limit;
        for (int x = whole; x < disparity->width; x++)
            over |= row[x] > limit;
    }
    return !over;
}

int smrf_disparity_scale(const smrf_map_f32_t *disparity)
{
    int scale = KITTI_SCALE;
    while (scale > 1 && !fits(disparity, scale))
        scale /= 2;
    return scale;
}

smrf_status_t smrf_encode_disparity_png(const smrf_encoding_t *encoding)
{
    if (!fits(&encoding->result->disparity, KITTI_SCALE))
        return smrf_fail(encoding->error, SMRF_UNUSABLE, "disparity_overflow",
                         "this pair has disparities of 256 pixels or more, which disparity.png "
                         "(16 bits, x256) cannot hold; ask for disparity.pfm");
    smrf_png_write_scaled(encoding->out, encoding->result->disparity, KITTI_SCALE);
    return SMRF_OK;
}

smrf_status_t smrf_encode_disparity_pfm(const smrf_encoding_t *encoding)
{
    smrf_pfm_write(encoding->out, encoding->result->disparity);
    return SMRF_OK;
}

/* In the scratch arena; 0 where unknown or too far. */
static smrf_map_f32_t make_depth(const smrf_encoding_t *encoding)
{
    const smrf_result_t *result = encoding->result;
    const smrf_map_f32_t depth =
        smrf_arena_map_f32(encoding->scratch, result->width, result->height);
    const float product = (float)(result->camera.fx * result->camera.baseline_m);
    const float doffs = (float)result->camera.doffs, least = product / FARTHEST_M;
    for (int y = 0; y < depth.height && depth.data; y++) {
        const float *disparity = SMRF_ROW(result->disparity, y);
        float *row = SMRF_ROW(depth, y);
        for (int x = 0; x < depth.width; x++) {
            const float shift = disparity[x] + doffs;
            row[x] = disparity[x] > 0 && shift >= least ? product / shift : 0;
        }
    }
    return depth;
}

smrf_status_t smrf_encode_depth(const smrf_encoding_t *encoding)
{
    const smrf_map_f32_t depth = make_depth(encoding);
    if (!depth.data)
        return smrf_fail_memory(encoding->error);
    smrf_png_write_scaled(encoding->out, depth, KITTI_SCALE);
    return SMRF_OK;
}

static void put_vertex(uint8_t *to, const smrf_encoding_t *encoding, int x, int y, float z)
{
    const smrf_camera_t *camera = &encoding->result->camera;
    smrf_point_t at = {x, y};
    if (encoding->result->was_raw)
        at = smrf_rectifier_point(encoding->workspace->camera.rectifier, 0, at);
    const float position[3] = {(float)((at.x - camera->cx) * z / camera->fx),
                               (float)((at.y - camera->cy) * z / camera->fy), z};
    memcpy(to, position, sizeof position);
    const smrf_image_t *left = &encoding->answer->left;
    for (int c = 0; c < 3; c++)
        to[sizeof position + (size_t)c] = SMRF_ROW(*left, y)[left->channels == 3 ? 3 * x + c : x];
}

smrf_status_t smrf_encode_cloud(const smrf_encoding_t *encoding)
{
    const smrf_map_f32_t depth = make_depth(encoding);
    if (!depth.data)
        return smrf_fail_memory(encoding->error);
    size_t count = 0;
    for (int y = 0; y < depth.height; y++)
        for (int x = 0; x < depth.width; x++)
            count += SMRF_ROW(depth, y)[x] > 0;
    smrf_buffer_printf(encoding->out,
                       "ply\nformat binary_little_endian 1.0\n"
                       "comment metres from the left camera: x right, y down, z forward\n"
                       "element vertex %zu\nproperty float x\nproperty float y\nproperty float z\n"
                       "property uchar red\nproperty uchar green\nproperty uchar blue\n"
                       "end_header\n",
                       count);
    uint8_t *to = smrf_buffer_reserve(encoding->out, count * VERTEX_BYTES);
    if (!to)
        return smrf_fail_memory(encoding->error);
    for (int y = 0; y < depth.height; y++)
        for (int x = 0; x < depth.width; x++)
            if (SMRF_ROW(depth, y)[x] > 0) {
                put_vertex(to, encoding, x, y, SMRF_ROW(depth, y)[x]);
                to += VERTEX_BYTES;
            }
    encoding->out->size += count * VERTEX_BYTES;
    return SMRF_OK;
}
