/* What training learns and inference reads. A model holds no pointers, so it can be copied, and
 * any number of threads may read it. */
#ifndef SMRF_MODEL_MODEL_H
#define SMRF_MODEL_MODEL_H

#include "core/depth/pcbp/weights.h"
#include "core/label/edges.h"
#include "core/label/gmm.h"
#include "core/label/net/net.h"

#define SMRF_CLASS_NAME_BYTES 64    /* with the NUL */
#define SMRF_MODEL_VERSION_BYTES 17 /* likewise */

/* What a segment emits in Yu et al.'s model. Each class has a mixture for each. */
typedef enum {
    SMRF_OBSERVE_COLOUR,
    SMRF_OBSERVE_PLACE_2D,
    SMRF_OBSERVE_PLACE_3D,
    SMRF_OBSERVATIONS,
} smrf_observation_t;

struct smrf_model {
    char version[SMRF_MODEL_VERSION_BYTES]; /* of the file that it was read from, else empty */

    int class_count;                                           /* 2 to SMRF_MAX_CLASSES */
    char class_names[SMRF_MAX_CLASSES][SMRF_CLASS_NAME_BYTES]; /* UTF-8, no two alike */
    uint8_t class_colours[SMRF_MAX_CLASSES][3];                /* RGB */

    uint32_t variants; /* bit v is set where it holds smrf_variant_t v */
    smrf_gmm_t gmms[SMRF_MAX_CLASSES][SMRF_OBSERVATIONS];
    smrf_net_t net; /* these two are variant=learned */
    smrf_edge_weights_t edges;
    smrf_pcbp_weights_t pcbp;
};

static inline bool smrf_model_holds(const smrf_model_t *model, smrf_variant_t variant)
{
    return model->variants >> variant & 1;
}

/* All zero, owned by the caller. NULL when memory runs out. */
smrf_model_t *smrf_model_create(void);
void smrf_model_destroy(smrf_model_t *model);

/* The variant to run, which for SMRF_VARIANT_AUTO is the best that the model holds. Refuses one
 * that it lacks, or that needs a calibration where there is none. */
smrf_status_t smrf_model_settle_variant(smrf_variant_t *settled, smrf_error_t *error,
                                        const smrf_model_t *model, smrf_variant_t asked,
                                        bool calibrated);

/* The index of the class with this name, or -1. */
int smrf_model_find_class(const smrf_model_t *model, const char *name);

/* As the variant option spells it. */
const char *smrf_variant_name(smrf_variant_t variant);
bool smrf_variant_needs_calibration(smrf_variant_t variant);

#endif
