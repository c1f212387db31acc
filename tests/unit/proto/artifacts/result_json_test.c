#include "core/base/random.h"
#include "core/model/model.h"
#include "proto/artifacts/artifacts.h"
#include "proto/bytes/decimal.h"
#include "proto/bytes/json.h"
#include "tests/support/check.h"

#include <stdio.h>
#include <string.h>

#define ROWS 500

static smrf_error_t error;

static void check_row(const json_t *row, const float *beliefs, int label)
{
    const double top = json_number_value(json_array_get(row, (size_t)label));
    double sum = 0;
    for (size_t c = 0; c < json_array_size(row); c++) {
        const double value = json_number_value(json_array_get(row, c));
        CHECK(value >= 0 && (value < top || (int)c == label));
        CHECK_NEAR(value, beliefs[c], 7e-4);
        sum += value;
    }
    CHECK_NEAR(sum, 1, 1e-9);
}

/* Every other row is a near tie, which rounding must not undo. */
static void draw_beliefs(float *row, uint8_t *label, int count, smrf_random_t *random, bool tied)
{
    float sum = 0;
    for (int c = 0; c < count; c++)
        sum += row[c] = (tied ? 1e4f : 0) + smrf_random_unit(random);
    for (int c = 0; c < count; c++)
        row[c] /= sum;
    for (int c = *label = 0; c < count; c++)
        *label = row[c] > row[*label] ? (uint8_t)c : *label;
}

TEST(written_beliefs_sum_to_one_and_keep_their_label)
{
    static smrf_model_t model = {.class_count = 7};
    static float beliefs[ROWS][7];
    uint8_t labels[ROWS];
    smrf_random_t random = {1};
    for (int i = 0; i < ROWS; i++)
        draw_beliefs(beliefs[i], &labels[i], 7, &random, i % 2);
    smrf_answer_t answer = {
        .result = {.segment_count = ROWS,
                   .class_count = 7,
                   .beliefs = *beliefs,
                   .segment_labels = labels},
        .model = &model,
        .outputs = SMRF_OUTPUT_BELIEFS,
    };
    smrf_workspace_t *workspace = smrf_workspace_create(1, SMRF_ISA_BEST, NULL);
    smrf_buffer_t text = {0};
    json_t *root = NULL;
    CHECK(smrf_artifact_write(&text, &error, workspace, smrf_artifacts, &answer) == SMRF_OK);
    CHECK(smrf_json_parse(&root, &error, "it", smrf_buffer_bytes(&text)) == SMRF_OK);
    for (size_t i = 0; i < ROWS; i++)
        check_row(json_array_get(json_object_get(root, "beliefs"), i), beliefs[i], labels[i]);

    answer.outputs |= SMRF_OUTPUT_LABELS;
    CHECK(smrf_artifact_write(&text, &error, workspace, smrf_artifacts, &answer) == SMRF_UNUSABLE);
    json_decref(root);
    smrf_buffer_release(&text);
    smrf_workspace_destroy(workspace);
}

TEST(decimals_are_short_and_valid)
{
    const double values[] = {0, -0.0004, 0.05, -1.5, 120, 0.9996, NAN, INFINITY};
    smrf_buffer_t text = {0};
    for (size_t i = 0; i < sizeof values / sizeof *values; i++)
        smrf_decimal_write(&text, " ", values[i], 3);
    CHECK_THAT(strcmp((char *)text.data, " 0 0 0.05 -1.5 120 1 0 0") == 0, "%s", text.data);
    smrf_buffer_release(&text);
}
