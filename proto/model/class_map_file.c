/* Class map files. The classes are read first, and then what stands for them. */
#include "proto/model/class_map.h"

#include "proto/api/fields.h"
#include "proto/bytes/embed.h"
#include "proto/bytes/json.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define FLAT_VERSION 1   /* one list of classes */
#define FORMAT_VERSION 2 /* adds "finer", "sets" and "countable" */
#define MAX_ID 65535

#define bad_map(error, ...) smrf_fail(error, SMRF_MALFORMED, "bad_class_map", __VA_ARGS__)

SMRF_EMBED(street_file, "config/classes/street.json");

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

static smrf_status_t read_name(char name[SMRF_CLASS_NAME_BYTES], smrf_error_t *error,
                               const char *text, int index)
{
    const smrf_bytes_t trimmed = smrf_bytes_trim(smrf_bytes_of(text));
    if (trimmed.size == 0 || trimmed.size >= SMRF_CLASS_NAME_BYTES)
        return bad_map(error, "the name of class %d has %zu bytes; it needs 1 to %d", index,
                       trimmed.size, SMRF_CLASS_NAME_BYTES - 1);
    for (size_t i = 0; i < trimmed.size; i++)
        if (trimmed.data[i] < ' ' || trimmed.data[i] == 0x7f)
            return bad_map(error, "the name of class %d holds a control character", index);
    snprintf(name, SMRF_CLASS_NAME_BYTES, "%.*s", (int)trimmed.size, (const char *)trimmed.data);
    return SMRF_OK;
}

static smrf_status_t add_class(smrf_class_list_t *list, smrf_error_t *error, const char *name,
                               const uint8_t colour[3])
{
    if (smrf_class_list_find(list, name) >= 0)
        return bad_map(error, "two classes are named \"%s\"", name);
    if (list->count == SMRF_MAX_CLASSES)
        return bad_map(error, "there are more than %d finer classes", SMRF_MAX_CLASSES);
    for (int i = 0; i < list->count; i++)
        if (memcmp(list->colours[i], colour, 3) == 0)
            return bad_map(error, "#%02x%02x%02x stands for both \"%s\" and \"%s\"", colour[0],
                           colour[1], colour[2], list->names[i], name);
    smrf_class_list_add(list, name, colour);
    return SMRF_OK;
}

static smrf_status_t read_class(smrf_class_list_t *list, smrf_error_t *error, json_t *item,
                                bool finer)
{
    const char *text = NULL, *group = NULL;
    json_t *colour = NULL, *british = NULL, *ids = NULL;
    int countable = -1;
    json_error_t cause;
    if (json_unpack_ex(item, &cause, JSON_STRICT,
                       finer ? "{s:s, s?o, s?o, s?o, s?b, s:s}" : "{s:s, s?o, s?o, s?o, s?b}",
                       "name", &text, "color", &colour, "colour", &british, "ids", &ids,
                       "countable", &countable, "group", &group) != 0)
        return bad_map(error,
                       "%sclass %d must be an object of \"name\", \"color\"%s, \"ids\" and "
                       "\"countable\": %s",
                       finer ? "finer " : "", list->count, finer ? ", \"group\"" : "", cause.text);
    char name[SMRF_CLASS_NAME_BYTES];
    smrf_status_t status = read_name(name, error, text, list->count);
    if (status != SMRF_OK)
        return status;
    uint32_t rgb = 0;
    if ((colour && british) || !read_colour(&rgb, colour ? colour : british))
        return bad_map(error, "\"%s\" needs one \"color\", such as \"#00008e\" or [0, 0, 142]",
                       name);
    status = add_class(list, error, name,
                       (const uint8_t[]){(uint8_t)(rgb >> 16), (uint8_t)(rgb >> 8), (uint8_t)rgb});
    if (status == SMRF_OK && countable >= 0)
        list->countable[list->count - 1] = countable ? SMRF_COUNTABLE_YES : SMRF_COUNTABLE_NO;
    return status;
}

