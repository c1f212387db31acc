/* An MPO is JPEGs one after another. The first has an APP2 segment named MPF, whose index gives
 * each one's type, size and offset (CIPA DC-007). Ordinary cameras and phones use the same index
 * for previews and gain maps, which are no views. */
#include "proto/image/pair.h"

#include "proto/image/exif.h"
#include "proto/image/raster.h"

#define APP2 0xe2
#define TAG_IMAGE_COUNT 0xb001
#define TAG_ENTRIES 0xb002
#define TAG_VIEWPOINT 0xb101 /* counts the views from the left */
#define ENTRY_BYTES 16       /* attributes, size, offset and two links */
#define MAX_IMAGES 16
#define TYPE_BITS 0xffffff
#define TYPE_STEREO 0x020002
#define TYPE_UNDEFINED 0 /* what Pillow writes */

static smrf_bytes_t find_mpf(smrf_bytes_t jpeg)
{
    return smrf_jpeg_find_segment(jpeg, APP2, "MPF");
}

/* An image's own attributes are its first directory, or the one after the index. */
static size_t viewpoint_of(smrf_bytes_t jpeg)
{
    const smrf_bytes_t mpf = find_mpf(jpeg);
    size_t directory = smrf_exif_first_directory(mpf);
    if (smrf_exif_value(mpf, directory, TAG_IMAGE_COUNT, 4))
        directory = smrf_exif_number(
            mpf, directory + 2 + SMRF_EXIF_ENTRY_BYTES * smrf_exif_number(mpf, directory, 2), 4);
    return directory ? smrf_exif_value(mpf, directory, TAG_VIEWPOINT, 4) : 0;
}

static bool are_alike(smrf_image_file_t a, smrf_image_file_t b)
{
    smrf_image_header_t first, second;
    smrf_error_t ignored;
    return smrf_image_probe(&first, &ignored, a) == SMRF_OK &&
           smrf_image_probe(&second, &ignored, b) == SMRF_OK && first.width == second.width &&
           first.height == second.height && first.decode_bytes == second.decode_bytes;
}

smrf_status_t smrf_pair_split(smrf_image_file_t views[2], smrf_error_t *error,
                              smrf_image_file_t file)
{
    views[0] = file;
    views[1] = (smrf_image_file_t){0};
    const smrf_bytes_t mpf = find_mpf(file.bytes);
    const size_t index = smrf_exif_first_directory(mpf);
    const size_t count = smrf_exif_value(mpf, index, TAG_IMAGE_COUNT, 4);
    const size_t entries = smrf_exif_value(mpf, index, TAG_ENTRIES, 4);
    for (size_t i = 1; i < count && i < MAX_IMAGES; i++) {
        const size_t entry = entries + i * ENTRY_BYTES;
        const size_t type = smrf_exif_number(mpf, entry, 4) & TYPE_BITS;
        const size_t offset = smrf_exif_number(mpf, entry + 8, 4);
        if (type != TYPE_STEREO && type != TYPE_UNDEFINED)
            continue;
        if (offset == 0 || offset >= mpf.size)
            return smrf_fail_damaged(error, file, "MPO", "it ends before its second picture");
        const smrf_image_file_t other = {file.name, smrf_bytes_after(mpf, offset)};
        if (type == TYPE_UNDEFINED && !are_alike(file, other))
            continue;
        const size_t viewpoint = viewpoint_of(other.bytes);
        const bool other_is_left = viewpoint && viewpoint < viewpoint_of(file.bytes);
        views[other_is_left] = file;
        views[!other_is_left] = other;
        break;
    }
    return SMRF_OK;
}

smrf_status_t smrf_pair_probe(smrf_image_header_t *header, smrf_error_t *error,
                              smrf_image_file_t file)
{
    smrf_image_file_t views[2];
    smrf_status_t status = smrf_pair_split(views, error, file);
    if (status == SMRF_OK)
        status = smrf_image_probe(header, error, views[0]);
    if (status != SMRF_OK)
        return status;
    if (views[1].name) {
        header->decode_bytes *= 2;
        return are_alike(views[0], views[1])
                   ? SMRF_OK
                   : smrf_fail_damaged(error, file, "MPO",
                                       "its two pictures are not alike in size");
    }
    if (header->more_pages)
        return smrf_fail(error, SMRF_UNSUPPORTED, "unsupported_image",
                         "%s is a TIFF of several pages; save each view as a file of its own, and "
                         "send them as left and right",
                         file.name);
    if (header->width % 2)
        return smrf_fail(error, SMRF_UNUSABLE, "bad_size",
                         "%s is %d pixels wide, an odd number, so it is not two equal views side "
                         "by side",
                         file.name, header->width);
    header->width /= 2;
    return SMRF_OK;
}

smrf_status_t smrf_pair_decode(smrf_image_t views[2], smrf_error_t *error,
                               smrf_arena_t *const arenas[2], smrf_pool_t *pool,
                               smrf_image_file_t file)
{
    smrf_image_file_t files[2];
    smrf_status_t status = smrf_pair_split(files, error, file);
    if (status == SMRF_OK && files[1].name)
        return smrf_image_decode_pair(views, error, arenas, pool, files);
    if (status == SMRF_OK)
        status = smrf_image_decode(&views[0], error, arenas[0], file);
    if (status == SMRF_OK) {
        views[0].width /= 2;
        views[1] = views[0];
        views[1].data += (ptrdiff_t)views[0].width * views[0].channels;
    }
    return status;
}
