#include "core/sequence/cloud.h"

#include "core/base/numbers.h"
#include "core/base/random.h"
#include "core/sequence/sequence.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define FARTHEST_BASELINES 50.0f /* beyond these, depth is off by more than a few voxels */
#define LEAST_DISPARITY_PX 6.0f
#define RECENT_FRAMES 10
#define STILL_MPS 1.0f  /* a speed within this and twice its error of 0 is none, */
#define KNOWN_MPS 2.5f  /* once that error is smaller than this */
#define MOST_POINTS 250 /* of a voxel: later ones count as much as this one did */

typedef struct {
    int32_t place[3];
    int32_t last_frame;                       /* 0 for an empty slot */
    float offset[3], colour[3], weight, lead; /* the label leads the others by this many votes */
    uint8_t label, frames;
} voxel_t;

struct smrf_cloud {
    double voxel_m;
    smrf_cloud_point_fn *take;
    void *data;
    int count, most, frame_count;
    voxel_t slots[]; /* twice most, by linear probing */
};

smrf_cloud_t *smrf_cloud_create(double voxel_m, int most_voxels, smrf_cloud_point_fn *take,
                                void *data)
{
    smrf_cloud_t *cloud = calloc(1, sizeof *cloud + 2 * (size_t)most_voxels * sizeof(voxel_t));
    if (cloud)
        *cloud = (smrf_cloud_t){voxel_m, take, data, .most = most_voxels};
    return cloud;
}

void smrf_cloud_destroy(smrf_cloud_t *cloud)
{
    free(cloud);
}

/* The voxel's slot, or the empty one where it belongs. */
static voxel_t *slot_of(smrf_cloud_t *cloud, const int32_t place[3])
{
    smrf_random_t hash = {(uint64_t)place[0] ^ (uint64_t)place[1] << 21 ^ (uint64_t)place[2] << 42};
    for (uint64_t i = smrf_random_next(&hash);; i++) {
        voxel_t *slot = &cloud->slots[i & (2 * (uint64_t)cloud->most - 1)];
        if (!slot->last_frame || memcmp(slot->place, place, sizeof slot->place) == 0)
            return slot;
    }
}

static void hand_over(const smrf_cloud_t *cloud, const voxel_t *voxel)
{
    smrf_cloud_point_t point = {.label = voxel->label, .frames = voxel->frames};
    for (int i = 0; i < 3; i++) {
        point.position_m[i] =
            (float)((voxel->place[i] + (double)voxel->offset[i]) * cloud->voxel_m);
        point.colour[i] = (uint8_t)(voxel->colour[i] + 0.5f);
    }
    if (voxel->frames > 1 || cloud->frame_count == 1)
        cloud->take(cloud->data, &point);
}

/* Takes every voxel out, and puts back those seen since a frame. Starting at an empty slot, each
 * comes after the others of its run, so it goes back no later than it was. */
static void keep_since(smrf_cloud_t *cloud, int frame)
{
    const int size = 2 * cloud->most;
    int start = 0;
    while (cloud->slots[start].last_frame)
        start++;
    for (int i = start; i < start + size; i++) {
        const voxel_t voxel = cloud->slots[i % size];
        if (!voxel.last_frame)
            continue;
        cloud->slots[i % size].last_frame = 0;
        if (voxel.last_frame >= frame) {
            *slot_of(cloud, voxel.place) = voxel;
        } else {
            hand_over(cloud, &voxel);
            cloud->count--;
        }
    }
}

void smrf_cloud_flush(smrf_cloud_t *cloud)
{
    keep_since(cloud, cloud->frame_count + 1);
    cloud->frame_count = 0;
}

