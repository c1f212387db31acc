/* Objects keep their ids from frame to frame, and gain a velocity.
 *
 * An object continues the track whose pixels the flow leads most of its own back to. One that is
 * left over may continue a track that was hidden or missed, if it is where that should be by now.
 *
 * Its own displacement is measured apart from the flow, whose blocks are too coarse for a far
 * person: its pixels are fitted to the previous image as one piece, and the median is taken of how
 * far each has moved in space, less the camera's motion. A Kalman filter with a constant velocity
 * smooths that, since an error in depth grows with the square of the distance. */
#include "core/frame/stages.h"

#include "core/base/numbers.h"
#include "core/objects/footprint.h"
#include "core/sequence/motion/flow_kernel.h"
#include "core/sequence/sequence.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define IDS (SMRF_MAX_TRACKS + 1)
#define IDS_IN_TURN 200 /* which leaves higher ids for the objects that an annotator adds */
#define MOST_SAMPLES 96
#define LEAST_SAMPLES 4
#define LEAST_OVERLAP 0.3f /* of the smaller of an object and a track */
#define SAME_DEPTH 0.25f   /* as a share, for a track that is found again */
#define MOST_MISSED 10
#define FARTHEST 1e4f /* in baselines */
#define DISPARITY_NOISE_PX 0.3f
#define LEAST_NOISE_M 0.03f
#define ACCELERATION_MPS2 4.0f
#define MOST_SURPRISE 3.0f    /* in standard deviations; more is a wrong depth or a wrong match */
#define USUAL_SPEED_MPS 10.0f /* the spread of speeds, before one has been measured */

_Static_assert(SMRF_MAX_OBJECTS <= SMRF_MAX_TRACKS, "each object needs a track");

/* An object as the thumbnail shows it. */
typedef struct {
    int pixels, sample_count, passed;
    struct {
        uint16_t x, y;
    } samples[MOST_SAMPLES];
    float position[3];
    const smrf_track_t *continues;
} sighting_t;

typedef struct {
    const smrf_frame_t *frame;
    smrf_sequence_frame_t *sequence;
    const smrf_pyramid_level_t *now, *before;
    sighting_t *sightings; /* by the object's id in this frame alone */
    int *overlaps;         /* a row for each of those, and a column for each previous id */
    int areas[IDS];        /* of the previous ids, in this frame's pixels */
    bool continued[IDS];
    int old_count;
    float interval_s;
} job_t;

static void point_at(double point[3], const smrf_pyramid_level_t *level, float x, float y)
{
    const float inverse_depth = SMRF_ROW(level->inverse_depth, (int)(y + 0.5f))[(int)(x + 0.5f)];
    smrf_pinhole_ray(point, &level->camera, x, y);
    for (int i = 0; i < 3; i++)
        point[i] /= smrf_maxf(inverse_depth, 1 / FARTHEST);
}

static int previous_id(const job_t *job, float x, float y)
{
    const smrf_map_u8_t *ids = &job->sequence->previous.instances;
    return smrf_lies_on(ids, x, y) ? SMRF_ROW(*ids, (int)(y + 0.5f))[(int)(x + 0.5f)] : 0;
}

static void shrink_instances(job_t *job)
{
    const smrf_map_u8_t ids = job->sequence->current.instances;
    const smrf_flow_t *flow = &job->sequence->flow;
    for (int y = 0; y < ids.height; y++)
        for (int x = 0; x < ids.width; x++) {
            int u, v;
            const int id = smrf_sent_pixel(&u, &v, job->frame, x, y)
                               ? SMRF_ROW(job->frame->result->instances, v)[u]
                               : 0;
            SMRF_ROW(ids, y)[x] = (uint8_t)id;
            if (!id)
                continue;
            job->sightings[id].pixels++;
            const int old = job->old_count ? previous_id(job, SMRF_ROW(flow->back.x, y)[x],
                                                         SMRF_ROW(flow->back.y, y)[x])
                                           : 0;
            job->overlaps[id * IDS + old]++;
            job->areas[old]++;
        }
    for (int y = 0; y < ids.height; y++)
        for (int x = 0; x < ids.width; x++) {
            sighting_t *seen = &job->sightings[SMRF_ROW(ids, y)[x]];
            if (seen->pixels &&
                seen->passed++ * MOST_SAMPLES >= seen->sample_count * seen->pixels &&
                seen->sample_count < MOST_SAMPLES) {
                seen->samples[seen->sample_count].x = (uint16_t)x;
                seen->samples[seen->sample_count++].y = (uint16_t)y;
            }
        }
}

