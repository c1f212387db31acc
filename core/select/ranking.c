/* Batch active learning, by greedy choice. Each step takes the frame with the largest
 *
 *     value = detail x novelty x (doubt x reach + RARITY_WEIGHT x rarity)
 *
 * and then counts it as labelled, as the approved frames are from the start.
 *
 * Novelty is d^2 / (d^2 + NEAR^2), for the distance d to the nearest labelled frame. Two frames of
 * one vehicle are no further apart than the time between them allows, which also holds for frames
 * that have no descriptor.
 *
 * Doubt is the square root of the frame's uncertainty over the mean one, up to a limit.
 *
 * Reach is how much nearer the frame would bring a sample of all frames to a labelled one, over the
 * mean of that: the gain in facility location. Doubt and novelty alone choose freaks, and while
 * labels are few, typical frames teach more.
 *
 * Rarity is the mean over classes of the frame's share of the class, over the labelled frames' mean
 * share of it. It is about 1 for a usual frame.
 *
 * One place in RANDOM_EVERY goes to a frame drawn at random, since a model that is sure and wrong
 * shows in no score.
 *
 * The work is bounded. The first CHOSEN places are filled so, from a shortlist: half of it has the
 * best values before any novelty, and half is a random sample, lest one long clip fill it. All
 * other frames follow, by that first value. Draws depend on the frames' numbers alone, so the same
 * frames always give the same order. */
#include "core/select/ranking.h"

#include "core/base/random.h"

#include <math.h>
#include <string.h>

#define CHOSEN 500
#define SHORTLIST 4000
#define COMPARED_APPROVED 10000 /* the newest */
#define SAMPLE 128              /* frames, which stand for all in the reach */
#define RANDOM_EVERY 10

#define NEAR (0.2f * SMRF_UNRELATED_DISTANCE)
#define UNRELATED_SECONDS 4.0f /* of driving, after which the view is a new one */
#define SAME_MOMENT_DISTANCE (0.1f * SMRF_UNRELATED_DISTANCE) /* a vehicle has several cameras */
#define MOST_UNCERTAIN                                                                             \
    1.5f /* times the mean; beyond it lie freaks, which mislead a short training */
#define RARITY_WEIGHT 3.0f
#define LEAST_SHARE 0.0003f /* below it a class counts as no rarer; stray pixels would win */

#define LEAST_DRAWN 0.5f /* detail x novelty, for a frame to be drawn while there are such */

/* For the reason that is shown: rare at this rarity, else uncertain above the mean, else new. */
#define NOTABLE_RARITY 2.0f
#define NOTABLE_DISTANCE (0.4f * SMRF_UNRELATED_DISTANCE)

typedef struct {
    int count;
    const char *names[SMRF_RANKED_CLASSES];
    float sums[SMRF_RANKED_CLASSES]; /* of the labelled frames' shares */
    float frames;                    /* that those sums are over */
} classes_t;

typedef struct {
    const smrf_candidate_t *frame;
    smrf_ranked_t *entry;
    float *shares;             /* by class; NULL with no descriptor */
    const uint8_t *likenesses; /* to each frame of the sample; NULL with no descriptor */
    float detail, distance, rarity, reach;
    uint64_t draw;
} listed_t;

typedef struct {
    classes_t classes;
    float prices[SMRF_RANKED_CLASSES]; /* the rarity that a whole frame of each class would have */
    float mean_uncertainty;
    const smrf_appearance_t *sample[SAMPLE]; /* NULL past the last */
    uint8_t covered[SAMPLE];                 /* each one's likeness to the nearest labelled frame */
    listed_t *shortlist;
    int count;
} choice_t;

static const smrf_appearance_t *appearance_of(const smrf_candidate_t *frame)
{
    return frame->descriptor_size >= SMRF_APPEARANCE_BYTES ? (const void *)frame->descriptor : NULL;
}

