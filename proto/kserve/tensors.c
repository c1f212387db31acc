#include "proto/kserve/tensors.h"

#include "proto/bytes/base64.h"
#include "proto/bytes/json.h"

#include <ctype.h>
#include <string.h>

#define MAX_FILES 2 /* in one tensor; a calibration in more would need their names */
#define MAX_RANK 4
#define MAX_DIMENSION 100000

typedef struct {
    const char *name;
    int rank, shape[MAX_RANK];
    size_t count; /* of elements */
    const json_t *data;
    smrf_bytes_t binary; /* its data is NULL where the elements are in the JSON */
} input_t;

/* The size of the array of whole numbers, flat or nested, that text starts with; else 0. */
static size_t measure_array(smrf_bytes_t text)
{
    size_t depth = 0;
    for (size_t i = 0; i < text.size && text.data[0] == '['; i++) {
        const uint8_t c = text.data[i];
        if (c == '[')
            depth++;
        else if (c == ']' && --depth == 0)
            return i + 1;
        else if ((c < '0' || c > '9') && c != ',' && c != ']' && !isspace(c))
            break;
    }
    return 0;
}

void smrf_tensors_lift(smrf_buffer_t *skeleton, smrf_tensor_data_t *data, smrf_bytes_t json)
{
    size_t copied = 0;
    for (size_t i = 0; i < json.size && data->array_count < SMRF_MAX_PARTS;) {
        const smrf_bytes_t rest = smrf_bytes_after(json, i);
        i += json.data[i] == '"' ? smrf_json_string_size(rest) : 1;
        if (*rest.data != '"' || !smrf_bytes_start_with(rest, "\"data\""))
            continue;
        while (i < json.size && (json.data[i] == ':' || isspace(json.data[i])))
            i++;
        const size_t size = measure_array(smrf_bytes_after(json, i));
        if (!size)
            continue;
        smrf_buffer_append(skeleton, json.data + copied, i - copied);
        smrf_buffer_printf(skeleton, "%d ", data->array_count);
        data->arrays[data->array_count++] = (smrf_bytes_t){json.data + i, size};
        copied = i += size;
    }
    smrf_buffer_append(skeleton, json.data + copied, json.size - copied);
}

static smrf_status_t refuse(smrf_error_t *error, const input_t *input, const char *reason)
{
    return smrf_fail(error, SMRF_MALFORMED, "bad_tensor", "the input \"%.80s\" %s", input->name,
                     reason);
}

/* False for a number past 255, or one with no comma before it. */
static bool parse_bytes(smrf_buffer_t *out, smrf_bytes_t array)
{
    if (!smrf_buffer_reserve(out, array.size / 2))
        return false;
    bool separated = true;
    for (const uint8_t *at = array.data, *end = at + array.size; at < end;) {
        if (*at < '0' || *at > '9') {
            separated |= *at++ == ',';
            continue;
        }
        int value = 0;
        while (*at >= '0' && *at <= '9' && value <= 255) /* the closing bracket ends this */
            value = 10 * value + *at++ - '0';
        if (value > 255 || !separated)
            return false;
        out->data[out->size++] = (uint8_t)value;
        separated = false;
    }
    return true;
}

/* [H, W], [H, W, 1] or [H, W, 3], perhaps as a batch of one. */
static bool find_layout(smrf_image_t *image, const input_t *input)
{
    const int batch = input->rank >= 3 && input->shape[0] == 1, rank = input->rank - batch;
    const int *shape = input->shape + batch;
    const int channels = rank == 3 ? shape[2] : 1;
    if ((rank != 2 && rank != 3) || (channels != 1 && channels != 3))
        return false;
    *image = (smrf_image_t){NULL, shape[1], shape[0], channels, (ptrdiff_t)shape[1] * channels};
    return true;
}

static smrf_status_t read_pixels(smrf_kserve_call_t *call, smrf_error_t *error,
                                 const smrf_tensor_data_t *data, const input_t *input)
{
    smrf_image_t *image = strcmp(input->name, "left") == 0    ? &call->request.left
                          : strcmp(input->name, "right") == 0 ? &call->request.right
                                                              : NULL;
    if (!image)
        return refuse(error, input, "must be a file, as BYTES; only left and right may be pixels");
    if (image->data || smrf_parts_find(&call->parts, input->name, 0))
        return refuse(error, input, "is given twice");
    if (!find_layout(image, input))
        return refuse(error, input, "must have the shape [height, width, 3] or [height, width]");
    smrf_bytes_t pixels = input->binary;
    if (!pixels.data) {
        const json_int_t index =
            json_is_integer(input->data) ? json_integer_value(input->data) : -1;
        smrf_buffer_t *parsed = &call->decoded[call->decoded_count++];
        if (index < 0 || index >= data->array_count || !parse_bytes(parsed, data->arrays[index]))
            return parsed->failed ? smrf_fail_memory(error)
                                  : refuse(error, input, "must have whole numbers to 255 as data");
        pixels = smrf_buffer_bytes(parsed);
    }
    if (pixels.size != input->count)
        return smrf_fail(error, SMRF_MALFORMED, "bad_tensor",
                         "the input \"%s\" has %zu elements, but its shape calls for %zu",
                         input->name, pixels.size, input->count);
    image->data = (uint8_t *)pixels.data;
    return SMRF_OK;
}

