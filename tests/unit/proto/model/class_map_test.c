#include "proto/bytes/buffer.h"
#include "proto/model/class_match.h"
#include "tests/support/check.h"

#include <string.h>

#define B "{\"name\": \"b\", \"color\": \"#0000ff\"}"
#define NAMED(name, red) "{\"name\": \"" name "\", \"color\": [" #red ", 0, 0]}"
#define FINER(name, red, group)                                                                    \
    "{\"name\": \"" name "\", \"color\": [" #red ", 0, 0], \"group\": \"" group "\"}"
#define WITH_FINER(classes)                                                                        \
    "{\"classes\": [" NAMED("a", 1) "," B "], \"finer\": {\"name\": \"f\", \"classes\": [" classes \
                                    "]}"
#define GROUPED WITH_FINER(FINER("a1", 1, "a") "," FINER("a2", 2, "a"))

static smrf_class_map_t map;
static smrf_error_t error;

static smrf_status_t read_text(const char *text)
{
    return smrf_class_map_read(&map, &error, text, strlen(text));
}

static const char *class_of(uint32_t source, bool fine)
{
    const uint8_t c = smrf_class_map_class_of(&map, smrf_class_map_lookup(&map, source), fine);
    return c == SMRF_NO_LABEL ? "none" : (fine ? &map.fine : &map.classes)->names[c];
}

TEST(street_reads_cityscapes_ids_and_colours_in_both_views)
{
    static const struct {
        uint32_t source;
        const char *group, *fine;
    } cases[] = {
        {22, "ground", "terrain"},
        {29, "vehicle", "none"},
        {5, "other", "none"},
        {1, "none", "none"},
        {SMRF_SOURCE_COLOUR | 0xff0000, "people", "rider"},
        {SMRF_SOURCE_COLOUR | 0x00008e, "vehicle", "car"},
    };
    CHECK_EQUAL(smrf_class_map_street(&map, &error), SMRF_OK);
    CHECK_EQUAL(map.classes.count, 7);
    CHECK_EQUAL(map.fine.count, 19);
    for (int i = 0; i < SMRF_COUNT(cases); i++)
        CHECK_THAT(!strcmp(class_of(cases[i].source, false), cases[i].group) &&
                       !strcmp(class_of(cases[i].source, true), cases[i].fine),
                   "case %d", i);
}

TEST(a_set_lists_finer_classes_and_groups)
{
    CHECK_EQUAL(read_text(GROUPED ", \"sets\": [{\"classes\": [\"a1\", \"b\"], \"ids\": [5]},"
                                  "{\"classes\": [\"a\"], \"ids\": [6]}]}"),
                SMRF_OK);
    CHECK_EQUAL(smrf_class_list_find(&map.fine, "b"), 2);
    CHECK_EQUAL(map.sets[smrf_class_map_lookup(&map, 5)], 0x5);
    CHECK_EQUAL(map.sets[smrf_class_map_lookup(&map, 6)], 0x3);
    CHECK_EQUAL(smrf_class_map_lookup(&map, 0), SMRF_NO_LABEL);
    smrf_class_map_drop_fine(&map);
    CHECK_EQUAL(map.sets[smrf_class_map_lookup(&map, 5)], 0x3);
    CHECK_EQUAL(map.sets[smrf_class_map_lookup(&map, 6)], 0x1);
}

/* The finer classes of street that the class at an index of a plain list stands for. */
static uint64_t in_street(const char *list, int index)
{
    static smrf_class_map_t street;
    const char *unknown = NULL;
    if (smrf_class_map_street(&street, &error) != SMRF_OK || read_text(list) != SMRF_OK)
        return UINT64_MAX;
    return smrf_classes_translate(&unknown, &street, &map, (uint8_t)index);
}

TEST(a_shared_name_means_the_group_unless_the_others_are_finer_classes)
{
    const uint64_t building = 1 << 2, wall = 1 << 3;
    CHECK_EQUAL(in_street("[" NAMED("building", 1) "," NAMED("car", 2) "]", 0), building);
    CHECK_EQUAL(in_street("[" NAMED("building", 1) "," NAMED("sky", 2) "]", 0), building | wall);
    CHECK_EQUAL(
        in_street("[" NAMED("building", 1) "," NAMED("car", 2) "," NAMED("vehicle", 3) "]", 0),
        building | wall);
    CHECK_EQUAL(in_street("[" NAMED("cone", 1) "," NAMED("car", 2) "]", 0), 0);
}

TEST(without_ids_the_index_stands_for_a_class)
{
    CHECK_EQUAL(read_text("\xef\xbb\xbf[{\"name\": \" a \", \"colour\": [1, 2, 3.0]},\r\n" B "]"),
                SMRF_OK);
    CHECK_EQUAL(smrf_class_list_find(&map.classes, "a"), 0);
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
        {"{\"version\": 3, \"classes\": []}", "\"version\" is 3"},
        {WITH_FINER(FINER("a1", 1, "c")) "}", "the group of \"a1\""},
        {WITH_FINER(FINER("b", 1, "a")) "}", "a group that it is not in"},
        {WITH_FINER(NAMED("a1", 1)) "}", "group"},
        {GROUPED ", \"sets\": [{\"classes\": [\"z\"], \"ids\": [1]}]}", "lists \"z\""},
        {GROUPED ", \"sets\": [{\"classes\": [\"a\"]}]}", "\"ids\""},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        CHECK_THAT(read_text(cases[i][0]) == SMRF_MALFORMED, "accepted %s", cases[i][0]);
        CHECK_THAT(strstr(error.detail, cases[i][1]), "%s: %s", cases[i][0], error.detail);
    }
}
