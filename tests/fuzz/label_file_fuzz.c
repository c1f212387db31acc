/* A COCO or CVAT file. Every frame that is accepted holds only the model's classes. */
#include "proto/label_files/label_file.h"
#include "tests/fuzz/fuzz.h"

enum {
    SIDE = 16,
    MOST_FRAMES = 8,
    MOST_UNPACKED_BYTES = 4 << 20,
};

static const smrf_model_t model = {
    .class_count = 2,
    .class_names = {"vehicle", "sky"},
    .fine = {.count = 2, .names = {"car", "sky"}, .group_of = {0, 1}}};

static void check_frame(const smrf_label_file_t *file, const smrf_label_frame_t *frame)
{
    smrf_painter_t painter;
    smrf_error_t error;
    json_t *name = json_string(frame->name), *stem = json_string(frame->stem);
    REQUIRE(name && stem);
    json_decref(name);
    json_decref(stem);
    REQUIRE(smrf_painter_init(&painter, &error, SIDE, SIDE) == SMRF_OK);
    if (smrf_label_file_paint(&painter, &error, file, frame, &model) == SMRF_OK)
        for (int i = 0; i < SIDE * SIDE; i++)
            REQUIRE(painter.labels.data[i] < model.class_count ||
                    painter.labels.data[i] == SMRF_NO_LABEL);
    smrf_painter_release(&painter);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    smrf_label_file_t file;
    smrf_error_t error;
    if (smrf_label_file_read(&file, &error, (smrf_bytes_t){data, size}, MOST_UNPACKED_BYTES) ==
        SMRF_OK)
        for (int i = 0; i < file.frame_count && i < MOST_FRAMES; i++)
            check_frame(&file, &file.frames[i]);
    smrf_label_file_release(&file);
    return 0;
}
