/* Lone images have no depth. A net that merely saw "unknown" there would learn what is common among
 * the pairs, and take the presence of depth for a sign of it: with pairs from country roads, it
 * calls every house a tree. So each piece of a lone image borrows the depth cues of some piece of a
 * pair that has its class and about its elevation (hot-deck imputation).
 */
#include "core/learn/label/stock.h"

#include "core/base/exp_log.h"

#include <stdlib.h>

#define CROP_WIDTH 136
#define CROP_HEIGHT 80
#define BAND_RADIANS 0.04f
#define LEAST_LENDERS 8

/* A class may have been seen in few shapes. So the lender is often swapped for the likest of a few
 * pieces of any class. */
#define SWAP_CHANCE 0.15f
#define SWAP_TRIES 8

static int band_of(const smrf_example_t *example, int piece)
{
    const smrf_scene_t *scene = &example->scene;
    const float radians = (scene->pieces[piece].y - scene->horizon_y) / scene->focal_y;
    return (int)smrf_clampf(radians / BAND_RADIANS + SMRF_STOCK_BANDS / 2.0f, 0,
                            SMRF_STOCK_BANDS - 1);
}

/* Counts the anchor or, once the list has its memory, stores it. */
static void enlist(smrf_anchors_t *list, smrf_anchor_t anchor)
{
    if (list->of)
        list->of[list->count] = anchor;
    list->count++;
}

static void list_anchors(smrf_stock_t *stock, int count, bool with_held_out)
{
    for (int e = 0; e < count; e++) {
        const smrf_example_t *example = &stock->examples[e];
        if (example->held_out && !with_held_out)
            continue;
        stock->any_depth |= example->has_depth;
        for (int i = 0; i < example->scene.piece_count; i++) {
            const smrf_truth_t *truth = smrf_example_truth(example, i);
            const int rows[2] = {truth->labels[0], stock->class_count};
            for (int k = 0; k < 2 && truth->shares[0] > 0; k++) {
                enlist(&stock->by_class[rows[k]], (smrf_anchor_t){e, i});
                if (example->has_depth)
                    enlist(&stock->lenders[rows[k]][band_of(example, i)], (smrf_anchor_t){e, i});
            }
        }
    }
}

static void allocate(smrf_anchors_t *list, smrf_arena_t *arena)
{
    *list = (smrf_anchors_t){.of = SMRF_NEW(arena, smrf_anchor_t, list->count)};
}

static void measure(smrf_stock_t *stock, int count)
{
    double areas[SMRF_MAX_CLASSES] = {0}, total = 0, width = 0, height = 0;
    for (int e = 0; e < count; e++) {
        const smrf_example_t *example = &stock->examples[e];
        width += example->replay.scene.width;
        height += example->replay.scene.height;
        for (int i = 0; i < example->scene.piece_count; i++) {
            const smrf_piece_t *piece = &example->scene.pieces[i];
            const smrf_truth_t *truth = &example->truths[piece->segment];
            for (int k = 0; k < SMRF_TRUTH_CLASSES; k++) {
                areas[truth->labels[k]] += (double)truth->shares[k] * piece->count;
                total += (double)truth->shares[k] * piece->count;
            }
        }
    }
    for (int c = 0; c < stock->class_count; c++)
        stock->rarity[c] = -smrf_log(smrf_maxf((float)(areas[c] / (total + 1)), 1e-3f));
    stock->crop_width = smrf_clamp((int)(0.8 * width / count), 2, CROP_WIDTH);
    stock->crop_height = smrf_clamp((int)(0.8 * height / count), 2, CROP_HEIGHT);
}

bool smrf_stock_make(smrf_stock_t *stock, smrf_arena_t *arena, const smrf_example_t *examples,
                     int count, int class_count, bool with_held_out)
{
    *stock = (smrf_stock_t){.examples = examples, .class_count = class_count};
    measure(stock, count);
    list_anchors(stock, count, with_held_out);
    for (int c = 0; c <= class_count; c++) {
        allocate(&stock->by_class[c], arena);
        for (int band = 0; band < SMRF_STOCK_BANDS; band++)
            allocate(&stock->lenders[c][band], arena);
    }
    if (arena->failed)
        return false;
    list_anchors(stock, count, with_held_out);
    return true;
}

static const smrf_depth_cues_t *any_depth_of(const smrf_stock_t *stock,
                                             const smrf_anchors_t *lenders, smrf_random_t *random)
{
    const smrf_anchor_t lender = smrf_anchors_any(lenders, random);
    return &stock->examples[lender.example].scene.pieces[lender.piece].depth;
}

static int unlikeness(const smrf_depth_cues_t *a, const smrf_depth_cues_t *b)
{
    static const int telling[] = {SMRF_DEPTH_MATCHED, SMRF_DEPTH_HEIGHT, SMRF_DEPTH_LOW_HEIGHT,
                                  SMRF_DEPTH_TOP};
    int sum = 0;
    for (int k = 0; k < SMRF_COUNT(telling); k++)
        sum += abs(a->of[telling[k]] - b->of[telling[k]]);
    return sum;
}

smrf_depth_cues_t smrf_stock_lend_depth(const smrf_stock_t *stock, smrf_random_t *random,
                                        const smrf_example_t *example, int piece)
{
    const smrf_anchors_t *bands = stock->lenders[smrf_example_truth(example, piece)->labels[0]];
    int band = band_of(example, piece);
    while (bands[band].count < LEAST_LENDERS && band != SMRF_STOCK_BANDS / 2)
        band += band < SMRF_STOCK_BANDS / 2 ? 1 : -1;
    if (bands[band].count == 0)
        return smrf_depth_cues_unknown();
    const smrf_depth_cues_t *own_class = any_depth_of(stock, &bands[band], random);
    if (smrf_random_unit(random) >= SWAP_CHANCE)
        return *own_class;

    const smrf_anchors_t *everything = &stock->lenders[stock->class_count][band];
    const smrf_depth_cues_t *likest = any_depth_of(stock, everything, random);
    for (int tries = 1; tries < SWAP_TRIES; tries++) {
        const smrf_depth_cues_t *other = any_depth_of(stock, everything, random);
        likest = unlikeness(other, own_class) < unlikeness(likest, own_class) ? other : likest;
    }
    return *likest;
}
