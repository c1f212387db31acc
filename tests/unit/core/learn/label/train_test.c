#include "core/learn/label/examples.h"
#include "core/render/street.h"
#include "tests/support/check.h"

#include <string.h>

#define FRAMES 2
#define WIDTH 64
#define HEIGHT 32

static smrf_arena_t arena;
static smrf_error_t error;

/* What the streets are stripped of. */
typedef struct {
    int lone_from; /* frames from this one on have no right image */
    bool first_is_lone, no_camera, no_labels;
    uint8_t *mask_row; /* every row of the mask, or NULL */
} lacks_t;

static const smrf_street_t *street_of(int index)
{
    static smrf_street_t streets[FRAMES];
    if (!streets[index].left.data)
        CHECK(smrf_render_street(&streets[index], &error, &arena, NULL, WIDTH, HEIGHT,
                                 (uint64_t)index) == SMRF_OK);
    return &streets[index];
}

static smrf_status_t load(smrf_labelled_frame_t *frame, smrf_error_t *failure, void *user,
                          int index)
{
    (void)failure;
    const lacks_t *lacks = user;
    const smrf_street_t *street = street_of(index);
    *frame = (smrf_labelled_frame_t){.input.left = street->left};
    if (index < lacks->lone_from && !(index == 0 && lacks->first_is_lone))
        frame->input.right = street->right;
    if (!lacks->no_camera)
        frame->input.camera = street->camera;
    if (!lacks->no_labels)
        frame->labels = street->labels;
    frame->input.mask = (smrf_map_u8_t){lacks->mask_row, WIDTH, HEIGHT, .stride = 0};
    return SMRF_OK;
}

static smrf_model_t *street_classes(void)
{
    smrf_model_t *model = smrf_model_create();
    CHECK(model);
    model->class_count = SMRF_STREET_CLASSES;
    for (int c = 0; c < SMRF_STREET_CLASSES; c++)
        model->class_names[c][0] = (char)('a' + c);
    return model;
}

static smrf_status_t train(smrf_model_t *model, lacks_t lacks, smrf_training_t training,
                           int threads, smrf_isa_t isa)
{
    smrf_context_t *context = smrf_context_create(threads, isa);
    training.frame_count = FRAMES;
    training.load = load;
    training.user = &lacks;
    const smrf_status_t status = smrf_train(model, &error, context, &training);
    smrf_context_destroy(context);
    return status;
}

static bool nets_agree(const smrf_model_t *first, const smrf_model_t *second)
{
    bool same = first->net.gain == second->net.gain;
    for (int i = 0; i < first->net.trunk->count; i++) {
        const smrf_nn_node_t *a = &first->net.trunk->nodes[i], *b = &second->net.trunk->nodes[i];
        for (int c = 0; a->fan_in && c < a->channels; c++)
            same &= a->biases[c] == b->biases[c] && a->scales[c] == b->scales[c];
    }
    return same;
}

TEST(only_the_seed_changes_the_model)
{
    const lacks_t lacks = {.lone_from = 1};
    const smrf_training_t training = {.steps = 1, .seed = 1};
    smrf_model_t *first = street_classes(), *second = street_classes();
    CHECK(train(first, lacks, training, 1, SMRF_ISA_BEST) == SMRF_OK);
    CHECK(smrf_model_holds(first, SMRF_VARIANT_LEARNED) && first->net.uses_depth);
    smrf_isa_t tiers[CHECK_MAX_TIERS];
    for (int t = check_tiers(tiers) - 1; t >= 0; t--) {
        CHECK(train(second, lacks, training, 2 + t, tiers[t]) == SMRF_OK);
        CHECK(nets_agree(first, second));
    }
    CHECK(train(second, lacks, (smrf_training_t){.steps = 1, .seed = 2}, 1, SMRF_ISA_BEST) ==
          SMRF_OK);
    CHECK(!nets_agree(first, second));
    smrf_model_destroy(first);
    smrf_model_destroy(second);
}

TEST(a_model_holds_the_variants_that_its_frames_allow)
{
    const uint32_t flat = 1u << SMRF_VARIANT_NW_EP | 1u << SMRF_VARIANT_NW2D_EP;
    const smrf_training_t training = {.steps = 1};
    smrf_model_t *model = street_classes();
    CHECK(train(model, (lacks_t){.lone_from = FRAMES, .no_camera = true}, training, 1,
                SMRF_ISA_BEST) == SMRF_OK);
    CHECK_EQUAL(model->variants, flat | 1u << SMRF_VARIANT_LEARNED);
    CHECK(!model->net.uses_depth);
    CHECK(train(model, (lacks_t){.lone_from = 0}, (smrf_training_t){.gmms_only = true}, 1,
                SMRF_ISA_BEST) == SMRF_OK);
    CHECK_EQUAL(model->variants, flat);
    CHECK(train(model, (lacks_t){.no_labels = true}, training, 1, SMRF_ISA_BEST) == SMRF_UNUSABLE);
    CHECK(strcmp(error.code, "no_labels") == 0);
    smrf_model_destroy(model);
}

