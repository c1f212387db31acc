/* An inference request becomes the request that every front end builds. */
#include "proto/bytes/deflate.h"
#include "proto/bytes/json.h"
#include "proto/kserve/tensors.h"

#include <stdlib.h>
#include <string.h>

const smrf_tensor_t smrf_kserve_inputs[] = {
    {"left", "UINT8", 3, 0},
    {"right", "UINT8", 3, 0},
    {"calib", "BYTES", 1, 0},
    {0},
};

/* tritonclient can compress a whole body. */
static smrf_status_t inflate_body(smrf_buffer_t *out, smrf_error_t *error,
                                  const smrf_kserve_body_t *body)
{
    const smrf_bytes_t encoding = smrf_bytes_of(body->content_encoding);
    const bool gzip = smrf_bytes_are(encoding, "gzip");
    if (!gzip && !smrf_bytes_are(encoding, "deflate"))
        return smrf_fail(error, SMRF_UNSUPPORTED, "unsupported_encoding",
                         "Content-Encoding is \"%.*s\"; it must be gzip or deflate",
                         SMRF_SHOW(encoding));
    const bool whole = smrf_inflate(out, body->bytes, gzip, body->max_bytes);
    if (out->size > body->max_bytes)
        return smrf_fail(error, SMRF_TOO_LARGE, "body_too_large",
                         "the body inflates to more than the limit of %zu bytes", body->max_bytes);
    if (whole || out->failed)
        return smrf_buffer_check(out, error);
    return smrf_fail(error, SMRF_MALFORMED, "bad_encoding", "the body is not valid %s data",
                     gzip ? "gzip" : "deflate");
}

static smrf_status_t read_json(smrf_kserve_call_t *call, smrf_tensor_data_t *data,
                               smrf_error_t *error, smrf_bytes_t bytes, const char *length)
{
    char *end = NULL;
    const size_t size = length ? strtoull(length, &end, 10) : bytes.size;
    if ((end && *end) || size == 0 || size > bytes.size)
        return smrf_fail(error, SMRF_MALFORMED, "bad_json",
                         "the body has %zu bytes, and must start with JSON of the length "
                         "that " SMRF_KSERVE_LENGTH_HEADER " gives (%.20s)",
                         bytes.size, length ? length : "all");
    data->binary = smrf_bytes_after(bytes, size);
    smrf_buffer_t skeleton = {0};
    smrf_tensors_lift(&skeleton, data, (smrf_bytes_t){bytes.data, size});
    smrf_status_t status = smrf_buffer_check(&skeleton, error);
    if (status == SMRF_OK)
        status = smrf_json_parse(&call->root, error, "the body", smrf_buffer_bytes(&skeleton));
    smrf_buffer_release(&skeleton);
    return status;
}

/* The protocol's own parameters, and those that tritonclient adds for Triton's scheduler. */
static bool is_reserved(const char *name)
{
    static const char *const names[] = {
        "binary_data_output", "priority",     "timeout", "sequence_id",
        "sequence_start",     "sequence_end", NULL};
    for (int i = 0; names[i]; i++)
        if (strcmp(name, names[i]) == 0)
            return true;
    return false;
}

static smrf_status_t read_parameters(smrf_options_t *options, smrf_error_t *error,
                                     json_t *parameters)
{
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach(parameters, name, value)
    {
        if (is_reserved(name))
            continue;
        char *number = json_is_string(value) ? NULL : json_dumps(value, JSON_ENCODE_ANY);
        const char *text = number ? number : json_string_value(value);
        const smrf_status_t status =
            text ? smrf_fields_set(options, error, smrf_option_fields, name, text)
                 : smrf_fail_memory(error);
        free(number);
        if (status != SMRF_OK)
            return status;
    }
    if (*options->model)
        return smrf_fail(error, SMRF_MALFORMED, "bad_option",
                         "the path names the model, so the parameter model cannot be given");
    return SMRF_OK;
}

