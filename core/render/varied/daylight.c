/* The sun and the sky, what they light, and what glossy things mirror. */
#include "core/render/varied/world.h"

void smrf_choose_daylight(smrf_world_t *world, bool sunless, uint32_t seed)
{
    const float elevation = DRAW(seed, 0.3f, 1.05f), bearing = SPREAD(seed, HALF_TURN);
    const bool overcast = sunless || CHANCE(seed, 0.2f);
    const float sky = overcast ? 0.5f : SCALE(seed, 0.09f, 0.3f),
                blue = overcast ? DRAW(seed, 0, 0.3f) : DRAW(seed, 0.3f, 1);
    const float bright = overcast ? DRAW(seed, 0.5f, 1.2f) : SCALE(seed, 0.38f, 1.2f);
    const float pale = overcast ? DRAW(seed, 0.8f, 1) : DRAW(seed, 0, 1) * DRAW(seed, 0, 1);
    world->scene->sun =
        SMRF_XYZ(cosf(elevation) * sinf(bearing), sinf(elevation), cosf(elevation) * cosf(bearing));
    world->daylight = (smrf_daylight_t){
        .sun = smrf_xyz_mix(GREY(1), SMRF_XYZ(1.1f, 0.95f, 0.75f), DRAW(seed, 0.1f, 1)) *
               (overcast ? DRAW(seed, 0, 0.15f) : 1.3f),
        .sky = smrf_xyz_mix(GREY(1), SMRF_XYZ(0.72f, 0.97f, 1.35f), blue) * sky,
        .zenith = smrf_xyz_mix(SMRF_XYZ(0.2f, 0.47f, 1), GREY(0.95f), pale) * bright,
        .horizon = smrf_xyz_mix(SMRF_XYZ(0.72f, 0.93f, 1.15f), GREY(1.05f), pale) * bright,
        .clouds = DRAW(seed, -1.6f, 0.5f),
        .glare = overcast ? 0 : SCALE(seed, 0.3f, 4),
        .haze_m = SCALE(seed, 1500, 15000),
        .seed = FORK(seed),
    };
    if (sunless) /* lamps light it, which may be sodium's */
        world->daylight.sky *=
            smrf_xyz_mix(GREY(0.3f), SMRF_XYZ(0.45f, 0.22f, 0.07f), DRAW(seed, 0, 1));
}

static float to_the_8th(float value)
{
    const float square = smrf_maxf(value, 0) * value;
    return square * square * square * square;
}

static smrf_xyz_t clear_sky(const smrf_world_t *world, smrf_xyz_t unit)
{
    const smrf_daylight_t *day = &world->daylight;
    const float rise = smrf_maxf(unit[1], 0),
                sunward = 0.5f + 0.5f * smrf_xyz_dot(unit, world->scene->sun);
    return smrf_xyz_mix(day->horizon, day->zenith, rise / (rise + 0.13f)) +
           day->horizon[1] * day->glare * to_the_8th(sunward);
}

static smrf_xyz_t sky(const smrf_world_t *world, smrf_xyz_t unit)
{
    const smrf_daylight_t *day = &world->daylight;
    const smrf_xyz_t ceiling =
        unit * (DRAW(day->seed, 1, 3) / (smrf_maxf(unit[1], 0) + 0.12f)) + (float)(day->seed & 255);
    const float detail = smrf_noise(ceiling * 2.7f) + 0.5f * smrf_noise(ceiling * 7);
    const float cloud = smrf_noise(ceiling) + 0.35f * detail + day->clouds;
    const smrf_xyz_t white =
        GREY(day->horizon[2]) * (1.15f - 0.35f * smrf_clampf(cloud, 0, 1) + 0.08f * detail);
    return smrf_xyz_mix(clear_sky(world, unit), white,
                        smrf_clampf(cloud * DRAW(day->seed, 0.7f, 3), 0, 1));
}

/* No ray is traced for it: the sky over a ragged skyline of light and dark, and then the road. */
static smrf_xyz_t surroundings(const smrf_world_t *world, smrf_xyz_t point, smrf_xyz_t unit)
{
    const smrf_daylight_t *day = &world->daylight;
    const smrf_xyz_t at = unit * 4.5f + point * 0.3f;
    const float coarse = smrf_noise(at), fine = smrf_noise(at * 3.7f);
    const float above =
        unit[1] - DRAW(day->seed, 0.05f, 0.5f) * (1 + coarse + DRAW(day->seed, 0.2f, 1) * fine);
    const smrf_xyz_t lit = day->sky + day->sun * smrf_clampf(2 * fine + coarse, 0, 0.7f);
    const smrf_xyz_t low =
        unit[1] < 0 ? lit * 0.2f
                    : lit * smrf_xyz_mix(world->leaves, GREY(0.5f), smrf_clampf(-3 * coarse, 0, 1));
    return smrf_xyz_mix(low, clear_sky(world, unit), smrf_clampf(15 * above, 0, 1));
}

smrf_xyz_t smrf_varied_shade(const smrf_world_t *world, const smrf_tracer_t *sun,
                             const smrf_hit_t *hit, const smrf_spot_t *spot, smrf_xyz_t direction)
{
    const smrf_daylight_t *day = &world->daylight;
    const smrf_xyz_t ray = smrf_xyz_unit(direction), to_sun = world->scene->sun;
    if (!hit->solid)
        return sky(world, ray);
    const smrf_xyz_t normal = spot->facing;
    float sunlit = 0;
    const float slant = smrf_xyz_dot(normal, to_sun);
    if (slant > 0)
        sunlit = smrf_maxf(1 - smrf_trace(sun, hit->point + hit->normal * 0.03f, to_sun).cover, 0);
    /* Sides get less of the sky, and some of what the ground throws back. */
    const smrf_xyz_t ambient =
        day->sky * (0.65f + 0.35f * normal[1]) + day->sun * (0.035f * (1 - normal[1]));
    const float openness = spot->openness * smrf_shelter_openness(world, hit->point);
    smrf_xyz_t colour =
        spot->albedo * (ambient * openness + day->sun * (sunlit * smrf_maxf(slant, 0)) +
                        spot->glow * (day->sun + day->sky));
    const float facing = -smrf_xyz_dot(ray, normal);
    const smrf_xyz_t mirrored = ray + normal * (2 * facing);
    const float highlight = to_the_8th(smrf_xyz_dot(mirrored, to_sun)) * sunlit;
    if (spot->gloss > 0) {
        const float grazing = 1 - smrf_clampf(facing, 0, 1),
                    fresnel = 0.5f * grazing * grazing * grazing * grazing;
        colour += (surroundings(world, hit->point, mirrored) +
                   day->sun * (30 * to_the_8th(to_the_8th(highlight)) + highlight)) *
                  (spot->gloss * (1 + 6 * fresnel));
    } else if (spot->id <= SMRF_ID_PARKING &&
               spot->id >= SMRF_ID_ROAD) { /* asphalt shines against the light */
        colour += spot->albedo * day->sun * (highlight * day->glare);
    }
    return smrf_xyz_mix(colour, day->horizon * 0.8f, hit->distance / (hit->distance + day->haze_m));
}
