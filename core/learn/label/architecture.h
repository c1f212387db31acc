/* The label nets' graphs, and the net that a training starts from. Each function that makes a net
 * gives it to the caller, or NULL when memory runs out. */
#ifndef SMRF_LEARN_LABEL_ARCHITECTURE_H
#define SMRF_LEARN_LABEL_ARCHITECTURE_H

#include "core/label/net/net.h"

/* An untrained net for a model's classes and backbone. */
smrf_nn_t *smrf_architecture_untrained(const smrf_model_t *model);

/* A copy of a model's net. A hypercolumn net becomes the dense one that applies its head at every
 * pixel, and gives nearly the same labels. */
smrf_nn_t *smrf_architecture_dense(const smrf_model_t *model);

/* The same with another model's classes. Those that start does not know by their own or their
 * group's name are untrained. */
smrf_nn_t *smrf_architecture_inherit(const smrf_model_t *start, const smrf_model_t *model);

/* A class of a net that another is a copy of, or -1 for none; and what is added to its logit. */
typedef struct {
    int net_class;
    float shift;
} smrf_logit_source_t;

/* The same with count classes, each from its source. */
smrf_nn_t *smrf_architecture_with_logits(const smrf_model_t *start,
                                         const smrf_logit_source_t *sources, int count);

/* A copy with one more output, after its last layer: a guess at a backbone's features. */
smrf_nn_t *smrf_architecture_with_features(const smrf_nn_t *net, int channels);

/* A bit for each class of a model's net that has this name, or is in the group with this name.
 * Where the name is both, as "building" may be, prefer_group decides. */
uint64_t smrf_net_classes_named(const smrf_model_t *model, const char *name, bool prefer_group);

/* A bit for each class of a dense net that began as a copy of another and has not been trained
 * since, so that it is known only by name. */
uint64_t smrf_net_copied_classes(const smrf_nn_t *net, int class_count);

/* Brings those of the classes that are such copies up to just behind their originals. */
void smrf_net_raise_copies(const smrf_nn_t *net, int class_count, uint64_t classes);

#endif
