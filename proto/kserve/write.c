/* An answer becomes an inference reply: JSON, then the bytes of each binary tensor in order. */
#include "core/model/model.h"
#include "proto/bytes/base64.h"
#include "proto/bytes/decimal.h"
#include "proto/bytes/json.h"
#include "proto/kserve/kserve.h"

#include <math.h>
#include <string.h>

#define FLOAT_PLACES 5

enum {
    LABELS,
    DISPARITY,
    SEGMENTS,
    BELIEFS,
    CONFIDENCE,
    CLASSES
};

const smrf_tensor_t smrf_kserve_outputs[] = {
    [LABELS] = {"labels", "UINT8", 2, SMRF_OUTPUT_LABELS},
    [DISPARITY] = {"disparity", "FP32", 2, SMRF_OUTPUT_DISPARITY},
    [SEGMENTS] = {"segments", "UINT16", 2, SMRF_OUTPUT_SEGMENTS},
    [BELIEFS] = {"beliefs", "FP32", 2, SMRF_OUTPUT_BELIEFS},
    [CONFIDENCE] = {"confidence", "UINT8", 2, SMRF_OUTPUT_CONFIDENCE},
    [CLASSES] = {"classes", "BYTES", 1, SMRF_OUTPUT_LABELS},
    {0},
};

/* Rows of uint8_t, uint16_t or float, as element_bytes tells. */
typedef struct {
    const void *data;
    int width, height;
    ptrdiff_t stride;
    size_t element_bytes;
} grid_t;

#define GRID(map)                                                                                  \
    ((grid_t){(map).data, (map).width, (map).height, (map).stride, sizeof *(map).data})

static grid_t grid_of(const smrf_result_t *result, const smrf_tensor_t *tensor)
{
    switch (tensor - smrf_kserve_outputs) {
    case LABELS:
        return GRID(result->labels);
    case DISPARITY:
        return GRID(result->disparity);
    case SEGMENTS:
        return GRID(result->segments);
    case CONFIDENCE:
        return GRID(result->confidence);
    default:
        return (grid_t){result->beliefs, result->class_count, result->segment_count,
                        result->class_count, sizeof(float)};
    }
}

static const void *row_of(const grid_t *grid, int y)
{
    return (const char *)grid->data + (size_t)(y * grid->stride) * grid->element_bytes;
}

static void write_numbers(smrf_buffer_t *out, const grid_t *grid)
{
    for (int y = 0; y < grid->height; y++) {
        uint8_t *to = smrf_buffer_reserve(out, (size_t)grid->width * (SMRF_DECIMAL_BYTES + 1));
        if (!to)
            return;
        const void *row = row_of(grid, y);
        for (int x = 0; x < grid->width; x++) {
            *to++ = x || y ? ',' : '[';
            if (grid->element_bytes == sizeof(float))
                to = smrf_decimal_put(to, llrint(((const float *)row)[x] * 1e5), FLOAT_PLACES);
            else
                to = smrf_decimal_put(to,
                                      grid->element_bytes == 1 ? ((const uint8_t *)row)[x]
                                                               : ((const uint16_t *)row)[x],
                                      0);
        }
        out->size = (size_t)(to - out->data);
    }
    smrf_buffer_puts(out, "]");
}

static void add_element(smrf_buffer_t *out, smrf_bytes_t bytes)
{
    const uint32_t size = (uint32_t)bytes.size;
    smrf_buffer_append(out, &size, sizeof size);
    smrf_buffer_append(out, bytes.data, bytes.size);
}

/* The classes or an artifact: elements for a binary tensor, else the text of a JSON array. */
static smrf_status_t make_strings(smrf_buffer_t *out, smrf_error_t *error,
                                  smrf_workspace_t *workspace, const smrf_kserve_output_t *output,
                                  const smrf_answer_t *answer)
{
    if (output->artifact) {
        smrf_buffer_t file = {0};
        const smrf_status_t status =
            smrf_artifact_write(&file, error, workspace, output->artifact, answer);
        if (output->binary) {
            add_element(out, smrf_buffer_bytes(&file));
        } else {
            smrf_buffer_puts(out, "[\"");
            smrf_base64_encode(out, smrf_buffer_bytes(&file));
            smrf_buffer_puts(out, "\"]");
        }
        smrf_buffer_release(&file);
        return status;
    }
    for (int i = 0; i < answer->model->class_count; i++) {
        const char *name = answer->model->class_names[i];
        if (output->binary) {
            add_element(out, smrf_bytes_of(name));
        } else {
            smrf_buffer_puts(out, i ? "," : "[");
            smrf_json_write(out, smrf_json_text(name));
        }
    }
    smrf_buffer_puts(out, output->binary ? "" : "]");
    return SMRF_OK;
}

