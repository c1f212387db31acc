/* A query string, a Content-Type and a body, on three lines: options, multipart, JSON, base64 and
 * the check of a request's headers. The same body is also read as an Open Inference request. */
#include "host/inference.h"
#include "proto/api/problem.h"
#include "proto/bytes/json.h"
#include "proto/kserve/kserve.h"
#include "tests/fuzz/fuzz.h"

#include <string.h>

static char *text_of(smrf_bytes_t bytes)
{
    char *text = strndup((const char *)bytes.data, bytes.size);
    REQUIRE(text);
    return text;
}

static void check_canonical_text(const smrf_options_t *options)
{
    smrf_buffer_t first = {0}, second = {0};
    smrf_options_t again = smrf_options_default();
    smrf_error_t error;
    smrf_options_format(&first, options);
    REQUIRE(smrf_options_parse(&again, &error, (char *)first.data) == SMRF_OK);
    smrf_options_format(&second, &again);
    REQUIRE(strcmp((char *)first.data, (char *)second.data) == 0);
    smrf_buffer_release(&first);
    smrf_buffer_release(&second);
}

/* Whatever bytes a message quotes, the reply is JSON. */
static void check_problem(const smrf_error_t *error)
{
    smrf_buffer_t reply = {0};
    smrf_problem_write(&reply, error);
    json_t *root = NULL;
    smrf_error_t unused;
    REQUIRE(smrf_json_parse(&root, &unused, "it", smrf_buffer_bytes(&reply)) == SMRF_OK);
    json_decref(root);
    smrf_buffer_release(&reply);
}

static void check_request(const smrf_request_t *request)
{
    smrf_request_cost_t cost;
    smrf_error_t error;
    if (smrf_request_check(&cost, &error, request) == SMRF_OK)
        REQUIRE(cost.width >= SMRF_MIN_SIDE && cost.height <= SMRF_MAX_SIDE);
    else
        check_problem(&error);
}

static void read_native(const char *query, const char *type, smrf_bytes_t body)
{
    smrf_parts_t parts;
    smrf_request_t request = {.options = smrf_options_default(), .parts = &parts};
    smrf_error_t error;
    if (smrf_options_parse(&request.options, &error, query) == SMRF_OK)
        check_canonical_text(&request.options);
    else
        check_problem(&error);
    if (smrf_parts_parse(&parts, &error, type, body) == SMRF_OK) {
        for (int i = 0; i < parts.count; i++)
            free(text_of(parts.items[i].bytes));
        check_request(&request);
    } else {
        check_problem(&error);
    }
    smrf_parts_release(&parts);
}

static void touch_pixels(smrf_image_t image)
{
    if (image.data)
        free(text_of((smrf_bytes_t){SMRF_ROW(image, image.height) - 1, 1}));
}

/* The first line stands for the length of the JSON, and the second for Content-Encoding. */
static void read_kserve(const char *length, const char *encoding, smrf_bytes_t body)
{
    smrf_kserve_call_t call;
    smrf_error_t error;
    const smrf_kserve_body_t given = {body, *length ? length : NULL, *encoding ? encoding : NULL,
                                      1 << 16};
    if (smrf_kserve_read(&call, &error, &given) == SMRF_OK) {
        touch_pixels(call.request.left);
        touch_pixels(call.request.right);
        check_request(&call.request);
    } else {
        check_problem(&error);
    }
    smrf_kserve_release(&call);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    smrf_bytes_t body = {data, size};
    char *first = text_of(smrf_bytes_split(&body, '\n'));
    char *second = text_of(smrf_bytes_split(&body, '\n'));
    read_native(first, second, body);
    read_kserve(first, second, body);
    free(first);
    free(second);
    return 0;
}