TEST(a_net_that_is_trained_further_keeps_its_scale)
{
    smrf_model_t *start = street_classes(), *model = street_classes();
    CHECK(train(start, (lacks_t){0}, (smrf_training_t){.steps = 1}, 1, SMRF_ISA_BEST) == SMRF_OK);
    CHECK(start->net.focal_px > 0);
    start->net.focal_px /= 2;
    CHECK(train(model, (lacks_t){0}, (smrf_training_t){.steps = 1, .start = start}, 1,
                SMRF_ISA_BEST) == SMRF_OK);
    CHECK(model->net.focal_px == start->net.focal_px);
    smrf_model_destroy(start);
    smrf_model_destroy(model);
}

TEST(a_teacher_teaches_nothing_under_the_mask)
{
    smrf_model_t *teacher = street_classes(), *model = street_classes();
    CHECK(train(teacher, (lacks_t){0}, (smrf_training_t){.steps = 1}, 1, SMRF_ISA_BEST) == SMRF_OK);
    const smrf_training_t taught = {.steps = 1, .teacher = teacher};
    uint8_t mask_row[WIDTH + SMRF_ALIGN] = {0};
    const lacks_t lacks = {.no_labels = true, .mask_row = mask_row};
    memset(mask_row, 1, WIDTH / 4);
    CHECK(train(model, lacks, taught, 1, SMRF_ISA_BEST) == SMRF_OK);
    memset(mask_row, 1, WIDTH);
    CHECK(train(model, lacks, taught, 1, SMRF_ISA_BEST) == SMRF_UNUSABLE);
    CHECK(strcmp(error.code, "no_labels") == 0);
    smrf_model_destroy(teacher);
    smrf_model_destroy(model);
}

TEST(frames_past_the_memory_bound_are_not_loaded_and_a_cancelled_training_stops)
{
    smrf_model_t *model = street_classes();
    const lacks_t second_is_a_pair = {.lone_from = FRAMES, .first_is_lone = true};
    CHECK(train(model, second_is_a_pair, (smrf_training_t){.steps = 1}, 1, SMRF_ISA_BEST) ==
          SMRF_OK);
    CHECK(model->net.uses_depth);
    const smrf_training_t bounded = {.steps = 1, .most_bytes = SMRF_TRAINING_BYTES};
    CHECK(train(model, second_is_a_pair, bounded, 1, SMRF_ISA_BEST) == SMRF_OK);
    CHECK(!model->net.uses_depth);
    const atomic_bool cancel = true;
    CHECK(train(model, second_is_a_pair, (smrf_training_t){.cancel = &cancel}, 1, SMRF_ISA_BEST) ==
          SMRF_CANCELLED);
    smrf_model_destroy(model);
}

static int held_out(smrf_example_t *examples, int count)
{
    smrf_examples_hold_out(examples, count);
    int held = 0;
    for (int i = 0; i < count; i++)
        held += examples[i].held_out;
    return held;
}

TEST(a_sixth_of_the_labelled_pairs_is_held_out_and_a_small_set_keeps_all)
{
    static smrf_example_t examples[100];
    for (int count = 1; count <= 100; count++) {
        for (int i = 0; i < count; i++)
            examples[i] = (smrf_example_t){.has_depth = i < 48 || i > 70, .labelled = i <= 70};
        const int due = smrf_min(count, 48) / 6;
        CHECK_EQUAL(held_out(examples, count), due);
        for (int i = 48; i < count; i++)
            CHECK(!examples[i].held_out);
    }
}

TEST(frames_with_a_near_twin_or_from_a_lesser_source_are_not_held_out)
{
    static smrf_example_t examples[14];
    for (int i = 0; i < 14; i++) {
        examples[i] = (smrf_example_t){.labelled = true, .source = i >= 12};
        examples[i].thumbnail.of[3 + i / 12 * (i - 11)] = (uint8_t)(i == 4              ? 120
                                                                    : i == 9 || i >= 12 ? 250
                                                                                        : i);
    }
    CHECK_EQUAL(held_out(examples, 14), 2);
    CHECK(examples[4].held_out && examples[9].held_out);
}
