#include "core/base/random.h"
#include "core/refine/shapes.h"
#include "tests/support/check.h"

#include <string.h>

enum {
    WIDTH = 40,
    HEIGHT = 30
};

static void fill(void *data, int y, smrf_span_t span)
{
    bool(*pixels)[WIDTH] = data;
    CHECK(y >= 0 && y < HEIGHT && span.first >= 0 && span.last < WIDTH);
    for (int x = span.first; x <= span.last; x++)
        pixels[y][x] = true;
}

static double distance_to(const smrf_hint_t *stroke, int x, int y)
{
    double least = INFINITY;
    for (int i = 0; i < stroke->point_count; i++) {
        const smrf_pixel_t a = stroke->points[i ? i - 1 : 0], b = stroke->points[i];
        const double dx = b.x - a.x, dy = b.y - a.y;
        const double t = ((x - a.x) * dx + (y - a.y) * dy) / fmax(dx * dx + dy * dy, 1);
        const double along = fmin(fmax(t, 0), 1);
        least = fmin(least, hypot(a.x + along * dx - x, a.y + along * dy - y));
    }
    return least;
}

/* The sides turn a whole number of times about a point; an odd number means inside. */
static bool winds_oddly(const smrf_hint_t *line, int x, int y)
{
    double angle = 0;
    for (int i = 1; i < line->point_count; i++) {
        const smrf_pixel_t a = line->points[i - 1], b = line->points[i];
        angle += remainder(atan2(b.y - y, b.x - x) - atan2(a.y - y, a.x - x), 2 * M_PI);
    }
    return lround(angle / (2 * M_PI)) % 2 != 0;
}

TEST(strokes_and_polygons_cover_the_pixels_that_geometry_gives)
{
    smrf_random_t random = {1};
    smrf_arena_t arena = {0};
    smrf_tracer_t tracer;
    CHECK(smrf_tracer_init(&tracer, &arena, WIDTH, HEIGHT));
    for (int trial = 0; trial < 300; trial++) {
        smrf_pixel_t points[7];
        for (int i = 0; i < 7; i++)
            points[i] = (smrf_pixel_t){smrf_random_below(&random, WIDTH + 20) - 10,
                                       smrf_random_below(&random, HEIGHT + 20) - 10};
        const bool closed = trial % 3 == 0;
        smrf_hint_t hint = {SMRF_HINT_STROKE, points, 1 + trial % 4, .radius = trial % 7};
        if (closed)
            hint = (smrf_hint_t){SMRF_HINT_POLYGON, points, 3 + trial % 4, .radius = 0};
        points[hint.point_count] = points[0];
        smrf_hint_t line = hint;
        line.point_count += closed;
        bool pixels[HEIGHT][WIDTH] = {0};
        smrf_trace_hint(&tracer, &hint, fill, pixels);
        for (int y = 0; y < HEIGHT; y++)
            for (int x = 0; x < WIDTH; x++) {
                const double excess = distance_to(&line, x, y) - fmax(hint.radius, 0.5);
                const bool inside = excess < 0 || (closed && winds_oddly(&line, x, y));
                CHECK_THAT(fabs(excess) < 1e-9 || pixels[y][x] == inside, "trial %d at %d, %d",
                           trial, x, y);
            }
    }
    smrf_arena_release(&arena);
}
