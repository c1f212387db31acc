/* Objects for the eye: over the left image, and from above on the occupancy grid. */
#include "core/base/numbers.h"
#include "core/objects/ground.h"
#include "proto/artifacts/encoders.h"

#include <math.h>
#include <string.h>

#define PIXELS_A_CELL 4
#define RING_CELLS 40 /* between the rings that mark the range */
#define OUTLINE_PX 1.5f

/* The same in both pictures, and on the web page. */
static const uint8_t *colour_of(int id)
{
    static const uint8_t colours[][3] = {
        {230, 40, 60},  {40, 130, 255}, {255, 200, 20}, {190, 70, 240},
        {20, 200, 200}, {255, 120, 20}, {130, 220, 40}, {255, 110, 190},
    };
    return colours[(id - 1) % SMRF_COUNT(colours)];
}

static void fetch_instances(uint8_t *restrict row, const smrf_rows_t *rows, int y)
{
    const smrf_answer_t *answer = rows->source;
    const smrf_map_u16_t map = answer->result.instances;
    const uint16_t *ids = SMRF_ROW(map, y), *above = SMRF_ROW(map, smrf_max(y - 1, 0)),
                   *below = SMRF_ROW(map, smrf_min(y + 1, map.height - 1));
    const int channels = answer->left.channels;
    for (int x = 0; x < map.width; x++) {
        const int id = ids[x];
        const bool border = above[x] != id || below[x] != id || ids[smrf_max(x - 1, 0)] != id ||
                            ids[smrf_min(x + 1, map.width - 1)] != id;
        for (int c = 0; c < 3; c++) {
            const int seen = SMRF_ROW(answer->left, y)[x * channels + c % channels];
            const int own = id ? colour_of(id)[c] : seen;
            row[3 * x + c] = (uint8_t)(border ? own : (own + seen) / 2);
        }
    }
}

smrf_status_t smrf_encode_objects_picture(const smrf_encoding_t *encoding)
{
    const smrf_result_t *result = encoding->result;
    return smrf_encode_png(
        encoding, smrf_rgb_rows(result->width, result->height, fetch_instances, encoding->answer));
}

static void draw_grid(smrf_image_t picture, smrf_map_u8_t grid)
{
    static const uint8_t unknown[] = {58, 62, 70}, free[] = {196, 226, 200}, occupied[] = {0, 0, 0};
    for (int y = 0; y < picture.height; y++) {
        for (int x = 0; x < picture.width; x++) {
            const uint8_t cell = SMRF_ROW(grid, y / PIXELS_A_CELL)[x / PIXELS_A_CELL];
            const uint8_t *colour = cell == SMRF_GRID_FREE       ? free
                                    : cell == SMRF_GRID_OCCUPIED ? occupied
                                                                 : unknown;
            const int right = x - picture.width / 2, ahead = picture.height - y;
            const int range = (int)sqrtf((float)(right * right + ahead * ahead));
            const bool ring = range % (RING_CELLS * PIXELS_A_CELL) == 0;
            for (int c = 0; c < 3; c++)
                SMRF_ROW(picture, y)
            [3 * x + c] = (uint8_t)(ring ? (colour[c] + 140) / 2 : colour[c]);
        }
    }
}

static void draw_footprint(smrf_image_t picture, const smrf_object_t *object,
                           const smrf_ground_axes_t *axes, float pixels_a_metre)
{
    const float *at = object->position_m;
    const smrf_ground_point_t middle = smrf_to_ground(axes, (smrf_vec3_t){{at[0], at[1], at[2]}});
    const float x0 = 0.5f * (float)picture.width + middle.right * pixels_a_metre;
    const float y0 = (float)picture.height - middle.ahead * pixels_a_metre;
    const float half_length = object->size_m[0] * pixels_a_metre / 2 + OUTLINE_PX / 2;
    const float half_width = object->size_m[1] * pixels_a_metre / 2 + OUTLINE_PX / 2;
    const float sine = sinf(object->heading_rad), cosine = cosf(object->heading_rad);
    const float reach = half_length + half_width, last = (float)picture.width - 1;
    const uint8_t *colour = colour_of(object->id);
    for (int y = (int)smrf_clampf(y0 - reach, 0, last); y <= (int)smrf_clampf(y0 + reach, 0, last);
         y++) {
        for (int x = (int)smrf_clampf(x0 - reach, 0, last);
             x <= (int)smrf_clampf(x0 + reach, 0, last); x++) {
            const float right = (float)x + 0.5f - x0, ahead = y0 - (float)y - 0.5f;
            const float inside = smrf_minf(half_length - fabsf(right * sine + ahead * cosine),
                                           half_width - fabsf(right * cosine - ahead * sine));
            uint8_t *pixel = SMRF_ROW(picture, y) + 3 * (ptrdiff_t)x;
            for (int c = 0; c < 3 && inside > 0; c++)
                pixel[c] = (uint8_t)(inside < OUTLINE_PX ? colour[c] : (colour[c] + pixel[c]) / 2);
        }
    }
}

smrf_status_t smrf_encode_birds_eye(const smrf_encoding_t *encoding)
{
    const smrf_result_t *result = encoding->result;
    const int side = PIXELS_A_CELL * result->free_space.grid.width;
    const smrf_image_t picture = {SMRF_NEW(encoding->scratch, uint8_t, 3 * side * side), side, side,
                                  3, 3 * (ptrdiff_t)side};
    if (!picture.data)
        return smrf_fail_memory(encoding->error);
    draw_grid(picture, result->free_space.grid);
    const smrf_ground_axes_t axes = smrf_ground_axes(&result->ground);
    for (int i = 0; i < result->object_count; i++)
        if (result->objects[i].distance_m > 0)
            draw_footprint(picture, &result->objects[i], &axes,
                           PIXELS_A_CELL / result->free_space.cell_m);
    return smrf_encode_png(encoding, smrf_rows_of_image(&picture));
}
