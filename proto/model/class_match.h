/* Matches the classes of one class map to another's, by name. */
#ifndef SMRF_PROTO_MODEL_CLASS_MATCH_H
#define SMRF_PROTO_MODEL_CLASS_MATCH_H

#include "proto/model/class_map.h"

/* Whether a list has every group of a known map, and none of its finer classes beside them. */
bool smrf_classes_are_groups(const smrf_class_list_t *list, const smrf_class_map_t *known);

/* Gives a map with no finer classes those of a known one. Where its own classes are the groups they
 * keep their order; otherwise the known groups come first, and those of its own that are finer
 * classes leave the default view. False, with nothing changed, where the classes would be too many.
 */
bool smrf_classes_adopt_finer(smrf_class_map_t *map, const smrf_class_map_t *known);

/* The set of the target's finer classes that a code of own stands for. 0 where the target lacks one
 * of them, which *unknown then names. A target's class "a/b" that own lacks counts as part of "a".
 */
uint64_t smrf_classes_translate(const char **unknown, const smrf_class_map_t *target,
                                const smrf_class_map_t *own, uint8_t code);

/* A list of just the seven street classes does not say what they hold. Before it is translated to a
 * target with the street's finer classes, which may be grouped otherwise, it is given those too. */
void smrf_classes_assume_street(smrf_class_map_t *own, const smrf_class_map_t *target);

/* The code for each class that a model answers in, or SMRF_NO_LABEL where the classes lack it. view
 * is the model itself or its finer view. */
void smrf_codes_of_view(uint8_t codes[UINT8_MAX + 1], smrf_class_map_t *classes,
                        const smrf_model_t *model, const smrf_model_t *view);

/* Adds what the classes lack of such a view. A finer class joins its group, if they have that and
 * finer ones. Any other class that they cannot express becomes a group of its own. */
smrf_status_t smrf_classes_include_view(smrf_class_map_t *classes, smrf_error_t *error,
                                        const smrf_model_t *model, const smrf_model_t *view);

#endif
