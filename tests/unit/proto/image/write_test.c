#include "core/base/numbers.h"
#include "core/base/random.h"
#include "proto/image/write.h"
#include "tests/support/check.h"

#include <png.h>
#include <stdlib.h>
#include <string.h>

static void refuse(png_structp png, const char *message)
{
    (void)png;
    CHECK_THAT(false, "libpng: %s", message);
}

/* A wrong checksum of the zlib stream is only a warning to libpng. */
static void check_with_libpng(const smrf_buffer_t *file, const smrf_image_t *image)
{
    FILE *stream = fmemopen(file->data, file->size, "rb");
    png_structp png = png_create_read_struct(PNG_LIBPNG_VER_STRING, NULL, refuse, refuse);
    png_infop info = png_create_info_struct(png);
    png_init_io(png, stream);
    png_read_png(png, info, PNG_TRANSFORM_IDENTITY, NULL);
    for (int y = 0; y < image->height; y++)
        CHECK(memcmp(SMRF_ROW(*image, y), png_get_rows(png, info)[y], (size_t)image->stride) == 0);
    png_destroy_read_struct(&png, &info, NULL);
    fclose(stream);
}

TEST(bands_of_noise_and_of_flat_rows_join_into_one_file_on_any_thread_count)
{
    static const int sizes[][2] = {{1, 1}, {1, 8192}, {16384, 33}, {701, 311}, {1365, 64}};
    smrf_context_t *context = smrf_context_create(3, SMRF_ISA_SSE2);
    smrf_random_t random = {1};
    for (int i = 0; i < 3 * SMRF_COUNT(sizes); i++) {
        const int width = sizes[i / 3][0], height = sizes[i / 3][1], size = 3 * width * height;
        const smrf_image_t image = {malloc((size_t)size), width, height, 3, 3 * (ptrdiff_t)width};
        for (int at = 0; at < size; at++)
            image.data[at] =
                at < size / 2 * (i % 3) ? (uint8_t)smrf_random_below(&random, 256) : 255;
        smrf_buffer_t alone = {0}, shared = {0};
        smrf_png_write_image(&alone, image);
        smrf_png_write(&shared, context, smrf_rows_of_image(&image));
        CHECK(!alone.failed && alone.size == shared.size);
        CHECK(memcmp(alone.data, shared.data, alone.size) == 0);
        check_with_libpng(&alone, &image);
        smrf_buffer_release(&alone);
        smrf_buffer_release(&shared);
        free(image.data);
    }
    smrf_context_destroy(context);
}

/* Each second file is written with the heap shifted by a multiple of 64 kB. */
TEST(the_bytes_do_not_depend_on_where_the_encoder_lies)
{
    enum {
        SIDE = 32,
        SHIFTS = 64
    };
    uint8_t pixels[SIDE * SIDE];
    const smrf_map_u8_t map = {pixels, SIDE, SIDE, SIDE};
    smrf_random_t random = {1};
    for (int trial = 0; trial < 8000; trial++) {
        const int ink = smrf_random_below(&random, 256);
        for (int i = 0; i < SIDE * SIDE; i++)
            pixels[i] = (uint8_t)(ink * smrf_random_below(&random, 2) + trial);
        smrf_buffer_t files[2] = {0};
        void *volatile pads[SHIFTS] = {0};
        smrf_png_write(&files[0], NULL, smrf_rows_of_u8(&map));
        for (int i = 0; i <= trial % SHIFTS; i++)
            pads[i] = malloc(64 << 10);
        smrf_png_write(&files[1], NULL, smrf_rows_of_u8(&map));
        CHECK(files[0].size == files[1].size &&
              !memcmp(files[0].data, files[1].data, files[0].size));
        for (int i = 0; i < SHIFTS; i++)
            free(pads[i]);
        smrf_buffer_release(&files[0]);
        smrf_buffer_release(&files[1]);
    }
}