static void locate(sighting_t *seen, const job_t *job)
{
    float along[3][MOST_SAMPLES];
    for (int k = 0; k < seen->sample_count; k++) {
        double point[3];
        point_at(point, job->now, seen->samples[k].x, seen->samples[k].y);
        for (int i = 0; i < 3; i++)
            along[i][k] = (float)point[i];
    }
    for (int i = 0; i < 3 && seen->sample_count; i++)
        seen->position[i] =
            smrf_clampf(smrf_middle(along[i], seen->sample_count), -FARTHEST, FARTHEST);
}

/* Takes a track one frame on, into this camera's coordinates. */
static void predict(smrf_track_t *track, const job_t *job)
{
    const smrf_rigid_t *motion = &job->sequence->current.header.motion;
    double position[3], velocity[3];
    for (int i = 0; i < 3; i++) {
        position[i] = track->position[i] + track->velocity[i] * job->interval_s;
        velocity[i] = track->velocity[i];
    }
    smrf_rigid_apply(position, motion, position, 1);
    smrf_rigid_apply(velocity, motion, velocity, 0);
    for (int i = 0; i < 3; i++) {
        track->position[i] = smrf_clampf((float)position[i], -FARTHEST, FARTHEST);
        track->velocity[i] = smrf_clampf((float)velocity[i], -FARTHEST, FARTHEST);
    }
    const float change = ACCELERATION_MPS2 * job->interval_s;
    if (track->variance >= 0)
        track->variance =
            smrf_minf(track->variance + change * change, USUAL_SPEED_MPS * USUAL_SPEED_MPS);
}

/* Above 1 for shared pixels, and otherwise above 0 for a track that should be about here. */
static float affinity(const job_t *job, const smrf_object_t *object, const smrf_track_t *track)
{
    const sighting_t *seen = &job->sightings[object->id];
    if (seen->continues || job->continued[track->id] || !seen->pixels ||
        track->kind != smrf_model_kind(job->frame->params->model, object->label))
        return 0;
    const int shared = job->overlaps[object->id * IDS + track->id];
    if (shared &&
        (float)shared >= LEAST_OVERLAP * (float)smrf_min(seen->pixels, job->areas[track->id]))
        return 1 + (float)shared;
    const float *here = seen->position, *there = track->position;
    if (!(fabsf(here[2] - there[2]) < SAME_DEPTH * here[2]))
        return 0;
    const float dx = job->now->camera.fx * (here[0] / here[2] - there[0] / there[2]);
    const float dy = job->now->camera.fy * (here[1] / here[2] - there[1] / there[2]);
    return 1 - (dx * dx + dy * dy) / (float)seen->pixels;
}

static void associate(job_t *job)
{
    const smrf_result_t *result = job->frame->result;
    for (;;) {
        float best = 0;
        sighting_t *seen = NULL;
        const smrf_track_t *chosen = NULL;
        for (int i = 0; i < result->object_count; i++)
            for (int k = 0; k < job->old_count; k++) {
                const float score =
                    affinity(job, &result->objects[i], &job->sequence->previous.tracks[k]);
                if (score > best) {
                    best = score;
                    seen = &job->sightings[result->objects[i].id];
                    chosen = &job->sequence->previous.tracks[k];
                }
            }
        if (!seen)
            return;
        seen->continues = chosen;
        job->continued[chosen->id] = true;
    }
}

/* Where an object's samples were in the previous image, if it stood still; and a shift of them. */
typedef struct {
    float x[MOST_SAMPLES], y[MOST_SAMPLES];
    float dx, dy;
    int cost;
} fit_t;

static bool try_shift(fit_t *fit, const job_t *job, const sighting_t *seen, float dx, float dy)
{
    float xs[MOST_SAMPLES], ys[MOST_SAMPLES];
    uint8_t before[MOST_SAMPLES];
    for (int k = 0; k < MOST_SAMPLES; k++) {
        xs[k] = fit->x[k] + dx;
        ys[k] = fit->y[k] + dy;
    }
    smrf_flow_kernels(job->frame->context->isa)
        ->sample(before, &job->before->grey, xs, ys, seen->sample_count);
    int cost = 0;
    for (int k = 0; k < seen->sample_count; k++)
        cost += abs(before[k] - SMRF_ROW(job->now->grey, seen->samples[k].y)[seen->samples[k].x]);
    if (cost >= fit->cost)
        return false;
    fit->dx = dx;
    fit->dy = dy;
    fit->cost = cost;
    return true;
}

