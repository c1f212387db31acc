/* The rig, and what its lenses and sensors do to the light: blur, colour fringes, vignetting,
 * flare, exposure, white balance, a tone curve that clips each channel, and noise. */
#include "core/base/random.h"
#include "core/render/varied/world.h"

#define METERED_EVERY 5 /* pixels, across and down */

smrf_rig_t smrf_varied_rig(uint64_t street)
{
    const uint32_t seed = FORK((uint32_t)street);
    return (smrf_rig_t){
        .focal = DRAW(seed, 0.52f, 0.68f),
        .cx = DRAW(seed, 0.48f, 0.52f),
        .cy = DRAW(seed, 0.42f, 0.53f),
        .baseline_m = DRAW(seed, 0.25f, 0.6f),
        .height_m = DRAW(seed, 1.25f, 2),
        .pitch = SPREAD(seed, 0.025f),
        .roll = SPREAD(seed, 0.025f),
    };
}

static float tone(float light, float gamma)
{
    return smrf_exp(gamma * smrf_log(smrf_clampf(light, 1e-5f, 1)));
}

/* The gain that gives the picture this mean level, by bisection of its logarithm. */
static float meter(const smrf_xyz_t *light, int width, int height, float gamma, float level)
{
    float gain = 0;
    for (int round = 0; round < 8; round++) {
        float sum = 0, count = 0;
        for (int y = 0; y < height; y += METERED_EVERY)
            for (int x = 0; x < width; x += METERED_EVERY, count++)
                sum += tone(light[y * width + x][1] * smrf_exp(gain), gamma);
        gain += (sum < level * count ? 2.0f : -2.0f) / (float)(1 << round);
    }
    return smrf_exp(gain);
}

void smrf_varied_expose(smrf_image_t image, float *exposure, const smrf_xyz_t *light,
                        uint64_t street, int view)
{
    const uint32_t seed = FORK(FORK((uint32_t)street)), own = seed + (uint32_t)view;
    const int width = image.width, height = image.height;
    const float gamma = DRAW(seed, 0.45f, 1.05f), blur = DRAW(seed, -0.03f, 0.13f),
                fringe = SPREAD(seed, 0.25f);
    const float vignette = DRAW(seed, 0, 0.35f), saturation = DRAW(seed, 0.65f, 1.25f);
    const float flare = SCALE(seed, 0.001f, 0.02f), black = DRAW(seed, -0.03f, 0.03f),
                noise = SCALE(seed, 0.4f, 2.2f);
    if (view == 0)
        *exposure =
            meter(light, width, height, gamma,
                  CHANCE(seed, 0.05f) ? SCALE(seed, 0.05f, 0.25f) : DRAW(seed, 0.24f, 0.55f));
    const smrf_xyz_t gain =
        TINT(own, TINT(seed, GREY(*exposure), 0.08f), 0.02f) * DRAW(own, 0.95f, 1.05f);
    smrf_random_t random = {own};
    for (int y = 0; y < height; y++) {
        const smrf_xyz_t *row = light + y * width;
        const smrf_xyz_t *above = row - (y > 0 ? width : 0),
                         *below = row + (y + 1 < height ? width : 0);
        for (int x = 0; x < width; x++) {
            const smrf_xyz_t left = row[smrf_max(x - 1, 0)],
                             right = row[smrf_min(x + 1, width - 1)];
            const float out = 2 * (float)x / (float)width - 1;
            smrf_xyz_t colour =
                row[x] * (1 - 4 * blur) + (left + right + above[x] + below[x]) * blur;
            colour += (right - left) * SMRF_XYZ(1, 0, -1) * (fringe * out / 2);
            colour = smrf_xyz_mix(GREY(smrf_xyz_dot(colour, SMRF_XYZ(0.3f, 0.6f, 0.1f))), colour,
                                  saturation);
            colour = colour * gain * (1 - vignette * out * out) + flare;
            for (int k = 0; k < 3; k++) {
                const float level = 255 * (black + (1 - black) * tone(colour[k], gamma));
                SMRF_ROW(image, y)
                [3 * x + k] = (uint8_t)smrf_clampf(
                    level + (level < 254 ? noise * smrf_random_normal(&random) : 1), 0, 255);
            }
        }
    }
}
