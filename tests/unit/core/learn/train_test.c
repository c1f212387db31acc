#include "core/learn/label/examples.h"
#include "core/learn/train.h"
#include "core/render/street.h"
#include "tests/support/check.h"

#include <string.h>

#define FRAMES 2

static smrf_arena_t arena;
static smrf_error_t error;

/* What the streets are stripped of. */
typedef struct {
    int lone_from; /* frames from this one on have no right image */
    bool no_camera, no_labels;
} lacks_t;

static smrf_status_t load(smrf_labelled_frame_t *frame, smrf_error_t *failure, void *user,
                          int index)
{
    static smrf_street_t streets[FRAMES];
    const lacks_t *lacks = user;
    smrf_street_t *street = &streets[index];
    if (!street->left.data)
        CHECK(smrf_render_street(street, failure, &arena, NULL, 48, 24, (uint64_t)index) ==
              SMRF_OK);
    *frame = (smrf_labelled_frame_t){{.left = street->left}, street->labels};
    if (index < lacks->lone_from)
        frame->input.right = street->right;
    if (!lacks->no_camera)
        frame->input.camera = street->camera;
    if (lacks->no_labels) {
        frame->labels = smrf_arena_map_u8(&arena, street->left.width, street->left.height);
        memset(frame->labels.data, SMRF_NO_LABEL,
               (size_t)(frame->labels.stride * frame->labels.height));
    }
    return SMRF_OK;
}

static smrf_status_t train(smrf_model_t *model, lacks_t lacks, int threads, smrf_isa_t isa,
                           uint64_t seed)
{
    memset(model, 0, sizeof *model);
    model->class_count = SMRF_STREET_CLASSES;
    smrf_context_t *context = smrf_context_create(threads, isa);
    const smrf_training_t training = {
        .frame_count = FRAMES, .load = load, .user = &lacks, .steps = 2, .seed = seed};
    const smrf_status_t status = smrf_train(model, &error, context, &training);
    smrf_context_destroy(context);
    return status;
}

static smrf_model_t first, second;

static bool models_agree(void)
{
    return memcmp((const char *)&first, (const char *)&second, sizeof first) == 0;
}

TEST(only_the_seed_changes_the_model)
{
    const lacks_t lacks = {.lone_from = 1};
    CHECK(train(&first, lacks, 1, SMRF_ISA_BEST, 1) == SMRF_OK);
    CHECK(smrf_model_holds(&first, SMRF_VARIANT_LEARNED) && first.net.uses_depth);
    smrf_isa_t tiers[CHECK_MAX_TIERS];
    for (int t = check_tiers(tiers) - 1; t >= 0; t--) {
        CHECK(train(&second, lacks, 2 + t, tiers[t], 1) == SMRF_OK);
        CHECK(models_agree());
    }
    CHECK(train(&second, lacks, 1, SMRF_ISA_BEST, 2) == SMRF_OK);
    CHECK(!models_agree());
}

TEST(a_model_holds_the_variants_that_its_frames_allow)
{
    const uint32_t flat = 1u << SMRF_VARIANT_NW_EP | 1u << SMRF_VARIANT_NW2D_EP;
    CHECK(train(&first, (lacks_t){.lone_from = FRAMES, .no_camera = true}, 1, SMRF_ISA_BEST, 1) ==
          SMRF_OK);
    CHECK_EQUAL(first.variants, flat);
    CHECK(train(&first, (lacks_t){.lone_from = 0}, 1, SMRF_ISA_BEST, 1) == SMRF_OK);
    CHECK_EQUAL(first.variants, flat | 1u << SMRF_VARIANT_LEARNED);
    CHECK(!first.net.uses_depth);
    CHECK(train(&first, (lacks_t){.no_labels = true}, 1, SMRF_ISA_BEST, 1) == SMRF_UNUSABLE);
    CHECK(strcmp(error.code, "no_labels") == 0);
}

TEST(a_sixth_of_the_pairs_is_held_out_and_a_small_set_keeps_all)
{
    static smrf_example_t examples[100];
    for (int count = 1; count <= 100; count++) {
        int held = 0;
        for (int i = 0; i < count; i++)
            examples[i] = (smrf_example_t){.has_depth = i < 48};
        smrf_examples_hold_out(examples, count);
        for (int i = 0; i < count; i++) {
            held += examples[i].held_out;
            CHECK(examples[i].has_depth || !examples[i].held_out);
        }
        const int due = smrf_min(count, 48) / 6;
        CHECK_EQUAL(held, due);
    }
}

TEST(frames_with_a_near_twin_are_not_held_out)
{
    static smrf_example_t examples[12];
    for (int i = 0; i < 12; i++)
        examples[i].thumbnail.of[3] = (uint8_t)(i == 4 ? 120 : i == 9 ? 250 : i);
    smrf_examples_hold_out(examples, 12);
    for (int i = 0; i < 12; i++)
        CHECK_EQUAL(examples[i].held_out, i == 4 || i == 9);
}
