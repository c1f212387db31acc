/* The integer net and its gradient, against a plain net in double precision. */
#include "core/learn/label/student.h"
#include "core/render/street.h"
#include "tests/support/check.h"

#include <string.h>

#define CLASSES 19
#define DRAWS 16

static smrf_arena_t arena, plain_arena;
static smrf_context_t *context;
static smrf_student_t student;
static smrf_crop_t crop;
static smrf_net_pass_t pass; /* for its input bytes */

/* Odd sizes, so that bands overhang. Each piece becomes a segment. */
static void make_crop(smrf_random_t *random)
{
    smrf_street_t street;
    smrf_error_t error;
    CHECK(smrf_render_street(&street, &error, &arena, NULL, 37, 19, 1) == SMRF_OK);
    const smrf_input_t input = {
        .left = street.left, .right = street.right, .camera = street.camera};
    smrf_result_t result;
    CHECK(smrf_infer(&result, &error, context, &input,
                     &(smrf_params_t){.want = SMRF_WANT_PLANES}) == SMRF_OK);
    CHECK(smrf_scene_make(&crop.scene, &arena, context, result.frame,
                          smrf_surfaces_make(&arena, result.frame), 1));
    crop.scene.segment_count = crop.scene.piece_count;
    crop.truths = SMRF_NEW(&arena, smrf_truth_t, crop.scene.piece_count);
    for (int i = 0; i < crop.scene.piece_count; i++) {
        crop.scene.pieces[i].segment = i;
        crop.truths[i] =
            (smrf_truth_t){{(uint8_t)smrf_random_below(random, CLASSES), 2}, {0.7f, 0.3f}};
    }
}

static void set_up(void)
{
    if (context)
        return;
    context = smrf_context_create(1, SMRF_ISA_BEST);
    smrf_random_t random = {1};
    make_crop(&random);
    CHECK(smrf_student_init(&student, &arena, context->isa, CLASSES, &random));
    const smrf_net_shape_t *shape = &student.shape;
    for (int i = shape->layers[SMRF_NET_LAYERS - 1].first_weight; i < student.parameter_count; i++)
        student.parameters[i] =
            (i < shape->weight_count ? 0.3f : 0.1f) * smrf_random_normal(&random);
    for (int l = 0; l < SMRF_NET_LAYERS; l++)
        smrf_student_round(&student, context->isa, l);
    CHECK(smrf_net_run(&pass, context, student.rounded, CLASSES, &crop.scene));
}

/* A value, and how fast it changes as the parameters move in some direction. */
typedef struct {
    double value, rate;
} dual_t;

static dual_t *at(dual_t *const values[], int g, int x, int y)
{
    return values[g] + (ptrdiff_t)(y * pass.grids[g].width + x) * pass.grids[g].channels;
}

static void add(dual_t *to, const dual_t *from, double share, int count)
{
    for (int c = 0; c < count; c++)
        to[c] = (dual_t){to[c].value + share * from[c].value, to[c].rate + share * from[c].rate};
}

static void plain_pixel(dual_t *const values[], const float *direction, int l, int x, int y)
{
    const smrf_layer_t *layer = &student.shape.layers[l];
    const smrf_grid_t *from = &pass.grids[layer->from];
    dual_t *to = at(values, layer->from + 1, x, y);
    for (int k = 0; k < layer->fan_in; k++) {
        const int tap = k / layer->inputs, first = layer->first_weight + k * layer->outputs;
        const int u = x * layer->stride + layer->dilation * (tap % 3 - 1);
        const int v = y * layer->stride + layer->dilation * (tap / 3 - 1);
        if (u < 0 || v < 0 || u >= from->width || v >= from->height)
            continue;
        const dual_t input = at(values, layer->from, u, v)[k % layer->inputs];
        for (int o = 0; input.value != 0 && o < layer->outputs; o++) {
            to[o].value += student.parameters[first + o] * input.value;
            to[o].rate +=
                student.parameters[first + o] * input.rate + direction[first + o] * input.value;
        }
    }
    for (int o = 0; o < layer->outputs; o++) {
        const int bias = student.shape.weight_count + layer->first_unit + o;
        add(&to[o], &(dual_t){student.parameters[bias], direction[bias]}, 1, 1);
        const double clipped = fmin(fmax(to[o].value, 0), (double)SMRF_NET_TOP / SMRF_NET_ONE);
        if (l < SMRF_NET_LAYERS - 1 && clipped != to[o].value)
            to[o] = (dual_t){clipped, 0};
    }
}

