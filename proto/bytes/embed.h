/* Files of the repository, built into the program. */
#ifndef SMRF_PROTO_BYTES_EMBED_H
#define SMRF_PROTO_BYTES_EMBED_H

#include "core/base/embed.h"
#include "proto/bytes/buffer.h"

/* Defines `static smrf_bytes_t name(void)`, which gives the file, as SMRF_EMBED_SYMBOLS says. */
#define SMRF_EMBED(name, path)                                                                     \
    SMRF_EMBED_SYMBOLS(name, path);                                                                \
    static smrf_bytes_t name(void)                                                                 \
    {                                                                                              \
        return (smrf_bytes_t){embedded_##name, SMRF_EMBEDDED_SIZE(name)};                          \
    }                                                                                              \
    static smrf_bytes_t name(void)

#endif
