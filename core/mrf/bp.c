/* Sum-product belief propagation (Pearl 1988) with Potts edges.
 *
 * With phi_i = exp(-node energy) and w = exp(-edge energy), node i believes and sends
 *
 *   b_i(x)  ~ phi_i(x) prod_k m_ki(x)
 *   h(x)    ~ b_i(x) / m_ji(x),  summing to 1
 *   m_ij(x) = sum_y h(y) psi(y, x) = w + (1 - w) h(x)
 *
 * so a message costs O(classes), and lies between w and 1. Messages are updated in place, which
 * carries evidence across the whole graph in one sweep. On a tree the beliefs converge to the true
 * marginals.
 *
 * Yu et al. ask their loopy BP for the MAP labelling. Summing in place of maximising gives beliefs
 * that can be read as probabilities, and their largest minimises the expected number of errors.
 */
#include "core/mrf/bp.h"

#include "core/base/exp_log.h"

#define MAX_EDGE_ENERGY 20.0f
#define MAX_NODE_ENERGY 40.0f
#define RESCALE_BELOW 1e-9f

/* Rows are padded with impossible classes to whole quads. Every instruction set has this width,
 * so sums across lanes have one order everywhere. */
typedef float quad_t __attribute__((vector_size(16)));
#define MAX_QUADS (SMRF_MAX_CLASSES / 4)

/* One end of an edge. A node's ports are neighbours in memory, and so are the messages at them. */
typedef struct {
    int opposite;
    float w;
} port_t;

typedef struct {
    int *first_port; /* node_count + 1 */
    port_t *ports;
    quad_t *potentials; /* a row a node */
    quad_t *messages;   /* a row a port: what has arrived there */
} graph_t;

#define INLINE static inline __attribute__((always_inline))

static void connect(graph_t *graph, const smrf_mrf_t *mrf)
{
    int *next = graph->first_port + 1;
    for (int e = 0; e < mrf->edge_count; e++) {
        next[mrf->edges[e].first]++;
        next[mrf->edges[e].second]++;
    }
    for (int i = 0, start = 0; i < mrf->node_count; i++) {
        const int degree = next[i];
        next[i] = start;
        start += degree;
    }
    for (int e = 0; e < mrf->edge_count; e++) {
        const int a = next[mrf->edges[e].first]++, b = next[mrf->edges[e].second]++;
        const float w = smrf_exp(-smrf_minf(mrf->edge_energy[e], MAX_EDGE_ENERGY));
        graph->ports[a] = (port_t){b, w};
        graph->ports[b] = (port_t){a, w};
    }
}

static void set_potentials(quad_t *potentials, const float *energies, int class_count)
{
    float least = energies[0];
    for (int c = 1; c < class_count; c++)
        least = smrf_minf(least, energies[c]);
    for (int c = 0; c < class_count; c++) {
        const float excess = energies[c] - least;
        potentials[c / 4][c % 4] =
            excess < SMRF_BP_FORBIDDEN ? smrf_exp(-smrf_minf(excess, MAX_NODE_ENERGY)) : 0;
    }
}

INLINE float total(const quad_t *row, int quads)
{
    quad_t sum = row[0];
    for (int q = 1; q < quads; q++)
        sum += row[q];
    return (sum[0] + sum[2]) + (sum[1] + sum[3]);
}

INLINE void normalise(quad_t *row, int quads)
{
    const float scale = 1 / total(row, quads);
    for (int q = 0; q < quads; q++)
        row[q] *= scale;
}

/* b_i, up to a factor. */
INLINE void gather(quad_t *belief, const graph_t *graph, int node, int quads)
{
    for (int q = 0; q < quads; q++)
        belief[q] = graph->potentials[node * quads + q];
    float least_total = 1;
    for (int p = graph->first_port[node]; p < graph->first_port[node + 1]; p++) {
        for (int q = 0; q < quads; q++)
            belief[q] *= graph->messages[p * quads + q];
        least_total *= graph->ports[p].w;
        if (least_total < RESCALE_BELOW) {
            normalise(belief, quads);
            least_total = 1;
        }
    }
}

INLINE void sweep(graph_t *graph, int node_count, bool backwards, int quads)
{
    for (int step = 0; step < node_count; step++) {
        const int node = backwards ? node_count - 1 - step : step;
        quad_t belief[MAX_QUADS], h[MAX_QUADS];
        gather(belief, graph, node, quads);
        for (int p = graph->first_port[node]; p < graph->first_port[node + 1]; p++) {
            const port_t port = graph->ports[p];
            h[0] = belief[0] / graph->messages[(ptrdiff_t)p * quads];
            for (int q = 1; q < quads; q++)
                h[q] = belief[q] / graph->messages[p * quads + q];
            const float gain = (1 - port.w) / total(h, quads);
            for (int q = 0; q < quads; q++)
                graph->messages[port.opposite * quads + q] = port.w + gain * h[q];
        }
    }
}

bool smrf_bp_beliefs(float *beliefs, smrf_arena_t *scratch, const smrf_mrf_t *mrf, int sweeps)
{
    const int classes = mrf->class_count, quads = 2 * smrf_div_up(classes, 8);
    const int message_quads = 2 * mrf->edge_count * quads;
    graph_t graph = {
        .first_port = SMRF_ZERO(scratch, int, mrf->node_count + 1),
        .ports = SMRF_NEW(scratch, port_t, 2 * mrf->edge_count),
        .potentials = SMRF_ZERO(scratch, quad_t, mrf->node_count * quads),
        .messages = SMRF_NEW(scratch, quad_t, message_quads),
    };
    if (scratch->failed)
        return false;
    connect(&graph, mrf);
    for (ptrdiff_t i = 0; i < mrf->node_count; i++)
        set_potentials(graph.potentials + i * quads, mrf->node_energy + i * classes, classes);
    for (int i = 0; i < message_quads; i++)
        graph.messages[i] = (quad_t){1, 1, 1, 1};

    for (int s = 0; s < sweeps; s++) {
        if (quads == 2) /* as a constant, this keeps a row of up to eight classes in registers */
            sweep(&graph, mrf->node_count, s % 2, 2);
        else
            sweep(&graph, mrf->node_count, s % 2, quads);
    }

    for (int i = 0; i < mrf->node_count; i++) {
        quad_t belief[MAX_QUADS];
        belief[0] = (quad_t){0};
        gather(belief, &graph, i, quads);
        normalise(belief, quads);
        memcpy(beliefs + (ptrdiff_t)i * classes, belief, (size_t)classes * sizeof(float));
    }
    return true;
}
