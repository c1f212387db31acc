#include "core/learn/pcbp/examples.h"

#include "core/depth/pcbp/choice/choice.h"

#include <math.h>
#include <string.h>

#define EASY_LOG_ODDS 3.5f /* a verdict this firm teaches little */
#define EASY_SHARE 0.3f
#define MOST_CELLS 150000.0f /* a larger frame gives no more examples than one of this size */
#define ROOM_A_CELL 3.0f

/* One thread at a time works on a row, so each has its own examples and its own dice. */
typedef struct {
    const smrf_map_f32_t *truth;
    float share;
    smrf_choice_examples_t *rows;
} watcher_t;

/* Where the next example goes, or NULL: reservoir sampling. */
static smrf_choice_example_t *make_room(smrf_choice_examples_t *examples)
{
    examples->offered++;
    if (examples->count < examples->capacity)
        return &examples->items[examples->count++];
    const int place = smrf_random_below(&examples->random, examples->offered);
    return place < examples->capacity ? &examples->items[place] : NULL;
}

static void watch(void *user, const smrf_choice_batch_t *batch, int y)
{
    const watcher_t *watcher = user;
    smrf_choice_examples_t *row = &watcher->rows[y];
    for (int i = 0; i < batch->count; i++) {
        const float truth = SMRF_ROW(*watcher->truth, y)[batch->candidates[i].x];
        const bool easy = fabsf(batch->verdicts[i].log_odds) > EASY_LOG_ODDS;
        if (truth == 0 ||
            smrf_random_unit(&row->random) >= watcher->share * (easy ? EASY_SHARE : 1))
            continue;
        smrf_choice_example_t *example = make_room(row);
        if (!example)
            continue;
        example->shortfall = truth - batch->candidates[i].disparity;
        memcpy(example->features, batch->features[i], sizeof example->features);
    }
}

bool smrf_choice_examples_gather(smrf_choice_examples_t *examples, smrf_lesson_t *lesson,
                                 const smrf_choice_net_t *net, int rounds, float share)
{
    smrf_context_t *context = lesson->frame.context;
    const int width = lesson->truth.width, height = lesson->truth.height;
    smrf_arena_reset(&context->scratch);
    smrf_arena_reset(&context->kept);
    watcher_t watcher = {&lesson->truth, share * smrf_minf(MOST_CELLS / (float)(width * height), 1),
                         SMRF_NEW(&context->scratch, smrf_choice_examples_t, height)};
    const int capacity = 1 + (int)(ROOM_A_CELL * watcher.share * (float)width);
    for (int y = 0; y < height && watcher.rows; y++)
        watcher.rows[y] = (smrf_choice_examples_t){
            .items = SMRF_NEW(&context->scratch, smrf_choice_example_t, capacity),
            .capacity = capacity,
            .random = {smrf_random_next(&examples->random)}};
    if (!watcher.rows || context->scratch.failed ||
        !smrf_choose_disparities(&lesson->frame, &(smrf_choice_t){net, rounds, watch, &watcher}))
        return false;
    for (int y = 0; y < height; y++)
        for (int i = 0; i < watcher.rows[y].count; i++) {
            smrf_choice_example_t *example = make_room(examples);
            if (example)
                *example = watcher.rows[y].items[i];
        }
    return true;
}
