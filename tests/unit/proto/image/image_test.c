#include "host/file.h"
#include "proto/image/image.h"
#include "tests/support/check.h"

#include <glob.h>
#include <png.h>
#include <stdio.h>
#include <string.h>

static smrf_error_t error;
static smrf_arena_t arena;
static smrf_buffer_t bytes;

static smrf_image_file_t load(const char *path)
{
    smrf_arena_reset(&arena);
    smrf_buffer_clear(&bytes);
    CHECK(smrf_file_read(&bytes, &error, path, 1 << 20) == SMRF_OK);
    return (smrf_image_file_t){path, smrf_buffer_bytes(&bytes)};
}

static void check_against_libpng(const smrf_image_t *image, const char *path)
{
    FILE *file = fopen(path, "rb");
    png_structp png = png_create_read_struct(PNG_LIBPNG_VER_STRING, NULL, NULL, NULL);
    png_infop info = png_create_info_struct(png);
    CHECK(file && info);
    png_init_io(png, file);
    png_read_png(png, info,
                 PNG_TRANSFORM_EXPAND | PNG_TRANSFORM_STRIP_16 | PNG_TRANSFORM_STRIP_ALPHA, NULL);
    CHECK_EQUAL(image->width, png_get_image_width(png, info));
    CHECK_EQUAL(image->height, png_get_image_height(png, info));
    CHECK_EQUAL(image->channels, png_get_channels(png, info));
    for (int y = 0; y < image->height; y++)
        CHECK_THAT(memcmp(SMRF_ROW(*image, y), png_get_rows(png, info)[y],
                          png_get_rowbytes(png, info)) == 0,
                   "%s differs in row %d", path, y);
    png_destroy_read_struct(&png, &info, NULL);
    fclose(file);
}

TEST(all_of_pngsuite_decodes_as_libpngs_own_transforms_do)
{
    glob_t found;
    CHECK(glob(check_data_path("pngsuite/*.png"), 0, NULL, &found) == 0);
    CHECK_EQUAL(found.gl_pathc, 161);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        smrf_image_t image;
        CHECK_THAT(smrf_image_decode(&image, &error, &arena, load(found.gl_pathv[i])) == SMRF_OK,
                   "%s", error.detail);
        check_against_libpng(&image, found.gl_pathv[i]);
    }
    globfree(&found);
}

TEST(a_png_cut_or_changed_anywhere_in_its_pixels_is_refused)
{
    static const char *const names[] = {"pngsuite/basn2c08.png", "pngsuite/basi3p04.png"};
    for (int i = 0; i < 2; i++) {
        smrf_image_file_t file = load(check_data_path(names[i]));
        smrf_image_t image;
        const uint8_t *pixels = memmem(bytes.data, bytes.size, "IDAT", 4);
        for (size_t at = (size_t)(pixels - bytes.data); at < bytes.size - 12; at++) {
            smrf_arena_reset(&arena);
            file.bytes.size = at;
            CHECK(smrf_image_decode(&image, &error, &arena, file) == SMRF_MALFORMED);
            file.bytes.size = bytes.size;
            bytes.data[at] ^= 4;
            CHECK(smrf_image_decode(&image, &error, &arena, file) == SMRF_MALFORMED);
            bytes.data[at] ^= 4;
        }
    }
}

static void append_bytes(png_structp png, uint8_t *data, size_t size)
{
    (void)png;
    smrf_buffer_append(&bytes, data, size);
}

/* Four pixels, 0 to 3, with a gamma chunk; a palette has its entry 0 transparent. */
static smrf_image_file_t make_labels(int type, int bits)
{
    smrf_buffer_clear(&bytes);
    png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, NULL, NULL, NULL);
    png_infop info = png_create_info_struct(png);
    png_set_write_fn(png, NULL, append_bytes, NULL);
    png_set_IHDR(png, info, 4, 1, bits, type, 0, 0, 0);
    png_set_gAMA(png, info, 1.0);
    if (type == PNG_COLOR_TYPE_PALETTE) {
        png_set_PLTE(png, info, (png_color[]){{9, 9, 9}, {1, 2, 3}, {4, 5, 6}, {7, 8, 9}}, 4);
        png_set_tRNS(png, info, (uint8_t[]){0}, 1, NULL);
    }
    png_write_info(png, info);
    png_set_packing(png);
    png_write_row(png, bits == 16 ? (uint8_t[]){0, 0, 0, 1, 0, 2, 0, 3} : (uint8_t[]){0, 1, 2, 3});
    png_write_end(png, NULL);
    png_destroy_write_struct(&png, &info);
    return (smrf_image_file_t){"labels", smrf_buffer_bytes(&bytes)};
}

TEST(labels_keep_their_values_at_any_depth_and_gamma)
{
    smrf_label_image_t labels;
    for (int bits = 2; bits <= 16; bits *= 2) {
        CHECK(smrf_label_image_decode(&labels, &error, &arena,
                                      make_labels(PNG_COLOR_TYPE_GRAY, bits)) == SMRF_OK);
        CHECK(memcmp(labels.ids.data, (uint16_t[]){0, 1, 2, 3}, 8) == 0);
        CHECK(!labels.colours.data && !labels.alpha.data);
    }
    CHECK(smrf_label_image_decode(&labels, &error, &arena,
                                  make_labels(PNG_COLOR_TYPE_PALETTE, 2)) == SMRF_OK);
    CHECK(memcmp(labels.ids.data, (uint16_t[]){0, 1, 2, 3}, 8) == 0);
    CHECK(memcmp(labels.colours.data, (uint8_t[]){9, 9, 9, 1, 2, 3, 4, 5, 6, 7, 8, 9}, 12) == 0);
    CHECK(memcmp(labels.alpha.data, (uint8_t[]){0, 255, 255, 255}, 4) == 0);
}
