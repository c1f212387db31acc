/* What an annotator has submitted in Label Studio, as a label map. */
#ifndef SMRF_LABEL_STUDIO_ANNOTATION_H
#define SMRF_LABEL_STUDIO_ANNOTATION_H

#include "proto/label_studio/task.h"
#include "proto/masks/painter.h"

/* Paints the brush masks and polygons on the left image among an annotation's result, into a new
 * painter of its size. named is the model that the config was read for, and model has the classes
 * to paint. Fails where there is no such region. */
smrf_status_t smrf_ls_annotation_paint(smrf_painter_t *painter, smrf_error_t *error,
                                       const json_t *regions, const smrf_ls_config_t *config,
                                       const smrf_model_t *named, const smrf_model_t *model);

#endif
