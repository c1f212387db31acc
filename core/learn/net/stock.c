#include "core/base/exp_log.h"
#include "core/learn/net/augment.h"

#define CROP_WIDTH 144
#define CROP_HEIGHT 72

/* Counts the labelled pieces or, once the lists have their memory, lists them. */
static void list_anchors(smrf_stock_t *stock, int count, bool with_held_out)
{
    for (int e = 0; e < count; e++) {
        const smrf_example_t *example = &stock->examples[e];
        if (example->held_out && !with_held_out)
            continue;
        for (int i = 0; i < example->scene.piece_count; i++) {
            const smrf_truth_t *truth = &example->truths[example->scene.pieces[i].segment];
            if (truth->shares[0] == 0)
                continue;
            smrf_anchors_t *lists[2] = {&stock->by_depth[example->has_depth],
                                        &stock->by_class[truth->labels[0]]};
            for (int k = 0; k < 2; k++) {
                if (lists[k]->of)
                    lists[k]->of[lists[k]->count] = (smrf_anchor_t){e, i};
                lists[k]->count++;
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
    for (int k = 0; k < 2; k++)
        allocate(&stock->by_depth[k], arena);
    for (int c = 0; c < class_count; c++)
        allocate(&stock->by_class[c], arena);
    if (arena->failed)
        return false;
    list_anchors(stock, count, with_held_out);
    return true;
}
