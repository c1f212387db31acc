/* Hints as JSON, as docs/refinement.md describes them:
 *
 *   {"hints": [{"x": 10, "y": 20, "class": "vehicle"}, {"box": [0, 0, 99, 49], "not": "sky"}]}
 */
#ifndef SMRF_PROTO_API_HINTS_H
#define SMRF_PROTO_API_HINTS_H

#include "core/model/model.h"
#include "core/objects/edit.h"
#include "proto/bytes/json.h"

/* Zero-initialise, and release on failure too. */
typedef struct {
    json_t *list;       /* as it was sent */
    smrf_hint_t *items; /* those of the list that change labels */
    int count;
    smrf_object_edit_t *edits; /* and its splits and merges */
    int edit_count;
    smrf_pixel_t *points;
} smrf_hints_t;

/* Classes are named as the model names them. */
smrf_status_t smrf_hints_parse(smrf_hints_t *hints, smrf_error_t *error, smrf_bytes_t body,
                               const smrf_model_t *model);
smrf_status_t smrf_hints_read(smrf_hints_t *hints, smrf_error_t *error, const json_t *root,
                              const smrf_model_t *model);
void smrf_hints_release(smrf_hints_t *hints);

#endif
