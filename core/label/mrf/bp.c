/* Sum-product belief propagation (Pearl 1988) with Potts edges.
 *
 * With phi_i = exp(-node energy) and w = exp(-edge energy), node i believes and sends
 *
 *   b_i(x)  ~ phi_i(x) prod_k m_ki(x)
 *   h(x)    ~ b_i(x) / m_ji(x),  summing to 1
 *   m_ij(x) = sum_y h(y) psi(y, x) = w + (1 - w) h(x)
 *
 * so a message costs O(classes), and lies between w and 1. Messages are updated in place, which
 * carries evidence across a whole block of nodes in one sweep. Messages between blocks are handed
 * over after each sweep, so blocks can run on any threads. On a tree the beliefs converge to the
 * true marginals.
 *
 * Yu et al. ask their loopy BP for the MAP labelling. Summing in place of maximising gives beliefs
 * that can be read as probabilities, and their largest minimises the expected number of errors.
 */
#include "core/label/mrf/bp.h"

#include "core/base/exp_log.h"

#define MAX_EDGE_ENERGY 20.0f
#define MAX_NODE_ENERGY 40.0f
#define RESCALE_BELOW 1e-9f
#define LEAST_BLOCK 600 /* nodes */
#define MAX_BLOCKS 4
#define EDGES_A_TASK 2048

/* Rows are padded with impossible classes to whole quads. Every instruction set has this width,
 * so sums across lanes have one order everywhere. */
typedef float quad_t __attribute__((vector_size(16)));
#define MAX_QUADS (SMRF_MAX_CLASSES / 4)

/* One end of an edge. A node's ports are neighbours in memory, and so are the messages at them. */
typedef struct {
    int sends_to; /* the port at the other end, or a row where a message waits to be handed over */
    float w;
} port_t;

typedef struct {
    const smrf_mrf_t *mrf;
    int quads, block, waiting_count;
    float *ws;       /* an edge each */
    int *addressees; /* the port that each waiting message is for */
    bool backwards;
    float *beliefs;
    int *first_port; /* node_count + 1 */
    port_t *ports;
    quad_t *potentials; /* a row a node */
    quad_t *messages;   /* a row a port: what has arrived there; then the waiting */
} graph_t;

#define INLINE static inline __attribute__((always_inline))

static void weigh_edges(void *job, int first, int end, int thread)
{
    (void)thread;
    const graph_t *graph = job;
    for (int e = first; e < end; e++)
        graph->ws[e] = smrf_exp(-smrf_minf(graph->mrf->edge_energy[e], MAX_EDGE_ENERGY));
}

static port_t port_to(graph_t *graph, int opposite, bool crosses, float w)
{
    if (!crosses)
        return (port_t){opposite, w};
    graph->addressees[graph->waiting_count] = opposite;
    return (port_t){2 * graph->mrf->edge_count + graph->waiting_count++, w};
}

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
        const smrf_edge_t edge = mrf->edges[e];
        const int a = next[edge.first]++, b = next[edge.second]++;
        const bool crosses = edge.first / graph->block != edge.second / graph->block;
        const float w = graph->ws[e];
        graph->ports[a] = port_to(graph, b, crosses, w);
        graph->ports[b] = port_to(graph, a, crosses, w);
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

INLINE void sweep(const graph_t *graph, int first, int end, int quads)
{
    for (int step = first; step < end; step++) {
        const int node = graph->backwards ? first + end - 1 - step : step;
        quad_t belief[MAX_QUADS], h[MAX_QUADS];
        gather(belief, graph, node, quads);
        for (int p = graph->first_port[node]; p < graph->first_port[node + 1]; p++) {
            const port_t port = graph->ports[p];
            h[0] = belief[0] / graph->messages[(ptrdiff_t)p * quads];
            for (int q = 1; q < quads; q++)
                h[q] = belief[q] / graph->messages[p * quads + q];
            const float gain = (1 - port.w) / total(h, quads);
            for (int q = 0; q < quads; q++)
                graph->messages[port.sends_to * quads + q] = port.w + gain * h[q];
        }
    }
}

