/* Still WebP pictures, through libwebp. */
#include "proto/image/raster.h"

#include <webp/decode.h>

#define RIFF_HEADER_BYTES 8
#define LOSSLESS 2                /* of WebPBitstreamFeatures.format */
#define DECODER_BYTES_PER_PIXEL 6 /* a lossless picture is whole in memory, with its transforms */

static smrf_status_t read_features(WebPBitstreamFeatures *features, smrf_error_t *error,
                                   smrf_image_file_t file)
{
    if (WebPGetFeatures(file.bytes.data, file.bytes.size, features) != VP8_STATUS_OK)
        return smrf_fail_damaged(error, file, "WebP", "it has no valid header");
    if (smrf_little_endian_32(file.bytes.data + 4) > file.bytes.size - RIFF_HEADER_BYTES)
        return smrf_fail_damaged(error, file, "WebP", "it is cut short");
    if (features->has_animation)
        return smrf_fail(error, SMRF_UNSUPPORTED, "unsupported_image",
                         "%s is an animated WebP; send one frame of it", file.name);
    return SMRF_OK;
}

smrf_status_t smrf_webp_probe(smrf_image_header_t *header, smrf_error_t *error,
                              smrf_image_file_t file)
{
    WebPBitstreamFeatures features = {0};
    const smrf_status_t status = read_features(&features, error, file);
    header->width = features.width;
    header->height = features.height;
    header->lossy = features.format != LOSSLESS;
    header->decode_bytes =
        (4 + DECODER_BYTES_PER_PIXEL) * (size_t)features.width * (size_t)features.height;
    return status;
}

smrf_status_t smrf_webp_read(smrf_raster_t *raster, smrf_error_t *error, smrf_arena_t *arena,
                             smrf_image_file_t file)
{
    WebPDecoderConfig config;
    WebPInitDecoderConfig(&config);
    const smrf_status_t status = read_features(&config.input, error, file);
    if (status != SMRF_OK)
        return status;
    *raster = (smrf_raster_t){
        .width = config.input.width,
        .height = config.input.height,
        .channels = config.input.has_alpha ? 4 : 3,
        .sample_bytes = 1,
        .max_value = 255,
        .has_alpha = config.input.has_alpha,
    };
    if (!smrf_raster_allocate(raster, arena))
        return smrf_fail_memory(error);
    config.output.colorspace = raster->has_alpha ? MODE_RGBA : MODE_RGB;
    config.output.is_external_memory = 1;
    config.output.u.RGBA = (WebPRGBABuffer){raster->data, (int)raster->stride,
                                            (size_t)raster->stride * (size_t)raster->height};
    const VP8StatusCode code = WebPDecode(file.bytes.data, file.bytes.size, &config);
    WebPFreeDecBuffer(&config.output);
    if (code == VP8_STATUS_OUT_OF_MEMORY)
        return smrf_fail_memory(error);
    if (code != VP8_STATUS_OK)
        return smrf_fail_damaged(error, file, "WebP", "its pixels cannot be decoded");
    smrf_raster_drop_idle_colour(raster);
    return SMRF_OK;
}
