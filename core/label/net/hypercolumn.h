/* The hypercolumn net, which is the kind that model files of format 1 hold.
 *
 * A trunk of 3x3 convolutions looks at the scene at four scales. Each piece of a segment then gets
 * a column of features: its depth cues, the mean of the first layer over its pixels, and three
 * coarser layers interpolated at its centre (Hariharan et al., CVPR 2015). A head of 1x1
 * convolutions turns the column into a score for each class.
 */
#ifndef SMRF_LABEL_NET_HYPERCOLUMN_H
#define SMRF_LABEL_NET_HYPERCOLUMN_H

#include "core/label/surface/surfaces.h"
#include "core/model/model.h"

#define SMRF_HYPERCOLUMN_MAX_PIXELS 160000 /* of its scene, which bounds the time taken */

/* The layers of the trunk that a column takes, in its order, and the numbers of layers. */
enum {
    SMRF_TRUNK_FIRST = 1,
    SMRF_TRUNK_HALF = 3,
    SMRF_TRUNK_QUARTER = 5,
    SMRF_TRUNK_EIGHTH = 8,
    SMRF_TRUNK_LAYERS,
    SMRF_HEAD_LAYERS = 4,
};

extern const smrf_nn_layer_t smrf_hypercolumn_trunk[SMRF_TRUNK_LAYERS];
void smrf_hypercolumn_head(smrf_nn_layer_t layers[SMRF_HEAD_LAYERS], int class_count);

/* Fills a calibrated frame's node_energy. surfaces is NULL to leave depth out. False when scratch
 * memory runs out. */
bool smrf_hypercolumn_energies(const smrf_frame_t *frame, const smrf_model_t *model,
                               const smrf_surface_t *surfaces);

#endif