/* Adds weight x the frame's share of each class to sums, and returns whether it has any. */
static bool add_shares(float *sums, classes_t *classes, const smrf_candidate_t *frame, float weight)
{
    size_t at = SMRF_APPEARANCE_BYTES;
    float share;
    int c = 0;
    for (const char *name;
         (name = smrf_descriptor_class(&share, &at, frame->descriptor, frame->descriptor_size));) {
        int tried = 0; /* from the last one on, since frames list their classes in one order */
        for (; tried < classes->count && strcmp(classes->names[c], name) != 0; tried++)
            c = (c + 1) % classes->count;
        if (tried == SMRF_RANKED_CLASSES)
            continue;
        if (tried == classes->count)
            classes->names[c = classes->count++] = name;
        sums[c] += weight * share;
        c = (c + 1) % classes->count;
    }
    return at > SMRF_APPEARANCE_BYTES;
}

static void set_prices(choice_t *choice)
{
    const classes_t *classes = &choice->classes;
    for (int c = 0; c < classes->count; c++)
        choice->prices[c] =
            1 / ((classes->sums[c] / classes->frames + LEAST_SHARE) * (float)classes->count);
}

/* The candidates' mean counts as one labelled frame, so that a first choice has something to go by.
 */
static void survey(choice_t *choice, const smrf_candidate_t *candidates, int count,
                   const smrf_candidate_t *approved, int approved_count)
{
    classes_t *classes = &choice->classes;
    int labelled = 0, reviewable = 0;
    double uncertainty = 0;
    for (int i = 0; i < count; i++) {
        labelled += add_shares(classes->sums, classes, &candidates[i], 1);
        reviewable += candidates[i].uncertainty >= 0;
        uncertainty += smrf_maxf(candidates[i].uncertainty, 0);
    }
    for (int c = 0; c < classes->count; c++)
        classes->sums[c] /= (float)labelled;
    classes->frames = 1;
    for (int i = 0; i < approved_count; i++)
        classes->frames += (float)add_shares(classes->sums, classes, &approved[i], 1);
    choice->mean_uncertainty = uncertainty > 0 ? (float)(uncertainty / reviewable) : 1;
    set_prices(choice);
}

/* shares has room for every class. */
static listed_t list_frame(choice_t *choice, const smrf_candidate_t *frame, smrf_ranked_t *entry,
                           float *shares)
{
    memset(shares, 0, (size_t)choice->classes.count * sizeof *shares);
    return (listed_t){
        frame,
        entry,
        .shares = add_shares(shares, &choice->classes, frame, 1) ? shares : NULL,
        .detail = appearance_of(frame) ? smrf_appearance_detail(appearance_of(frame)) : 1,
        .distance = SMRF_UNRELATED_DISTANCE * (appearance_of(frame) ? 4.0f : 1.0f),
        .reach = 1,
        .draw = smrf_random_next(&(smrf_random_t){(uint64_t)frame->number}),
    };
}

static float novelty_of(const listed_t *listed)
{
    const float square = listed->distance * listed->distance + 1; /* a copy beats a blank frame */
    return square / (square + NEAR * NEAR);
}

static float value_of(const choice_t *choice, listed_t *listed)
{
    float rarity = listed->shares ? 0 : 1;
    for (int c = 0; listed->shares && c < choice->classes.count; c++)
        rarity += listed->shares[c] * choice->prices[c];
    listed->rarity = rarity;
    const float doubt =
        sqrtf(smrf_minf(listed->frame->uncertainty / choice->mean_uncertainty, MOST_UNCERTAIN));
    return listed->detail * novelty_of(listed) * (doubt * listed->reach + RARITY_WEIGHT * rarity);
}

/* Raises each to the frame's likeness to that frame of the sample: 255 for the same picture, and 0
 * for an unrelated one. */
static void raise_likenesses(uint8_t likenesses[SAMPLE], const choice_t *choice,
                             const smrf_appearance_t *frame)
{
    for (int i = 0; i < SAMPLE && choice->sample[i]; i++) {
        const int distance = smrf_appearance_distance(frame, choice->sample[i]);
        likenesses[i] = (uint8_t)smrf_max(likenesses[i], UINT8_MAX - UINT8_MAX * distance /
                                                                         SMRF_UNRELATED_DISTANCE);
    }
}

