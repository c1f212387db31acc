/* A group and one of its finer classes may share a name, as "building" does. Where nothing says
 * which is meant it is the group, since that is never wrong. */
#include "proto/model/class_match.h"

#include "core/base/error.h"

#include <string.h>

static int count_shared(const smrf_class_list_t *list, const smrf_class_list_t *other)
{
    int count = 0;
    for (int c = 0; c < list->count; c++)
        count += smrf_class_list_find(other, list->names[c]) >= 0;
    return count;
}

static bool is_only_finer(const smrf_class_map_t *known, const char *name)
{
    return smrf_class_list_find(&known->fine, name) >= 0 &&
           smrf_class_list_find(&known->classes, name) < 0;
}

bool smrf_classes_are_groups(const smrf_class_list_t *list, const smrf_class_map_t *known)
{
    for (int c = 0; c < list->count; c++)
        if (is_only_finer(known, list->names[c]))
            return false;
    return count_shared(&known->classes, list) == known->classes.count;
}

static bool has_colour(const smrf_class_list_t *list, const uint8_t colour[3])
{
    for (int c = 0; c < list->count; c++)
        if (memcmp(list->colours[c], colour, 3) == 0)
            return true;
    return false;
}

/* A colour that is taken moves to the next that is free. */
static int add_distinct(smrf_class_list_t *list, const char *name, const uint8_t wanted[3])
{
    uint8_t colour[3];
    memcpy(colour, wanted, 3);
    while (has_colour(list, colour))
        colour[1]++;
    return smrf_class_list_add(list, name, colour);
}

/* False when the list is full. */
static bool include(smrf_class_list_t *list, const smrf_class_list_t *from, int index)
{
    if (smrf_class_list_find(list, from->names[index]) >= 0)
        return true;
    if (list->count == SMRF_MAX_CLASSES)
        return false;
    list->countable[add_distinct(list, from->names[index], from->colours[index])] =
        from->countable[index];
    return true;
}

bool smrf_classes_adopt_finer(smrf_class_map_t *map, const smrf_class_map_t *known)
{
    const smrf_class_list_t *listed = &map->classes;
    smrf_class_map_t grouped = {.fine = known->fine};
    memcpy(grouped.fine_name, known->fine_name, sizeof grouped.fine_name);
    bool fits = true;
    if (!smrf_classes_are_groups(listed, known))
        grouped.classes = known->classes;
    for (int c = 0; c < listed->count; c++)
        if (!is_only_finer(known, listed->names[c])) {
            fits &= include(&grouped.classes, listed, c);
            if (smrf_class_list_find(&known->classes, listed->names[c]) < 0)
                fits &= include(&grouped.fine, listed, c);
        }
    for (int c = 0; c < grouped.fine.count; c++)
        grouped.group_of[c] = (uint8_t)smrf_class_list_find(
            &grouped.classes, c < known->fine.count ? known->classes.names[known->group_of[c]]
                                                    : grouped.fine.names[c]);
    if (!fits)
        return false;
    grouped.code_count = map->code_count;
    const char *unknown = NULL;
    for (int code = 0; code < map->code_count; code++)
        grouped.sets[code] = smrf_classes_translate(&unknown, &grouped, map, (uint8_t)code);
    grouped.source_count = map->source_count;
    memcpy(grouped.sources, map->sources, sizeof grouped.sources);
    memcpy(grouped.source_codes, map->source_codes, sizeof grouped.source_codes);
    *map = grouped;
    return true;
}

static uint64_t group_named(const smrf_class_map_t *map, const char *name)
{
    return smrf_class_map_members(map, smrf_class_list_find(&map->classes, name));
}

static uint64_t fine_named(const smrf_class_map_t *map, const char *name)
{
    const int fine = smrf_class_list_find(&map->fine, name);
    return fine < 0 ? 0 : (uint64_t)1 << fine;
}

/* The target's finer classes that own does not know, and whose pixels it therefore labelled as its
 * finer class c: those that were split off c, and with a whole group those that were added to it.
 */
static uint64_t unknown_within(const smrf_class_map_t *target, const smrf_class_map_t *own, int c,
                               uint64_t added)
{
    const char *name = own->fine.names[c];
    const size_t length = strlen(name);
    uint64_t set = 0;
    for (int t = 0; t < target->fine.count; t++) {
        const char *other = target->fine.names[t];
        const bool split_off = strncmp(other, name, length) == 0 && other[length] == '/';
        if ((split_off || added >> t & 1) && smrf_class_list_find(&own->fine, other) < 0)
            set |= (uint64_t)1 << t;
    }
    return set;
}

