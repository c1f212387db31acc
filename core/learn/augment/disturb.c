/* Now and then a scene loses its colour or its depth altogether, so that the net leans on no one
 * sign. */
#include "core/learn/augment/disturb.h"

#include "core/base/exp_log.h"
#include "core/label/net/net.h"
#include "core/label/surface/depth_cues.h"
#include "core/learn/augment/augment_kernel.h"
#include "core/learn/augment/weather.h"

#define GAMMA_SPREAD 0.5f /* these three are logarithms */
#define EXPOSURE_SPREAD 0.3f
#define SATURATION_SPREAD 0.55f
#define HUE_SPREAD 0.2f
#define CAST_SPREAD 4 /* of u and v, in white, that is left once the grey is taken off */
#define GREY_CHANCE 0.12f
#define WEATHER_CHANCE 0.06f /* each, of rain and of snow */
#define FLAT_CHANCE 0.2f
#define DEPTH_NOISE 7 /* at most, in steps of a byte */
#define HORIZON_SPREAD_PX 6
#define UNCALIBRATED_CHANCE 0.15f /* and then the horizon is this many times less sure: */
#define UNCALIBRATED_SPREAD 5
#define DROPPED_FEATURES 0.15f
#define FEATURE_SHIFT 6 /* at most, in steps of a byte */

bool smrf_depth_disturb(smrf_nn_tensor_t *tensor, smrf_arena_t *arena, smrf_random_t *random,
                        const smrf_scene_t *scene)
{
    const bool forget = !tensor->bytes || smrf_random_chance(random, FLAT_CHANCE);
    if (!tensor->bytes)
        *tensor = smrf_net_tensor(arena, scene->width / SMRF_NET_BLOCK,
                                  scene->height / SMRF_NET_BLOCK, SMRF_DEPTH_CUES);
    const float noise = DEPTH_NOISE * smrf_random_unit(random);
    int16_t lowest_q8[SMRF_DEPTH_CUES] = {0}, range[SMRF_DEPTH_CUES] = {0};
    for (int c = SMRF_DEPTH_KNOWN + 1; c < SMRF_DEPTH_CUES; c++) {
        const float shift = smrf_random_spread(random, c == SMRF_DEPTH_DISTANCE ? 8 : 4);
        const bool steady = c == SMRF_DEPTH_DISTANCE || c == SMRF_DEPTH_HEIGHT;
        range[c] = (int16_t)(steady ? noise / 2 : 2 * noise);
        lowest_q8[c] = (int16_t)(256 * (shift + 0.5f) - 128 * (float)range[c]);
    }
    for (int i = 0; tensor->bytes && i < tensor->width * tensor->height; i++) {
        smrf_depth_cues_t *depth = (smrf_depth_cues_t *)tensor->bytes + i;
        if (forget) {
            *depth = smrf_depth_cues_unknown();
            continue;
        }
        const uint64_t bits[2] = {smrf_random_next(random), smrf_random_next(random)};
        uint8_t draws[SMRF_DEPTH_CUES];
        memcpy(draws, bits, sizeof draws);
        for (int c = 0; c < SMRF_DEPTH_CUES; c++) {
            const int shift = (lowest_q8[c] + range[c] * draws[c]) >> 8;
            depth->of[c] = (uint8_t)smrf_clamp(depth->of[c] + shift, 0, SMRF_NN_TOP);
        }
    }
    return tensor->bytes != NULL;
}

void smrf_features_disturb(const smrf_nn_tensor_t *features, smrf_random_t *random)
{
    int16_t gains_q6[SMRF_NN_MAX_CHANNELS] = {0}, shifts[SMRF_NN_MAX_CHANNELS] = {0};
    const float dropped = 2 * DROPPED_FEATURES * smrf_random_unit(random), shift = FEATURE_SHIFT;
    for (int c = 0; c < features->channels; c++) {
        gains_q6[c] = (int16_t)(smrf_random_chance(random, dropped) ? 0 : 64 / (1 - dropped));
        shifts[c] = (int16_t)(SMRF_NN_ZERO + 0.5f + smrf_random_spread(random, shift));
    }
    uint8_t *pixel = features->bytes;
    for (int i = 0; i < features->width * features->height; i++, pixel += features->channels) {
        for (int first = 0; first < features->channels; first += SMRF_NN_LANES) {
            for (int k = 0; k < SMRF_NN_LANES; k++) {
                const int16_t scaled =
                    (int16_t)((pixel[first + k] - SMRF_NN_ZERO) * gains_q6[first + k]);
                pixel[first + k] =
                    (uint8_t)smrf_clamp((int16_t)(scaled / 64 + shifts[first + k]), 0, SMRF_NN_TOP);
            }
        }
    }
}