/* A little-endian length, then that many bytes. NULL data where they are not there. */
static smrf_bytes_t take_element(smrf_bytes_t *rest)
{
    uint32_t size = 0;
    if (rest->size < sizeof size)
        return (smrf_bytes_t){0};
    memcpy(&size, rest->data, sizeof size);
    const smrf_bytes_t after = smrf_bytes_after(*rest, sizeof size);
    *rest = smrf_bytes_after(after, size);
    return size <= after.size ? (smrf_bytes_t){after.data, size} : (smrf_bytes_t){0};
}

/* JSON cannot hold an image's bytes, so those are base64. A calibration may be that or its text. */
static smrf_status_t read_string(smrf_bytes_t *file, smrf_error_t *error, smrf_buffer_t *storage,
                                 const input_t *input, const json_t *element)
{
    const char *text =
        json_string_value(json_is_object(element) ? json_object_get(element, "b64") : element);
    if (!text)
        return refuse(error, input, "must have a string for each element of its shape as data");
    *file = smrf_bytes_of(text);
    const bool may_be_text = strcmp(input->name, "calib") == 0;
    if (may_be_text && strchr(text, ' '))
        return SMRF_OK;
    const smrf_status_t status = smrf_base64_decode(storage, error, input->name, *file);
    if (status == SMRF_OK)
        *file = smrf_buffer_bytes(storage);
    return may_be_text && status == SMRF_MALFORMED ? SMRF_OK : status;
}

static smrf_status_t read_files(smrf_kserve_call_t *call, smrf_error_t *error, const input_t *input)
{
    if ((strcmp(input->name, "left") == 0 && call->request.left.data) ||
        (strcmp(input->name, "right") == 0 && call->request.right.data))
        return refuse(error, input, "is given twice");
    if (input->count > MAX_FILES)
        return refuse(error, input, "must have one file, or for calib two; there are no batches");
    smrf_bytes_t rest = input->binary;
    smrf_status_t status = SMRF_OK;
    for (size_t i = 0; i < input->count && status == SMRF_OK; i++) {
        smrf_bytes_t file = take_element(&rest);
        if (!input->binary.data)
            status = read_string(&file, error, &call->decoded[call->decoded_count++], input,
                                 json_array_get(input->data, i));
        else if (!file.data)
            status = refuse(error, input, "has an element whose length runs past its bytes");
        if (status == SMRF_OK)
            status = smrf_parts_add(&call->parts, error, input->name, NULL, file);
    }
    if (status == SMRF_OK && (rest.size || json_array_size(input->data) > input->count))
        return refuse(error, input, "has more data than its shape calls for");
    return status;
}

static bool read_shape(input_t *input, const json_t *shape)
{
    if (!json_is_array(shape) || json_array_size(shape) > MAX_RANK)
        return false;
    input->rank = (int)json_array_size(shape);
    input->count = 1;
    for (int i = 0; i < input->rank; i++) {
        const json_int_t size = json_integer_value(json_array_get(shape, (size_t)i));
        if (size < 1 || size > MAX_DIMENSION || input->count > INT32_MAX / (size_t)size)
            return false;
        input->shape[i] = (int)size;
        input->count *= (size_t)size;
    }
    return true;
}

smrf_status_t smrf_tensor_read(smrf_kserve_call_t *call, smrf_error_t *error,
                               smrf_tensor_data_t *data, const json_t *member)
{
    input_t input = {.name = json_string_value(json_object_get(member, "name")),
                     .data = json_object_get(member, "data")};
    const char *datatype = json_string_value(json_object_get(member, "datatype"));
    if (!input.name || !datatype)
        return smrf_fail(error, SMRF_MALFORMED, "bad_tensor",
                         "each input needs a name and a datatype");
    if (call->decoded_count + MAX_FILES > SMRF_MAX_PARTS)
        return refuse(error, &input, "is one input too many");
    if (!read_shape(&input, json_object_get(member, "shape")))
        return refuse(error, &input,
                      "needs a shape of up to 4 positive sizes that an image can have");

    const json_t *stated =
        json_object_get(json_object_get(member, "parameters"), "binary_data_size");
    if (stated) {
        const json_int_t size = json_integer_value(stated);
        if (size < 1 || (size_t)size > data->binary.size)
            return refuse(error, &input,
                          "has a binary_data_size past the bytes that follow the JSON, whose "
                          "length " SMRF_KSERVE_LENGTH_HEADER " gives");
        input.binary = (smrf_bytes_t){data->binary.data, (size_t)size};
        data->binary = smrf_bytes_after(data->binary, (size_t)size);
    }
    if (strcmp(datatype, "UINT8") == 0)
        return read_pixels(call, error, data, &input);
    if (strcmp(datatype, "BYTES") == 0)
        return read_files(call, error, &input);
    return smrf_fail(error, SMRF_MALFORMED, "bad_tensor",
                     "the input \"%.80s\" is %.20s; it must be UINT8 pixels, or a file as BYTES",
                     input.name, datatype);
}