static void start_block(void *job, int first, int end, int thread)
{
    (void)thread;
    const graph_t graph = *(const graph_t *)job;
    const int classes = graph.mrf->class_count;
    for (ptrdiff_t i = first; i < end; i++)
        set_potentials(graph.potentials + i * graph.quads, graph.mrf->node_energy + i * classes,
                       classes);
    for (int i = graph.first_port[first] * graph.quads; i < graph.first_port[end] * graph.quads;
         i++)
        graph.messages[i] = (quad_t){1, 1, 1, 1};
}

static void sweep_block(void *job, int first, int end, int thread)
{
    (void)thread;
    const graph_t graph = *(const graph_t *)job;
    if (graph.quads == 2) /* as a constant, this keeps a row of up to eight classes in registers */
        sweep(&graph, first, end, 2);
    else
        sweep(&graph, first, end, graph.quads);
}

static void finish_block(void *job, int first, int end, int thread)
{
    (void)thread;
    const graph_t *graph = job;
    const size_t classes = (size_t)graph->mrf->class_count;
    for (int i = first; i < end; i++) {
        quad_t belief[MAX_QUADS];
        belief[0] = (quad_t){0};
        gather(belief, graph, i, graph->quads);
        normalise(belief, graph->quads);
        memcpy(graph->beliefs + (size_t)i * classes, belief, classes * sizeof(float));
    }
}

static void share_out(graph_t *graph, smrf_pool_t *pool, int count, int grain, smrf_span_fn *run)
{
    if (pool)
        smrf_pool_spans(pool, count, grain, run, graph);
    for (int first = 0; !pool && first < count; first += grain)
        run(graph, first, smrf_min(first + grain, count), 0);
}

static void hand_over(const graph_t *graph)
{
    const ptrdiff_t quads = graph->quads;
    const quad_t *waiting = graph->messages + 2 * quads * graph->mrf->edge_count;
    for (int i = 0; i < graph->waiting_count; i++)
        for (int q = 0; q < quads; q++)
            graph->messages[graph->addressees[i] * quads + q] = *waiting++;
}

bool smrf_bp_beliefs_on(float *beliefs, smrf_pool_t *pool, smrf_arena_t *scratch,
                        const smrf_mrf_t *mrf, int sweeps)
{
    const int quads = 2 * smrf_div_up(mrf->class_count, 8);
    const int blocks = smrf_clamp(mrf->node_count / LEAST_BLOCK, 1, MAX_BLOCKS);
    graph_t graph = {
        .mrf = mrf,
        .quads = quads,
        .block = smrf_max(smrf_div_up(mrf->node_count, blocks), 1),
        .ws = SMRF_NEW(scratch, float, mrf->edge_count),
        .addressees = SMRF_NEW(scratch, int, 2 * mrf->edge_count),
        .first_port = SMRF_ZERO(scratch, int, mrf->node_count + 1),
        .ports = SMRF_NEW(scratch, port_t, 2 * mrf->edge_count),
        .potentials = SMRF_ZERO(scratch, quad_t, mrf->node_count * quads),
    };
    if (scratch->failed)
        return false;
    share_out(&graph, pool, mrf->edge_count, EDGES_A_TASK, weigh_edges);
    connect(&graph, mrf);
    graph.beliefs = beliefs;
    graph.messages = SMRF_NEW(scratch, quad_t, (2 * mrf->edge_count + graph.waiting_count) * quads);
    if (!graph.messages)
        return false;
    share_out(&graph, pool, mrf->node_count, graph.block, start_block);
    for (int s = 0; s < sweeps; s++) {
        graph.backwards = s % 2;
        share_out(&graph, pool, mrf->node_count, graph.block, sweep_block);
        hand_over(&graph);
    }
    share_out(&graph, pool, mrf->node_count, graph.block, finish_block);
    return true;
}