static void fit_object(fit_t *fit, const job_t *job, const sighting_t *seen)
{
    const smrf_rigid_t back = smrf_rigid_invert(&job->sequence->current.header.motion);
    const smrf_pinhole_t *camera = &job->now->camera;
    const smrf_warped_t *flow = &job->sequence->flow.back;
    float flow_x[MOST_SAMPLES], flow_y[MOST_SAMPLES];
    *fit = (fit_t){.cost = INT32_MAX};
    for (int k = 0; k < seen->sample_count; k++) {
        const int x = seen->samples[k].x, y = seen->samples[k].y;
        double point[3];
        point_at(point, job->now, (float)x, (float)y);
        smrf_rigid_apply(point, &back, point, 1);
        fit->x[k] = (float)(camera->fx * point[0] / fmax(point[2], 1e-3)) + camera->cx;
        fit->y[k] = (float)(camera->fy * point[1] / fmax(point[2], 1e-3)) + camera->cy;
        flow_x[k] = SMRF_ROW(flow->x, y)[x] - fit->x[k];
        flow_y[k] = SMRF_ROW(flow->y, y)[x] - fit->y[k];
    }
    try_shift(fit, job, seen, smrf_middle(flow_x, seen->sample_count),
              smrf_middle(flow_y, seen->sample_count));
    for (int dx = -3; dx <= 3; dx++)
        try_shift(fit, job, seen, (float)dx, 0);
    for (int parts = 1; parts <= 8; parts *= 2) {
        const float step = 1 / (float)parts;
        if (!try_shift(fit, job, seen, fit->dx + step, fit->dy))
            try_shift(fit, job, seen, fit->dx - step, fit->dy);
        if (!try_shift(fit, job, seen, fit->dx, fit->dy + step))
            try_shift(fit, job, seen, fit->dx, fit->dy - step);
    }
}

static void measure_velocity(smrf_track_t *track, const job_t *job, const sighting_t *seen)
{
    const smrf_state_header_t *header = &job->sequence->current.header;
    fit_t fit;
    fit_object(&fit, job, seen);
    float moved[3][MOST_SAMPLES];
    int count = 0;
    for (int k = 0; k < seen->sample_count; k++) {
        double now[3], before[3];
        if (previous_id(job, fit.x[k] + fit.dx, fit.y[k] + fit.dy) != track->id)
            continue;
        point_at(now, job->now, seen->samples[k].x, seen->samples[k].y);
        point_at(before, job->before, fit.x[k] + fit.dx, fit.y[k] + fit.dy);
        smrf_rigid_apply(before, &header->motion, before, 1);
        for (int i = 0; i < 3; i++)
            moved[i][count] = (float)(now[i] - before[i]);
        count++;
    }
    if (count < LEAST_SAMPLES)
        return;
    const float depth = seen->position[2];
    const float noise_m = LEAST_NOISE_M + (float)(header->camera.baseline_m / header->camera.fx) *
                                              depth * depth * DISPARITY_NOISE_PX;
    const float noise = noise_m * noise_m / (job->interval_s * job->interval_s);
    const float variance =
        track->variance < 0 ? USUAL_SPEED_MPS * USUAL_SPEED_MPS : track->variance;
    const float gain = variance / (variance + noise);
    const float most = MOST_SURPRISE * sqrtf(variance + noise) / (float)header->camera.baseline_m;
    for (int i = 0; i < 3; i++) {
        const float measured =
            smrf_clampf(smrf_middle(moved[i], count) / job->interval_s, -FARTHEST, FARTHEST);
        track->velocity[i] += gain * smrf_clampf(measured - track->velocity[i], -most, most);
    }
    track->variance = (1 - gain) * variance;
}

/* Ids are given out in turn, so one comes back as late as can be. A missed track gives up its id
 * only when no other is free. */
static smrf_track_t start_track(job_t *job, bool taken[IDS])
{
    smrf_state_header_t *header = &job->sequence->current.header;
    header->tracks_made += header->tracks_made < INT32_MAX;
    int id = 0;
    for (int i = 0; !id; i++) {
        const int next = ((header->tracks_made - 1) % IDS_IN_TURN + i) % SMRF_MAX_TRACKS + 1;
        id = job->continued[next] || (taken[next] && i < SMRF_MAX_TRACKS) ? 0 : next;
    }
    job->continued[id] = true;
    return (smrf_track_t){.number = header->tracks_made, .id = id, .variance = -1};
}

