/* Class maps: the names and colours of 2 to 64 classes, and what stands for each in label images.
 *
 *   {"version": 1, "classes": [{"name": "vehicle", "color": "#00008e", "ids": [26, 27,
 * "#000046"]}]}
 *
 * A class's own colour always stands for it. Where no class lists ids, each one's index does.
 */
#ifndef SMRF_PROTO_MODEL_CLASS_MAP_H
#define SMRF_PROTO_MODEL_CLASS_MAP_H

#include "core/model/model.h"

#define SMRF_CLASS_MAP_MAX_BYTES (1 << 20)
#define SMRF_CLASS_MAP_MAX_SOURCES 1024

/* A source is an id from 0 to 65535, or this flag with a colour as 0xRRGGBB. */
#define SMRF_SOURCE_COLOUR (1u << 24)

typedef struct {
    int count, source_count;
    char names[SMRF_MAX_CLASSES][SMRF_CLASS_NAME_BYTES];
    uint8_t colours[SMRF_MAX_CLASSES][3];
    uint32_t sources[SMRF_CLASS_MAP_MAX_SOURCES];
    uint8_t source_classes[SMRF_CLASS_MAP_MAX_SOURCES];
} smrf_class_map_t;

static inline uint32_t smrf_colour_source(const uint8_t rgb[3])
{
    return SMRF_SOURCE_COLOUR | (uint32_t)rgb[0] << 16 | (uint32_t)rgb[1] << 8 | rgb[2];
}

/* As a class map spells it. */
#define SMRF_SOURCE_TEXT_BYTES 8
void smrf_source_format(char text[SMRF_SOURCE_TEXT_BYTES], uint32_t source);

smrf_status_t smrf_class_map_read(smrf_class_map_t *map, smrf_error_t *error, const void *data,
                                  size_t size);

/* config/classes/street.json: the default seven classes, from Cityscapes' ids and colours. */
smrf_status_t smrf_class_map_street(smrf_class_map_t *map, smrf_error_t *error);

/* A model's classes, each read from its index or its colour. */
void smrf_class_map_of_model(smrf_class_map_t *map, const smrf_model_t *model);

/* Forgets the ids, so that each class is read from its index or its colour. */
void smrf_class_map_use_indices(smrf_class_map_t *map);

/* The names and colours as a class map file, for label images that hold indices. NUL-terminated;
 * the caller frees it. NULL when memory runs out. */
char *smrf_class_map_write(const smrf_class_map_t *map);

/* The index of the class with this name, or -1. */
int smrf_class_map_find(const smrf_class_map_t *map, const char *name);

/* The class that a source stands for, or SMRF_NO_LABEL. */
uint8_t smrf_class_map_lookup(const smrf_class_map_t *map, uint32_t source);

#endif
