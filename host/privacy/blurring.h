/* A request's pictures with people and vehicles blurred, as docs/privacy.md describes. */
#ifndef SMRF_HOST_PRIVACY_BLURRING_H
#define SMRF_HOST_PRIVACY_BLURRING_H

#include "core/privacy/marks.h"
#include "host/inference.h"
#include "proto/api/views.h"

/* All borrowed. */
typedef struct {
    smrf_workspace_t *workspace;
    const smrf_model_t *model; /* which has passed smrf_marks_check_model */
    const atomic_bool *cancel; /* optional */

    /* Optional: what someone has labelled in the left view is blurred too. */
    smrf_map_u8_t labels;
    const smrf_model_t *classes;
} smrf_blurring_t;

/* Blurs in place the views that smrf_request_decode_views gave. Of the request it reads what
 * describes the rig. The same views and model give the same pixels. */
smrf_status_t smrf_blur_views(const smrf_image_t views[2], smrf_error_t *error, smrf_arena_t *arena,
                              const smrf_blurring_t *blurring, const smrf_request_t *request);

/* A bound on the memory to decode, blur and encode the request's views. */
smrf_status_t smrf_blur_cost(size_t *bytes, smrf_error_t *error, const smrf_blurring_t *blurring,
                             const smrf_request_t *given);

/* Appends a bonnet mask as a PNG in black and white: it may have been painted over a frame. */
smrf_status_t smrf_redraw_mask(smrf_buffer_t *png, smrf_error_t *error, smrf_arena_t *arena,
                               const smrf_part_t *part);

#endif
