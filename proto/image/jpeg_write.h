#ifndef SMRF_PROTO_IMAGE_JPEG_WRITE_H
#define SMRF_PROTO_IMAGE_JPEG_WRITE_H

#include "proto/bytes/buffer.h"

/* Appends a JPEG file at libjpeg's quality, from 1 to 100. Fails out where memory runs out. */
void smrf_jpeg_write(smrf_buffer_t *out, smrf_image_t image, int quality);

#endif
