#include "clients/cli/recording/bag.h"

#include "clients/cli/common/flags.h"
#include "core/base/numbers.h"
#include "proto/bytes/json.h"

#include <string.h>

#define READER "stereomrf-bag"
#define MAX_LINE_BYTES 8192

smrf_status_t smrf_bag_open(smrf_child_t *reader, smrf_error_t *error, const char *path,
                            const smrf_recording_flags_t *flags)
{
    char options[4][sizeof flags->left_topic + 32];
    snprintf(options[0], sizeof *options, "--left-topic=%s", flags->left_topic);
    snprintf(options[1], sizeof *options, "--right-topic=%s", flags->right_topic);
    snprintf(options[2], sizeof *options, "--max-skew-ms=%.6f", flags->max_skew_ms);
    snprintf(options[3], sizeof *options, "--right-offset-s=%.9f", flags->right_offset_s);
    const char *const arguments[] = {READER,     options[0], options[1], options[2],
                                     options[3], "--",       path,       NULL};
    const smrf_status_t status = smrf_child_start(reader, error, arguments, SMRF_CHILD_READ);
    if (status == SMRF_NOT_FOUND)
        return smrf_fail(error, status, error->code,
                         "%s. It comes with the Python client: pip install "
                         "'./clients/python[bags]'",
                         error->detail);
    return status;
}

static smrf_status_t fail_garbled(smrf_error_t *error)
{
    return smrf_fail(error, SMRF_UNUSABLE, "program_failed",
                     READER " wrote something else than frames; install the Python client of "
                            "version " SMRF_VERSION);
}

static smrf_status_t read_part(smrf_recorded_frame_t *frame, smrf_error_t *error,
                               smrf_child_t *reader, json_t *part)
{
    const char *name;
    json_int_t size;
    if (frame->parts.count == SMRF_COUNT(frame->files) ||
        json_unpack(part, "{ss sI}", "name", &name, "size", &size) != 0 || size < 1 ||
        size > SMRF_MAX_IMAGE_BYTES)
        return fail_garbled(error);
    smrf_buffer_t *file = &frame->files[frame->parts.count];
    smrf_buffer_clear(file);
    if (smrf_child_read(reader, file, (size_t)size))
        return smrf_parts_add(&frame->parts, error, name, NULL, smrf_buffer_bytes(file));
    const smrf_status_t status =
        file->failed ? smrf_fail_memory(error) : smrf_child_finish(reader, error);
    return status == SMRF_OK ? fail_garbled(error) : status;
}

static smrf_status_t read_frame(smrf_recorded_frame_t *frame, smrf_error_t *error,
                                smrf_child_t *reader, json_t *head)
{
    const char *bayer;
    json_int_t clock_ns;
    int number, rectified;
    json_t *parts;
    if (json_unpack(head, "{si sF sI ss sb so}", "number", &number, "time_s", &frame->time_s,
                    "clock_ns", &clock_ns, "bayer", &bayer, "rectified", &rectified, "parts",
                    &parts) != 0 ||
        !json_array_size(parts))
        return fail_garbled(error);
    smrf_options_t options = {0};
    smrf_status_t status = smrf_fields_set(&options, error, smrf_option_fields, "bayer", bayer);
    for (size_t i = 0; i < json_array_size(parts) && status == SMRF_OK; i++)
        status = read_part(frame, error, reader, json_array_get(parts, i));
    snprintf(frame->name, sizeof frame->name, "%06d", number);
    frame->clock_ns = clock_ns;
    frame->bayer = options.bayer;
    frame->rectified = rectified;
    frame->present = status == SMRF_OK;
    return status;
}

smrf_status_t smrf_bag_next(smrf_recorded_frame_t *frame, smrf_error_t *error, smrf_child_t *reader)
{
    char line[MAX_LINE_BYTES];
    smrf_status_t status = SMRF_OK;
    while (status == SMRF_OK && !frame->present) {
        if (!reader->stream || !fgets(line, sizeof line, reader->stream))
            return smrf_child_finish(reader, error);
        json_t *head = NULL;
        if (smrf_json_parse(&head, error, READER, smrf_bytes_of(line)) != SMRF_OK)
            return fail_garbled(error);
        const char *warning = json_string_value(json_object_get(head, "warning"));
        if (warning)
            smrf_cli_say("%s", warning);
        else
            status = read_frame(frame, error, reader, head);
        json_decref(head);
    }
    return status;
}
