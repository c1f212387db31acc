#include "core/sequence/state.h"

#include "core/base/error.h"
#include "core/base/numbers.h"

#include <math.h>
#include <string.h>

#define MARK "SMRFSEQ1"
#define MOST_CAMERA_NUMBER 1e9
#define MOST_TRACK_NUMBER 1e12f

_Static_assert(sizeof(smrf_state_header_t) == 424 && sizeof(smrf_track_t) == 44,
               "the stored form has no padding");

static size_t thumbnail_pixels(int width, int height)
{
    const int scale = smrf_thumbnail_scale(width, height);
    return (size_t)(width / scale) * (size_t)(height / scale);
}

static size_t cost_bytes(const smrf_state_header_t *header)
{
    return (size_t)header->cost_width * (size_t)header->cost_height * (size_t)header->cost_step;
}

/* A pixel has its grey, two bytes of depth, its trust and, with tracks, its instance. */
size_t smrf_state_size(const smrf_state_header_t *header)
{
    return sizeof *header + (size_t)header->track_count * sizeof(smrf_track_t) +
           thumbnail_pixels(header->width, header->height) * (header->track_count ? 5 : 4) +
           cost_bytes(header) + SMRF_ALIGN;
}

size_t smrf_state_most_bytes(int width, int height, int class_count)
{
    return smrf_state_size(&(smrf_state_header_t){
        .width = width,
        .height = height,
        .track_count = SMRF_MAX_TRACKS,
        .cost_width = smrf_min((width + 4) * (height + 4), SMRF_MAX_COST_PIXELS),
        .cost_height = 1,
        .cost_step = smrf_round_up(class_count, 4),
    });
}

static bool within(double value, double low, double high)
{
    return value >= low && value <= high;
}

static const char *header_fault(const smrf_state_header_t *header, size_t size)
{
    const smrf_camera_t *camera = &header->camera;
    if (memcmp(header->mark, MARK, sizeof header->mark) != 0)
        return "it does not start as one does";
    if (!within(header->width, SMRF_MIN_SIDE, SMRF_MAX_SIDE) ||
        !within(header->height, SMRF_MIN_SIDE, SMRF_MAX_SIDE) ||
        !within(header->track_count, 0, SMRF_MAX_TRACKS) || header->index < 0 ||
        header->tracks_made < 0 || header->cost_width < 2 || header->cost_height < 2 ||
        (double)header->cost_width * header->cost_height > SMRF_MAX_COST_PIXELS ||
        !within(header->cost_step, 1, SMRF_MAX_CLASSES))
        return "a size or a count is out of range";
    if (size != smrf_state_size(header))
        return "it is cut short, or has bytes to spare";
    if (!within(camera->fx, 0, MOST_CAMERA_NUMBER) || !within(camera->fy, 0, MOST_CAMERA_NUMBER) ||
        !within(fabs(camera->cx) + fabs(camera->cy), 0, MOST_CAMERA_NUMBER) ||
        !within(camera->baseline_m, 0, MOST_CAMERA_NUMBER) ||
        !within(header->penalty, 0, UINT8_MAX) || !smrf_bias_is_valid(&header->bias) ||
        isinf(header->time_s))
        return "a number is out of range";
    if (!smrf_rigid_is_valid(&header->pose, SMRF_FARTHEST_M) ||
        !smrf_rigid_is_valid(&header->motion, SMRF_FARTHEST_STEP))
        return "its pose or its motion is not a rigid one";
    return NULL;
}

static smrf_status_t refuse(smrf_error_t *error, const char *fault)
{
    return smrf_fail(error, SMRF_MALFORMED, "bad_state", "previous is not a frame's state: %s",
                     fault);
}

smrf_status_t smrf_state_read_header(smrf_state_header_t *header, smrf_error_t *error,
                                     const uint8_t *bytes, size_t size)
{
    if (size < sizeof *header)
        return refuse(error, "it is cut short");
    memcpy(header, bytes, sizeof *header);
    const char *fault = header_fault(header, size);
    return fault ? refuse(error, fault) : SMRF_OK;
}