static smrf_status_t read_fine_class(smrf_class_map_t *map, smrf_error_t *error, json_t *item)
{
    const smrf_status_t status = read_class(&map->fine, error, item, true);
    if (status != SMRF_OK)
        return status;
    const char *name = map->fine.names[map->fine.count - 1];
    const char *group_name = json_string_value(json_object_get(item, "group"));
    const int group = smrf_class_list_find(&map->classes, group_name);
    const int namesake = smrf_class_list_find(&map->classes, name);
    if (group < 0)
        return bad_map(error, "the group of \"%s\", \"%.80s\", is not among \"classes\"", name,
                       group_name);
    if (namesake >= 0 && namesake != group)
        return bad_map(error, "\"%s\" has the name of a group that it is not in", name);
    map->group_of[map->fine.count - 1] = (uint8_t)group;
    return SMRF_OK;
}

/* A class that groups none is a finer class too. */
static smrf_status_t read_finer(smrf_class_map_t *map, smrf_error_t *error, const json_t *finer)
{
    const char *name = json_string_value(json_object_get(finer, "name"));
    const json_t *items = json_object_get(finer, "classes");
    if (!name || strlen(name) >= sizeof map->fine_name || !smrf_name_is_valid(name) ||
        strcmp(name, "default") == 0 || json_array_size(items) == 0)
        return bad_map(error, "\"finer\" needs an array of \"classes\", and a \"name\" other than "
                              "\"default\" that is made of letters, digits, '.', '_' and '-'");
    snprintf(map->fine_name, sizeof map->fine_name, "%s", name);
    smrf_status_t status = SMRF_OK;
    for (size_t i = 0; i < json_array_size(items) && status == SMRF_OK; i++)
        status = read_fine_class(map, error, json_array_get(items, i));
    for (int group = 0; group < map->classes.count && status == SMRF_OK; group++)
        if (!smrf_class_map_members(map, group)) {
            status = add_class(&map->fine, error, map->classes.names[group],
                               map->classes.colours[group]);
            map->group_of[map->fine.count - 1] = (uint8_t)group;
        }
    return status;
}

static smrf_status_t add_source(smrf_class_map_t *map, smrf_error_t *error, uint32_t source,
                                uint64_t set)
{
    const uint8_t code = smrf_class_map_code(map, set), holder = smrf_class_map_lookup(map, source);
    if (code == SMRF_NO_LABEL)
        return bad_map(error, "there are more than %d classes and sets", SMRF_NO_LABEL);
    if (holder == code)
        return SMRF_OK;
    if (holder != SMRF_NO_LABEL) {
        char text[SMRF_SOURCE_TEXT_BYTES];
        smrf_source_format(text, source);
        return bad_map(error, "%s stands for both \"%s\" and \"%s\"", text,
                       smrf_class_map_name(map, holder), smrf_class_map_name(map, code));
    }
    if (map->source_count == SMRF_CLASS_MAP_MAX_SOURCES)
        return bad_map(error, "there are more than %d ids and colours", SMRF_CLASS_MAP_MAX_SOURCES);
    map->sources[map->source_count] = source;
    map->source_codes[map->source_count++] = code;
    return SMRF_OK;
}

/* Gives a set the "ids" of an item. */
static smrf_status_t read_ids(smrf_class_map_t *map, smrf_error_t *error, const json_t *item,
                              uint64_t set, const char *name, bool needed)
{
    const json_t *ids = json_object_get(item, "ids");
    if ((ids || needed) && json_array_size(ids) == 0)
        return bad_map(error, "\"%s\" needs \"ids\", such as [7, 8]: every class has them, or none",
                       name);
    smrf_status_t status = SMRF_OK;
    for (size_t i = 0; i < json_array_size(ids) && status == SMRF_OK; i++) {
        const json_t *id = json_array_get(ids, i);
        uint32_t source = 0;
        if (!read_whole(&source, id, MAX_ID) && !read_colour(&source, id))
            return bad_map(error,
                           "entry %zu in the ids of \"%s\" is neither a whole number from 0 to %d "
                           "nor a colour such as \"#00008e\"",
                           i + 1, name, MAX_ID);
        status = add_source(map, error, source, set);
    }
    return status;
}

