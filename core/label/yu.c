/* Yu, Ashraf, Chang, Li and Chen, "3D augmented Markov random field for object recognition",
 * ICIP 2010. Segment i has class x_i, mean Luv colour y_i and place d_i, and
 *
 *   P(X, Y, D) ~ prod_i phi_i(x_i) zeta_i(x_i) prod_ij psi_ij(x_i, x_j)            (5)
 *   phi_i(c)   = p(y_i | GMM_colour(c))                                            (2)
 *   zeta_i(c)  = p(d_i | GMM_place(c))                                             (4)
 *   psi_ij     = exp(-beta closeness_ij [x_i != x_j])                              (6)
 *   closeness  = exp(-Dist_ij) for E3D (7), and 1 for the Potts edges of EP (3)
 *
 * Nw leaves zeta out, Nw2D takes the place in the image, and Nw3D the place in space.
 *
 * Departures: phi is multiplied by the class's share of the training segments, without which rare
 * classes claim far too much; segments belong to the left view, not the right; a place in the image
 * is a share of its width and height, so that it needs no calibration; Dist, whose unit the paper
 * leaves open, is in metres.
 */
#include "core/label/yu.h"

#include "core/base/exp_log.h"

smrf_vec3_t smrf_yu_observe(const smrf_frame_t *frame, const smrf_surface_t *surfaces, int segment,
                            smrf_observation_t observation)
{
    const smrf_segment_t *item = &frame->segments.items[segment];
    if (observation == SMRF_OBSERVE_COLOUR)
        return (smrf_vec3_t){{item->luv[0] / 2.55f, item->luv[1] - 128, item->luv[2] - 128}};
    if (observation == SMRF_OBSERVE_PLACE_2D)
        return (smrf_vec3_t){
            {item->cells.x / (float)frame->width, item->cells.y / (float)frame->height, 0}};
    return surfaces[segment].centre;
}

typedef struct {
    smrf_frame_t *frame;
    const smrf_surface_t *surfaces;
} job_t;

static void add_energies(const job_t *job, int segment, smrf_observation_t observation)
{
    const smrf_model_t *model = job->frame->params->model;
    const smrf_vec3_t point = smrf_yu_observe(job->frame, job->surfaces, segment, observation);
    float *energies = job->frame->node_energy + (ptrdiff_t)segment * model->class_count;
    float shares[SMRF_GMM_COMPONENTS];
    for (int c = 0; c < model->class_count; c++)
        energies[c] -= smrf_gmm_log_density(shares, &model->gmms[c][observation], point);
}

static void node_energies(void *opaque, int first, int end, int thread)
{
    (void)thread;
    const job_t *job = opaque;
    const smrf_variant_t variant = job->frame->result->variant;
    const size_t classes = (size_t)job->frame->params->model->class_count;
    for (int i = first; i < end; i++) {
        memset(job->frame->node_energy + (size_t)i * classes, 0, classes * sizeof(float));
        add_energies(job, i, SMRF_OBSERVE_COLOUR);
        if (variant == SMRF_VARIANT_NW2D_EP)
            add_energies(job, i, SMRF_OBSERVE_PLACE_2D);
        if (variant == SMRF_VARIANT_NW3D_EP || variant == SMRF_VARIANT_NW3D_E3D)
            add_energies(job, i, SMRF_OBSERVE_PLACE_3D);
    }
}

void smrf_yu_energies(smrf_frame_t *frame, const smrf_surface_t *surfaces)
{
    job_t job = {frame, surfaces};
    smrf_pool_spans(frame->context->pool, frame->segments.count, 256, node_energies, &job);

    const smrf_variant_t variant = frame->result->variant;
    const bool e3d = variant == SMRF_VARIANT_NW_E3D || variant == SMRF_VARIANT_NW3D_E3D;
    const float beta = frame->params->beta < 0 ? SMRF_YU_BETA : frame->params->beta;
    for (int e = 0; e < frame->segments.edge_count; e++) {
        const smrf_edge_t edge = frame->segments.edges[e];
        const float distance =
            e3d ? smrf_surface_distance(&surfaces[edge.first], &surfaces[edge.second]) : 0;
        frame->edge_energy[e] = beta * smrf_exp(-distance);
    }
}
