/* Objects and free space as JSON members, and objects as KITTI's label file. */
#include "core/base/numbers.h"
#include "core/model/model.h"
#include "proto/artifacts/encoders.h"
#include "proto/bytes/decimal.h"
#include "proto/bytes/json.h"

#include <math.h>
#include <string.h>
#include <strings.h>

#define TALLEST_CAR_M 2.6f

static void write_three(smrf_buffer_t *out, const char *before, const float values[3], int places)
{
    for (int i = 0; i < 3; i++)
        smrf_decimal_write(out, i ? "," : before, values[i], places);
    smrf_buffer_puts(out, "]");
}

static void write_track(smrf_buffer_t *out, const smrf_object_t *object)
{
    const float *v = object->velocity_mps;
    smrf_buffer_printf(out, ",\"track\":%d", object->track);
    if (!(object->speed_error_mps > 0)) {
        smrf_buffer_puts(out, ",\"speed_mps\":null,\"speed_error_mps\":null,\"velocity_mps\":null");
        return;
    }
    smrf_decimal_write(out, ",\"speed_mps\":", sqrtf(v[0] * v[0] + v[1] * v[1] + v[2] * v[2]), 2);
    smrf_decimal_write(out, ",\"speed_error_mps\":", object->speed_error_mps, 2);
    write_three(out, ",\"velocity_mps\":[", v, 2);
}

static void write_object(smrf_buffer_t *out, const smrf_object_t *object, const smrf_model_t *model)
{
    const int *box = object->box;
    smrf_buffer_printf(out, "{\"id\":%d,\"class\":", object->id);
    smrf_json_write(out, smrf_json_text(model->class_names[object->label]));
    smrf_decimal_write(out, ",\"belief\":", object->belief, 3);
    smrf_buffer_printf(out, ",\"box\":[%d,%d,%d,%d],\"pixels\":%d", box[0], box[1], box[2], box[3],
                       object->pixels);
    if (object->track)
        write_track(out, object);
    if (!(object->distance_m > 0)) {
        smrf_buffer_puts(
            out, ",\"distance_m\":null,\"position_m\":null,\"size_m\":null,\"heading_rad\":null}");
        return;
    }
    smrf_decimal_write(out, ",\"distance_m\":", object->distance_m, 3);
    write_three(out, ",\"position_m\":[", object->position_m, 2);
    write_three(out, ",\"size_m\":[", object->size_m, 2);
    smrf_decimal_write(out, ",\"heading_rad\":", object->heading_rad, 3);
    smrf_buffer_puts(out, "}");
}

void smrf_write_objects(smrf_buffer_t *out, const smrf_answer_t *answer)
{
    smrf_buffer_puts(out, ",\"objects\":[");
    for (int i = 0; i < answer->result.object_count; i++) {
        smrf_buffer_puts(out, i ? "," : "");
        write_object(out, &answer->result.objects[i], answer->model);
    }
    smrf_buffer_puts(out, "]");
}

void smrf_write_free_space(const smrf_encoding_t *encoding)
{
    smrf_buffer_t *out = encoding->out;
    const smrf_ground_plane_t *ground = &encoding->result->ground;
    const smrf_free_space_t *space = &encoding->result->free_space;
    write_three(out, ",\"free_space\":{\"ground\":{\"normal\":[", ground->normal, 5);
    smrf_decimal_write(out, ",\"height_m\":", ground->height_m, 3);
    smrf_buffer_printf(out, ",\"measured\":%s}", ground->measured ? "true" : "false");
    smrf_decimal_write(out, ",\"reach_m\":", space->reach_m, 2);
    smrf_buffer_puts(out, ",\"directions\":[");
    for (int i = 0; i < space->direction_count; i++) {
        const smrf_direction_t *direction = &space->directions[i];
        smrf_decimal_write(
            out, i ? ",{\"bearing_deg\":" : "{\"bearing_deg\":", direction->bearing_deg, 2);
        if (direction->obstacle_m > 0)
            smrf_decimal_write(out, ",\"obstacle_m\":", direction->obstacle_m, 2);
        else
            smrf_buffer_puts(out, ",\"obstacle_m\":null");
        smrf_decimal_write(out, ",\"free_m\":", direction->free_m, 2);
        smrf_buffer_puts(out, "}");
    }
    smrf_decimal_write(out, "],\"cell_m\":", space->cell_m, 3);
    smrf_write_map(encoding, "grid", "", smrf_rows_of_u8(&space->grid));
    smrf_buffer_puts(out, "}");
}

