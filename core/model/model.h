/* What training learns and inference reads. Any number of threads may read a model. */
#ifndef SMRF_MODEL_MODEL_H
#define SMRF_MODEL_MODEL_H

#include "core/model/backbone.h"
#include "core/model/gmm.h"
#include "core/model/pcbp_weights.h"

#define SMRF_CLASS_NAME_BYTES 64    /* with the NUL */
#define SMRF_MODEL_VERSION_BYTES 17 /* likewise */
#define SMRF_VARIANTS (SMRF_VARIANT_LEARNED + 1)
#define SMRF_HINT_NETS 2
#define SMRF_DEPTH_NETS 5

/* What a segment emits in Yu et al.'s model. Each class has a mixture for each. */
typedef enum {
    SMRF_OBSERVE_COLOUR,
    SMRF_OBSERVE_PLACE_2D,
    SMRF_OBSERVE_PLACE_3D,
    SMRF_OBSERVATIONS,
} smrf_observation_t;

/* Signs that two segments are parts of one thing. None is negative. */
typedef enum {
    SMRF_CUE_BORDER,    /* the length of their border, in sides of a typical segment */
    SMRF_CUE_COLOUR,    /* that, times how alike their colours are */
    SMRF_CUE_CLOSENESS, /* that, times how close they are in 3D */
    SMRF_CUE_BOTH,      /* that, times both */
    SMRF_CUES,
} smrf_cue_t;

typedef struct {
    float of[SMRF_CUES];
} smrf_edge_weights_t;

/* The node potential of variant=learned; core/label/net describes both kinds. */
typedef struct {
    smrf_nn_t *trunk;
    smrf_nn_t *head;     /* of a hypercolumn net; NULL in a dense one */
    uint32_t uses_depth; /* 0 where training saw no stereo pair */
    float focal_px;      /* the pixels a radian of the scenes that it learned from */
    float gain;          /* on a dense net's energies, which calibrates the beliefs */
    char backbone_name[SMRF_CLASS_NAME_BYTES]; /* empty but in a large model */
    const smrf_backbone_t *backbone;           /* borrowed; NULL until it is attached */
} smrf_label_net_t;

/* Whether a class's pixels are parted into objects. */
typedef enum {
    SMRF_COUNTABLE_BY_NAME, /* a finer class goes by its group first */
    SMRF_COUNTABLE_YES,
    SMRF_COUNTABLE_NO,
} smrf_countable_t;

/* Classes that the net tells apart, of which the model's own are groups. */
typedef struct {
    char name[SMRF_CLASS_NAME_BYTES]; /* of the whole list, such as "cityscapes" */
    int count;                        /* 0 where the net knows only the model's own */
    char names[SMRF_MAX_CLASSES][SMRF_CLASS_NAME_BYTES];
    uint8_t colours[SMRF_MAX_CLASSES][3];
    uint8_t group_of[SMRF_MAX_CLASSES];  /* every group has a member */
    uint8_t countable[SMRF_MAX_CLASSES]; /* an smrf_countable_t each */
} smrf_fine_classes_t;

/* It owns its nets and its fine view. A plain copy borrows them, and is never destroyed. */
struct smrf_model {
    char version[SMRF_MODEL_VERSION_BYTES]; /* of the file that it was read from, else empty */

    int class_count;                                           /* 2 to SMRF_MAX_CLASSES */
    char class_names[SMRF_MAX_CLASSES][SMRF_CLASS_NAME_BYTES]; /* UTF-8, no two alike */
    uint8_t class_colours[SMRF_MAX_CLASSES][3];                /* RGB */
    uint8_t countable[SMRF_MAX_CLASSES];                       /* an smrf_countable_t each */
    uint8_t kinds[SMRF_MAX_CLASSES]; /* in a fine view; see smrf_model_kind */
    smrf_fine_classes_t fine;

