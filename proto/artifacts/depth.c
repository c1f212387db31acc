/* What disparity means in metres, for the pixels that can be trusted. */
#include "core/base/numbers.h"
#include "proto/artifacts/encoders.h"

#include <math.h>
#include <string.h>

#define KITTI_SCALE 256
#define FARTHEST_M 255
#define VERTEX_BYTES 17 /* three floats and five bytes */

/* Metres; 0 where unknown, too far or too doubtful. */
static void find_depths(float *restrict depths, const smrf_encoding_t *encoding, int y)
{
    const smrf_result_t *result = encoding->result;
    const smrf_camera_t *camera = &result->camera;
    smrf_png_kernels(encoding->workspace->context->isa)
        ->invert(depths, SMRF_ROW(result->disparity, y), result->width,
                 (float)(camera->fx * camera->baseline_m), (float)camera->doffs, FARTHEST_M);
    const uint8_t *confidence = SMRF_ROW(result->confidence, y);
    const int least = (int)ceil(255 * encoding->answer->min_confidence);
    for (int x = 0; x < result->width; x++)
        depths[x] *= (float)(confidence[x] >= least);
}

static void fetch_depths(uint8_t *restrict row, const smrf_rows_t *rows, int y)
{
    float depths[SMRF_MAX_SIDE];
    find_depths(depths, rows->source, y);
    rows->kernels->quantise(row, depths, rows->width, KITTI_SCALE);
}

smrf_status_t smrf_encode_depth(const smrf_encoding_t *encoding)
{
    const smrf_result_t *result = encoding->result;
    return smrf_encode_png(encoding, (smrf_rows_t){result->width, result->height, 1, 16,
                                                   fetch_depths, .source = encoding});
}

typedef struct {
    const smrf_encoding_t *encoding;
    size_t *starts; /* the first vertex of each row, and the number of all */
    uint8_t *vertices;
} cloud_t;

static void count_vertices(void *argument, int y, int thread)
{
    (void)thread;
    const cloud_t *cloud = argument;
    float depths[SMRF_MAX_SIDE];
    find_depths(depths, cloud->encoding, y);
    size_t count = 0;
    for (int x = 0; x < cloud->encoding->result->width; x++)
        count += depths[x] > 0;
    cloud->starts[y + 1] = count;
}

static void put_vertices(void *argument, int y, int thread)
{
    (void)thread;
    const cloud_t *cloud = argument;
    const smrf_encoding_t *encoding = cloud->encoding;
    const smrf_camera_t camera = encoding->result->camera;
    const smrf_rectifier_t *rectifier =
        smrf_rectifier_used(encoding->workspace->camera.rectifier, encoding->result);
    const smrf_image_t left = encoding->answer->left;
    const double per_fx = 1 / camera.fx, per_fy = 1 / camera.fy;
    float depths[SMRF_MAX_SIDE];
    find_depths(depths, encoding, y);
    uint8_t *to = cloud->vertices + cloud->starts[y] * VERTEX_BYTES;
    const uint8_t *colour = SMRF_ROW(left, y);
    for (int x = 0; x < left.width; x++, colour += left.channels) {
        const float z = depths[x];
        if (z <= 0)
            continue;
        smrf_point_t at = {x, y};
        if (rectifier)
            at = smrf_rectifier_point(rectifier, 0, at);
        const float position[3] = {(float)((at.x - camera.cx) * z * per_fx),
                                   (float)((at.y - camera.cy) * z * per_fy), z};
        memcpy(to, position, sizeof position);
        to += sizeof position;
        *to++ = colour[0];
        *to++ = colour[left.channels / 2];
        *to++ = colour[left.channels - 1];
        *to++ = SMRF_ROW(encoding->result->labels, y)[x];
        *to++ = SMRF_ROW(encoding->result->confidence, y)[x];
    }
}

smrf_status_t smrf_encode_cloud(const smrf_encoding_t *encoding)
{
    const int height = encoding->result->height;
    smrf_pool_t *pool = encoding->workspace->context->pool;
    cloud_t cloud = {encoding, SMRF_ZERO(encoding->scratch, size_t, height + 1), NULL};
    if (!cloud.starts)
        return smrf_fail_memory(encoding->error);
    smrf_pool_run(pool, height, count_vertices, &cloud);
    for (int y = 0; y < height; y++)
        cloud.starts[y + 1] += cloud.starts[y];
    const size_t count = cloud.starts[height];
    smrf_buffer_printf(encoding->out,
                       "ply\nformat binary_little_endian 1.0\n"
                       "comment metres from the left camera: x right, y down, z forward\n"
                       "element vertex %zu\nproperty float x\nproperty float y\nproperty float z\n"
                       "property uchar red\nproperty uchar green\nproperty uchar blue\n"
                       "property uchar label\nproperty uchar confidence\n"
                       "end_header\n",
                       count);
    cloud.vertices = smrf_buffer_reserve(encoding->out, count * VERTEX_BYTES);
    if (!cloud.vertices)
        return smrf_fail_memory(encoding->error);
    smrf_pool_run(pool, height, put_vertices, &cloud);
    encoding->out->size += count * VERTEX_BYTES;
    return SMRF_OK;
}
