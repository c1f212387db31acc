/* A job's pack, as a cluster's peer or a damaged disk could give it; results; times; and whole
 * images. */
#include "host/timestamp.h"
#include "proto/bytes/json_span.h"
#include "proto/image/complete.h"
#include "server/jobs/job_request.h"
#include "tests/fuzz/fuzz.h"

#include <stdio.h>
#include <string.h>

static void try_pack(smrf_bytes_t bytes)
{
    smrf_job_request_t loaded = {0};
    smrf_error_t error;
    if (smrf_job_request_parse(&loaded, &error, bytes) == SMRF_OK) {
        for (int i = 0; i < loaded.pack.parts.count; i++) {
            const smrf_bytes_t part = loaded.pack.parts.items[i].bytes;
            REQUIRE(!part.size ||
                    (part.data >= bytes.data && part.data + part.size <= bytes.data + bytes.size));
        }
    }
    smrf_job_request_release(&loaded);
}

static void try_time(smrf_bytes_t bytes)
{
    char text[SMRF_TIMESTAMP_SIZE];
    snprintf(text, sizeof text, "%.*s", (int)bytes.size, (const char *)bytes.data);
    smrf_error_t error;
    int64_t ns, again;
    if (smrf_timestamp_parse(&ns, &error, "t", text) != SMRF_OK)
        return;
    smrf_timestamp_format(text, ns);
    REQUIRE(smrf_timestamp_parse(&again, &error, "t", text) == SMRF_OK && again == ns);
}

/* Where jansson accepts an object, both find the same member. */
static void try_result(smrf_bytes_t bytes)
{
    const smrf_bytes_t member = smrf_json_member(bytes, "labels");
    const bool whole = smrf_json_object_is_whole(bytes);
    json_t *root = json_loadb((const char *)bytes.data, bytes.size, JSON_REJECT_DUPLICATES, NULL);
    if (json_is_object(root) && !memchr(bytes.data, '\\', bytes.size)) {
        json_t *cut = json_loadb((const char *)member.data, member.size, JSON_DECODE_ANY, NULL);
        json_t *parsed = json_object_get(root, "labels");
        REQUIRE(whole && (parsed ? json_equal(cut, parsed) : !member.size));
        json_decref(cut);
    }
    json_decref(root);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const smrf_bytes_t bytes = {data, size};
    smrf_error_t error;
    try_pack(bytes);
    try_time(bytes);
    try_result(bytes);
    smrf_image_check_complete(&error, (smrf_image_file_t){"image", bytes});
    return 0;
}
