/* The fixed limits on a request. The daemon's settings bound its bytes and its memory. */
#ifndef SMRF_PROTO_BYTES_LIMITS_H
#define SMRF_PROTO_BYTES_LIMITS_H

#define SMRF_MAX_PIXELS (1 << 25)      /* in one view; 7680x4320 fits */
#define SMRF_MAX_IMAGE_BYTES (1 << 29) /* in one image file */
#define SMRF_MAX_JPEG_SCANS 100        /* each costs a pass over the image */
#define SMRF_MAX_PARTS 16
#define SMRF_MAX_PART_HEADER_BYTES 8192
#define SMRF_MAX_JSON_DEPTH 32
#define SMRF_MAX_JSON_VALUES 1000000
#define SMRF_MAX_JSON_CONTAINERS 120000 /* arrays and objects; the most hints and points fit */
#define SMRF_MAX_NAME 64                /* characters in a model's or a camera's name */

#endif
