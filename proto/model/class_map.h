/* Class maps: the names and colours of 2 to 64 classes, any finer classes that they group, and what
 * stands for each in label images. docs/datasets.md gives the file's format.
 *
 * A value in a label image, its source, names a set of the finer classes. Each set has a code.
 */
#ifndef SMRF_PROTO_MODEL_CLASS_MAP_H
#define SMRF_PROTO_MODEL_CLASS_MAP_H

#include "core/model/model.h"

#define SMRF_CLASS_MAP_MAX_BYTES (1 << 20)
#define SMRF_CLASS_MAP_MAX_SOURCES 1024

/* A source is an id from 0 to 65535, or this flag with a colour as 0xRRGGBB. */
#define SMRF_SOURCE_COLOUR (1u << 24)

typedef struct {
    int count;
    char names[SMRF_MAX_CLASSES][SMRF_CLASS_NAME_BYTES];
    uint8_t colours[SMRF_MAX_CLASSES][3];
    uint8_t countable[SMRF_MAX_CLASSES]; /* an smrf_countable_t each */
} smrf_class_list_t;

typedef struct {
    smrf_class_list_t classes; /* the default view */
    /* Where there are no finer classes, their name is empty and they repeat the default view. */
    char fine_name[SMRF_CLASS_NAME_BYTES];
    smrf_class_list_t fine;
    uint8_t group_of[SMRF_MAX_CLASSES];

    int code_count;
    uint64_t sets[SMRF_NO_LABEL + 1]; /* by code, a bit for each finer class; 0 past code_count */

    int source_count;
    uint32_t sources[SMRF_CLASS_MAP_MAX_SOURCES];
    uint8_t source_codes[SMRF_CLASS_MAP_MAX_SOURCES];
} smrf_class_map_t;

static inline uint32_t smrf_colour_source(const uint8_t rgb[3])
{
    return SMRF_SOURCE_COLOUR | (uint32_t)rgb[0] << 16 | (uint32_t)rgb[1] << 8 | rgb[2];
}

/* As a class map spells it. */
#define SMRF_SOURCE_TEXT_BYTES 8
void smrf_source_format(char text[SMRF_SOURCE_TEXT_BYTES], uint32_t source);

/* The index of the class with this name, or -1. */
int smrf_class_list_find(const smrf_class_list_t *list, const char *name);

/* Appends a class, for which there must be room, and returns its index. */
int smrf_class_list_add(smrf_class_list_t *list, const char *name, const uint8_t colour[3]);

smrf_status_t smrf_class_map_read(smrf_class_map_t *map, smrf_error_t *error, const void *data,
                                  size_t size);

/* config/classes/street.json: the default seven classes as groups of Cityscapes' 19, read from
 * Cityscapes' ids and colours. */
smrf_status_t smrf_class_map_street(smrf_class_map_t *map, smrf_error_t *error);

/* As a class map file, with the ids of its classes and sets. A map with no finer
 * classes is written with no ids, for label images that hold its indices. NUL-terminated; the
 * caller frees it. NULL when memory runs out. */
char *smrf_class_map_write(const smrf_class_map_t *map);

/* A model's classes. Those of its default view are read from their indices or colours. */
void smrf_class_map_of_model(smrf_class_map_t *map, const smrf_model_t *model);

/* The reverse: gives a new model its classes. */
void smrf_class_map_to_model(smrf_model_t *model, const smrf_class_map_t *map);

/* Forgets the ids, so that each class of one view is read from its index or its colour. */
void smrf_class_map_use_indices(smrf_class_map_t *map, bool fine);

/* Makes the classes of the default view the only ones. A code then names the groups of its set. */
void smrf_class_map_drop_fine(smrf_class_map_t *map);

/* The set of a class of the default view. */
uint64_t smrf_class_map_members(const smrf_class_map_t *map, int group);

/* The one class of a view that holds all of a code's set, or SMRF_NO_LABEL. */
uint8_t smrf_class_map_class_of(const smrf_class_map_t *map, uint8_t code, bool fine);

/* A set's code, which is added if it is new. SMRF_NO_LABEL when there is no room. */
uint8_t smrf_class_map_code(smrf_class_map_t *map, uint64_t set);

/* The code that a source stands for, or SMRF_NO_LABEL. */
uint8_t smrf_class_map_lookup(const smrf_class_map_t *map, uint32_t source);

/* For messages: the name of a code's class, or else of the first class in its set. */
const char *smrf_class_map_name(const smrf_class_map_t *map, uint8_t code);

#endif
