#include "core/learn/label/sampler.h"

#include "core/base/exp_log.h"

#include <math.h>

#define CROP_WIDTH 128
#define CROP_HEIGHT 80
#define CROP_SHARE 0.8     /* of a side of the usual example, at most */
#define ANCHOR_STEP 6      /* pixels of an example */
#define LEAST_SHARE 1e-3f  /* a rarer class counts as this rare */
#define MOST_RARITY 4.5f   /* likewise, in being drawn */
#define MOST_REJECTIONS 64 /* after which a class that only held-out examples have is given up */

/* Counts each class's anchors in ends or, once there is memory, stores them there. An example that
 * is labelled only between the points of the grid, as by thin strokes, is searched pixel by pixel.
 */
static void list_anchors(int *ends, const smrf_sampler_t *sampler, int count)
{
    for (int e = 0; e < count; e++) {
        const smrf_map_u8_t map = sampler->examples[e].picture.likeliest;
        bool any = sampler->examples[e].rehearsed != sampler->rehearsed; /* another sampler's */
        for (int step = ANCHOR_STEP; step > 0 && !any; step -= ANCHOR_STEP - 1) {
            for (int y = step / 2; y < map.height; y += step) {
                for (int x = step / 2; x < map.width; x += step) {
                    const int label = SMRF_ROW(map, y)[x];
                    if (label == SMRF_NO_LABEL)
                        continue;
                    if (sampler->anchors)
                        sampler->anchors[ends[label]] =
                            (smrf_anchor_t){e, (uint16_t)x, (uint16_t)y};
                    ends[label]++;
                    any = true;
                }
            }
        }
    }
}

static void weigh_examples(smrf_sampler_t *sampler, int count)
{
    int smallest = count;
    for (int e = 0, size = 0; e < count; e++) {
        const int source = sampler->examples[e].source;
        if (e == 0 || source != sampler->examples[e - 1].source) {
            size = 0;
            for (int other = 0; other < count; other++)
                size += sampler->examples[other].source == source;
        }
        sampler->chances[e] = (float)size;
        if (sampler->examples[e].rehearsed == sampler->rehearsed)
            smallest = smrf_min(smallest, size);
    }
    for (int e = 0; e < count; e++)
        sampler->chances[e] = sqrtf((float)smallest / sampler->chances[e]);
}

static int crop_side(double usual, int most)
{
    return SMRF_NET_BLOCK *
           smrf_clamp((int)(CROP_SHARE * usual) / SMRF_NET_BLOCK, 1, most / SMRF_NET_BLOCK);
}

static void measure(smrf_sampler_t *sampler, int count)
{
    double areas[SMRF_MAX_CLASSES] = {0}, total = 1e-9, width = 0, height = 0;
    for (int c = 0; c < sampler->class_count; c++) {
        for (int i = sampler->first[c]; i < sampler->first[c + 1]; i++)
            areas[c] += sampler->chances[sampler->anchors[i].example];
        total += areas[c];
    }
    for (int c = 0; c < sampler->class_count; c++)
        sampler->rarity[c] = -smrf_log(smrf_maxf((float)(areas[c] / total), LEAST_SHARE));
    int own = 0;
    for (int e = 0; e < count; e++) {
        if (sampler->examples[e].rehearsed != sampler->rehearsed)
            continue;
        own++;
        const smrf_scene_t *scene = &sampler->examples[e].picture.scene;
        const double across = (double)scene->width / SMRF_EXAMPLE_FINENESS;
        const double down = (double)scene->height / SMRF_EXAMPLE_FINENESS;
        width += across;
        height += down;
        sampler->pixels += across * down;
    }
    sampler->crop_width = crop_side(width / smrf_max(own, 1), CROP_WIDTH);
    sampler->crop_height = crop_side(height / smrf_max(own, 1), CROP_HEIGHT);
}

bool smrf_sampler_make(smrf_sampler_t *sampler, smrf_arena_t *arena, const smrf_example_t *examples,
                       int count, int class_count, bool rehearsed)
{
    *sampler =
        (smrf_sampler_t){.examples = examples, .class_count = class_count, .rehearsed = rehearsed};
    int ends[SMRF_MAX_CLASSES] = {0};
    list_anchors(ends, sampler, count);
    for (int c = 0; c < class_count; c++) {
        sampler->first[c + 1] = sampler->first[c] + ends[c];
        ends[c] = sampler->first[c];
    }
    sampler->anchors = SMRF_NEW(arena, smrf_anchor_t, sampler->first[class_count]);
    sampler->chances = SMRF_NEW(arena, float, count);
    if (arena->failed)
        return false;
    list_anchors(ends, sampler, count);
    weigh_examples(sampler, count);
    measure(sampler, count);
    return true;
}

/* Draws among anchors first to end - 1 by rejection. False where none was allowed. */
static bool draw(smrf_anchor_t *anchor, const smrf_sampler_t *sampler, smrf_random_t *random,
                 int first, int end)
{
    bool found = false;
    for (int tries = 0; tries < MOST_REJECTIONS; tries++) {
        const smrf_anchor_t drawn =
            sampler->anchors[first + smrf_random_below(random, end - first)];
        const bool allowed = sampler->with_held_out || !sampler->examples[drawn.example].held_out;
        if (allowed || !found)
            *anchor = drawn;
        found |= allowed;
        if (allowed && smrf_random_unit(random) < sampler->chances[drawn.example])
            break;
    }
    return found;
}

smrf_anchor_t smrf_sampler_any(const smrf_sampler_t *sampler, smrf_random_t *random)
{
    smrf_anchor_t anchor;
    draw(&anchor, sampler, random, 0, sampler->first[sampler->class_count]);
    return anchor;
}

smrf_anchor_t smrf_sampler_rare(const smrf_sampler_t *sampler, smrf_random_t *random)
{
    int chosen = 0;
    float total = 0;
    for (int c = 0; c < sampler->class_count; c++) {
        if (sampler->first[c] == sampler->first[c + 1])
            continue;
        const float weight = smrf_minf(sampler->rarity[c], MOST_RARITY) + 0.01f;
        total += weight;
        chosen = smrf_random_unit(random) * total <= weight ? c : chosen;
    }
    smrf_anchor_t anchor;
    return draw(&anchor, sampler, random, sampler->first[chosen], sampler->first[chosen + 1])
               ? anchor
               : smrf_sampler_any(sampler, random);
}
