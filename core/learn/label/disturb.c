/* Now and then a scene loses its colour or its depth altogether, so that the net leans on no one
 * sign. */
#include "core/learn/label/disturb.h"

#include "core/base/exp_log.h"
#include "core/learn/label/camera_kernel.h"

#define GAMMA_SPREAD 0.55f /* these three are logarithms */
#define EXPOSURE_SPREAD 0.3f
#define SATURATION_SPREAD 0.65f
#define HUE_SPREAD 0.25f
#define CAST_SPREAD 10 /* of u and v, in white */
#define GREY_CHANCE 0.15f
#define FLAT_CHANCE 0.06f
#define DEPTH_NOISE 7 /* at most, in steps of a byte */
#define HORIZON_SPREAD_PX 6

static void disturb_depth(smrf_scene_t *scene, smrf_random_t *random)
{
    const bool forget = smrf_random_chance(random, FLAT_CHANCE);
    const float noise = DEPTH_NOISE * smrf_random_unit(random);
    int16_t lowest_q8[SMRF_DEPTH_CUES] = {0}, range[SMRF_DEPTH_CUES] = {0};
    for (int c = SMRF_DEPTH_KNOWN + 1; c < SMRF_DEPTH_CUES; c++) {
        const float shift = smrf_random_spread(random, c == SMRF_DEPTH_DISTANCE ? 8 : 4);
        const bool steady = c == SMRF_DEPTH_DISTANCE || c == SMRF_DEPTH_HEIGHT;
        range[c] = (int16_t)(steady ? noise / 2 : 2 * noise);
        lowest_q8[c] = (int16_t)(256 * (shift + 0.5f) - 128 * (float)range[c]);
    }
    for (int i = 0; i < scene->piece_count; i++) {
        smrf_depth_cues_t *depth = &scene->pieces[i].depth;
        if (forget || !smrf_depth_cues_known(depth)) {
            *depth = smrf_depth_cues_unknown();
            continue;
        }
        const uint64_t bits[2] = {smrf_random_next(random), smrf_random_next(random)};
        uint8_t draws[SMRF_DEPTH_CUES];
        memcpy(draws, bits, sizeof draws);
        for (int c = 0; c < SMRF_DEPTH_CUES; c++) {
            const int shift = (lowest_q8[c] + range[c] * draws[c]) >> 8;
            depth->of[c] = (uint8_t)smrf_clamp(depth->of[c] + shift, 0, SMRF_NET_TOP);
        }
    }
}

/* to is a pixel larger on every side. */
static void change_tone(smrf_map_u8_t to, smrf_map_u8_t from, smrf_random_t *random)
{
    const float gamma = smrf_exp(smrf_random_spread(random, GAMMA_SPREAD));
    uint8_t curve[256];
    for (int value = 0; value < 256; value++)
        curve[value] = (uint8_t)(255.9f * smrf_exp(gamma * smrf_log(((float)value + 0.5f) / 256)));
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

static bool disturb_luma(smrf_map_u8_t luma, smrf_context_t *context, smrf_random_t *random)
{
    const smrf_map_u8_t toned =
        smrf_arena_map_u8(&context->scratch, luma.width + 2, luma.height + 2);
    if (!toned.data)
        return false;
    change_tone(toned, luma, random);
    const float exposure = smrf_exp(smrf_random_spread(random, EXPOSURE_SPREAD) - 0.05f);
    const float across = smrf_random_spread(random, 0.3f), down = smrf_random_spread(random, 0.3f);
    smrf_luma_change_t change = {.slope = exposure * across / (float)luma.width};
    change.sharpen = smrf_random_spread(random, 0.17f) - 0.02f;
    change.noise = smrf_maxf(smrf_random_spread(random, 5), 0);
    for (int y = 0; y < luma.height; y++) {
        change.gain = exposure * (1 + down * ((float)y / (float)luma.height - 0.5f) - across / 2);
        smrf_camera_kernels(context->isa)
            ->change_luma(SMRF_ROW(luma, y), SMRF_ROW(toned, y + 1) + 1, toned.stride, luma.width,
                          change, (uint32_t)smrf_random_next(random));
    }
    return true;
}

static void disturb_chroma(const smrf_scene_t *scene, smrf_isa_t isa, smrf_random_t *random)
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
    for (int y = 0; y < scene->height; y++)
        smrf_camera_kernels(isa)->change_chroma(
            SMRF_ROW(scene->chroma[0], y), SMRF_ROW(scene->chroma[1], y),
            SMRF_ROW(scene->luma, 2 * y), scene->width, change, (uint32_t)smrf_random_next(random));
}

bool smrf_scene_disturb(smrf_scene_t *scene, smrf_context_t *context, smrf_random_t *random)
{
    if (!disturb_luma(scene->luma, context, random))
        return false;
    disturb_chroma(scene, context->isa, random);
    disturb_depth(scene, random);
    scene->horizon_y += smrf_random_spread(random, HORIZON_SPREAD_PX);
    return true;
}