static void plain_column(dual_t *const values[], int index)
{
    const smrf_piece_t *piece = &crop.scene.pieces[index];
    dual_t *column = at(values, SMRF_NET_COLUMNS, index, 0);
    for (int c = 0; c < SMRF_DEPTH_CUES; c++)
        column++->value = (double)(piece->depth.of[c] - SMRF_NET_ZERO) / SMRF_NET_ONE;
    for (int i = 0; i < crop.scene.width * crop.scene.height; i++)
        if (crop.scene.piece_at[i] == index)
            add(column, at(values, 1, i, 0), 1.0 / piece->count, SMRF_NET_LANES);
    column += SMRF_NET_LANES;
    for (int l = 0; l < SMRF_NET_TRUNK; l++) {
        const smrf_layer_t *layer = &student.shape.layers[l];
        const smrf_grid_t *grid = &pass.grids[l + 1];
        const double u = fmin(piece->x / (double)layer->shrink, grid->width - 1);
        const double v = fmin(piece->y / (double)layer->shrink, grid->height - 1);
        for (int y = 0; layer->in_column && y < grid->height; y++)
            for (int x = 0; x < grid->width; x++)
                add(column, at(values, l + 1, x, y),
                    fmax(1 - fabs(u - x), 0) * fmax(1 - fabs(v - y), 0), layer->outputs);
        column += layer->in_column ? layer->outputs : 0;
    }
}

static const dual_t *plain_scores(const float *direction)
{
    smrf_arena_reset(&plain_arena);
    dual_t *values[SMRF_NET_GRIDS];
    for (int g = 0; g < SMRF_NET_GRIDS; g++)
        values[g] = SMRF_ZERO(&plain_arena, dual_t, pass.grids[g].size);
    for (int y = 0; y < crop.scene.height; y++)
        for (int i = 0; i < crop.scene.width * SMRF_IN_CHANNELS; i++)
            at(values, 0, 0, y)[i].value =
                (double)(pass.values[0][smrf_grid_at(pass.grids, 0, y) + i] - SMRF_NET_ZERO) /
                SMRF_NET_ONE;
    for (int l = 0; l < SMRF_NET_LAYERS; l++) {
        for (int i = 0; l == SMRF_NET_TRUNK && i < crop.scene.piece_count; i++)
            plain_column(values, i);
        const smrf_grid_t *to = &pass.grids[student.shape.layers[l].from + 1];
        for (int i = 0; i < to->width * to->height; i++)
            plain_pixel(values, direction, l, i % to->width, i / to->width);
    }
    return values[SMRF_NET_GRIDS - 1];
}

static dual_t plain_loss(const float *direction)
{
    const dual_t *scores = plain_scores(direction);
    dual_t loss = {0};
    for (int i = 0; i < crop.scene.piece_count;
         i++, scores += pass.grids[SMRF_NET_GRIDS - 1].channels) {
        dual_t odds = {0};
        for (int c = 0; c < CLASSES; c++)
            add(&odds, &(dual_t){1, scores[c].rate}, exp(scores[c].value), 1);
        const double area =
            (double)crop.scene.pieces[i].count / (crop.scene.width * crop.scene.height);
        add(&loss, &(dual_t){log(odds.value), odds.rate / odds.value}, area, 1);
        for (int k = 0; k < SMRF_TRUTH_CLASSES; k++)
            add(&loss, &scores[crop.truths[i].labels[k]], -area * crop.truths[i].shares[k], 1);
    }
    return loss;
}

/* Along a true gradient, the loss changes at the square of its length. */
static void check_slope(const float *gradient, int first, int count)
{
    float *direction = SMRF_ZERO(&arena, float, student.parameter_count);
    double length_squared = 0;
    for (int i = first; i < first + count; i++) {
        direction[i] = gradient[i];
        length_squared += (double)gradient[i] * gradient[i];
    }
    CHECK_NEAR(plain_loss(direction).rate / length_squared, 1, 0.1);
}

