#include "server/trainings/holdout.h"

#include "core/base/numbers.h"

#include <math.h>
#include <string.h>

/* On KITTI's drives, appearances a tenth of a second apart differ by under 300 and half a second
 * apart by 250 to 800. Two from different drives differ by under 550 once in a thousand. Links are
 * followed from frame to frame, so they need more likeness than two frames do to count as near. */
#define LINKED_DISTANCE 350
#define NEAR_DISTANCE 550
#define NEIGHBOUR_DISTANCE 650 /* links two frames that a vehicle sent one after the other */
#define NEAR_NS 10000000000LL

#define LEAST_APPROVED 3 /* with fewer, all are learned from */
#define MOST_HELD_OUT 100
#define LEAST_LEARNED 0.6 /* of the approved frames */

static int distance(const smrf_training_frame_t *a, const smrf_training_frame_t *b)
{
    return smrf_appearance_distance(&a->appearance, &b->appearance);
}

static bool have_one_vehicle(const smrf_job_t *a, const smrf_job_t *b)
{
    return strcmp(a->client, b->client) == 0 && strcmp(a->vehicle, b->vehicle) == 0;
}

static void link_clips(smrf_training_frame_t *frames, int count, int first, int second)
{
    const int kept = frames[first].clip, ended = frames[second].clip;
    for (int i = 0; kept != ended && i < count; i++)
        frames[i].clip = frames[i].clip == ended ? kept : frames[i].clip;
}

void smrf_frames_find_clips(smrf_training_frame_t *frames, int count)
{
    for (int i = 0; i < count; i++)
        frames[i].clip = i;
    for (int i = 0; i < count; i++) {
        const smrf_job_t *job = &frames[i].job;
        int next = -1;
        for (int k = 0; k < count; k++) {
            const smrf_job_t *other = &frames[k].job;
            if (k < i && distance(&frames[i], &frames[k]) <= LINKED_DISTANCE)
                link_clips(frames, count, i, k);
            if (other->time_ns > job->time_ns && have_one_vehicle(job, other) &&
                (next < 0 || other->time_ns < frames[next].job.time_ns))
                next = k;
        }
        if (next >= 0 && distance(&frames[i], &frames[next]) <= NEIGHBOUR_DISTANCE)
            link_clips(frames, count, i, next);
    }
}

static bool are_near(const smrf_training_frame_t *a, const smrf_training_frame_t *b)
{
    return a->clip == b->clip ||
           (a->job.has_capture_time && b->job.has_capture_time &&
            fabs((double)a->job.time_ns - (double)b->job.time_ns) <= (double)NEAR_NS &&
            have_one_vehicle(&a->job, &b->job)) ||
           distance(a, b) <= NEAR_DISTANCE;
}

bool smrf_frame_is_unseen(const smrf_training_frame_t *frames, int count, int index)
{
    for (int i = 0; i < count; i++)
        if (frames[i].seen && are_near(&frames[i], &frames[index]))
            return false;
    return true;
}

/* How many more approved frames holding this one out would withhold; or -1 where that would leave
 * too few, or none of a new class. */
static int cost_of(const smrf_training_frame_t *frames, int approved_count, int index,
                   uint64_t new_classes)
{
    int cost = 0, left = 0;
    uint64_t lost = 0, kept = 0;
    for (int i = 0; i < approved_count; i++) {
        if (frames[i].withheld)
            continue;
        const bool near = are_near(&frames[i], &frames[index]);
        *(near ? &cost : &left) += 1;
        *(near ? &lost : &kept) |= frames[i].classes & new_classes;
    }
    return left < LEAST_LEARNED * approved_count || (lost & ~kept) ? -1 : cost;
}

/* Lone frames go first, since they cost the training least and differ most. */
void smrf_frames_withhold(smrf_training_frame_t *frames, int count, int approved_count,
                          double share, uint64_t new_classes)
{
    if (approved_count < LEAST_APPROVED || !(share > 0))
        return;
    const int wanted = smrf_clamp((int)lround(share * approved_count), 1, MOST_HELD_OUT);
    int withheld = 0;
    for (int most = 1; most < 2 * approved_count && withheld < wanted; most *= 2) {
        for (int i = 0; i < approved_count && withheld < wanted; i++) {
            const int cost =
                frames[i].withheld ? -1 : cost_of(frames, approved_count, i, new_classes);
            if (cost < 0 || cost > most || !smrf_frame_is_unseen(frames, count, i))
                continue;
            for (int k = 0; k < count; k++)
                frames[k].withheld |= are_near(&frames[k], &frames[i]);
            withheld += cost;
        }
    }
}
