/* Where a pair shows people and vehicles, found so as to miss few rather than to outline well.
 *
 * The label net looks at each view alone, mirrored and enlarged, and at the pair in stereo. A low
 * belief in any of these marks a cell. The disparity then carries each view's marks to the other.
 * Nothing here needs a calibration, or a pair that matches. */
#ifndef SMRF_PRIVACY_MARKS_H
#define SMRF_PRIVACY_MARKS_H

#include "core/base/context.h"
#include "core/model/model.h"

enum {
    SMRF_MARK_PERSON = 1 << 0,
    SMRF_MARK_VEHICLE = 1 << 1,
};

typedef struct {
    int cell;               /* the side of a cell in pixels, which grows with the image */
    smrf_map_u8_t views[2]; /* left and right: SMRF_MARK_ bits by cell */
    int *opposite;          /* for each left cell: the right one that shows the same, or -1 */
} smrf_marks_t;

/* With nothing marked. False when the arena runs out. */
bool smrf_marks_init(smrf_marks_t *marks, smrf_arena_t *arena, int width, int height);

/* Refuses a model that has no class for people, or none for vehicles. They are told by name. */
smrf_status_t smrf_marks_check_model(smrf_error_t *error, const smrf_model_t *model);

/* Marks one view from its image alone. */
smrf_status_t smrf_marks_add_view(const smrf_marks_t *marks, smrf_error_t *error,
                                  smrf_context_t *context, const smrf_params_t *params, int side,
                                  smrf_image_t image);

/* Marks the left view from labels in these classes. */
void smrf_marks_add_labels(const smrf_marks_t *marks, smrf_map_u8_t labels,
                           const smrf_model_t *classes);

/* Marks the left view from the pair's segments and beliefs, and notes from its disparity which
 * cells are opposite. rectifier is its input's. */
void smrf_marks_add_pair(const smrf_marks_t *marks, const smrf_result_t *result,
                         const smrf_model_t *model, const smrf_rectifier_t *rectifier);

/* Last of all: gives each view the other's marks. */
void smrf_marks_share(const smrf_marks_t *marks);

#endif
