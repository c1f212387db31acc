/* A model with other classes, made from an existing one with no training.
 *
 * The parent's net keeps every class that it scores, and these become the finer classes of the new
 * ones. Each goes to the new class that asks for it most narrowly. A new class that is left with
 * none gets a faint copy of one, named "fence/guard rail": it labels nothing until it is trained,
 * and the name tells training that older labels of "fence" may hold it. */
#ifndef SMRF_LEARN_CLASSES_DERIVE_H
#define SMRF_LEARN_CLASSES_DERIVE_H

#include "core/model/model.h"

/* model has its classes and nothing else. starts gives for each a bit for each class of the
 * parent's net that it starts from, and at least one. Fails unless all of those are asked for. */
smrf_status_t smrf_model_derive(smrf_model_t *model, smrf_error_t *error,
                                const smrf_model_t *parent, const uint64_t starts[]);

#endif
