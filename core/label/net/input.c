/* From a frame to the dense net's inputs. */
#include "core/label/net/net.h"
#include "core/label/net/resample.h"
#include "core/label/surface/depth_cues.h"

#include <math.h>
#include <string.h>

/* A long lens gets more pixels a radian than usual, so that borders stay fine: up to this many
 * pixels, and one for each cell. */
#define WANTED_PIXELS 28000.0
#define MIN_PIXELS 3000.0

/* A small, wide view gets fewer. Twice as many would add a third of a point of accuracy at most. */
#define MOST_PIXELS_A_CELL 2

/* A camera with no calibration is taken to be level, with a view of this many steradians, as has
 * one of 60 by 40 degrees. Training zooms enough to allow for half or twice that. */
#define USUAL_VIEW 0.85

static smrf_camera_t camera_of(const smrf_frame_t *frame)
{
    if (frame->camera.fx > 0 && frame->camera.fy > 0)
        return frame->camera;
    const double focal = sqrt((double)frame->width * frame->height / USUAL_VIEW);
    return (smrf_camera_t){focal, focal, (frame->width - 1) / 2.0, (frame->height - 1) / 2.0, 0, 0};
}

static int whole_blocks(double side, int most)
{
    return SMRF_NET_BLOCK * (int)fmax(fmin(side, most) / SMRF_NET_BLOCK + 0.5, 1);
}

static bool make_scene(smrf_scene_t *scene, smrf_arena_t *arena, const smrf_frame_t *frame,
                       const smrf_camera_t *camera, double focal_px)
{
    const double width = frame->width * fmin(focal_px / camera->fx, 1);
    const double height = frame->height * fmin(focal_px / camera->fy, 1);
    const double cells = (double)frame->width * frame->height / (SMRF_CELL * SMRF_CELL);
    const double pixels = fmax(width * height, 1e-9),
                 least = fmax(fmin(WANTED_PIXELS, cells), MIN_PIXELS);
    const double most = fmin(fmax(MOST_PIXELS_A_CELL * cells, MIN_PIXELS), SMRF_NET_MAX_PIXELS);
    const double scale = sqrt(fmin(fmax(pixels, least), most) / pixels);
    return smrf_scene_allocate(scene, arena, whole_blocks(width * scale, frame->width),
                               whole_blocks(height * scale, frame->height)) &&
           smrf_scene_resample(scene, frame);
}

smrf_nn_tensor_t smrf_net_tensor(smrf_arena_t *arena, int width, int height, int channels)
{
    return (smrf_nn_tensor_t){width,
                              height,
                              channels,
                              width * channels,
                              SMRF_NEW(arena, uint8_t, width * height * channels),
                              NULL};
}

/* Each block takes the cues of the segment at its centre. */
static bool paint_cues(const smrf_nn_tensor_t *to, const smrf_frame_t *frame,
                       const smrf_surface_t *surfaces, const smrf_ground_t *ground)
{
    const smrf_map_u16_t cells = frame->segments.cells;
    const smrf_depth_cues_t *cues = smrf_depth_cues_make(frame, surfaces, ground);
    const int *cell_x = smrf_centres_in(&frame->context->scratch, cells.width, to->width);
    if (!cues || !cell_x || !to->bytes)
        return false;
    for (int y = 0; y < to->height; y++) {
        const int cell_y = smrf_centre_in(cells.height, y, to->height);
        for (int x = 0; x < to->width; x++) {
            const int segment = SMRF_ROW(cells, cell_y)[cell_x[x]];
            smrf_depth_cues_t own = cues[segment];
            smrf_depth_cues_place(&own, ground,
                                  smrf_plane_point(&frame->camera, &frame->planes[segment],
                                                   smrf_cell_centre(cell_x[x]),
                                                   smrf_cell_centre(cell_y)));
            memcpy(to->bytes + smrf_nn_at(to, x, y), own.of, sizeof own);
        }
    }
    return true;
}

/* The left image as RGB of another size, from scratch memory. */
static bool resize_left(smrf_image_t *to, const smrf_frame_t *frame, int width, int height)
{
    smrf_arena_t *scratch = &frame->context->scratch;
    const smrf_image_t left = frame->left;
    const smrf_map_u8_t plane = smrf_arena_map_u8(scratch, left.width, left.height);
    const smrf_map_u8_t resized = smrf_arena_map_u8(scratch, width, height);
    *to = (smrf_image_t){SMRF_NEW(scratch, uint8_t, 3 * width * height), width, height, 3,
                         3 * (ptrdiff_t)width};
    for (int c = 0; c < 3 && !scratch->failed; c++) {
        for (int y = 0; y < left.height; y++)
            for (int x = 0; x < left.width; x++)
                SMRF_ROW(plane, y)[x] = SMRF_ROW(left, y)[x * left.channels + c % left.channels];
        if (!smrf_resample(resized, frame->context, plane))
            return false;
        for (int y = 0; y < height; y++)
            for (int x = 0; x < width; x++)
                SMRF_ROW(*to, y)[3 * x + c] = SMRF_ROW(resized, y)[x];
    }
    return !scratch->failed;
}

smrf_status_t smrf_net_input_make(smrf_net_input_t *input, smrf_error_t *error, smrf_arena_t *arena,
                                  const smrf_frame_t *frame, const smrf_surface_t *surfaces,
                                  const smrf_label_net_t *net, const smrf_backbone_t *backbone)
{
    *input = (smrf_net_input_t){0};
    const smrf_camera_t camera = camera_of(frame);
    if (!make_scene(&input->scene, arena, frame, &camera, net->focal_px))
        return smrf_fail_memory(error);
    const int across = input->scene.width / SMRF_NET_BLOCK,
              down = input->scene.height / SMRF_NET_BLOCK;
    smrf_ground_t ground = {0};
    if (surfaces) {
        ground = smrf_ground_fit(surfaces, frame->segments.count);
        input->depth = smrf_net_tensor(arena, across, down, SMRF_DEPTH_CUES);
        if (!paint_cues(&input->depth, frame, surfaces, &ground))
            return smrf_fail_memory(error);
    }
    smrf_scene_aim(&input->scene, frame, &camera, ground.pitch);
    if (!backbone)
        return SMRF_OK;
    smrf_image_t image;
    input->backbone = smrf_net_tensor(arena, across, down, backbone->channels);
    if (!input->backbone.bytes ||
        !resize_left(&image, frame, across * backbone->patch_px, down * backbone->patch_px))
        return smrf_fail_memory(error);
    return backbone->run(backbone, error, &input->backbone, image,
                         smrf_pool_threads(frame->context->pool));
}
