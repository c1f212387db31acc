/* The surface fit against brute force, and both losses' gradients against finite differences. */
#include "core/base/draw.h"
#include "core/learn/depth/losses.h"
#include "tests/support/check.h"

#include <string.h>

enum {
    COLUMNS = 5,
    ROWS = 4,
    BLOCKS = COLUMNS * ROWS,
    OUTPUTS = SMRF_REFINER_OUTPUTS,
};

typedef struct {
    float outputs[BLOCKS][OUTPUTS], gradients[BLOCKS][OUTPUTS];
    uint16_t sources_q4[SMRF_SURFACE_SOURCES][BLOCKS];
    smrf_block_terms_t terms[BLOCKS];
    smrf_sums_t sums[SMRF_SURFACE_SWEEPS + 1][BLOCKS], work[3 * BLOCKS];
    smrf_block_plane_t planes[BLOCKS];
    smrf_cell_target_t targets[BLOCKS * SMRF_BLOCK * SMRF_BLOCK];
    smrf_surface_fit_t fit;
} problem_t;

static smrf_nn_tensor_t tensor_of(float *floats)
{
    return (smrf_nn_tensor_t){COLUMNS, ROWS, OUTPUTS, COLUMNS * OUTPUTS, NULL, floats};
}

/* The truth is far from every source, so that no answer crosses from wrong to right. */
static void make_problem(problem_t *p, uint64_t seed)
{
    smrf_random_t random = {seed};
    p->fit = (smrf_surface_fit_t){tensor_of(p->outputs[0]), .source_stride = COLUMNS,
                                  .terms = p->terms, .planes = p->planes};
    for (int i = 0; i <= SMRF_SURFACE_SWEEPS; i++)
        p->fit.sums[i] = p->sums[i];
    for (int k = 0; k < SMRF_SURFACE_SOURCES; k++) {
        p->fit.sources_q4[k] = p->sources_q4[k];
        for (int i = 0; i < BLOCKS; i++)
            p->sources_q4[k][i] = (uint16_t)(200 + 20 * i + smrf_random_below(&random, 160));
    }
    for (int i = 0; i < BLOCKS * OUTPUTS; i++)
        p->outputs[i / OUTPUTS][i % OUTPUTS] = smrf_draw(&random, -1, 1);
    for (int i = 0; i < SMRF_COUNT(p->targets); i++) {
        p->targets[i].disparity = i % 3 ? 4 : 55;
        p->targets[i].weight = (uint8_t)(32 * smrf_random_below(&random, 3));
        p->targets[i].sky = (uint8_t)smrf_random_below(&random, 3);
    }
}

/* The product of a sweep's links between two blocks of one line. */
static double linked(const problem_t *p, int sweep, int a, int b)
{
    double product = 1;
    for (int i = smrf_min(a, b); i < smrf_max(a, b); i += sweep % 2 ? COLUMNS : 1)
        product /= 1 + exp(-(double)SMRF_LOG_GAIN * p->outputs[i][SMRF_OUT_LINK + sweep]);
    return product;
}

TEST(each_plane_is_the_least_squares_fit_over_all_paths)
{
    static problem_t p;
    make_problem(&p, 1);
    smrf_surface_kernels(SMRF_ISA_BEST)->solve(&p.fit, NULL);
    for (int i = 0; i < BLOCKS; i++) {
        const smrf_block_plane_t plane = p.planes[i];
        double total = 0, moments[3] = {0}; /* of the residuals */
        for (int j = 0; j < BLOCKS; j++) {
            const int dx = j % COLUMNS - i % COLUMNS, dy = j / COLUMNS - i / COLUMNS;
            double reach = 0;
            for (int column = 0; column < COLUMNS; column++) {
                const int from = j - j % COLUMNS + column, to = i - i % COLUMNS + column;
                reach += linked(&p, 0, j, from) * linked(&p, 1, from, to) * linked(&p, 2, to, i);
            }
            for (int k = 0; k < SMRF_SURFACE_SOURCES; k++) {
                const double weight =
                    reach * exp((double)SMRF_LOG_GAIN * p.outputs[j][SMRF_OUT_WEIGHT + k]);
                const double residual = p.sources_q4[k][j] / 16.0 + p.outputs[j][SMRF_OUT_OFFSET] -
                                        plane.centre - plane.slope[0] * dx - plane.slope[1] * dy;
                total += weight;
                moments[0] += weight * residual;
                moments[1] += weight * residual * dx;
                moments[2] += weight * residual * dy;
            }
        }
        CHECK_NEAR(moments[0] / total, 0, 1e-3);
        for (int k = 0; k < 2; k++) {
            const double stiffness =
                exp((double)SMRF_LOG_GAIN * p.outputs[i][SMRF_OUT_STIFFNESS + k]) +
                smrf_surface_regress(&p.fit, i).least;
            CHECK_NEAR(moments[1 + k] / total, stiffness * plane.slope[k], 1e-3);
        }
    }
}

static double surface_loss(problem_t *p)
{
    const smrf_nn_tensor_t gradients = tensor_of(p->gradients[0]);
    memset(p->gradients, 0, sizeof p->gradients);
    smrf_surface_kernels(SMRF_ISA_BEST)->solve(&p->fit, NULL);
    return smrf_surface_loss(&gradients, &p->fit, p->targets, p->work);
}

TEST(the_surface_gradient_is_the_slope_of_its_loss)
{
    static problem_t p;
    static float expected[BLOCKS][OUTPUTS];
    make_problem(&p, 2);
    surface_loss(&p);
    memcpy(expected, p.gradients, sizeof expected);
    for (int i = 0; i < BLOCKS; i++)
        for (int c = 0; c <= SMRF_OUT_BLOCK_SKY; c++) {
            const float middle = p.outputs[i][c], step = 0.03f;
            p.outputs[i][c] = middle + step;
            const double above = surface_loss(&p);
            p.outputs[i][c] = middle - step;
            const double slope = (above - surface_loss(&p)) / (2 * step);
            p.outputs[i][c] = middle;
            CHECK_THAT(fabs(expected[i][c] - slope) < 0.02 * fabs(slope) + 0.01,
                       "block %d, output %d: %g, not %g", i, c, expected[i][c], slope);
        }
}

TEST(the_choice_gradient_is_the_slope_of_its_loss)
{
    static const uint16_t candidates_q4[] = {320, 335, 700, 310, 90};
    const smrf_cell_target_t target = {20.6f, 64, SMRF_SKY_NO};
    for (int winner = 0; winner < SMRF_COUNT(candidates_q4); winner++) {
        float outputs[OUTPUTS] = {0.3f, -0.4f, 0.1f, 0.6f, -0.2f, [SMRF_OUT_CORRECTION] = 0.4f};
        float expected[OUTPUTS] = {0}, unused[OUTPUTS] = {0};
        outputs[winner] = 1;
        smrf_choice_loss(expected, outputs, candidates_q4, SMRF_COUNT(candidates_q4), target);
        for (int c = 0; c < OUTPUTS; c++) {
            float losses[2];
            for (int side = 0; side < 2; side++) {
                float moved[OUTPUTS];
                memcpy(moved, outputs, sizeof moved);
                moved[c] += side ? 0.01f : -0.01f;
                losses[side] = smrf_choice_loss(unused, moved, candidates_q4,
                                                SMRF_COUNT(candidates_q4), target);
            }
            CHECK_NEAR(expected[c], (losses[1] - losses[0]) / 0.02, 0.002);
        }
    }
}