smrf_status_t smrf_encode_objects(const smrf_encoding_t *encoding)
{
    smrf_buffer_puts(encoding->out, "{");
    smrf_write_geometry(encoding->out, encoding->result);
    smrf_write_objects(encoding->out, encoding->answer);
    smrf_buffer_puts(encoding->out, "}\n");
    return SMRF_OK;
}

smrf_status_t smrf_encode_free_space(const smrf_encoding_t *encoding)
{
    smrf_buffer_puts(encoding->out, "{");
    smrf_write_geometry(encoding->out, encoding->result);
    smrf_write_free_space(encoding);
    smrf_buffer_puts(encoding->out, "}\n");
    return SMRF_OK;
}

smrf_status_t smrf_encode_instances(const smrf_encoding_t *encoding)
{
    return smrf_encode_png(encoding, smrf_rows_of_u16(&encoding->result->instances));
}

smrf_status_t smrf_encode_occupancy(const smrf_encoding_t *encoding)
{
    return smrf_encode_png(encoding, smrf_rows_of_u8(&encoding->result->free_space.grid));
}

/* KITTI's own type where it has one, else the class's name as one word. */
static void write_kitti_type(smrf_buffer_t *out, const char *name, const smrf_object_t *object)
{
    static const char *const types[][2] = {
        {"car", "Car"},           {"van", "Van"},
        {"truck", "Truck"},       {"train", "Tram"},
        {"tram", "Tram"},         {"people", "Pedestrian"},
        {"person", "Pedestrian"}, {"pedestrian", "Pedestrian"},
        {"rider", "Cyclist"},     {"cyclist", "Cyclist"},
    };
    if (strcasecmp(name, "vehicle") == 0)
        name = object->size_m[2] > TALLEST_CAR_M ? "truck" : "car";
    for (int i = 0; i < SMRF_COUNT(types); i++)
        name = strcasecmp(name, types[i][0]) == 0 ? types[i][1] : name;
    for (; *name; name++)
        smrf_buffer_append(out, *name == ' ' ? "_" : name, 1);
}

/* The format of results in KITTI's object development kit, in which truncation and occlusion are
 * -1. Its rotation_y is 0 for an object that faces right, and -pi/2 for one that faces away. */
smrf_status_t smrf_encode_kitti(const smrf_encoding_t *encoding)
{
    smrf_buffer_t *out = encoding->out;
    smrf_buffer_puts(out, "");
    for (int i = 0; i < encoding->result->object_count; i++) {
        const smrf_object_t *object = &encoding->result->objects[i];
        if (!(object->distance_m > 0))
            continue;
        const float *at = object->position_m;
        const double rotation_y = remainder(object->heading_rad - M_PI / 2, 2 * M_PI);
        write_kitti_type(out, encoding->answer->model->class_names[object->label], object);
        smrf_decimal_write(out, " -1 -1 ", remainder(rotation_y - atan2f(at[0], at[2]), 2 * M_PI),
                           2);
        for (int k = 0; k < 4; k++)
            smrf_decimal_write(out, " ", object->box[k], 0);
        for (int k = 2; k >= 0; k--)
            smrf_decimal_write(out, " ", object->size_m[k], 2);
        for (int k = 0; k < 3; k++)
            smrf_decimal_write(out, " ", at[k], 2);
        smrf_decimal_write(out, " ", rotation_y, 2);
        smrf_decimal_write(out, " ", object->belief, 3);
        smrf_buffer_puts(out, "\n");
    }
    return SMRF_OK;
}