/* Each frame that can be reviewed and has a descriptor is as likely to be in the sample. */
static bool take_sample(choice_t *choice, smrf_arena_t *arena, const smrf_candidate_t *candidates,
                        int count)
{
    smrf_random_t random = {0};
    for (int i = 0, seen = 0; i < count; i++) {
        if (candidates[i].uncertainty < 0 || !appearance_of(&candidates[i]))
            continue;
        const int place = seen < SAMPLE ? seen : smrf_random_below(&random, seen + 1);
        if (place < SAMPLE)
            choice->sample[place] = appearance_of(&candidates[i]);
        seen++;
    }
    uint8_t *likenesses = SMRF_ZERO(arena, uint8_t, (choice->count + 1) * SAMPLE);
    for (int i = 0; likenesses && i < choice->count; i++) {
        listed_t *listed = &choice->shortlist[i];
        if (!appearance_of(listed->frame))
            continue;
        raise_likenesses(likenesses + (ptrdiff_t)i * SAMPLE, choice, appearance_of(listed->frame));
        listed->likenesses = likenesses + (ptrdiff_t)i * SAMPLE;
    }
    return likenesses;
}

/* The sum of max(a - b, 0), written with |a - b| so that compilers make vector code of it. */
static int excess_over(const uint8_t a[SAMPLE], const uint8_t b[SAMPLE])
{
    int sum = 0;
    for (int k = 0; k < SAMPLE; k++)
        sum += abs((a[k] > b[k] ? a[k] : b[k]) - b[k]);
    return sum;
}

/* A frame with no descriptor keeps a reach of 1, which all tend to once the sample is covered. */
static void measure_reaches(choice_t *choice)
{
    const int unsampled = UINT8_MAX / 2; /* the gain for the frames near it that the sample lacks */
    float sum = 0, described = 0;
    for (int i = 0; i < choice->count; i++) {
        listed_t *listed = &choice->shortlist[i];
        if (!listed->likenesses)
            continue;
        listed->reach = (float)(unsampled + excess_over(listed->likenesses, choice->covered));
        sum += listed->reach;
        described++;
    }
    for (int i = 0; i < choice->count; i++)
        if (choice->shortlist[i].likenesses)
            choice->shortlist[i].reach *= described / sum;
}

static void compare_with_labelled(choice_t *choice, const smrf_candidate_t *labelled)
{
    const smrf_appearance_t *known = appearance_of(labelled);
    if (known)
        raise_likenesses(choice->covered, choice, known);
    for (listed_t *listed = choice->shortlist; listed < choice->shortlist + choice->count;
         listed++) {
        const smrf_candidate_t *frame = listed->frame;
        if (known && appearance_of(frame))
            listed->distance = smrf_minf(
                listed->distance, (float)smrf_appearance_distance(known, appearance_of(frame)));
        if (frame->vehicle && frame->vehicle == labelled->vehicle) {
            const float seconds =
                (float)fabs((double)frame->time_ns - (double)labelled->time_ns) / 1e9f;
            listed->distance =
                smrf_minf(listed->distance, SAME_MOMENT_DISTANCE + seconds / UNRELATED_SECONDS *
                                                                       SMRF_UNRELATED_DISTANCE);
        }
    }
}

static int by_rising_score(const void *first, const void *second)
{
    const smrf_ranked_t *a = first, *b = second;
    return a->score != b->score ? (a->score < b->score ? -1 : 1)
                                : (a->number > b->number) - (a->number < b->number);
}

static int by_falling_score(const void *first, const void *second)
{
    const smrf_ranked_t *a = first, *b = second;
    return a->score != b->score ? by_rising_score(b, a) : by_rising_score(a, b);
}

