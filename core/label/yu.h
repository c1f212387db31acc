/* The potentials of Yu et al.'s five variants. */
#ifndef SMRF_LABEL_YU_H
#define SMRF_LABEL_YU_H

#include "core/label/surface/surfaces.h"
#include "core/model/model.h"

/* The best of the paper's four values on our training frames. */
#define SMRF_YU_BETA 2.0f

/* surfaces is read only for SMRF_OBSERVE_PLACE_3D. */
smrf_vec3_t smrf_yu_observe(const smrf_frame_t *frame, const smrf_surface_t *surfaces, int segment,
                            smrf_observation_t observation);

/* Fills node_energy and edge_energy. surfaces may be NULL for a variant without 3D. */
void smrf_yu_energies(smrf_frame_t *frame, const smrf_surface_t *surfaces);

#endif
