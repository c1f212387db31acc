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
    REQUIRE(map.count >= 2 && map.count <= SMRF_MAX_CLASSES);
    for (int i = 0; i < map.count; i++) {
        REQUIRE(smrf_class_map_find(&map, map.names[i]) == i);
        REQUIRE(smrf_class_map_lookup(&map, smrf_colour_source(map.colours[i])) == i);
    }
    char *text = smrf_class_map_write(&map);
    REQUIRE(text && smrf_class_map_read(&again, &error, text, strlen(text)) == SMRF_OK);
    REQUIRE(again.count == map.count && memcmp(again.names, map.names, sizeof map.names) == 0);
    REQUIRE(memcmp(again.colours, map.colours, sizeof map.colours) == 0);
    free(text);
    return 0;
}
