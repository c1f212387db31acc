/* A class map that is accepted can be written, and reads back with the same classes. */
#include "proto/model/class_map.h"
#include "tests/fuzz/fuzz.h"

#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static smrf_class_map_t map, again;
    smrf_error_t error;
    if (smrf_class_map_read(&map, &error, data, size) != SMRF_OK)
        return 0;
    REQUIRE(map.classes.count >= 2 && map.classes.count <= SMRF_MAX_CLASSES);
    for (int i = 0; i < map.classes.count; i++) {
        REQUIRE(smrf_class_list_find(&map.classes, map.classes.names[i]) == i);
        REQUIRE(smrf_class_map_members(&map, i));
    }
    for (int i = 0; i < map.fine.count; i++) {
        const uint8_t code = smrf_class_map_lookup(&map, smrf_colour_source(map.fine.colours[i]));
        REQUIRE(smrf_class_map_class_of(&map, code, true) == i);
    }
    char *text = smrf_class_map_write(&map);
    REQUIRE(text && smrf_class_map_read(&again, &error, text, strlen(text)) == SMRF_OK);
    REQUIRE(again.classes.count == map.classes.count &&
            memcmp(again.classes.names, map.classes.names, sizeof map.classes.names) == 0);
    REQUIRE(memcmp(again.classes.colours, map.classes.colours, sizeof map.classes.colours) == 0);
    REQUIRE(memcmp(&again.fine, &map.fine, sizeof map.fine) == 0);
    REQUIRE(memcmp(again.group_of, map.group_of, sizeof map.group_of) == 0);
    free(text);
    return 0;
}
