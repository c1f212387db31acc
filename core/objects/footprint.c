/* The heading is searched for, as in Zhang et al., "Efficient L-shape fitting for vehicle detection
 * using laser scanners" (IV 2017): the best rectangle has the points closest to the two sides that
 * face the camera. Stereo's errors lie along the line of sight and grow with the square of the
 * distance, so where the points say little, a prior turns the rectangle along the camera's own way.
 *
 * A car shows one or two sides, and often only a part of those. Its box is completed, away from the
 * camera, to the size of a small car.
 */
#include "core/objects/footprint.h"

#include "core/base/numbers.h"

#include <math.h>
#include <strings.h>

#define HEADINGS 18 /* in a quarter turn */
#define STEP_COS 0.9961947f
#define STEP_SIN 0.08715574f
#define NOISE_PX 0.4f
#define ROUNDNESS_M 0.12f /* how far bodywork departs from a box */
#define TURN_COST 0.25f   /* of a heading of 45 degrees; a point far from both sides costs 1 */
#define REACH 2.5f        /* points farther than this many heights from the median are strays */

/* A small car, and the least of what is taken to be one. */
#define CAR_LENGTH_M 3.9f
#define CAR_WIDTH_M 1.6f
#define CAR_LEAST_HEIGHT_M 1.0f
#define CAR_LEAST_SIDE_M 1.1f
#define LORRY_HEIGHT_M 2.7f /* from which a vehicle is completed to a lorry's width */
#define LORRY_WIDTH_M 2.4f
#define WIDEST_M 2.7f /* a longer side than this is a vehicle's length */
#define THINNEST_M 0.3f

float smrf_middle(float *values, int count)
{
    const int wanted = count / 2;
    for (int low = 0, high = count - 1; low < high;) {
        /* Lomuto's partition with no branch, in three parts so that equal values end the search. */
        const float pivot = values[wanted];
        int less = low;
        for (int i = low; i <= high; i++) {
            const float value = values[i];
            values[i] = values[less];
            values[less] = value;
            less += value < pivot;
        }
        if (wanted < less) {
            high = less - 1;
            continue;
        }
        low = less;
        for (int i = less; i <= high; i++) {
            const float value = values[i];
            values[i] = values[low];
            values[low] = value;
            low += !(value > pivot);
        }
        if (wanted < low)
            break;
    }
    return values[wanted];
}

/* Axis 0 is (cos, -sin) in (right, ahead), and axis 1 is (sin, cos). */
typedef struct {
    float cos, sin;
    float least[2], most[2];
} rectangle_t;

static float along(const rectangle_t *rectangle, int axis, smrf_ground_point_t point)
{
    return axis ? point.right * rectangle->sin + point.ahead * rectangle->cos
                : point.right * rectangle->cos - point.ahead * rectangle->sin;
}

/* Bounds the points, and returns their mean cost. */
static float enclose(rectangle_t *rectangle, const smrf_outline_t *outline, float noise_m)
{
    float places[2][SMRF_OUTLINE_POINTS], near[2], cost = 0;
    for (int axis = 0; axis < 2; axis++) {
        float least = INFINITY, most = -INFINITY;
        for (int i = 0; i < outline->count; i++) {
            places[axis][i] = along(rectangle, axis, outline->points[i]);
            least = smrf_minf(places[axis][i], least);
            most = smrf_maxf(places[axis][i], most);
        }
        rectangle->least[axis] = least;
        rectangle->most[axis] = most;
        near[axis] = least > 0 ? least : most < 0 ? most : INFINITY; /* the side that is seen */
    }
    for (int i = 0; i < outline->count; i++)
        cost += smrf_minf(smrf_minf(fabsf(places[0][i] - near[0]), fabsf(places[1][i] - near[1])),
                          3 * noise_m);
    return cost / (3 * noise_m * (float)outline->count);
}

static rectangle_t best_rectangle(const smrf_outline_t *outline, float noise_m)
{
    rectangle_t best = {0}, tried = {.cos = 1};
    float least = INFINITY;
    for (int i = 0; i < HEADINGS; i++) {
        const float turn = 2 * tried.cos * tried.sin;
        const float cost = enclose(&tried, outline, noise_m) + TURN_COST * turn;
        if (i == 0 || cost < least) {
            least = cost;
            best = tried;
        }
        tried = (rectangle_t){.cos = tried.cos * STEP_COS - tried.sin * STEP_SIN,
                              .sin = tried.sin * STEP_COS + tried.cos * STEP_SIN};
    }
    return best;
}