static bool is_grid(const smrf_kserve_output_t *output)
{
    return output->tensor && output->tensor->rank == 2;
}

/* Returns the size of the output's binary data, which follows the JSON. */
static size_t describe_output(smrf_buffer_t *out, const smrf_kserve_output_t *output,
                              const smrf_answer_t *answer, const smrf_buffer_t *strings)
{
    const smrf_tensor_t *tensor = output->tensor;
    const grid_t grid = is_grid(output) ? grid_of(&answer->result, tensor) : (grid_t){0};
    smrf_buffer_printf(out, "{\"name\":\"%s\",\"datatype\":\"%s\",\"shape\":",
                       tensor ? tensor->name : output->artifact->name,
                       tensor ? tensor->datatype : "BYTES");
    if (is_grid(output))
        smrf_buffer_printf(out, "[%d,%d]", grid.height, grid.width);
    else
        smrf_buffer_printf(out, "[%d]", tensor ? answer->model->class_count : 1);
    if (output->binary) {
        const size_t size =
            strings->size + (size_t)grid.width * (size_t)grid.height * grid.element_bytes;
        smrf_buffer_printf(out, ",\"parameters\":{\"binary_data_size\":%zu}}", size);
        return size;
    }
    smrf_buffer_puts(out, ",\"data\":");
    if (is_grid(output))
        write_numbers(out, &grid);
    smrf_buffer_append(out, strings->data, strings->size);
    smrf_buffer_puts(out, "}");
    return 0;
}

/* Parameters may only be scalars. */
static json_t *parameters_of(const smrf_result_t *result)
{
    json_t *parameters =
        result->camera.baseline_m > 0 ? smrf_camera_json(&result->camera) : json_object();
    json_object_set_new(parameters, "compute_ms", json_real(result->compute_ms));
    if (result->beliefs)
        json_object_set_new(parameters, "uncertainty", json_real(result->uncertainty));
    smrf_buffer_t warnings = {0};
    for (int i = 0; i < result->warning_count; i++)
        smrf_buffer_printf(&warnings, "%s%s", i ? "\n" : "", result->warnings[i]);
    if (warnings.size)
        json_object_set_new(parameters, "warnings", smrf_json_text((const char *)warnings.data));
    smrf_buffer_release(&warnings);
    return parameters;
}

static void write_reply(smrf_buffer_t *out, size_t *json_length, const smrf_kserve_call_t *call,
                        const smrf_answer_t *answer, const smrf_buffer_t *strings)
{
    json_t *id = json_object_get(call->root, "id");
    smrf_json_write(out,
                    json_pack("{ss ss sO* so}", "model_name", answer->model_name, "model_version",
                              answer->model->version, "id", json_is_string(id) ? id : NULL,
                              "parameters", parameters_of(&answer->result)));
    out->size -= !out->failed; /* the closing brace */
    smrf_buffer_puts(out, ",\"outputs\":[");
    size_t binary_size = 0;
    for (int i = 0; i < call->output_count; i++) {
        smrf_buffer_puts(out, i ? "," : "");
        binary_size += describe_output(out, &call->outputs[i], answer, &strings[i]);
    }
    smrf_buffer_puts(out, "]}");

    const size_t length = out->size;
    smrf_buffer_reserve(out, binary_size);
    for (int i = 0; i < call->output_count; i++) {
        const smrf_kserve_output_t *output = &call->outputs[i];
        if (!output->binary)
            continue;
        const grid_t grid =
            is_grid(output) ? grid_of(&answer->result, output->tensor) : (grid_t){0};
        for (int y = 0; y < grid.height; y++)
            smrf_buffer_append(out, row_of(&grid, y), (size_t)grid.width * grid.element_bytes);
        smrf_buffer_append(out, strings[i].data, strings[i].size);
    }
    *json_length = out->size > length ? length : 0;
}

smrf_status_t smrf_kserve_write(smrf_buffer_t *out, size_t *json_length, smrf_error_t *error,
                                smrf_workspace_t *workspace, const smrf_kserve_call_t *call,
                                const smrf_answer_t *answer)
{
    smrf_buffer_t strings[SMRF_KSERVE_MAX_OUTPUTS] = {0};
    smrf_status_t status = SMRF_OK;
    for (int i = 0; i < call->output_count && status == SMRF_OK; i++) {
        if (!is_grid(&call->outputs[i]))
            status = make_strings(&strings[i], error, workspace, &call->outputs[i], answer);
        out->failed |= strings[i].failed;
    }
    if (status == SMRF_OK)
        write_reply(out, json_length, call, answer, strings);
    for (int i = 0; i < call->output_count; i++)
        smrf_buffer_release(&strings[i]);
    return status == SMRF_OK ? smrf_buffer_check(out, error) : status;
}
