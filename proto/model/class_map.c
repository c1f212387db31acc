#include "proto/model/class_map.h"

#include "proto/bytes/embed.h"
#include "proto/bytes/json.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define FORMAT_VERSION 1
#define MAX_ID 65535

#define bad_map(error, ...) smrf_fail(error, SMRF_MALFORMED, "bad_class_map", __VA_ARGS__)

SMRF_EMBED(street_file, "config/classes/street.json");

int smrf_class_map_find(const smrf_class_map_t *map, const char *name)
{
    for (int i = 0; i < map->count; i++)
        if (strcmp(map->names[i], name) == 0)
            return i;
    return -1;
}

uint8_t smrf_class_map_lookup(const smrf_class_map_t *map, uint32_t source)
{
    for (int i = 0; i < map->source_count; i++)
        if (map->sources[i] == source)
            return map->source_classes[i];
    return SMRF_NO_LABEL;
}

static void append_source(smrf_class_map_t *map, uint32_t source, int label)
{
    map->sources[map->source_count] = source;
    map->source_classes[map->source_count++] = (uint8_t)label;
}

void smrf_class_map_use_indices(smrf_class_map_t *map)
{
    map->source_count = 0;
    for (int i = 0; i < map->count; i++) {
        append_source(map, (uint32_t)i, i);
        append_source(map, smrf_colour_source(map->colours[i]), i);
    }
}

void smrf_source_format(char text[SMRF_SOURCE_TEXT_BYTES], uint32_t source)
{
    if (source & SMRF_SOURCE_COLOUR)
        snprintf(text, SMRF_SOURCE_TEXT_BYTES, "#%06x", source & 0xffffff);
    else
        snprintf(text, SMRF_SOURCE_TEXT_BYTES, "%u", source & MAX_ID);
}

static smrf_status_t add_source(smrf_class_map_t *map, smrf_error_t *error, uint32_t source,
                                int label)
{
    const uint8_t holder = smrf_class_map_lookup(map, source);
    if (holder == label)
        return SMRF_OK;
    if (holder != SMRF_NO_LABEL) {
        char text[SMRF_SOURCE_TEXT_BYTES];
        smrf_source_format(text, source);
        return bad_map(error, "%s stands for both \"%s\" and \"%s\"", text, map->names[holder],
                       map->names[label]);
    }
    if (map->source_count == SMRF_CLASS_MAP_MAX_SOURCES)
        return bad_map(error, "there are more than %d ids and colours", SMRF_CLASS_MAP_MAX_SOURCES);
    append_source(map, source, label);
    return SMRF_OK;
}

static bool read_whole(uint32_t *number, const json_t *value, int max)
{
    const double real = json_number_value(value);
    if (!json_is_number(value) || real < 0 || real > max)
        return false;
    *number = (uint32_t)real;
    return *number == real;
}

/* "#rrggbb" or [r, g, b]. */
static bool read_colour(uint32_t *source, const json_t *value)
{
    const char *text = json_string_value(value);
    if (text) {
        if (strlen(text) != 7 || text[0] != '#' || strspn(text + 1, "0123456789abcdefABCDEF") != 6)
            return false;
        *source = SMRF_SOURCE_COLOUR | (uint32_t)strtoul(text + 1, NULL, 16);
        return true;
    }
    *source = SMRF_SOURCE_COLOUR;
    for (size_t i = 0; i < 3; i++) {
        uint32_t part = 0;
        if (!read_whole(&part, json_array_get(value, i), 255))
            return false;
        *source |= part << (16 - 8 * i);
    }
    return json_array_size(value) == 3;
}

static smrf_status_t read_name(smrf_class_map_t *map, smrf_error_t *error, const char *text)
{
    const smrf_bytes_t name = smrf_bytes_trim(smrf_bytes_of(text));
    const int label = map->count;
    if (name.size == 0 || name.size >= SMRF_CLASS_NAME_BYTES)
        return bad_map(error, "the name of class %d has %zu bytes; it needs 1 to %d", label,
                       name.size, SMRF_CLASS_NAME_BYTES - 1);
    for (size_t i = 0; i < name.size; i++)
        if (name.data[i] < ' ' || name.data[i] == 0x7f)
            return bad_map(error, "the name of class %d holds a control character", label);
    memcpy(map->names[label], name.data, name.size);
    if (smrf_class_map_find(map, map->names[label]) >= 0)
        return bad_map(error, "two classes are named \"%s\"", map->names[label]);
    return SMRF_OK;
}

