/* A window is either round a true object, with its sides moved as a cluster's errors would move
 * them, or one that the pipeline proposed, which may hold no object. It is then mirrored, its
 * colours and depth are varied, and smooth noise is added to the labels' odds.
 */
#include "core/learn/objects/samples.h"

#include "core/base/draw.h"
#include "core/objects/window_kernel.h"

#include <math.h>

#define SIDE SMRF_WINDOW_SIDE
#define PROPOSED_CHANCE 0.4f
#define LONE_WEIGHT 0.6f         /* of a frame with no depth, against a pair */
#define NO_DEPTH_CHANCE 0.05f    /* that a pair's depth is hidden */
#define FULL_WEIGHT_CELLS 200.0f /* smaller objects are drawn less often */
#define USUAL_OBJECTS 24         /* frames are drawn in proportion to their objects, up to this */
#define UPRIGHT 1.6f             /* what is this much higher than wide, as the few people are, */
#define LYING_WEIGHT 0.5f        /* is drawn more often than the rest */
#define NOISE_KNOTS 5

static int truth_at(const smrf_object_example_t *example, int x, int y)
{
    return SMRF_ROW(example->truth, y / SMRF_CELL)[x / SMRF_CELL];
}

static smrf_bounds_t shaken(smrf_bounds_t bounds, smrf_random_t *random, float spread)
{
    const float width = bounds.right - bounds.left, height = bounds.bottom - bounds.top;
    bounds.left += width * smrf_random_spread(random, spread);
    bounds.right += width * smrf_random_spread(random, spread);
    bounds.top += height * smrf_random_spread(random, spread);
    bounds.bottom += height * smrf_random_spread(random, spread);
    return bounds;
}

/* False where the seed missed the object. */
static bool draw_round_object(smrf_window_t *window, smrf_random_t *random,
                              const smrf_object_example_t *example, int object)
{
    smrf_bounds_t bounds = example->objects[object].bounds;
    const float width = bounds.right - bounds.left, height = bounds.bottom - bounds.top;
    bool hit = false;
    for (int trial = 0; trial < 4 && !hit; trial++) {
        const float x = bounds.left + width * (0.5f + 0.2f * smrf_random_normal(random));
        const float y = bounds.top + height * (0.5f + 0.17f * smrf_random_normal(random));
        window->seed_x = smrf_clamp((int)x, 0, example->source.grey.width - 1);
        window->seed_y = smrf_clamp((int)y, 0, example->source.grey.height - 1);
        hit = truth_at(example, window->seed_x, window->seed_y) == object;
    }
    if (smrf_one_in(random, 4))
        bounds.left -= smrf_draw(random, 0, 0.9f) * smrf_maxf(width, height);
    if (smrf_one_in(random, 4))
        bounds.right += smrf_draw(random, 0, 0.9f) * smrf_maxf(width, height);
    if (smrf_one_in(random, 6))
        bounds.top -= smrf_draw(random, 0, 0.5f) * height;
    if (smrf_one_in(random, 6))
        bounds.bottom += smrf_draw(random, 0, 0.5f) * height;
    window->bounds = smrf_window_round(shaken(bounds, random, 0.2f));
    return hit;
}

static const smrf_object_example_t *draw_window(smrf_window_t *window, smrf_random_t *random,
                                                const smrf_object_examples_t *examples)
{
    bool proposed = smrf_random_chance(random, PROPOSED_CHANCE);
    for (int trial = 0;; trial++) {
        proposed &= trial < 1000; /* there may be none */
        const smrf_object_example_t *example =
            &examples->items[smrf_random_below(random, examples->count)];
        const int count = proposed ? example->window_count : example->object_count - 1;
        const int index =
            smrf_random_below(random, smrf_max(count, USUAL_OBJECTS * (1 + proposed)));
        if (index >= count ||
            (!(example->source.camera.baseline_m > 0) && !smrf_random_chance(random, LONE_WEIGHT)))
            continue;
        if (proposed) {
            *window = example->windows[index];
            window->bounds = shaken(window->bounds, random, 0.08f);
            return example;
        }
        const smrf_true_object_t *object = &example->objects[index + 1];
        const smrf_bounds_t box = object->bounds;
        const bool upright = box.bottom - box.top > UPRIGHT * (box.right - box.left);
        const float weight = smrf_minf(sqrtf((float)object->cells / FULL_WEIGHT_CELLS), 1) *
                             (upright ? 1 : LYING_WEIGHT);
        if (smrf_random_chance(random, weight) &&
            draw_round_object(window, random, example, index + 1))
            return example;
    }
}

static void fill_targets(smrf_object_sample_t *sample, const smrf_object_example_t *example,
                         const smrf_window_t *window)
{
    const smrf_bounds_t bounds = window->bounds;
    const int object = truth_at(example, window->seed_x, window->seed_y);
    int xs[2 * SIDE], ys[2 * SIDE];
    smrf_window_places(xs, 2 * SIDE, bounds, 0, example->source.grey.width);
    smrf_window_places(ys, 2 * SIDE, bounds, 1, example->source.grey.height);
    for (int pixel = 0; pixel < SMRF_WINDOW_PIXELS; pixel++) {
        int own = 0, any = 0, seen = 0;
        for (int k = 0; k < 4; k++) {
            const int x = xs[pixel % SIDE * 2 + k % 2], y = ys[pixel / SIDE * 2 + k / 2];
            const int truth = x >= 0 && y >= 0 ? truth_at(example, x, y) : -1;
            own += truth == object;
            any += truth > 0;
            seen += truth >= 0;
        }
        sample->own[pixel] = seen ? (float)own / (float)seen : -1;
        sample->any[pixel] = seen ? (float)any / (float)seen : -1;
    }
    const float area = fabsf(bounds.right - bounds.left) * (bounds.bottom - bounds.top);
    sample->whole = object ? (float)example->objects[object].cells * SMRF_CELL * SMRF_CELL *
                                 SMRF_WINDOW_PIXELS / area
                           : 0;
}

