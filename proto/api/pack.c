#include "proto/api/pack.h"

#define FORMAT 1

void smrf_pack_write_head(smrf_buffer_t *out, json_t *head, const smrf_parts_t *parts)
{
    json_t *list = json_array();
    for (int i = 0; parts && i < parts->count; i++) {
        const smrf_part_t *part = &parts->items[i];
        json_t *entry = json_pack("[soI]", part->name, smrf_json_text(part->filename),
                                  (json_int_t)part->bytes.size);
        out->failed |= json_array_append_new(list, entry) != 0;
    }
    out->failed |= json_object_set_new(head, "format", json_integer(FORMAT)) != 0;
    out->failed |= json_object_set_new(head, "parts", list) != 0;
    smrf_json_write(out, head);
    smrf_buffer_puts(out, "\n");
}

void smrf_pack_write(smrf_buffer_t *out, json_t *head, const smrf_parts_t *parts)
{
    smrf_pack_write_head(out, head, parts);
    for (int i = 0; parts && i < parts->count; i++)
        smrf_buffer_append(out, parts->items[i].bytes.data, parts->items[i].bytes.size);
}

static smrf_status_t fail_damaged(smrf_error_t *error)
{
    return smrf_fail(error, SMRF_INTERNAL, "job_damaged", "the job's data is damaged or cut short");
}

smrf_status_t smrf_pack_parse(smrf_pack_t *pack, smrf_error_t *error, smrf_bytes_t bytes)
{
    if (smrf_json_parse(&pack->head, error, "the head", smrf_bytes_split(&bytes, '\n')) != SMRF_OK)
        return error->status == SMRF_NO_MEMORY ? error->status : fail_damaged(error);
    json_int_t format = json_integer_value(json_object_get(pack->head, "format"));
    if (format > FORMAT)
        return smrf_fail(error, SMRF_INTERNAL, "newer_format",
                         "the job's data has format %lld, and this program reads up to %d: upgrade",
                         format, FORMAT);
    const json_t *list = json_object_get(pack->head, "parts");
    if (format < 1 || !json_is_array(list))
        return fail_damaged(error);

    for (size_t i = 0; i < json_array_size(list); i++) {
        const char *name, *filename;
        json_int_t size;
        if (json_unpack(json_array_get(list, i), "[ssI]", &name, &filename, &size) != 0 ||
            size < 0 || (size_t)size > bytes.size)
            return fail_damaged(error);
        const smrf_bytes_t part = {bytes.data, (size_t)size};
        if (smrf_parts_add(&pack->parts, error, name, filename, part) != SMRF_OK)
            return fail_damaged(error);
        bytes = smrf_bytes_after(bytes, part.size);
    }
    return bytes.size ? fail_damaged(error) : SMRF_OK;
}

void smrf_pack_release(smrf_pack_t *pack)
{
    json_decref(pack->head);
    smrf_parts_release(&pack->parts);
    *pack = (smrf_pack_t){0};
}

const char *smrf_pack_text(const smrf_pack_t *pack, const char *name)
{
    const char *text = json_string_value(json_object_get(pack->head, name));
    return text ? text : "";
}
