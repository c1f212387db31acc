#include "proto/api/views.h"

#include "proto/image/pair.h"

#include <string.h>

bool smrf_part_is_view(const smrf_part_t *part)
{
    return strcmp(part->name, "left") == 0 || strcmp(part->name, "right") == 0 ||
           strcmp(part->name, "pair") == 0;
}

static smrf_image_file_t find_file(const smrf_request_t *request, const char *name)
{
    const smrf_part_t *part = smrf_parts_find(request->parts, name, 0);
    return part ? (smrf_image_file_t){name, part->bytes} : (smrf_image_file_t){0};
}

smrf_status_t smrf_request_decode_views(smrf_image_t views[2], smrf_error_t *error,
                                        smrf_arena_t *arena, const smrf_request_t *request)
{
    static const char *const sides[] = {"left", "right"};
    smrf_arena_t *const arenas[2] = {arena, arena};
    const smrf_image_file_t pair = find_file(request, "pair");
    const smrf_image_file_t files[2] = {find_file(request, sides[0]), find_file(request, sides[1])};
    smrf_status_t status = pair.name ? smrf_pair_decode(views, error, arenas, NULL, pair)
                                     : smrf_image_decode_pair(views, error, arenas, NULL, files);
    for (int side = 0; side < 2 && status == SMRF_OK; side++)
        status = smrf_demosaic(&views[side], error, arena, request->options.bayer, sides[side]);
    return status;
}