static bool tracks_are_valid(const smrf_state_t *state)
{
    bool valid = true, used[SMRF_MAX_TRACKS + 1] = {0};
    for (const smrf_track_t *track = state->tracks;
         track < state->tracks + state->header.track_count; track++) {
        if (!within(track->id, 1, SMRF_MAX_TRACKS) || used[track->id])
            return false;
        used[track->id] = true;
        valid &= within(track->number, 1, state->header.tracks_made) &&
                 within(track->missed, 0, UINT8_MAX) && fabsf(track->variance) <= MOST_TRACK_NUMBER;
        for (int i = 0; i < 3; i++)
            valid &= fabsf(track->position[i]) + fabsf(track->velocity[i]) <= MOST_TRACK_NUMBER;
    }
    return valid;
}

/* Depth is stored as disparity, where 65535 is the frame's longer side. */
static float depth_unit(const smrf_state_header_t *header)
{
    return (float)(smrf_max(header->width, header->height) / (65535 * header->camera.fx));
}

static const uint8_t *read_map(smrf_map_u8_t map, const uint8_t *bytes)
{
    for (int y = 0; y < map.height; y++, bytes += map.width)
        memcpy(SMRF_ROW(map, y), bytes, (size_t)map.width);
    return bytes;
}

static uint8_t *write_map(uint8_t *bytes, smrf_map_u8_t map)
{
    for (int y = 0; y < map.height; y++, bytes += map.width)
        memcpy(bytes, SMRF_ROW(map, y), (size_t)map.width);
    return bytes;
}

smrf_status_t smrf_state_read(smrf_state_t *state, smrf_error_t *error, smrf_arena_t *arena,
                              const uint8_t *bytes)
{
    const smrf_state_header_t *header = &state->header;
    smrf_thumbnail_t *thumbnail = &state->thumbnail;
    const size_t track_bytes = (size_t)header->track_count * sizeof *state->tracks;
    memcpy(state->tracks, bytes + sizeof *header, track_bytes);
    if (!tracks_are_valid(state))
        return refuse(error, "a track is out of range");
    smrf_thumbnail_allocate(thumbnail, arena, header->width, header->height, &header->camera);
    const smrf_map_f32_t depths = thumbnail->levels[0].inverse_depth;
    state->instances = header->track_count ? smrf_arena_map_u8(arena, depths.width, depths.height)
                                           : (smrf_map_u8_t){0};
    if (arena->failed)
        return smrf_fail_memory(error);

    bytes = read_map(thumbnail->levels[0].grey, bytes + sizeof *header + track_bytes);
    const float unit = depth_unit(header);
    for (int y = 0; y < depths.height; y++, bytes += (ptrdiff_t)2 * depths.width)
        for (int x = 0; x < depths.width; x++)
            SMRF_ROW(depths, y)[x] = unit * (float)(bytes[x] << 8 | bytes[depths.width + x]);
    state->costs = read_map(state->instances, read_map(thumbnail->trust, bytes));
    return SMRF_OK;
}

uint8_t *smrf_state_write(uint8_t *bytes, const smrf_state_t *state)
{
    smrf_state_header_t header = state->header;
    const size_t track_bytes = (size_t)header.track_count * sizeof *state->tracks;
    memcpy(header.mark, MARK, sizeof header.mark);
    memcpy(bytes, &header, sizeof header);
    memcpy(bytes + sizeof header, state->tracks, track_bytes);
    bytes = write_map(bytes + sizeof header + track_bytes, state->thumbnail.levels[0].grey);

    /* A row's high bytes, which compress well, come before its low ones. */
    const smrf_map_f32_t depths = state->thumbnail.levels[0].inverse_depth;
    const float units = 1 / depth_unit(&header);
    for (int y = 0; y < depths.height; y++, bytes += (ptrdiff_t)2 * depths.width)
        for (int x = 0; x < depths.width; x++) {
            const int value = (int)smrf_minf(SMRF_ROW(depths, y)[x] * units + 0.5f, 65535);
            bytes[x] = (uint8_t)(value >> 8);
            bytes[depths.width + x] = (uint8_t)value;
        }
    bytes = write_map(bytes, state->thumbnail.trust);
    if (header.track_count)
        bytes = write_map(bytes, state->instances);
    return bytes;
}