static uint8_t varied(uint8_t byte, float gain, float offset)
{
    return (uint8_t)smrf_clampf(SMRF_NN_ZERO + 0.5f + gain * (float)(byte - SMRF_NN_ZERO) + offset,
                                1, SMRF_NN_TOP);
}

/* The seed stays likely to be countable, as it always is in the pipeline. */
static void vary_odds(smrf_object_sample_t *sample, smrf_random_t *random, int seed_odds)
{
    const float gain = smrf_draw(random, 0.45f, 1.15f);
    const float spread = smrf_draw(random, 0, 2) * SMRF_ODDS_ONE;
    const float least = smrf_draw(random, -0.5f, 1.5f) * SMRF_ODDS_ONE;
    const float lift = smrf_clampf(least - gain * (float)(seed_odds - SMRF_NN_ZERO),
                                   smrf_random_spread(random, SMRF_ODDS_ONE), 3 * SMRF_ODDS_ONE);
    float knots[NOISE_KNOTS][NOISE_KNOTS];
    for (int k = 0; k < NOISE_KNOTS * NOISE_KNOTS; k++)
        knots[k / NOISE_KNOTS][k % NOISE_KNOTS] = lift + spread * smrf_random_normal(random);
    const int span = SIDE / (NOISE_KNOTS - 1);
    for (int pixel = 0; pixel < SMRF_WINDOW_PIXELS; pixel++) {
        const int x = pixel % SIDE, y = pixel / SIDE;
        const float *upper = &knots[y / span][x / span], *lower = &knots[y / span + 1][x / span];
        const float across = (float)(x % span) / (float)span,
                    down = (float)(y % span) / (float)span;
        const float noise = (1 - down) * (upper[0] + across * (upper[1] - upper[0])) +
                            down * (lower[0] + across * (lower[1] - lower[0]));
        uint8_t *odds = &sample->input[pixel * SMRF_WINDOW_CHANNELS + SMRF_WINDOW_ODDS];
        /* What is surely nothing stays so, and the least of the rest joins it. */
        if (*odds > 1)
            *odds = varied(*odds, gain + (1 - gain) * (float)smrf_max(32 - *odds, 0) / 32, noise);
    }
}

static void vary_colours(smrf_object_sample_t *sample, smrf_random_t *random)
{
    const float contrast = smrf_draw(random, 0.7f, 1.2f) * (smrf_one_in(random, 12) ? -1 : 1);
    const float brightness = smrf_random_spread(random, 12);
    const float grain = smrf_one_in(random, 3) ? smrf_draw(random, 0, 6) : 0;
    const float saturation = smrf_one_in(random, 6) ? 0 : smrf_draw(random, 0.4f, 1.5f);
    const float casts[2] = {saturation * 3 * smrf_random_normal(random), 0};
    for (int pixel = 0; pixel < SMRF_WINDOW_PIXELS; pixel++) {
        uint8_t *bytes = &sample->input[pixel * SMRF_WINDOW_CHANNELS];
        if (!bytes[SMRF_WINDOW_ODDS]) /* outside the frame */
            continue;
        for (int k = SMRF_WINDOW_LUMA; k < SMRF_WINDOW_U; k++)
            bytes[k] = varied(bytes[k], contrast,
                              brightness + (grain > 0 ? grain * smrf_random_normal(random) : 0));
        for (int k = 0; k < 2; k++)
            bytes[SMRF_WINDOW_U + k] = varied(bytes[SMRF_WINDOW_U + k], saturation, casts[k]);
    }
}

void smrf_object_sample_draw(smrf_object_sample_t *sample, smrf_random_t *random,
                             const smrf_object_examples_t *examples, smrf_isa_t isa)
{
    smrf_window_t window;
    const smrf_object_example_t *example = draw_window(&window, random, examples);
    const smrf_bounds_t bounds = window.bounds;
    if (smrf_one_in(random, 2))
        window.bounds = (smrf_bounds_t){bounds.right, bounds.top, bounds.left, bounds.bottom};
    /* A longer baseline makes the whole scene larger. */
    smrf_window_source_t source = example->source;
    const float size = smrf_draw_scale(random, 0.87f, 1.15f);
    source.camera.baseline_m *= smrf_random_chance(random, NO_DEPTH_CHANCE) ? 0 : size;
    source.ground.height_m = size * source.ground.height_m + 0.08f * smrf_random_normal(random);
    source.ground.normal[2] += 0.004f * smrf_random_normal(random);

    const smrf_nn_tensor_t input = smrf_sample_tensor(sample);
    smrf_object_window_kernels(isa)->fill(&input, &source, &window);
    fill_targets(sample, example, &window);
    const int seed =
        SMRF_ROW(source.segments, window.seed_y / SMRF_CELL)[window.seed_x / SMRF_CELL];
    vary_odds(sample, random, source.odds[seed]);
    vary_colours(sample, random);
}
