#include "proto/model/model_file.h"
#include "tests/support/check.h"

#include <stdlib.h>
#include <string.h>

static smrf_error_t error;

static smrf_model_t *street(void)
{
    smrf_model_t *model;
    CHECK_THAT(smrf_model_read_default(&model, &error) == SMRF_OK, "%s", error.detail);
    return model;
}

static void check_refused(const uint8_t *file, size_t size, const char *words)
{
    smrf_model_t *model;
    CHECK(smrf_model_read(&model, &error, file, size) == SMRF_UNUSABLE && !model);
    CHECK_THAT(strstr(error.detail, words), "\"%s\" lacks \"%s\"", error.detail, words);
}

/* Destroys the model. */
static void check_invalid(smrf_model_t *model, const char *words)
{
    size_t size;
    uint8_t *file = smrf_model_write(&size, model);
    check_refused(file, size, words);
    free(file);
    smrf_model_destroy(model);
}

TEST(the_default_model_holds_every_variant_and_writes_back_the_same)
{
    smrf_model_t *model = street();
    for (int variant = SMRF_VARIANT_NW_EP; variant <= SMRF_VARIANT_LEARNED; variant++)
        CHECK(smrf_model_holds(model, variant));
    size_t size, again_size;
    uint8_t *file = smrf_model_write(&size, model);
    smrf_model_destroy(model);
    CHECK(smrf_model_read(&model, &error, file, size) == SMRF_OK);
    uint8_t *again = smrf_model_write(&again_size, model);
    CHECK(size == again_size && memcmp(file, again, size) == 0);
    free(again);
    free(file);
    smrf_model_destroy(model);
}

TEST(one_changed_weight_changes_the_version)
{
    smrf_model_t *model = street(), *changed;
    int8_t *weight = model->net.trunk->nodes[3].weights;
    *weight = *weight ? 0 : 1;
    size_t size;
    uint8_t *file = smrf_model_write(&size, model);
    CHECK(smrf_model_read(&changed, &error, file, size) == SMRF_OK);
    CHECK(strlen(changed->version) == 16 && strcmp(changed->version, model->version) != 0);
    free(file);
    smrf_model_destroy(model);
    smrf_model_destroy(changed);
}

TEST(damage_is_refused_by_name)
{
    smrf_model_t *model = street();
    size_t size;
    uint8_t *file = smrf_model_write(&size, model);
    check_refused(file, 0, "not a model");
    check_refused(file + 1, size - 1, "not a model");
    check_refused(file, size - 1, "cut short");
    file[size / 2] ^= 1;
    check_refused(file, size, "checksum");
    file[8] = SMRF_MODEL_FORMAT + 1;
    check_refused(file, size, "is in format 3");
    smrf_model_seal(file, size - 1, SMRF_MODEL_FORMAT);
    check_refused(file, size - 1, "ends too soon");
    free(file);
    smrf_model_destroy(model);
}

TEST(impossible_content_is_refused_under_a_good_checksum)
{
    smrf_model_t *model = street();
    model->class_count = 1;
    check_invalid(model, "2 to 64 classes");
    (model = street())->variants = 1u << 20;
    check_invalid(model, "variants");
    (model = street())->gmms[3][1].mean[2][9] = NAN;
    check_invalid(model, "out of range");
    (model = street())->edges.of[0] = -1;
    check_invalid(model, "out of range");
    (model = street())->net.trunk->nodes[3].weights[5] = SMRF_NN_MAX_WEIGHT + 1;
    check_invalid(model, "out of range");
    (model = street())->class_names[1][0] = (char)0xff;
    check_invalid(model, "UTF-8");
    model = street();
    memcpy(model->class_names[1], model->class_names[0], SMRF_CLASS_NAME_BYTES);
    check_invalid(model, "one name");
}

TEST(a_net_or_a_group_that_does_not_fit_is_refused)
{
    smrf_model_t *model = street();
    model->net.trunk->nodes[4].layer.from = 9;
    check_invalid(model, "reads a later one");
    (model = street())->net.backbone_name[0] = 'x';
    check_invalid(model, "wrong inputs or outputs");
    (model = street())->fine.count = 8;
    check_invalid(model, "no fine class");
    (model = street())->fine.group_of[0] = 7;
    check_invalid(model, "in no group");
}

TEST(only_a_section_with_a_small_first_letter_is_passed_over)
{
    static const uint8_t section[] = {'n', 'O', 'T', 'E', 2, 0, 0, 0, 'h', 'i'};
    static uint8_t file[4 << 20];
    size_t size;
    const uint8_t *original = smrf_model_default_file(&size);
    memcpy(file, original, size);
    memcpy(file + size, section, sizeof section);
    smrf_model_seal(file, size + sizeof section, SMRF_MODEL_FORMAT);
    smrf_model_t *model;
    CHECK(smrf_model_read(&model, &error, file, size + sizeof section) == SMRF_OK);
    smrf_model_destroy(model);
    file[size] = 'N';
    smrf_model_seal(file, size + sizeof section, SMRF_MODEL_FORMAT);
    check_refused(file, size + sizeof section, "later version");
}