/* Leaves out the columns that show what lies behind or before the object, as its edges often do. */
static smrf_outline_t without_strays(const smrf_outline_t *outline, float reach_m)
{
    float depths[SMRF_OUTLINE_POINTS] = {0};
    for (int i = 0; i < outline->count; i++)
        depths[i] = outline->points[i].ahead;
    const float median = smrf_middle(depths, outline->count);
    smrf_outline_t kept = *outline;
    kept.count = 0;
    for (int i = 0; i < outline->count; i++)
        if (!(fabsf(outline->points[i].ahead - median) > reach_m))
            kept.points[kept.count++] = outline->points[i];
    return kept;
}

static bool is_vehicle(const char *name)
{
    static const char *const names[] = {"vehicle", "car", "van", "truck", "bus"};
    bool found = false;
    for (int i = 0; i < SMRF_COUNT(names); i++)
        found |= strcasecmp(name, names[i]) == 0;
    return found;
}

/* Away from the camera, or both ways where the camera looks between the two sides. */
static void extend(rectangle_t *rectangle, int axis, float size_m)
{
    float *least = &rectangle->least[axis], *most = &rectangle->most[axis];
    const float missing = smrf_maxf(size_m - (*most - *least), 0);
    const float share = *least > 0 ? 1 : *most < 0 ? 0 : 0.5f;
    *most += share * missing;
    *least -= (1 - share) * missing;
}

void smrf_footprint_fit(smrf_object_t *object, const smrf_outline_t *outline,
                        const smrf_ground_axes_t *axes, const char *class_name)
{
    float tops[SMRF_OUTLINE_POINTS] = {0}, bottom = INFINITY;
    for (int i = 0; i < outline->count; i++) {
        tops[i] = outline->tops[i];
        bottom = smrf_minf(outline->points[i].up, bottom);
    }
    smrf_middle(tops, outline->count);
    const int half = outline->count / 2;
    const float top = smrf_middle(tops + half, outline->count - half); /* the upper quartile */
    /* Feet are often hidden, so an object stands on the plane unless it is clearly off it. */
    const float floor_m = bottom < -0.3f || bottom > 1.2f || top < 0.3f ? bottom : 0;
    const float height_m = smrf_maxf(top - floor_m, THINNEST_M);

    const bool vehicle = is_vehicle(class_name);
    const float noise_m =
        ROUNDNESS_M + NOISE_PX * outline->distance_m * outline->distance_m / outline->depth_scale;
    const float width_m = outline->spacing_m * (float)outline->count;
    const smrf_outline_t kept =
        without_strays(outline, vehicle ? REACH * height_m : smrf_minf(width_m, REACH * height_m));
    rectangle_t box = best_rectangle(&kept, noise_m);
    float sides[2];
    for (int axis = 0; axis < 2; axis++) {
        box.least[axis] -= outline->spacing_m / 2;
        box.most[axis] += outline->spacing_m / 2;
        sides[axis] = box.most[axis] - box.least[axis];
    }
    int length = sides[1] > sides[0];
    const bool car = vehicle && height_m > CAR_LEAST_HEIGHT_M && sides[length] > CAR_LEAST_SIDE_M;
    if (car && sides[length] < WIDEST_M) /* either side may be the width */
        length = box.cos > box.sin;
    extend(&box, length, car ? CAR_LENGTH_M : THINNEST_M);
    const float least_width_m = height_m > LORRY_HEIGHT_M ? LORRY_WIDTH_M : CAR_WIDTH_M;
    extend(&box, !length, car ? least_width_m : THINNEST_M);

    const float middle[2] = {(box.least[0] + box.most[0]) / 2, (box.least[1] + box.most[1]) / 2};
    const smrf_vec3_t position = smrf_from_ground(
        axes, (smrf_ground_point_t){middle[0] * box.cos + middle[1] * box.sin, floor_m,
                                    middle[1] * box.cos - middle[0] * box.sin});
    for (int i = 0; i < 3; i++)
        object->position_m[i] = position.of[i];
    object->size_m[0] = box.most[length] - box.least[length];
    object->size_m[1] = box.most[!length] - box.least[!length];
    object->size_m[2] = height_m;
    const double turn = atan2((double)box.sin, (double)box.cos);
    object->heading_rad = (float)(length ? turn : turn - M_PI / 2);
}
