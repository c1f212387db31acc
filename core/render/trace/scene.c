#include "core/render/trace/scene.h"

#include "core/base/numbers.h"

#include <math.h>
#include <stdlib.h>

void smrf_scene_clear(smrf_scene_t *scene, float eye_height_m)
{
    scene->count = scene->instances = 0;
    scene->next = (smrf_solid_t){.axes = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};
    scene->eye_height_m = eye_height_m;
}

void smrf_scene_begin(smrf_scene_t *scene, smrf_label_id_t id)
{
    scene->next.id = (uint8_t)id;
    scene->next.instance = id < SMRF_ID_PERSON ? 0 : (uint8_t)(scene->instances++ % UINT8_MAX + 1);
}

smrf_solid_t *smrf_scene_add(smrf_scene_t *scene, const smrf_material_t *material,
                             smrf_xyz_t centre, smrf_xyz_t half, smrf_xyz_t colour)
{
    scene->count = smrf_min(scene->count + 1, SMRF_MAX_SOLIDS);
    smrf_solid_t *solid = &scene->solids[scene->count - 1];
    *solid = scene->next;
    solid->material = material;
    solid->centre = centre;
    solid->half = half;
    solid->half[3] = 1;
    solid->colour = colour;
    return solid;
}

void smrf_scene_advance(smrf_scene_t *scene, float time_s, smrf_xyz_t travelled)
{
    for (int i = 0; i < scene->count; i++) {
        smrf_solid_t *solid = &scene->solids[i];
        solid->moved = solid->velocity * time_s - travelled;
        solid->centre += solid->moved;
    }
}

/* Ties are broken, since qsort need not be stable. */
static int compare_solids(const void *first, const void *second)
{
    const smrf_solid_t *a = first, *b = second;
    float difference = (a->centre[2] - a->reach[2]) - (b->centre[2] - b->reach[2]);
    for (int axis = 0; axis < 3 && difference == 0; axis++)
        difference = a->centre[axis] - b->centre[axis];
    return (difference > 0) - (difference < 0);
}

void smrf_scene_finish(smrf_scene_t *scene)
{
    for (smrf_solid_t *solid = scene->solids; solid < scene->solids + scene->count; solid++)
        for (int k = 0; k < 3; k++)
            solid->reach[k] = fabsf(solid->axes[0][k]) * solid->half[0] +
                              fabsf(solid->axes[1][k]) * solid->half[1] +
                              fabsf(solid->axes[2][k]) * solid->half[2];
    qsort(scene->solids, (size_t)scene->count, sizeof scene->solids[0], compare_solids);
}
