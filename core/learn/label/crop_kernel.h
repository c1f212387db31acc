/* The inner loops of making a crop, and of its loss. */
#ifndef SMRF_LEARN_LABEL_CROP_KERNEL_H
#define SMRF_LEARN_LABEL_CROP_KERNEL_H

#include "core/nn/nn.h"
#include "core/simd/dispatch.h"

typedef struct {
    float sharpen;     /* below 0 it blurs */
    float gain, slope; /* of the light, at x = 0 and for each step in x */
    float noise;
} smrf_luma_change_t;

typedef struct {
    float mix[2][2];
    float cast[2]; /* for each step of luma */
    float noise;
} smrf_chroma_change_t;

/* Pixel (x, y) is taken at first + step * (x, y) of the source. */
typedef struct {
    float first[2], step[2];
    bool nearest; /* else bilinear */
} smrf_tensor_sampling_t;

/* A pixel's loss is its cross-entropy with the teacher's probabilities, cut down to the classes
 * that its label allows. With no teacher the net's own stand in, which gives minus the log of its
 * summed probability of those classes. */
typedef struct {
    int class_count;
    float class_weights[SMRF_MAX_CLASSES];
    float border_weight; /* of a pixel beside one whose likeliest class is another */
    bool labelled[256];  /* by label value */
    float barriers[256][SMRF_MAX_CLASSES]; /* 0 for a class that the value allows, else very low */
} smrf_label_loss_t;

typedef struct {
    /* Reads the rows on either side of from, and a pixel past each end. */
    void (*change_luma)(uint8_t *to, const uint8_t *from, ptrdiff_t stride, int width,
                        smrf_luma_change_t change, uint32_t seed);
    /* luma is twice as wide. */
    void (*change_chroma)(uint8_t *u, uint8_t *v, const uint8_t *luma, int width,
                          smrf_chroma_change_t change, uint32_t seed);
    /* Writes up to SMRF_NN_LANES bytes past the end. */
    void (*sample_tensor)(const smrf_nn_tensor_t *to, const smrf_nn_tensor_t *from,
                          const smrf_tensor_sampling_t *sampling);
    /* The gradient of the loss by the net's logits. teacher may have no bytes. */
    void (*differentiate_loss)(const smrf_nn_tensor_t *gradients, const smrf_nn_tensor_t *logits,
                               const smrf_label_loss_t *loss, smrf_map_u8_t values,
                               smrf_map_u8_t likeliest, const smrf_nn_tensor_t *teacher);
} smrf_crop_kernels_t;

SMRF_DECLARE_KERNELS(smrf_crop_kernels_t, smrf_crop_kernels);

#endif
