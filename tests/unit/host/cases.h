/* Calls of smrf_infer that between them take every path, with the built-in model. */
#ifndef SMRF_TESTS_HOST_CASES_H
#define SMRF_TESTS_HOST_CASES_H

#include "core/base/context.h"

typedef enum {
    PAIR_NOISE,    /* gives the most ragged segments */
    PAIR_NEGATIVE, /* matches at a disparity below 0 */
    PAIR_TILES,
    PAIR_BLACK,
} pair_kind_t;

typedef struct {
    const char *name;
    pair_kind_t kind;
    smrf_stereo_t stereo;
    smrf_variant_t variant;
    smrf_layout_t layout;
    bool raw, given_disparity;
} infer_case_t;

extern const infer_case_t infer_cases[]; /* a NULL name ends them */

typedef struct {
    smrf_input_t input;
    smrf_params_t params; /* wants every output */
    smrf_arena_t pixels;
    smrf_rectifier_t *rectifier;
} infer_call_t;

void infer_call_init(infer_call_t *call, const infer_case_t *chosen, int width, int height);
void infer_call_release(infer_call_t *call);

#endif