/* to is a pixel larger on every side. */
static void change_tone(smrf_map_u8_t to, smrf_map_u8_t from, smrf_levels_t *levels,
                        smrf_random_t *random)
{
    const float gamma = smrf_exp(smrf_random_spread(random, GAMMA_SPREAD));
    uint8_t curve[256];
    for (int value = 0; value < 256; value++)
        curve[value] = (uint8_t)(255.9f * smrf_exp(gamma * smrf_log(((float)value + 0.5f) / 256)));
    levels->black = curve[levels->black];
    levels->white = curve[levels->white];
    for (int y = 0; y < to.height; y++) {
        const uint8_t *source = SMRF_ROW(from, smrf_clamp(y - 1, 0, from.height - 1));
        uint8_t *row = SMRF_ROW(to, y);
#pragma GCC unroll 4
        for (int x = 0; x < from.width; x++)
            row[x + 1] = curve[source[x]];
        row[0] = row[1];
        row[from.width + 1] = row[from.width];
    }
}

static bool disturb_luma(smrf_scene_t *scene, smrf_context_t *context, smrf_random_t *random)
{
    const smrf_map_u8_t luma = scene->luma;
    const smrf_map_u8_t toned =
        smrf_arena_map_u8(&context->scratch, luma.width + 2, luma.height + 2);
    if (!toned.data)
        return false;
    change_tone(toned, luma, &scene->levels, random);
    const float exposure = smrf_exp(smrf_random_spread(random, EXPOSURE_SPREAD) - 0.05f);
    /* The frame's levels follow its exposure, but another frame's content would set them otherwise.
     */
    const float stretch = exposure * smrf_exp(smrf_random_spread(random, EXPOSURE_SPREAD / 2));
    scene->levels.black = smrf_min((int)(exposure * (float)scene->levels.black), 255);
    scene->levels.white = smrf_min((int)(stretch * (float)scene->levels.white), 255);
    const float across = smrf_random_spread(random, 0.3f), down = smrf_random_spread(random, 0.3f);
    smrf_luma_change_t change = {.slope = exposure * across / (float)luma.width};
    change.sharpen = smrf_random_spread(random, 0.17f) - 0.02f;
    change.noise = smrf_maxf(smrf_random_spread(random, 5), 0);
    for (int y = 0; y < luma.height; y++) {
        change.gain = exposure * (1 + down * ((float)y / (float)luma.height - 0.5f) - across / 2);
        smrf_augment_kernels(context->isa)
            ->change_luma(SMRF_ROW(luma, y), SMRF_ROW(toned, y + 1) + 1, toned.stride, luma.width,
                          change, (uint32_t)smrf_random_next(random));
    }
    return true;
}

static void disturb_chroma(smrf_scene_t *scene, smrf_isa_t isa, smrf_random_t *random)
{
    smrf_chroma_change_t change = {0};
    if (!smrf_random_chance(random, GREY_CHANCE)) {
        const float saturation = smrf_exp(smrf_random_spread(random, SATURATION_SPREAD) - 0.15f);
        change.noise = 1.5f * smrf_random_unit(random);
        for (int k = 0; k < 2; k++) {
            for (int j = 0; j < 2; j++)
                change.mix[k][j] =
                    saturation * ((float)(j == k) + smrf_random_spread(random, HUE_SPREAD));
            change.cast[k] = CAST_SPREAD * smrf_random_normal(random) / 255;
        }
    }
    int *grey = scene->levels.grey;
    const float u = (float)(grey[0] - 128), v = (float)(grey[1] - 128);
    for (int k = 0; k < 2; k++)
        grey[k] = (int)(128.5f + change.mix[k][0] * u + change.mix[k][1] * v);
    for (int y = 0; y < scene->height; y++)
        smrf_augment_kernels(isa)->change_chroma(
            SMRF_ROW(scene->chroma[0], y), SMRF_ROW(scene->chroma[1], y),
            SMRF_ROW(scene->luma, 2 * y), scene->width, change, (uint32_t)smrf_random_next(random));
}

bool smrf_scene_disturb(smrf_scene_t *scene, smrf_context_t *context, smrf_random_t *random)
{
    const float weather = smrf_random_unit(random);
    if (weather < 2 * WEATHER_CHANCE)
        (weather < WEATHER_CHANCE ? smrf_scene_rain : smrf_scene_snow)(scene, random);
    if (!disturb_luma(scene, context, random))
        return false;
    disturb_chroma(scene, context->isa, random);
    const bool uncalibrated = smrf_random_chance(random, UNCALIBRATED_CHANCE);
    scene->horizon_y +=
        smrf_random_spread(random, HORIZON_SPREAD_PX * (uncalibrated ? UNCALIBRATED_SPREAD : 1));
    return true;
}
