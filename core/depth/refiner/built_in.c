/* The nets for a model that has none of its own, or for no model. They are part of the core so that
 * every caller gets the same depth. */
#include "core/base/embed.h"
#include "core/depth/refiner/nets.h"
#include "core/model/model.h"

#include <pthread.h>

SMRF_EMBED_SYMBOLS(depth_nets, "config/models/depth.nets");

_Static_assert(SMRF_REFINER_NETS == SMRF_DEPTH_NETS, "a model holds all of the refiner's nets");

/* Read on first use, and never changed or freed after that. */
static smrf_nn_t *built_in[SMRF_REFINER_NETS];
static pthread_mutex_t built_in_lock = PTHREAD_MUTEX_INITIALIZER;

static bool read_built_in(void)
{
    smrf_stream_t stream = {.in = embedded_depth_nets, .size = SMRF_EMBEDDED_SIZE(depth_nets)};
    smrf_refiner_stream_nets(&stream, built_in);
    for (int i = 0; i < SMRF_REFINER_NETS && stream.fault; i++) {
        smrf_nn_destroy(built_in[i]);
        built_in[i] = NULL;
    }
    return !stream.fault;
}

const smrf_nn_t *const *smrf_refiner_nets(const smrf_model_t *model)
{
    if (model && model->depth_nets[0])
        return (const smrf_nn_t *const *)model->depth_nets;
    pthread_mutex_lock(&built_in_lock);
    const bool ready = built_in[0] || read_built_in();
    pthread_mutex_unlock(&built_in_lock);
    return ready ? (const smrf_nn_t *const *)built_in : NULL;
}
