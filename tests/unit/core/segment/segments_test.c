#include "core/base/random.h"
#include "core/frame/frame.h"
#include "tests/support/check.h"

enum {
    WIDTH = 131,
    HEIGHT = 14,
    COUNT = 40, /* which nearly all touch each other */
};

typedef struct {
    double count, x, y, xx, xy, yy;
} sums_t;

static void add(sums_t *sums, double cell_x, double cell_y)
{
    const double x = 2 * cell_x + 0.5, y = 2 * cell_y + 0.5;
    *sums = (sums_t){sums->count + 1,  sums->x + x,      sums->y + y,
                     sums->xx + x * x, sums->xy + x * y, sums->yy + y * y};
}

static void check_moments(const smrf_moments_t *got, const sums_t *sums)
{
    const double x = sums->x / sums->count, y = sums->y / sums->count;
    CHECK_EQUAL(got->count, sums->count);
    CHECK_NEAR(got->x, x, 1e-3);
    CHECK_NEAR(got->y, y, 1e-3);
    CHECK_NEAR(got->xx, sums->xx / sums->count - x * x, 1e-2);
    CHECK_NEAR(got->xy, sums->xy / sums->count - x * y, 1e-3);
    CHECK_NEAR(got->yy, sums->yy / sums->count - y * y, 1e-3);
}

static void check_graph(const smrf_segments_t *segments)
{
    sums_t borders[COUNT][COUNT] = {0};
    int edges = 0;
    for (int i = 0; i < 2 * WIDTH * HEIGHT; i++) {
        const int x = i / 2 % WIDTH, y = i / 2 / WIDTH, dx = i % 2, dy = 1 - dx;
        if (x + dx == WIDTH || y + dy == HEIGHT)
            continue;
        const int a = SMRF_ROW(segments->cells, y)[x],
                  b = SMRF_ROW(segments->cells, y + dy)[x + dx];
        sums_t *border = &borders[a < b ? a : b][a < b ? b : a];
        edges += a != b && border->count == 0;
        add(border, x + 0.5 * dx, y + 0.5 * dy);
    }
    CHECK_EQUAL(segments->edge_count, edges);
    for (int e = 0; e < edges; e++) {
        CHECK(e == 0 || segments->edges[e - 1].first <= segments->edges[e].first);
        check_moments(&segments->borders[e],
                      &borders[segments->edges[e].first][segments->edges[e].second]);
    }
    CHECK_EQUAL(segments->incident_start[segments->count], 2 * edges);
    for (int s = 0; s < segments->count; s++)
        for (int i = segments->incident_start[s]; i < segments->incident_start[s + 1]; i++) {
            const smrf_edge_t edge = segments->edges[segments->incident[i]];
            CHECK(edge.first == s || edge.second == s);
        }
}

TEST(sizes_colours_and_borders_equal_sums_over_cells)
{
    smrf_context_t *context = smrf_context_create(2, SMRF_ISA_BEST);
    smrf_random_t random = {5};
    smrf_segments_t segments = {.count = 2 * COUNT, /* the odd ones stay empty */
                                .cells = smrf_arena_map_u16(&context->kept, WIDTH, HEIGHT)};
    const smrf_map_u8_t colour = smrf_arena_map_u8(&context->kept, WIDTH, HEIGHT);
    sums_t cells[COUNT] = {0};
    double colours[COUNT] = {0};
    for (int y = 0, segment = 0; y < HEIGHT; y++)
        for (int x = 0; x < WIDTH; x++) {
            segment = smrf_random_below(&random, 4) ? segment : smrf_random_below(&random, COUNT);
            SMRF_ROW(segments.cells, y)[x] = (uint16_t)(2 * segment);
            colours[segment] += SMRF_ROW(colour, y)[x] = (uint8_t)smrf_random_next(&random);
            add(&cells[segment], x, y);
        }
    CHECK(smrf_segments_describe(&segments, context, (smrf_map_u8_t[]){colour, colour, colour}));
    CHECK_EQUAL(segments.count, COUNT);
    for (int i = 0; i < COUNT; i++) {
        check_moments(&segments.items[i].cells, &cells[i]);
        for (int c = 0; c < 3; c++)
            CHECK_NEAR(segments.items[i].luv[c], colours[i] / cells[i].count, 1e-3);
    }
    check_graph(&segments);
    smrf_context_destroy(context);
}
