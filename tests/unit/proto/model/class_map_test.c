#include "proto/bytes/buffer.h"
#include "proto/model/class_map.h"
#include "tests/support/check.h"

#include <string.h>

#define B "{\"name\": \"b\", \"color\": \"#0000ff\"}"

static smrf_class_map_t map;
static smrf_error_t error;

static smrf_status_t read_text(const char *text)
{
    return smrf_class_map_read(&map, &error, text, strlen(text));
}

TEST(ids_and_colours_stand_for_their_class)
{
    CHECK_EQUAL(smrf_class_map_street(&map, &error), SMRF_OK);
    CHECK_EQUAL(map.count, 7);
    CHECK_EQUAL(smrf_class_map_lookup(&map, 22), smrf_class_map_find(&map, "ground"));
    CHECK_EQUAL(smrf_class_map_lookup(&map, SMRF_SOURCE_COLOUR | 0xff0000),
                smrf_class_map_find(&map, "people"));
    CHECK_EQUAL(smrf_class_map_lookup(&map, 1), SMRF_NO_LABEL);
}

TEST(without_ids_the_index_stands_for_a_class)
{
    CHECK_EQUAL(read_text("\xef\xbb\xbf[{\"name\": \" a \", \"colour\": [1, 2, 3.0]},\r\n" B "]"),
                SMRF_OK);
    CHECK_EQUAL(smrf_class_map_find(&map, "a"), 0);
    CHECK_EQUAL(smrf_class_map_lookup(&map, 1), 1);
    CHECK_EQUAL(smrf_class_map_lookup(&map, SMRF_SOURCE_COLOUR | 0x010203), 0);
}

TEST(takes_64_classes_and_no_more)
{
    for (int count = SMRF_MAX_CLASSES; count <= SMRF_MAX_CLASSES + 1; count++) {
        smrf_buffer_t text = {0};
        for (int i = 0; i < count; i++)
            smrf_buffer_printf(&text, "%c{\"name\": \"c%d\", \"color\": [%d, 0, 0]}", i ? ',' : '[',
                               i, i);
        smrf_buffer_puts(&text, "]");
        const smrf_status_t status = read_text((const char *)text.data);
        smrf_buffer_release(&text);
        CHECK_EQUAL(status == SMRF_OK, count == SMRF_MAX_CLASSES);
    }
}

TEST(a_mistake_is_named)
{
    static const char *const cases[][2] = {
        {"[" B "]", "2 to 64"},
        {"[" B "," B "]", "two classes are named \"b\""},
        {"[" B ", {\"name\": \"a\", \"color\": [0, 0, 255]}]", "#0000ff stands for both"},
        {"[" B ", {\"name\": \"a\", \"color\": \"red\"}]", "\"a\" needs one \"color\""},
        {"[" B ", {\"name\": \"a\", \"color\": [1, 1, 1], \"id\": 3}]", "id"},
        {"[" B ", {\"name\": \"a\", \"color\": [1, 1, 1], \"ids\": [3]}]", "\"b\" needs \"ids\""},
        {"[{\"name\": \"a\", \"color\": [1, 1, 1], \"ids\": [1, 2.5]}," B "]", "entry 2"},
        {"[" B ", {\"name\": \"a\\u001b\", \"color\": [1, 1, 1]}]", "control character"},
        {"{\"version\": 2, \"classes\": []}", "\"version\" is 2"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        CHECK_THAT(read_text(cases[i][0]) == SMRF_MALFORMED, "accepted %s", cases[i][0]);
        CHECK_THAT(strstr(error.detail, cases[i][1]), "%s: %s", cases[i][0], error.detail);
    }
}
