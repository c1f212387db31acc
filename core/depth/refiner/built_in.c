/* The nets for a model that has none of its own, or for no model. They are part of the core so that
 * every caller gets the same depth. */
#include "core/base/embed.h"
#include "core/depth/refiner/nets.h"
#include "core/model/model.h"

SMRF_EMBED_SYMBOLS(depth_nets, "config/models/depth.nets");

_Static_assert(SMRF_REFINER_NETS == SMRF_DEPTH_NETS, "a model holds all of the refiner's nets");

const smrf_nn_t *const *smrf_refiner_nets(const smrf_model_t *model)
{
    if (model && model->depth_nets[0])
        return (const smrf_nn_t *const *)model->depth_nets;
    static smrf_nn_t *built_in[SMRF_REFINER_NETS];
    const bool ready =
        smrf_read_nets_once(built_in, SMRF_REFINER_NETS, embedded_depth_nets,
                            SMRF_EMBEDDED_SIZE(depth_nets), smrf_refiner_stream_nets);
    return ready ? (const smrf_nn_t *const *)built_in : NULL;
}
