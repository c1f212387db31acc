#include "core/depth/refiner/edges.h"

#include "core/depth/refiner/cell_net.h"

#include <stdlib.h>

enum {
    ROWS_A_TASK = 8,
    SURE_LOGITS = 8, /* a pixel changes sides only at odds of 2.7 to 1 */
};

typedef struct {
    const smrf_map_f32_t *disparity;
    const smrf_refiner_t *refiner;
    smrf_nn_pass_t *passes;
} job_t;

/* The disparity of the closest cell on the wanted side of middle_q4. One of the nine is. */
static int closest_on_side(const uint16_t *own_q4, ptrdiff_t stride, int pixel, int middle_q4,
                           bool near)
{
    static const int8_t by_distance[9][2] = {{0, 0},  {1, 0},  {0, 1},  {1, 1},  {-1, 0},
                                             {0, -1}, {-1, 1}, {1, -1}, {-1, -1}};
    const ptrdiff_t across = pixel & 1 ? 1 : -1, along = pixel & 2 ? stride : -stride;
    for (int i = 0;; i++) {
        const int value = own_q4[by_distance[i][0] * across + by_distance[i][1] * along];
        if ((value > middle_q4) == near)
            return value;
    }
}

static void place_rows(void *argument, int first, int end, int thread)
{
    const job_t *job = argument;
    const smrf_refiner_t *refiner = job->refiner;
    const smrf_isa_t isa = refiner->frame->context->isa;
    const smrf_nn_pass_t *pass = &job->passes[thread];
    smrf_edge_cell_t cells[SMRF_MAX_SIDE / SMRF_CELL];
    for (int y = first; y < end; y++) {
        const int count = smrf_edge_kernels(isa)->describe(cells, pass->tensors->bytes, refiner, y);
        const uint8_t *odds = smrf_run_on_cells(pass, isa, count)->bytes;
        const uint16_t *row_q4 = SMRF_ROW(refiner->answer_q4, y);
        for (int i = 0; i < count; i++, odds += SMRF_REFINER_OUTPUTS)
            for (int pixel = 0; pixel < SMRF_CELL * SMRF_CELL; pixel++) {
                const int x = cells[i].x, middle_q4 = (cells[i].near_q4 + cells[i].far_q4) / 2;
                float *value = SMRF_ROW(*job->disparity, SMRF_CELL * y + pixel / 2) +
                               (SMRF_CELL * x + pixel % 2);
                const bool near = odds[pixel] >= SMRF_NN_LOGIT_ZERO;
                if (abs(odds[pixel] - SMRF_NN_LOGIT_ZERO) >= SURE_LOGITS &&
                    (*value * SMRF_Q4 > (float)middle_q4) != near)
                    *value = (float)closest_on_side(row_q4 + x, refiner->stride, pixel, middle_q4,
                                                    near) /
                             SMRF_Q4;
            }
    }
}

bool smrf_place_edges(const smrf_map_f32_t *disparity, const smrf_refiner_t *refiner,
                      const smrf_nn_t *net)
{
    smrf_context_t *context = refiner->frame->context;
    job_t job = {disparity, refiner, smrf_cell_passes(context, net, refiner->width)};
    if (job.passes)
        smrf_pool_spans(context->pool, refiner->height, ROWS_A_TASK, place_rows, &job);
    return job.passes;
}