    uint32_t variants; /* bit v is set where it holds smrf_variant_t v */
    smrf_gmm_t gmms[SMRF_MAX_CLASSES][SMRF_OBSERVATIONS];
    smrf_label_net_t net; /* these two are variant=learned */
    smrf_edge_weights_t edges;
    /* Of the pixels that a variant gives a class with a belief of 1, the share that is wrong. */
    float sure_errors[SMRF_VARIANTS][SMRF_MAX_CLASSES];

    smrf_pcbp_weights_t pcbp;
    smrf_nn_t *depth_nets[SMRF_DEPTH_NETS]; /* any may be NULL */

    /* With no object net of its own it takes the built-in one, unless objects_by_depth is set. */
    smrf_nn_t *object_net;
    uint32_t objects_by_depth;

    smrf_nn_t *hint_nets[SMRF_HINT_NETS]; /* all NULL where it takes the built-in ones */

    smrf_model_t *fine_view; /* see smrf_model_view */
};

static inline bool smrf_model_holds(const smrf_model_t *model, smrf_variant_t variant)
{
    return model->variants >> variant & 1;
}

/* The classes that the net scores: the fine ones, or else the model's own. */
static inline int smrf_model_net_classes(const smrf_model_t *model)
{
    return model->fine.count ? model->fine.count : model->class_count;
}

static inline const char *smrf_model_net_class_name(const smrf_model_t *model, int net_class)
{
    return model->fine.count ? model->fine.names[net_class] : model->class_names[net_class];
}

static inline int smrf_model_group_of(const smrf_model_t *model, int net_class)
{
    return model->fine.count ? model->fine.group_of[net_class] : net_class;
}

/* All zero, owned by the caller. NULL when memory runs out. */
smrf_model_t *smrf_model_create(void);
void smrf_model_destroy(smrf_model_t *model);

/* A copy with nets of its own, owned by the caller. NULL when memory runs out. */
smrf_model_t *smrf_model_copy(const smrf_model_t *model);

/* Replaces one model's stereo weights, object net and hint nets by copies of another's. False when
 * memory runs out. */
bool smrf_model_copy_stereo(smrf_model_t *to, const smrf_model_t *from);

/* The same for variant=learned, between models with the same classes. Make the view afterwards. */
bool smrf_model_copy_net(smrf_model_t *to, const smrf_model_t *from);

/* Makes the fine view anew, as reading and training do. False when memory runs out. */
bool smrf_model_make_view(smrf_model_t *model);

/* The model as it answers in a list of classes: itself for "" or "default", else the view with
 * its fine classes if they have that name, else NULL. A view lives as long as its model, and holds
 * variant=learned alone. */
const smrf_model_t *smrf_model_view(const smrf_model_t *model, const char *name);

/* Before any other thread has the model. The backbone must outlive it. */
void smrf_model_attach_backbone(smrf_model_t *model, const smrf_backbone_t *backbone);

/* The variant to run, which for SMRF_VARIANT_AUTO is the best that the model holds. Refuses one
 * that it lacks, or that needs a calibration where there is none. */
smrf_status_t smrf_model_settle_variant(smrf_variant_t *settled, smrf_error_t *error,
                                        const smrf_model_t *model, smrf_variant_t asked,
                                        bool calibrated);

/* Whether the variant runs a dense net, which moves the segments' borders. model may be NULL. */
bool smrf_model_splits_segments(const smrf_model_t *model, smrf_variant_t asked);

/* 0 for a class that is not countable. Classes that one object's pixels may be mistaken among,
 * those of one countable group, share a number. */
uint8_t smrf_model_kind(const smrf_model_t *model, int label);

/* For smrf_model_make_view: sets the view's countable and kinds. */
void smrf_model_count_fine_classes(smrf_model_t *view, const smrf_model_t *model);

/* The index of the class with this name, or -1. */
int smrf_model_find_class(const smrf_model_t *model, const char *name);

/* As the variant option spells it. */
const char *smrf_variant_name(smrf_variant_t variant);

#endif