static void report(smrf_object_t *object, const smrf_track_t *track, float baseline_m)
{
    object->id = track->id;
    object->track = track->number;
    object->speed_error_mps = track->variance > 0 ? sqrtf(track->variance) : 0;
    for (int i = 0; i < 3; i++)
        object->velocity_mps[i] = track->velocity[i] * baseline_m;
}

static void renumber(const job_t *job, const uint8_t ids[IDS])
{
    const smrf_map_u8_t small = job->sequence->current.instances;
    for (int y = 0; y < small.height; y++)
        for (int x = 0; x < small.width; x++)
            SMRF_ROW(small, y)[x] = ids[SMRF_ROW(small, y)[x]];
    const smrf_result_t *result = job->frame->result;
    for (int y = 0; y < result->height; y++) {
        int first = result->width, last = -1;
        for (const smrf_object_t *object = result->objects;
             object < result->objects + result->object_count; object++)
            if (y >= object->box[1] && y <= object->box[3]) {
                first = smrf_min(first, object->box[0]);
                last = smrf_max(last, object->box[2]);
            }
        uint16_t *row = SMRF_ROW(result->instances, y);
        for (int x = first; x <= last; x++)
            row[x] = ids[row[x]];
    }
}

static void continue_tracks(job_t *job)
{
    smrf_state_t *current = &job->sequence->current;
    const smrf_track_t *old = job->sequence->previous.tracks;
    const smrf_result_t *result = job->frame->result;
    bool taken[IDS] = {0};
    uint8_t ids[IDS] = {0};
    for (int k = 0; k < job->old_count; k++)
        taken[old[k].id] = true;
    for (smrf_object_t *object = result->objects; object < result->objects + result->object_count;
         object++) {
        const sighting_t *seen = &job->sightings[object->id];
        smrf_track_t track = seen->continues ? *seen->continues : start_track(job, taken);
        if (seen->continues && !track.missed && current->header.camera.baseline_m > 0)
            measure_velocity(&track, job, seen);
        track.kind = smrf_model_kind(job->frame->params->model, object->label);
        track.missed = 0;
        memcpy(track.position, seen->position, sizeof track.position);
        current->tracks[current->header.track_count++] = track;
        ids[object->id] = (uint8_t)track.id;
        report(object, &track, (float)current->header.camera.baseline_m);
    }
    for (int k = 0; k < job->old_count; k++)
        if (!job->continued[old[k].id] && old[k].missed < MOST_MISSED && old[k].position[2] > 0) {
            current->tracks[current->header.track_count] = old[k];
            current->tracks[current->header.track_count++].missed++;
        }
    renumber(job, ids);
}

smrf_status_t smrf_sequence_track_objects(smrf_frame_t *frame)
{
    smrf_context_t *context = frame->context;
    smrf_sequence_frame_t *sequence = frame->sequence;
    const smrf_map_u8_t *grid = &sequence->current.thumbnail.trust;
    int id_count = 1;
    for (int i = 0; i < frame->result->object_count; i++)
        id_count = smrf_max(id_count, frame->result->objects[i].id + 1);
    job_t job = {
        .frame = frame,
        .sequence = sequence,
        .now = &sequence->current.thumbnail.levels[0],
        .before = &sequence->previous.thumbnail.levels[0],
        .sightings = SMRF_ZERO(&context->scratch, sighting_t, id_count),
        .overlaps = SMRF_ZERO(&context->scratch, int, id_count *IDS),
        .old_count = sequence->follows ? sequence->previous.header.track_count : 0,
        .interval_s = (float)frame->result->sequence.interval_s,
    };
    sequence->current.instances = smrf_arena_map_u8(&context->kept, grid->width, grid->height);
    if (smrf_context_failed(context))
        return smrf_fail_memory(frame->error);
    shrink_instances(&job);
    for (int id = 1; id < id_count; id++)
        locate(&job.sightings[id], &job);
    for (int k = 0; k < job.old_count; k++)
        predict(&sequence->previous.tracks[k], &job);
    associate(&job);
    continue_tracks(&job);
    return SMRF_OK;
}
