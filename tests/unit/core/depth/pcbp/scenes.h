/* Small rendered streets, for the tests of both papers' stereo. */
#ifndef SMRF_TESTS_UNIT_CORE_DEPTH_PCBP_SCENES_H
#define SMRF_TESTS_UNIT_CORE_DEPTH_PCBP_SCENES_H

#include "core/frame/frame.h"
#include "core/render/street.h"

enum {
    SCENE_WIDTH = 224,
    SCENE_HEIGHT = 80,
    SCENES = 3,
};

const smrf_street_t *scene_street(int index);

/* The top left corner of a street. */
smrf_input_t scene_input(int index, int width, int height);

/* Every depth output. A failure ends the case. */
smrf_result_t scene_infer(smrf_context_t *context, const smrf_input_t *input, smrf_params_t params);

/* The share of the street's pixels, sky apart, that are off by over 1 px. */
double scene_share_wrong(const smrf_result_t *result, int index);

/* Checks that at several sizes, from the least up, every value is in range, and that no tier,
 * thread count or earlier frame changes a bit. */
void scene_check_sizes_and_tiers(smrf_params_t params);

#endif
