/* A request's two views as pixels, for work other than inference. */
#ifndef SMRF_PROTO_API_VIEWS_H
#define SMRF_PROTO_API_VIEWS_H

#include "proto/api/request.h"

/* Whether it is left, right or pair. */
bool smrf_part_is_view(const smrf_part_t *part);

/* The left and the right view as the labels see them: split and demosaiced, but not rectified. */
smrf_status_t smrf_request_decode_views(smrf_image_t views[2], smrf_error_t *error,
                                        smrf_arena_t *arena, const smrf_request_t *request);

#endif
