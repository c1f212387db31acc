/* A job's pack, as a cluster's peer or a damaged disk could give it; times; and whole images. */
#include "host/timestamp.h"
#include "proto/image/complete.h"
#include "server/jobs/job_request.h"
#include "tests/fuzz/fuzz.h"

#include <stdio.h>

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

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const smrf_bytes_t bytes = {data, size};
    smrf_error_t error;
    try_pack(bytes);
    try_time(bytes);
    smrf_image_check_complete(&error, (smrf_image_file_t){"image", bytes});
    return 0;
}