TEST(every_layer_has_the_plain_nets_gradient)
{
    set_up();
    float *draw = SMRF_NEW(&arena, float, student.parameter_count);
    float *mean = SMRF_ZERO(&arena, float, student.parameter_count);
    smrf_random_t random = {2};
    for (int n = 0; n < DRAWS; n++) {
        CHECK(smrf_student_gradient(draw, context, &random, &student, &crop));
        for (int i = 0; i < student.parameter_count; i++)
            mean[i] += draw[i] / DRAWS;
    }
    for (int l = 0; l < SMRF_NET_LAYERS; l++) {
        const smrf_layer_t *layer = &student.shape.layers[l];
        check_slope(mean, layer->first_weight, layer->fan_in * layer->outputs);
    }
    check_slope(mean, student.shape.weight_count, student.shape.unit_count);
}

TEST(every_tier_and_thread_count_gives_the_plain_nets_scores_and_the_same_bits)
{
    set_up();
    const dual_t *scores = plain_scores(student.parameters);
    const ptrdiff_t width = pass.grids[SMRF_NET_GRIDS - 1].channels;
    float *energies = SMRF_NEW(&arena, float, crop.scene.piece_count *CLASSES);
    smrf_isa_t tiers[CHECK_MAX_TIERS];
    for (int t = check_tiers(tiers) - 1; t >= 0; t--) {
        smrf_context_t *own = smrf_context_create(1 + t, tiers[t]);
        CHECK(smrf_net_energies(energies, own, student.rounded, CLASSES, &crop.scene));
        smrf_context_destroy(own);
        for (int i = 0; i < crop.scene.piece_count * CLASSES; i++) {
            CHECK_NEAR(-energies[i], scores[i / CLASSES * width + i % CLASSES].value, 0.2);
            CHECK_EQUAL(-energies[i], pass.scores[i / CLASSES * width + i % CLASSES]);
        }
    }
}

TEST(judged_both_ways_a_scene_and_its_mirror_image_get_the_same_scores)
{
    set_up();
    const int count = crop.scene.piece_count * CLASSES;
    smrf_scene_t scenes[3] = {crop.scene, crop.scene};
    scenes[1].both_ways = true;
    CHECK(smrf_scene_mirror(&scenes[2], &arena, &scenes[1]));
    float *energies[3], change = 0;
    for (int k = 0; k < 3; k++) {
        energies[k] = SMRF_NEW(&arena, float, count);
        CHECK(smrf_net_energies(energies[k], context, student.rounded, CLASSES, &scenes[k]));
    }
    for (int i = 0; i < count; i++) {
        CHECK_NEAR(energies[1][i], energies[2][i], 1e-4);
        change += fabsf(energies[0][i] - energies[1][i]);
    }
    CHECK(change > 0.01f * (float)count);
}

TEST(an_imported_net_has_the_same_hidden_layers)
{
    set_up();
    smrf_student_t heir;
    CHECK(smrf_student_init(&heir, &arena, context->isa, 2, &(smrf_random_t){3}));
    smrf_student_import(&heir, context->isa, student.rounded);
    const smrf_layer_t *last = &heir.shape.layers[SMRF_NET_LAYERS - 1];
    CHECK(memcmp(heir.rounded->weights, student.rounded->weights, (size_t)last->first_weight) == 0);
    for (int i = 0; i < last->first_unit; i++)
        CHECK_NEAR(heir.rounded->biases[i], student.rounded->biases[i], 1e-3);
}

TEST(the_largest_net_fits_its_arrays)
{
    const smrf_net_shape_t shape = smrf_net_shape(SMRF_MAX_CLASSES);
    CHECK(shape.weight_count <= SMRF_NET_MAX_WEIGHTS && shape.unit_count <= SMRF_NET_MAX_UNITS);
    CHECK(shape.layers[SMRF_NET_TRUNK].inputs <= SMRF_NET_MAX_COLUMN);
    for (int l = 0; l < SMRF_NET_LAYERS; l++)
        CHECK(shape.layers[l].outputs <= SMRF_NET_MAX_WIDTH && shape.layers[l].fan_in % 8 == 0);
}
