/* The frames that the object net learns from, as the pipeline sees them. */
#ifndef SMRF_LEARN_OBJECTS_EXAMPLES_H
#define SMRF_LEARN_OBJECTS_EXAMPLES_H

#include "core/learn/objects/train.h"
#include "core/objects/window.h"

typedef struct {
    smrf_bounds_t bounds;
    int cells;
} smrf_true_object_t;

typedef struct {
    smrf_window_source_t source;
    smrf_map_u8_t truth; /* by cell: an index into objects, of which 0 is none */
    const smrf_true_object_t *objects;
    int object_count;             /* with that first one */
    const smrf_window_t *windows; /* where the pipeline would look */
    int window_count;
} smrf_object_example_t;

typedef struct {
    smrf_object_example_t *items;
    int count;
} smrf_object_examples_t;

/* In the arena. */
smrf_status_t smrf_object_examples_make(smrf_object_examples_t *examples, smrf_error_t *error,
                                        smrf_arena_t *arena, smrf_context_t *context,
                                        const smrf_object_training_t *training);

#endif
