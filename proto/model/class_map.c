#include "proto/model/class_map.h"

#include <stdio.h>
#include <string.h>

void smrf_source_format(char text[SMRF_SOURCE_TEXT_BYTES], uint32_t source)
{
    if (source & SMRF_SOURCE_COLOUR)
        snprintf(text, SMRF_SOURCE_TEXT_BYTES, "#%06x", source & 0xffffff);
    else
        snprintf(text, SMRF_SOURCE_TEXT_BYTES, "%u", source & UINT16_MAX);
}

int smrf_class_list_find(const smrf_class_list_t *list, const char *name)
{
    for (int i = 0; i < list->count; i++)
        if (strcmp(list->names[i], name) == 0)
            return i;
    return -1;
}

int smrf_class_list_add(smrf_class_list_t *list, const char *name, const uint8_t colour[3])
{
    snprintf(list->names[list->count], SMRF_CLASS_NAME_BYTES, "%s", name);
    memcpy(list->colours[list->count], colour, 3);
    list->countable[list->count] = SMRF_COUNTABLE_BY_NAME;
    return list->count++;
}

uint64_t smrf_class_map_members(const smrf_class_map_t *map, int group)
{
    uint64_t set = 0;
    for (int c = 0; c < map->fine.count; c++)
        set |= (uint64_t)(map->group_of[c] == group) << c;
    return set;
}

uint8_t smrf_class_map_class_of(const smrf_class_map_t *map, uint8_t code, bool fine)
{
    const uint64_t set = map->sets[code];
    if (!set)
        return SMRF_NO_LABEL;
    const int first = __builtin_ctzll(set), group = map->group_of[first];
    const uint64_t room = fine ? (uint64_t)1 << first : smrf_class_map_members(map, group);
    return set & ~room ? SMRF_NO_LABEL : (uint8_t)(fine ? first : group);
}

const char *smrf_class_map_name(const smrf_class_map_t *map, uint8_t code)
{
    const int first = __builtin_ctzll(map->sets[code]), group = map->group_of[first];
    return map->sets[code] == smrf_class_map_members(map, group) ? map->classes.names[group]
                                                                 : map->fine.names[first];
}

uint8_t smrf_class_map_code(smrf_class_map_t *map, uint64_t set)
{
    int code = 0;
    while (code < map->code_count && map->sets[code] != set)
        code++;
    if (code == map->code_count && code < SMRF_NO_LABEL)
        map->sets[map->code_count++] = set;
    return (uint8_t)code;
}

uint8_t smrf_class_map_lookup(const smrf_class_map_t *map, uint32_t source)
{
    for (int i = 0; i < map->source_count; i++)
        if (map->sources[i] == source)
            return map->source_codes[i];
    return SMRF_NO_LABEL;
}

void smrf_class_map_use_indices(smrf_class_map_t *map, bool fine)
{
    const smrf_class_list_t *list = fine ? &map->fine : &map->classes;
    memset(map->sets, 0, sizeof map->sets);
    map->code_count = list->count;
    map->source_count = 0;
    for (int i = 0; i < list->count; i++) {
        map->sets[i] = fine ? (uint64_t)1 << i : smrf_class_map_members(map, i);
        const uint32_t sources[] = {(uint32_t)i, smrf_colour_source(list->colours[i])};
        for (int k = 0; k < 2; k++) {
            map->sources[map->source_count] = sources[k];
            map->source_codes[map->source_count++] = (uint8_t)i;
        }
    }
}

void smrf_class_map_drop_fine(smrf_class_map_t *map)
{
    for (int code = 0; code < map->code_count; code++) {
        uint64_t groups = 0;
        for (int c = 0; c < map->fine.count; c++)
            groups |= (map->sets[code] >> c & 1) << map->group_of[c];
        map->sets[code] = groups;
    }
    map->fine_name[0] = 0;
    map->fine = map->classes;
    for (int c = 0; c < map->fine.count; c++)
        map->group_of[c] = (uint8_t)c;
}

void smrf_class_map_of_model(smrf_class_map_t *map, const smrf_model_t *model)
{
    *map = (smrf_class_map_t){0};
    for (int c = 0; c < model->class_count; c++)
        smrf_class_list_add(&map->classes, model->class_names[c], model->class_colours[c]);
    memcpy(map->classes.countable, model->countable, sizeof model->countable);
    smrf_class_map_drop_fine(map);
    const smrf_fine_classes_t *fine = &model->fine;
    if (fine->count) {
        map->fine.count = fine->count;
        memcpy(map->fine_name, fine->name, sizeof map->fine_name);
        memcpy(map->fine.names, fine->names, sizeof map->fine.names);
        memcpy(map->fine.colours, fine->colours, sizeof map->fine.colours);
        memcpy(map->fine.countable, fine->countable, sizeof fine->countable);
        memcpy(map->group_of, fine->group_of, sizeof map->group_of);
    }
    smrf_class_map_use_indices(map, false);
}

void smrf_class_map_to_model(smrf_model_t *model, const smrf_class_map_t *map)
{
    model->class_count = map->classes.count;
    memcpy(model->class_names, map->classes.names, sizeof model->class_names);
    memcpy(model->class_colours, map->classes.colours, sizeof model->class_colours);
    memcpy(model->countable, map->classes.countable, sizeof model->countable);
    if (!*map->fine_name)
        return;
    smrf_fine_classes_t *fine = &model->fine;
    fine->count = map->fine.count;
    memcpy(fine->name, map->fine_name, sizeof fine->name);
    memcpy(fine->names, map->fine.names, sizeof fine->names);
    memcpy(fine->colours, map->fine.colours, sizeof fine->colours);
    memcpy(fine->countable, map->fine.countable, sizeof fine->countable);
    memcpy(fine->group_of, map->group_of, sizeof fine->group_of);
}
