/* Interactive refinement: a labelled frame is kept as a snapshot, and each call applies all the
 * hints given so far, in order. The answer depends on nothing but the call's arguments. */
#ifndef SMRF_REFINE_REFINE_H
#define SMRF_REFINE_REFINE_H

#include "core/stereomrf.h"

#define SMRF_MAX_HINTS 2000
#define SMRF_MAX_HINT_POINTS 100000 /* of all hints together */
#define SMRF_MAX_HINT_RADIUS 512
#define SMRF_MAX_HINT_COORDINATE 1000000 /* either way: a shape may leave the image */

/* What smrf_infer must have been asked for, at least, to take a snapshot of its result. */
#define SMRF_WANT_SNAPSHOT                                                                         \
    (SMRF_WANT_LABELS | SMRF_WANT_SEGMENTS | SMRF_WANT_PLANES | SMRF_WANT_BELIEFS |                \
     SMRF_WANT_DISPARITY | SMRF_WANT_CONFIDENCE)

typedef struct {
    int x, y; /* in the left image as it was sent */
} smrf_pixel_t;

typedef enum {
    SMRF_HINT_STROKE,  /* the pixels within radius of a line through the points; a click has one */
    SMRF_HINT_POLYGON, /* the closed line through the points, and what is inside it, even-odd */
    SMRF_HINT_BOX,     /* every pixel between two opposite corners, which are included */
    SMRF_HINT_OBJECT,  /* two corners around an object: holds at the centre, spreads in the box */
} smrf_hint_shape_t;

/* A hint holds at its own pixels, unless they are masked or a later hint contradicts it. */
typedef struct {
    smrf_hint_shape_t shape;
    const smrf_pixel_t *points; /* borrowed */
    int point_count, radius;
    int label;
    bool negative; /* "not this class" */
    bool exact;    /* changes its own pixels and no others */
} smrf_hint_t;

/* Labels that were saved, perhaps by a release with other methods, and the hints that made them.
 * The maps have the snapshot's size, and hold its classes or SMRF_NO_LABEL. All borrowed. */
typedef struct {
    smrf_map_u8_t labels;
    smrf_map_u8_t base; /* the labels before any of the hints */
    const smrf_hint_t *hints;
    int count;
} smrf_saved_labels_t;

/* Never changes, so threads may share one. It points to no context, input or model. */
typedef struct smrf_snapshot smrf_snapshot_t;

/* Copies what refinement needs, and the result's other maps. left is the image that was sent, and
 * model, which may be NULL, gives the nets that spread hints. The caller owns the snapshot; NULL
 * when memory runs out. */
smrf_snapshot_t *smrf_snapshot_create(const smrf_result_t *result, const smrf_image_t *left,
                                      const smrf_model_t *model);
void smrf_snapshot_destroy(smrf_snapshot_t *snapshot);
size_t smrf_snapshot_bytes(const smrf_snapshot_t *snapshot);

/* The labels before any hint, and the left image as it was sent; borrowed from the snapshot. */
smrf_map_u8_t smrf_snapshot_labels(const smrf_snapshot_t *snapshot);
smrf_image_t smrf_snapshot_left(const smrf_snapshot_t *snapshot);

/* Between maps of one size. */
void smrf_copy_labels(smrf_map_u8_t to, smrf_map_u8_t from);

/* About the most memory that smrf_refine takes from its context. */
size_t smrf_refine_bytes(const smrf_snapshot_t *snapshot);

/* Gives the snapshot's result with new labels, beliefs and segments: pieces split off by hints
 * follow the frame's own segments. The result borrows from the snapshot and, like smrf_infer's,
 * from the context; its frame is NULL.
 *
 * Work starts from the saved labels, or where saved is NULL from the snapshot's. Hints that are
 * among the saved ones are in those labels already, and saved hints that are missing are undone. */
smrf_status_t smrf_refine(smrf_result_t *result, smrf_error_t *error, smrf_context_t *context,
                          const smrf_snapshot_t *snapshot, const smrf_saved_labels_t *saved,
                          const smrf_hint_t *hints, int count);

#endif
