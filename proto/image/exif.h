/* The tagged directories in a JPEG's EXIF and MPF segments, which are laid out as a TIFF file is.
 */
#ifndef SMRF_PROTO_IMAGE_EXIF_H
#define SMRF_PROTO_IMAGE_EXIF_H

#include "proto/bytes/buffer.h"

#define SMRF_EXIF_ENTRY_BYTES 12 /* a tag, a type, a count, and four bytes of value or offset */

/* A number of size bytes, in the order that the block's first byte gives; 0 past its end. */
static inline size_t smrf_exif_number(smrf_bytes_t block, size_t at, size_t size)
{
    size_t value = 0;
    for (size_t i = 0; i < size && at + size <= block.size; i++)
        value = value << 8 | block.data[at + (block.data[0] == 'M' ? i : size - 1 - i)];
    return value;
}

static inline size_t smrf_exif_first_directory(smrf_bytes_t block)
{
    return smrf_exif_number(block, 4, 4);
}

/* The first size bytes of a tag's value; 0 where the directory has no such tag. */
static inline size_t smrf_exif_value(smrf_bytes_t block, size_t directory, size_t tag, size_t size)
{
    const size_t count = smrf_exif_number(block, directory, 2);
    for (size_t i = 0; i < count; i++) {
        const size_t entry = directory + 2 + SMRF_EXIF_ENTRY_BYTES * i;
        if (smrf_exif_number(block, entry, 2) == tag)
            return smrf_exif_number(block, entry + 8, size);
    }
    return 0;
}

#define SMRF_JPEG_START_OF_SCAN 0xda

/* The first segment of a JPEG, up to its first scan, that has this marker and starts with this
 * terminated name, which may be NULL. What is returned runs from after the name to the end of the
 * file. It has no data where there is no such segment, or the file is no JPEG. */
smrf_bytes_t smrf_jpeg_find_segment(smrf_bytes_t file, int marker, const char *name);

#endif
