/* Image files to pixels. The format is told from the bytes: PNG, JPEG, TIFF, WebP, BMP, binary PGM
 * and PPM, or PFM. Pixels are allocated in the arena, only after the header has passed the limits.
 */
#ifndef SMRF_PROTO_IMAGE_H
#define SMRF_PROTO_IMAGE_H

#include "core/base/context.h"
#include "proto/bytes/buffer.h"

typedef struct {
    const char *name; /* starts each message: a part's name or a path */
    smrf_bytes_t bytes;
} smrf_image_file_t;

typedef enum {
    SMRF_PNG,
    SMRF_JPEG,
    SMRF_PNM,
    SMRF_PFM,
    SMRF_TIFF,
    SMRF_WEBP,
    SMRF_BMP,
} smrf_image_format_t;

typedef struct {
    smrf_image_format_t format;
    const char *extension; /* the usual one, without its dot */
    int width, height;
    bool lossy;
    bool more_pages;     /* a second picture of the same width follows, which is not read */
    size_t decode_bytes; /* an upper bound on the memory that decoding takes */
} smrf_image_header_t;

/* Reads the header alone, and checks it against the limits. */
smrf_status_t smrf_image_probe(smrf_image_header_t *header, smrf_error_t *error,
                               smrf_image_file_t file);

smrf_status_t smrf_fail_view_too_large(smrf_error_t *error, const char *name, int width,
                                       int height);

/* A photograph as 8-bit grey or RGB. Alpha is dropped, and 16-bit samples are scaled by the number
 * of bits that they really use. */
smrf_status_t smrf_image_decode(smrf_image_t *image, smrf_error_t *error, smrf_arena_t *arena,
                                smrf_image_file_t file);

/* Two views, scaled alike. With a pool (or NULL) they are decoded at once, each in its arena;
 * without, the two arenas may be the same. */
smrf_status_t smrf_image_decode_pair(smrf_image_t images[2], smrf_error_t *error,
                                     smrf_arena_t *const arenas[2], smrf_pool_t *pool,
                                     const smrf_image_file_t files[2]);

/* A label picture's stored values, whatever its gamma. Grey fills ids; colour fills colours (RGB);
 * a palette fills both. What is not filled has NULL data. A lossy file is refused. */
typedef struct {
    smrf_map_u16_t ids;
    smrf_image_t colours;
    smrf_map_u8_t alpha; /* 0 is transparent; only where the file has transparency */
} smrf_label_image_t;

smrf_status_t smrf_label_image_decode(smrf_label_image_t *labels, smrf_error_t *error,
                                      smrf_arena_t *arena, smrf_image_file_t file);

/* A picture whose bright pixels mark something. Where it was painted on a transparent ground, the
 * paint is bright whatever its colour. */
smrf_status_t smrf_mask_decode(smrf_image_t *mask, smrf_error_t *error, smrf_arena_t *arena,
                               smrf_image_file_t file);

/* Pixels of disparity, 0 where unknown, from KITTI's 16-bit PNG (x256) or from a PFM. */
smrf_status_t smrf_disparity_decode(smrf_map_f32_t *disparity, smrf_error_t *error,
                                    smrf_arena_t *arena, smrf_image_file_t file);

#endif
