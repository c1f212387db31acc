#include "proto/bytes/json_span.h"
#include "tests/support/check.h"

#include <string.h>

static const char text[] = "{\"a\": {\"labels\": 1}, \"b\": \"\\\",\\\"labels\\\":{\\\\\","
                           " \"labels\" : {\"data\": \"}\", \"n\": [1, {}]}, \"z\": null}";

TEST(a_member_is_the_objects_own_and_not_one_inside_a_value)
{
    const smrf_bytes_t labels = smrf_json_member(smrf_bytes_of(text), "labels");
    CHECK(smrf_bytes_are(smrf_json_member(labels, "data"), "\"}\""));
    CHECK(smrf_bytes_are(smrf_json_member(labels, "n"), "[1, {}]"));
    CHECK(smrf_bytes_are(smrf_json_member(smrf_bytes_of(text), "z"), "null"));
    CHECK(!smrf_json_member(smrf_bytes_of(text), "data").size);
    CHECK(!smrf_json_member((smrf_bytes_t){0}, "data").size);
}

TEST(no_shorter_or_longer_text_is_whole)
{
    for (size_t size = 0; size <= sizeof text; size++)
        CHECK_EQUAL(smrf_json_object_is_whole((smrf_bytes_t){(const uint8_t *)text, size}),
                    size == strlen(text));
}
