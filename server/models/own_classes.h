#ifndef SMRF_SERVER_MODELS_OWN_CLASSES_H
#define SMRF_SERVER_MODELS_OWN_CLASSES_H

#include "server/exchange.h"

/* On a disk thread. */
smrf_step_fn smrf_put_own_classes;

#endif