static smrf_status_t add_output(smrf_kserve_call_t *call, smrf_error_t *error, const char *name,
                                bool binary)
{
    smrf_kserve_output_t output = {.binary = binary};
    for (const smrf_tensor_t *tensor = smrf_kserve_outputs; tensor->name; tensor++)
        output.tensor = strcmp(tensor->name, name) == 0 ? tensor : output.tensor;
    if (output.tensor)
        call->request.want |= smrf_outputs_want(output.tensor->output);
    else if (smrf_artifact_find(&output.artifact, error, name) == SMRF_OK)
        smrf_request_want(&call->request, output.artifact);
    else
        return smrf_fail(error, SMRF_MALFORMED, "unknown_output",
                         "there is no output \"%.80s\"; name one of the model's metadata, or an "
                         "artifact such as labels.png",
                         name);
    for (int i = 0; i < call->output_count; i++)
        if (call->outputs[i].tensor == output.tensor &&
            call->outputs[i].artifact == output.artifact)
            return smrf_fail(error, SMRF_MALFORMED, "bad_tensor", "the output %s is named twice",
                             name);
    if (call->output_count < SMRF_KSERVE_MAX_OUTPUTS)
        call->outputs[call->output_count++] = output;
    return SMRF_OK;
}

static smrf_status_t read_outputs(smrf_kserve_call_t *call, smrf_error_t *error)
{
    const json_t *named = json_object_get(call->root, "outputs");
    const json_t *parameters = json_object_get(call->root, "parameters");
    const bool binary = json_is_true(json_object_get(parameters, "binary_data_output"));
    smrf_status_t status = SMRF_OK;
    for (size_t i = 0; i < json_array_size(named) && status == SMRF_OK; i++) {
        const json_t *output = json_array_get(named, i);
        const json_t *own = json_object_get(json_object_get(output, "parameters"), "binary_data");
        const char *name = json_string_value(json_object_get(output, "name"));
        status = add_output(call, error, name ? name : "", own ? json_is_true(own) : binary);
    }
    if (json_array_size(named))
        return status;
    const unsigned chosen =
        json_object_get(parameters, "outputs") ? call->request.options.outputs : ~0u;
    for (const smrf_tensor_t *tensor = smrf_kserve_outputs; tensor->name && status == SMRF_OK;
         tensor++)
        if (tensor->output & chosen)
            status = add_output(call, error, tensor->name, binary);
    return status;
}

smrf_status_t smrf_kserve_read(smrf_kserve_call_t *call, smrf_error_t *error,
                               const smrf_kserve_body_t *body)
{
    *call =
        (smrf_kserve_call_t){.request = {.options = smrf_options_default(), .parts = &call->parts}};
    const bool packed = body->content_encoding && strcmp(body->content_encoding, "identity") != 0;
    smrf_status_t status = packed ? inflate_body(&call->inflated, error, body) : SMRF_OK;
    smrf_tensor_data_t data = {0};
    if (status == SMRF_OK)
        status =
            read_json(call, &data, error, packed ? smrf_buffer_bytes(&call->inflated) : body->bytes,
                      body->json_length);
    const json_t *inputs = json_object_get(call->root, "inputs");
    if (status == SMRF_OK && !json_array_size(inputs))
        status = smrf_fail(error, SMRF_MALFORMED, "missing_part",
                           "the body needs \"inputs\", with the tensors left and right");
    for (size_t i = 0; i < json_array_size(inputs) && status == SMRF_OK; i++)
        status = smrf_tensor_read(call, error, &data, json_array_get(inputs, i));
    if (status == SMRF_OK && data.binary.size)
        status = smrf_fail(error, SMRF_MALFORMED, "bad_tensor",
                           "%zu bytes are left after the last input's binary_data_size",
                           data.binary.size);
    if (status == SMRF_OK)
        status = read_parameters(&call->request.options, error,
                                 json_object_get(call->root, "parameters"));
    return status == SMRF_OK ? read_outputs(call, error) : status;
}

void smrf_kserve_release(smrf_kserve_call_t *call)
{
    json_decref(call->root);
    smrf_buffer_release(&call->inflated);
    for (int i = 0; i < call->decoded_count; i++)
        smrf_buffer_release(&call->decoded[i]);
}