static smrf_status_t read_ids(smrf_class_map_t *map, smrf_error_t *error, const json_t *ids,
                              int label)
{
    if (!json_is_array(ids) || json_array_size(ids) == 0)
        return bad_map(error, "\"%s\" needs \"ids\", such as [7, 8]: every class has them, or none",
                       map->names[label]);
    smrf_status_t status = SMRF_OK;
    for (size_t i = 0; i < json_array_size(ids) && status == SMRF_OK; i++) {
        const json_t *id = json_array_get(ids, i);
        uint32_t source = 0;
        if (!read_whole(&source, id, MAX_ID) && !read_colour(&source, id))
            return bad_map(error,
                           "entry %zu in the ids of \"%s\" is neither a whole number from 0 to %d "
                           "nor a colour such as \"#00008e\"",
                           i + 1, map->names[label], MAX_ID);
        status = add_source(map, error, source, label);
    }
    return status;
}

static smrf_status_t read_class(smrf_class_map_t *map, smrf_error_t *error, json_t *item,
                                bool by_index)
{
    const int label = map->count;
    const char *name = NULL;
    json_t *colour = NULL, *british = NULL, *ids = NULL;
    json_error_t cause;
    if (json_unpack_ex(item, &cause, JSON_STRICT, "{s:s, s?o, s?o, s?o}", "name", &name, "color",
                       &colour, "colour", &british, "ids", &ids) != 0)
        return bad_map(error, "class %d must be an object of \"name\", \"color\" and \"ids\": %s",
                       label, cause.text);
    smrf_status_t status = read_name(map, error, name);
    if (status != SMRF_OK)
        return status;
    map->count++;

    uint32_t source = 0;
    if ((colour && british) || !read_colour(&source, colour ? colour : british))
        return bad_map(error, "\"%s\" needs one \"color\", such as \"#00008e\" or [0, 0, 142]",
                       map->names[label]);
    for (int i = 0; i < 3; i++)
        map->colours[label][i] = (uint8_t)(source >> (16 - 8 * i));
    status = add_source(map, error, source, label);
    if (status != SMRF_OK)
        return status;
    return by_index ? add_source(map, error, (uint32_t)label, label)
                    : read_ids(map, error, ids, label);
}

static smrf_status_t read_root(smrf_class_map_t *map, smrf_error_t *error, const json_t *root)
{
    const json_t *version = json_object_get(root, "version");
    if (version && !json_is_number(version))
        return bad_map(error, "its \"version\" must be a number, with no quotes");
    if (version && json_number_value(version) != FORMAT_VERSION)
        return bad_map(error, "its \"version\" is %g; this program reads version %d",
                       json_number_value(version), FORMAT_VERSION);
    const json_t *classes = json_is_array(root) ? root : json_object_get(root, "classes");
    const size_t count = json_array_size(classes);
    if (count < 2 || count > SMRF_MAX_CLASSES)
        return bad_map(error, "\"classes\" lists %zu; it must be an array of 2 to %d classes",
                       count, SMRF_MAX_CLASSES);

    bool by_index = true;
    for (size_t i = 0; i < count; i++)
        by_index = by_index && !json_object_get(json_array_get(classes, i), "ids");
    smrf_status_t status = SMRF_OK;
    for (size_t i = 0; i < count && status == SMRF_OK; i++)
        status = read_class(map, error, json_array_get(classes, i), by_index);
    return status;
}

smrf_status_t smrf_class_map_read(smrf_class_map_t *map, smrf_error_t *error, const void *data,
                                  size_t size)
{
    memset(map, 0, sizeof *map);
    if (size > SMRF_CLASS_MAP_MAX_BYTES)
        return bad_map(error, "the class map has %zu bytes; the limit is %d", size,
                       SMRF_CLASS_MAP_MAX_BYTES);
    json_t *root = NULL;
    smrf_status_t status =
        smrf_json_parse(&root, error, "the class map", (smrf_bytes_t){data, size});
    if (status == SMRF_OK)
        status = read_root(map, error, root);
    json_decref(root);
    return status;
}

smrf_status_t smrf_class_map_street(smrf_class_map_t *map, smrf_error_t *error)
{
    return smrf_class_map_read(map, error, street_file().data, street_file().size);
}

void smrf_class_map_of_model(smrf_class_map_t *map, const smrf_model_t *model)
{
    *map = (smrf_class_map_t){.count = model->class_count};
    memcpy(map->names, model->class_names, sizeof map->names);
    memcpy(map->colours, model->class_colours, sizeof map->colours);
    smrf_class_map_use_indices(map);
}

char *smrf_class_map_write(const smrf_class_map_t *map)
{
    json_t *classes = json_array();
    bool failed = false;
    for (int i = 0; i < map->count; i++) {
        char colour[SMRF_SOURCE_TEXT_BYTES];
        smrf_source_format(colour, smrf_colour_source(map->colours[i]));
        failed |= json_array_append_new(classes, json_pack("{s:o, s:s}", "name",
                                                           smrf_json_text(map->names[i]), "color",
                                                           colour)) != 0;
    }
    json_t *root = json_pack("{s:i, s:o}", "version", FORMAT_VERSION, "classes", classes);
    char *text = failed ? NULL : json_dumps(root, JSON_INDENT(2));
    json_decref(root);
    return text;
}