/* Gives every frame its first value, and shortlists some. order stays in the candidates' order. */
static bool make_shortlist(choice_t *choice, smrf_ranked_t *order, smrf_arena_t *arena,
                           const smrf_candidate_t *candidates, int count)
{
    const int class_count = choice->classes.count, room = smrf_min(count, SHORTLIST);
    float *shares = SMRF_NEW(arena, float, (room + 1) * class_count + 1);
    smrf_ranked_t *sorted = SMRF_NEW(arena, smrf_ranked_t, count);
    choice->shortlist = SMRF_NEW(arena, listed_t, room);
    if (arena->failed)
        return false;
    for (int i = 0; i < count; i++) {
        listed_t listed = list_frame(choice, &candidates[i], NULL, shares);
        order[i] = (smrf_ranked_t){candidates[i].number,
                                   candidates[i].uncertainty < 0 ? -1 : value_of(choice, &listed),
                                   SMRF_REASON_NONE};
        sorted[i] = (smrf_ranked_t){.number = i, .score = order[i].score};
    }
    qsort(sorted, (size_t)count, sizeof *sorted, by_falling_score);
    while (count && sorted[count - 1].score < 0)
        count--;
    smrf_random_t random = {0};
    for (int i = 0; i < smrf_min(count, SHORTLIST); i++) {
        const int taken = i < SHORTLIST / 2 ? i : i + smrf_random_below(&random, count - i);
        const int64_t index = sorted[taken].number;
        sorted[taken] = sorted[i];
        choice->shortlist[choice->count++] = list_frame(choice, &candidates[index], &order[index],
                                                        shares + (ptrdiff_t)i * class_count);
    }
    return true;
}

/* Even a frame that is drawn must show something, and be no near copy, while such are left. */
static listed_t *choose(choice_t *choice, bool at_random)
{
    listed_t *best = NULL;
    float best_value = -1;
    for (listed_t *listed = choice->shortlist; listed < choice->shortlist + choice->count;
         listed++) {
        const float worth = listed->detail * novelty_of(listed);
        const float value = !at_random            ? value_of(choice, listed)
                            : worth < LEAST_DRAWN ? worth
                                                  : 1 + (float)(listed->draw >> 40);
        if (!best || value > best_value ||
            (value == best_value && listed->frame->number < best->frame->number)) {
            best = listed;
            best_value = value;
        }
    }
    return best;
}

static smrf_reason_t reason_for(const choice_t *choice, const listed_t *chosen)
{
    if (chosen->rarity >= NOTABLE_RARITY)
        return SMRF_REASON_RARE_CLASS;
    if (chosen->frame->uncertainty > choice->mean_uncertainty)
        return SMRF_REASON_UNCERTAIN;
    return chosen->distance >= NOTABLE_DISTANCE ? SMRF_REASON_NEW : SMRF_REASON_NONE;
}

bool smrf_rank_by_value(smrf_ranked_t *order, smrf_arena_t *arena,
                        const smrf_candidate_t *candidates, int count,
                        const smrf_candidate_t *approved, int approved_count)
{
    choice_t choice = {0};
    if (count == 0)
        return true;
    survey(&choice, candidates, count, approved, approved_count);
    if (!make_shortlist(&choice, order, arena, candidates, count) ||
        !take_sample(&choice, arena, candidates, count))
        return false;
    for (int i = smrf_max(approved_count - COMPARED_APPROVED, 0); i < approved_count; i++)
        compare_with_labelled(&choice, &approved[i]);

    const float above_any_value = RARITY_WEIGHT / LEAST_SHARE + MOST_UNCERTAIN;
    for (int place = 1; place <= CHOSEN && choice.count; place++) {
        const bool at_random = place % RANDOM_EVERY == 0;
        measure_reaches(&choice);
        listed_t *best = choose(&choice, at_random);
        const listed_t chosen = *best;
        *best = choice.shortlist[--choice.count];
        chosen.entry->score = above_any_value * (float)(1 + CHOSEN - place);
        chosen.entry->reason = at_random ? SMRF_REASON_RANDOM : reason_for(&choice, &chosen);
        compare_with_labelled(&choice, chosen.frame);
        choice.classes.frames +=
            (float)add_shares(choice.classes.sums, &choice.classes, chosen.frame, 1);
        set_prices(&choice);
    }
    qsort(order, (size_t)count, sizeof *order, by_falling_score);
    return true;
}

void smrf_rank_by_likeness(smrf_ranked_t *order, const smrf_candidate_t *candidates, int count,
                           const smrf_appearance_t *example)
{
    for (int i = 0; i < count; i++) {
        const smrf_appearance_t *own = appearance_of(&candidates[i]);
        order[i] = (smrf_ranked_t){.number = candidates[i].number,
                                   .score = own ? (float)smrf_appearance_distance(own, example) /
                                                      SMRF_UNRELATED_DISTANCE
                                                : INFINITY};
    }
    if (count)
        qsort(order, (size_t)count, sizeof *order, by_rising_score);
}