uint64_t smrf_classes_translate(const char **unknown, const smrf_class_map_t *target,
                                const smrf_class_map_t *own, uint8_t code)
{
    const int count = own->classes.count;
    const bool names_are_fine =
        *own->fine_name || (count_shared(&own->classes, &target->fine) == count &&
                            count_shared(&own->classes, &target->classes) < count);
    uint64_t set = 0;
    for (int c = 0; c < own->fine.count; c++) {
        if (!(own->sets[code] >> c & 1))
            continue;
        const char *group_name = own->classes.names[own->group_of[c]];
        const uint64_t fine = fine_named(target, own->fine.names[c]);
        const uint64_t group = group_named(target, group_name);
        if (!fine && !group) {
            *unknown = group_name;
            return 0;
        }
        set |= fine && (names_are_fine || !group) ? fine : group;
        const bool whole =
            *own->fine_name && !(smrf_class_map_members(own, own->group_of[c]) & ~own->sets[code]);
        set |= unknown_within(target, own, c, whole ? group : 0);
    }
    return set;
}

void smrf_classes_assume_street(smrf_class_map_t *own, const smrf_class_map_t *target)
{
    smrf_class_map_t street;
    if (!*own->fine_name && *target->fine_name &&
        smrf_class_map_street(&street, &(smrf_error_t){0}) == SMRF_OK &&
        strcmp(target->fine_name, street.fine_name) == 0 &&
        own->classes.count == street.classes.count &&
        smrf_classes_are_groups(&own->classes, &street))
        smrf_classes_adopt_finer(own, &street);
}

void smrf_codes_of_view(uint8_t codes[UINT8_MAX + 1], smrf_class_map_t *classes,
                        const smrf_model_t *model, const smrf_model_t *view)
{
    smrf_class_map_t own;
    smrf_class_map_of_model(&own, model);
    smrf_classes_assume_street(&own, classes);
    memset(codes, SMRF_NO_LABEL, UINT8_MAX + 1);
    for (int c = 0; c < view->class_count; c++) {
        const char *unknown;
        const uint8_t code = smrf_class_map_code(
            &own, view == model ? smrf_class_map_members(&own, c) : (uint64_t)1 << c);
        const uint64_t set = smrf_classes_translate(&unknown, classes, &own, code);
        codes[c] = set ? smrf_class_map_code(classes, set) : SMRF_NO_LABEL;
    }
}

/* The name of a class's finer one where that says what it was split off, as "fence/guard rail"
 * does; else its own. */
static const char *split_name(const smrf_model_t *model, int label)
{
    for (int c = 0; c < model->fine.count; c++)
        if (model->fine.group_of[c] == label && strchr(model->fine.names[c], '/'))
            return model->fine.names[c];
    return model->class_names[label];
}

smrf_status_t smrf_classes_include_view(smrf_class_map_t *classes, smrf_error_t *error,
                                        const smrf_model_t *model, const smrf_model_t *view)
{
    uint8_t codes[UINT8_MAX + 1];
    smrf_class_map_t trial = *classes;
    smrf_codes_of_view(codes, &trial, model, view);
    for (int c = 0; c < view->class_count; c++) {
        const char *name = view->class_names[c];
        int group = view != model && *classes->fine_name
                        ? smrf_class_list_find(&classes->classes,
                                               model->class_names[model->fine.group_of[c]])
                        : -1;
        if (smrf_class_list_find(&classes->fine, name) >= 0 ||
            smrf_class_list_find(&classes->classes, name) >= 0 ||
            (codes[c] != SMRF_NO_LABEL && group < 0))
            continue;
        if (classes->fine.count == SMRF_MAX_CLASSES)
            return smrf_fail(error, SMRF_UNUSABLE, "too_many_classes",
                             "the jobs and their models have over %d classes between them",
                             SMRF_MAX_CLASSES);
        if (group < 0)
            group = add_distinct(&classes->classes, name, view->class_colours[c]);
        const char *fine_name = *classes->fine_name ? split_name(view, c) : name;
        classes->group_of[add_distinct(&classes->fine, fine_name, view->class_colours[c])] =
            (uint8_t)group;
    }
    return SMRF_OK;
}