/* A name that both a group and one of its finer classes have means the finer class. */
static smrf_status_t read_set(smrf_class_map_t *map, smrf_error_t *error, const json_t *item)
{
    const json_t *names = json_object_get(item, "classes");
    if (json_array_size(names) == 0 || json_array_size(json_object_get(item, "ids")) == 0)
        return bad_map(error, "each of \"sets\" needs the arrays \"classes\" and \"ids\"");
    uint64_t set = 0;
    const char *name = "";
    for (size_t i = 0; i < json_array_size(names); i++) {
        name = json_string_value(json_array_get(names, i));
        const int fine = name ? smrf_class_list_find(&map->fine, name) : -1;
        const int group = name ? smrf_class_list_find(&map->classes, name) : -1;
        if (fine < 0 && group < 0)
            return bad_map(error, "a set lists \"%.80s\", which is not the name of a class",
                           name ? name : "");
        set |= fine >= 0 ? (uint64_t)1 << fine : smrf_class_map_members(map, group);
    }
    return read_ids(map, error, item, set, name, true);
}

static bool any_has_ids(const json_t *items)
{
    bool found = false;
    for (size_t i = 0; i < json_array_size(items); i++)
        found = found || json_object_get(json_array_get(items, i), "ids");
    return found;
}

/* A class's own colour stands for it, but a group's only where nothing else took that colour. With
 * no ids at all, the finer classes' indices do. */
static smrf_status_t read_sources(smrf_class_map_t *map, smrf_error_t *error, const json_t *classes,
                                  const json_t *fine, const json_t *sets)
{
    const bool by_index = !any_has_ids(classes) && !any_has_ids(fine) && !sets;
    smrf_status_t status = SMRF_OK;
    for (int c = 0; c < map->fine.count && status == SMRF_OK; c++) {
        const uint64_t set = (uint64_t)1 << c;
        status = add_source(map, error, smrf_colour_source(map->fine.colours[c]), set);
        if (status == SMRF_OK)
            status = by_index ? add_source(map, error, (uint32_t)c, set)
                              : read_ids(map, error, json_array_get(fine, (size_t)c), set,
                                         map->fine.names[c], false);
    }
    for (size_t i = 0; i < json_array_size(sets) && status == SMRF_OK; i++)
        status = read_set(map, error, json_array_get(sets, i));
    for (int c = 0; c < map->classes.count && status == SMRF_OK; c++)
        status =
            read_ids(map, error, json_array_get(classes, (size_t)c), smrf_class_map_members(map, c),
                     map->classes.names[c], !by_index && !fine && !sets);
    for (int c = 0; c < map->classes.count && status == SMRF_OK; c++) {
        const uint32_t colour = smrf_colour_source(map->classes.colours[c]);
        if (smrf_class_map_lookup(map, colour) == SMRF_NO_LABEL)
            status = add_source(map, error, colour, smrf_class_map_members(map, c));
    }
    return status;
}

