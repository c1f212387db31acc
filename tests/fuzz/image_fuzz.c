/* Every image reader. A PNG's checksums are repaired first, so that mutations reach its contents.
 */
#include "proto/image/bayer.h"
#include "proto/image/complete.h"
#include "proto/image/pair.h"
#include "proto/image/raster.h"
#include "proto/image/write.h"
#include "tests/fuzz/fuzz.h"

#include <isa-l/crc.h>
#include <string.h>

#define MOST_PIXELS 20000 /* larger images find nothing new, slowly */

static void repair_checksums(uint8_t *png, size_t size)
{
    for (size_t at = 8; at + 12 <= size;) {
        const size_t length = smrf_big_endian_32(png + at);
        if (length > size - at - 12)
            return;
        const uint32_t sum = __builtin_bswap32(crc32_gzip_refl(0, png + at + 4, length + 4));
        memcpy(png + at + 8 + length, &sum, 4);
        at += length + 12;
    }
}

static void check_round_trip(smrf_arena_t *arena, smrf_image_t image)
{
    smrf_buffer_t png = {0};
    smrf_png_write_image(&png, image);
    smrf_image_t again;
    smrf_error_t error;
    const smrf_image_file_t file = {"again", smrf_buffer_bytes(&png)};
    REQUIRE(smrf_image_decode(&again, &error, arena, file) == SMRF_OK);
    for (int y = 0; y < image.height; y++)
        REQUIRE(memcmp(SMRF_ROW(image, y), SMRF_ROW(again, y),
                       (size_t)image.width * (size_t)image.channels) == 0);
    smrf_buffer_release(&png);
}

static void decode(smrf_image_file_t file, const smrf_image_header_t *header)
{
    static smrf_arena_t arena;
    smrf_arena_reset(&arena);
    smrf_error_t error = {0};
    smrf_image_t image;
    if (smrf_image_decode(&image, &error, &arena, file) == SMRF_OK) {
        REQUIRE(image.width == header->width && image.height == header->height);
        check_round_trip(&arena, image);
        smrf_looks_like_mosaic(&image);
        smrf_demosaic(&image, &error, &arena, SMRF_BAYER_GRBG, file.name);
        smrf_label_image_t labels;
        smrf_label_image_decode(&labels, &error, &arena, file);
        REQUIRE(smrf_mask_decode(&image, &error, &arena, file) == SMRF_OK);
    } else {
        REQUIRE(error.code && error.detail[0]);
    }
    smrf_image_header_t view;
    smrf_image_t views[2];
    if (smrf_pair_probe(&view, &error, file) == SMRF_OK &&
        smrf_pair_decode(views, &error, (smrf_arena_t *[]){&arena, &arena}, NULL, file) == SMRF_OK)
        for (int i = 0; i < 2; i++)
            REQUIRE(views[i].width == view.width && views[i].height == view.height);
    smrf_map_f32_t map;
    if (smrf_disparity_decode(&map, &error, &arena, file) == SMRF_OK)
        for (int y = 0; y < map.height; y++)
            for (int x = 0; x < map.width; x++)
                REQUIRE(SMRF_ROW(map, y)[x] <= SMRF_MAX_DISPARITY);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    uint8_t *copy = malloc(size ? size : 1);
    REQUIRE(copy);
    memcpy(copy, data, size);
    const smrf_image_file_t file = {"image", {copy, size}};
    if (smrf_bytes_start_with(file.bytes, SMRF_PNG_SIGNATURE))
        repair_checksums(copy, size);
    smrf_image_header_t header;
    smrf_error_t error;
    smrf_pair_check_complete(&error, file);
    if (smrf_image_probe(&header, &error, file) == SMRF_OK &&
        header.width * header.height <= MOST_PIXELS)
        decode(file, &header);
    free(copy);
    return 0;
}