static void add_point(smrf_cloud_t *cloud, const double position_m[3], const uint8_t colour[3],
                      uint8_t label, float weight)
{
    int32_t place[3];
    float offset[3];
    for (int i = 0; i < 3; i++) {
        const double at = position_m[i] / cloud->voxel_m;
        if (!(fabs(at) < INT32_MAX - 1))
            return;
        place[i] = (int32_t)floor(at);
        offset[i] = (float)(at - place[i]);
    }
    /* Freeing a quarter each time keeps the work in proportion to the points. */
    if (cloud->count == cloud->most)
        for (int frames = RECENT_FRAMES; cloud->count > cloud->most - smrf_div_up(cloud->most, 4);
             frames /= 2)
            keep_since(cloud, cloud->frame_count + 1 - frames);
    voxel_t *voxel = slot_of(cloud, place);
    if (!voxel->last_frame) {
        *voxel = (voxel_t){.place = {place[0], place[1], place[2]}};
        cloud->count++;
    }
    voxel->frames += voxel->last_frame != cloud->frame_count && voxel->frames < UINT8_MAX;
    voxel->last_frame = cloud->frame_count;
    voxel->weight = smrf_minf(voxel->weight + weight, MOST_POINTS * weight);
    for (int i = 0; i < 3; i++) {
        voxel->offset[i] += (offset[i] - voxel->offset[i]) * weight / voxel->weight;
        voxel->colour[i] += ((float)colour[i] - voxel->colour[i]) * weight / voxel->weight;
    }
    voxel->lead += label == voxel->label ? weight : -weight; /* Boyer and Moore's majority vote */
    if (voxel->lead < 0) {
        voxel->label = label;
        voxel->lead = -voxel->lead;
    }
}

static bool stands_still(const smrf_object_t *object)
{
    const float *v = object->velocity_mps, error = object->speed_error_mps;
    return error > 0 && error < KNOWN_MPS &&
           sqrtf(v[0] * v[0] + v[1] * v[1] + v[2] * v[2]) < STILL_MPS + 2 * error;
}

void smrf_cloud_add(smrf_cloud_t *cloud, const smrf_result_t *result, const smrf_model_t *model,
                    double min_confidence)
{
    const smrf_frame_t *frame = result->frame;
    const smrf_state_t *state = &frame->sequence->current;
    const smrf_pyramid_level_t *level = &state->thumbnail.levels[0];
    const int scale = state->thumbnail.scale, channels = frame->left.channels,
              least_trust = smrf_max((int)ceil(255 * min_confidence), 1);
    const float least =
        smrf_maxf(1 / FARTHEST_BASELINES, LEAST_DISPARITY_PX / (float)state->header.camera.fx);
    const int sky = smrf_model_find_class(model, "sky");
    bool still[SMRF_MAX_TRACKS + 1] = {0}, countable[SMRF_MAX_CLASSES];
    for (int i = 0; i < result->object_count; i++)
        still[result->objects[i].id] = stands_still(&result->objects[i]);
    for (int c = 0; c < result->class_count; c++)
        countable[c] = smrf_model_kind(model, c) != 0;
    cloud->frame_count++;
    for (int y = 0; y < level->grey.height; y++)
        for (int x = 0; x < level->grey.width; x++) {
            double point[3];
            smrf_pinhole_ray(point, &level->camera, (float)x, (float)y);
            const float inverse_depth =
                SMRF_ROW(level->inverse_depth, y)[x] +
                (float)(smrf_bias_px(&state->header.bias, point[0], point[1]) /
                        state->header.camera.fx);
            const uint8_t label = result->segment_labels[smrf_segment_under(frame, x, y)];
            if (SMRF_ROW(state->thumbnail.trust, y)[x] < least_trust || inverse_depth < least ||
                label == sky ||
                (countable[label] &&
                 !(state->instances.data && still[SMRF_ROW(state->instances, y)[x]])))
                continue;
            for (int i = 0; i < 3; i++)
                point[i] *= state->header.camera.baseline_m / inverse_depth;
            smrf_rigid_apply(point, &state->header.pose, point, 1);
            const uint8_t *pixel = SMRF_ROW(frame->left, y * scale + scale / 2) +
                                   (ptrdiff_t)(x * scale + scale / 2) * channels;
            add_point(cloud, point, (uint8_t[]){pixel[0], pixel[channels / 2], pixel[channels - 1]},
                      label, inverse_depth * inverse_depth);
        }
}