static smrf_status_t read_root(smrf_class_map_t *map, smrf_error_t *error, const json_t *root)
{
    const json_t *version = json_object_get(root, "version");
    const double number = version ? json_number_value(version) : FORMAT_VERSION;
    if (version && !json_is_number(version))
        return bad_map(error, "its \"version\" must be a number, with no quotes");
    if (number != FLAT_VERSION && number != FORMAT_VERSION)
        return bad_map(error, "its \"version\" is %g; this program reads versions %d and %d",
                       number, FLAT_VERSION, FORMAT_VERSION);
    const json_t *classes = json_is_array(root) ? root : json_object_get(root, "classes");
    const json_t *finer = json_object_get(root, "finer"), *sets = json_object_get(root, "sets");
    const size_t count = json_array_size(classes);
    if (count < 2 || count > SMRF_MAX_CLASSES)
        return bad_map(error, "\"classes\" lists %zu; it must be an array of 2 to %d classes",
                       count, SMRF_MAX_CLASSES);
    if (sets && json_array_size(sets) == 0)
        return bad_map(error, "\"sets\" must be an array of at least one set");

    smrf_status_t status = SMRF_OK;
    for (size_t i = 0; i < count && status == SMRF_OK; i++)
        status = read_class(&map->classes, error, json_array_get(classes, i), false);
    if (status == SMRF_OK && finer)
        status = read_finer(map, error, finer);
    if (status != SMRF_OK)
        return status;
    if (!finer)
        smrf_class_map_drop_fine(map);
    return read_sources(map, error, classes, json_object_get(finer, "classes"), sets);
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

/* False when memory runs out. */
static bool write_ids(json_t *item, const smrf_class_map_t *map, uint64_t set)
{
    json_t *ids = json_array();
    bool ok = ids;
    for (int i = 0; i < map->source_count; i++)
        if (map->sources[i] <= MAX_ID && map->sets[map->source_codes[i]] == set)
            ok &= json_array_append_new(ids, json_integer(map->sources[i])) == 0;
    ok &= json_array_size(ids) == 0 || json_object_set(item, "ids", ids) == 0;
    json_decref(ids);
    return ok;
}

/* A group of one finer class leaves its ids to that class. */
static json_t *write_classes(const smrf_class_map_t *map, bool fine)
{
    const smrf_class_list_t *list = fine ? &map->fine : &map->classes;
    json_t *items = json_array();
    bool ok = true;
    for (int c = 0; c < list->count; c++) {
        char colour[SMRF_SOURCE_TEXT_BYTES];
        smrf_source_format(colour, smrf_colour_source(list->colours[c]));
        json_t *item =
            json_pack("{so ss ss*}", "name", smrf_json_text(list->names[c]), "color", colour,
                      "group", fine ? map->classes.names[map->group_of[c]] : NULL);
        if (list->countable[c])
            ok &= json_object_set_new(item, "countable",
                                      json_boolean(list->countable[c] == SMRF_COUNTABLE_YES)) == 0;
        const uint64_t set = fine ? (uint64_t)1 << c : smrf_class_map_members(map, c);
        if (fine || __builtin_popcountll(set) > 1)
            ok &= write_ids(item, map, set);
        ok &= json_array_append_new(items, item) == 0;
    }
    if (!ok)
        json_decref(items);
    return ok ? items : NULL;
}

/* Adds "sets" for the codes that are neither one finer class nor one group. */
static bool write_sets(json_t *root, const smrf_class_map_t *map)
{
    json_t *sets = json_array();
    bool ok = sets;
    for (int code = 0; code < map->code_count && ok; code++) {
        const uint64_t set = map->sets[code];
        if (__builtin_popcountll(set) < 2 ||
            set == smrf_class_map_members(map, map->group_of[__builtin_ctzll(set)]))
            continue;
        json_t *names = json_array(), *item = json_pack("{so}", "classes", names);
        for (int c = 0; c < map->fine.count && item; c++)
            ok &= !(set >> c & 1) ||
                  json_array_append_new(names, smrf_json_text(map->fine.names[c])) == 0;
        ok &= item && write_ids(item, map, set) &&
              (!json_object_get(item, "ids") || json_array_append(sets, item) == 0);
        json_decref(item);
    }
    ok &= json_array_size(sets) == 0 || json_object_set(root, "sets", sets) == 0;
    json_decref(sets);
    return ok;
}

char *smrf_class_map_write(const smrf_class_map_t *map)
{
    json_t *classes = write_classes(map, false);
    int version = FLAT_VERSION;
    for (int c = 0; c < map->classes.count; c++)
        version = map->classes.countable[c] ? FORMAT_VERSION : version;
    json_t *root = *map->fine_name ? json_pack("{si so s{ss so}}", "version", FORMAT_VERSION,
                                               "classes", classes, "finer", "name", map->fine_name,
                                               "classes", write_classes(map, true))
                                   : json_pack("{si so}", "version", version, "classes", classes);
    char *text =
        !*map->fine_name || write_sets(root, map) ? json_dumps(root, JSON_INDENT(2)) : NULL;
    json_decref(root);
    return text;
}
