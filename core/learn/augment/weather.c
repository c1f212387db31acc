#include "core/learn/augment/weather.h"

#include <math.h>

#define KNOTS 16            /* each way, of the smooth noise, which then repeats */
#define HAZE_REACH_PX 25.0f /* from the horizon, where haze is half as thick */
#define MOST_HAZE 0.5f
#define MOST_PARTICLES 0.01f /* for each pixel */

typedef struct {
    float knots[KNOTS][KNOTS];
    float step[2]; /* knots a pixel */
} noise_t;

static noise_t make_noise(smrf_random_t *random, float width_px, float height_px)
{
    noise_t noise = {.step = {1 / width_px, 1 / height_px}};
    for (int i = 0; i < KNOTS * KNOTS; i++)
        noise.knots[i / KNOTS][i % KNOTS] = smrf_random_unit(random);
    return noise;
}

/* From 0 to 1. */
static float noise_at(const noise_t *noise, int x, int y)
{
    const float u = (float)x * noise->step[0], v = (float)y * noise->step[1];
    const int i = (int)u, j = (int)v;
    const float *upper = noise->knots[j % KNOTS], *lower = noise->knots[(j + 1) % KNOTS];
    const float a = u - (float)i, b = v - (float)j;
    return (1 - b) * ((1 - a) * upper[i % KNOTS] + a * upper[(i + 1) % KNOTS]) +
           b * ((1 - a) * lower[i % KNOTS] + a * lower[(i + 1) % KNOTS]);
}

static void blend(uint8_t *value, int towards, float share)
{
    *value = (uint8_t)((float)*value + share * (float)(towards - *value) + 0.5f);
}

/* Moves a pixel towards a grey of this luma. */
static void veil(const smrf_scene_t *scene, int x, int y, int luma, float share)
{
    for (int k = 0; k < 2; k++) {
        blend(&SMRF_ROW(scene->chroma[k], y)[x], scene->levels.grey[k], share);
        for (int i = 2 * x; i < 2 * x + 2; i++)
            blend(&SMRF_ROW(scene->luma, 2 * y + k)[i], luma, share);
    }
}

/* Covers the ground where the noise is over a threshold, by up to a share, and then hazes all. */
static void cover(const smrf_scene_t *scene, smrf_random_t *random, const noise_t *noise,
                  int bare_luma, float most_bare, float most_covered)
{
    const float haze = MOST_HAZE * smrf_random_unit(random),
                threshold = 0.7f * smrf_random_unit(random);
    const int white = scene->levels.white, haze_luma = (3 * white + scene->levels.black) / 4;
    for (int y = 0; y < scene->height; y++) {
        const float below = (float)y - scene->horizon_y, ground = smrf_clampf(below / 8, 0, 1);
        for (int x = 0; x < scene->width; x++) {
            if (ground > 0) {
                veil(scene, x, y, bare_luma, ground * most_bare);
                veil(scene, x, y, white,
                     ground * most_covered *
                         smrf_clampf(5 * (noise_at(noise, x, y) - threshold), 0, 1));
            }
            veil(scene, x, y, haze_luma, haze * HAZE_REACH_PX / (HAZE_REACH_PX + fabsf(below)));
        }
    }
}

/* Short bright strokes, of up to this many lumas. */
static void scatter(const smrf_scene_t *scene, smrf_random_t *random, int longest, float strength)
{
    const smrf_map_u8_t luma = scene->luma;
    const float slant = smrf_random_spread(random, 0.4f);
    const int count =
        (int)(smrf_random_unit(random) * MOST_PARTICLES * (float)(scene->width * scene->height));
    for (int i = 0; i < count; i++) {
        const int left = smrf_random_below(random, luma.width),
                  top = smrf_random_below(random, luma.height);
        const int bottom = smrf_min(top + 1 + smrf_random_below(random, longest), luma.height);
        for (int y = top; y < bottom; y++)
            blend(
                &SMRF_ROW(luma,
                          y)[smrf_clamp(left + (int)(slant * (float)(y - top)), 0, luma.width - 1)],
                scene->levels.white, strength);
    }
}

void smrf_scene_rain(const smrf_scene_t *scene, smrf_random_t *random)
{
    const noise_t reflections = make_noise(random, 5 + 12 * smrf_random_unit(random), 40);
    const float darkening = 0.5f * smrf_random_unit(random);
    cover(scene, random, &reflections, scene->levels.black, darkening,
          0.35f * smrf_random_unit(random));
    scatter(scene, random, 14, 0.3f);
}

void smrf_scene_snow(const smrf_scene_t *scene, smrf_random_t *random)
{
    const noise_t drifts = make_noise(random, 12 + 30 * smrf_random_unit(random), 8);
    cover(scene, random, &drifts, 0, 0, 0.5f + 0.35f * smrf_random_unit(random));
    scatter(scene, random, 3, 0.8f);
}
