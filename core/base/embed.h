/* Files of the repository, built into the program. */
#ifndef SMRF_BASE_EMBED_H
#define SMRF_BASE_EMBED_H

#include <stdint.h>

/* Defines the array embedded_NAME, which holds the file; a zero byte follows it. The path is from
 * the repository's root. Keep each use on one line: the Makefile reads the path there. */
#define SMRF_EMBED_SYMBOLS(name, path)                                                             \
    __asm__(".pushsection .rodata." #name ", \"a\"\n"                                              \
            ".balign 64\n"                                                                         \
            "embedded_" #name ": .incbin \"" path "\"\n"                                           \
            "embedded_" #name "_end: .byte 0\n"                                                    \
            ".popsection");                                                                        \
    extern const uint8_t embedded_##name[] __attribute__((visibility("hidden")));                  \
    extern const uint8_t embedded_##name##_end[] __attribute__((visibility("hidden")))

#define SMRF_EMBEDDED_SIZE(name) ((uintptr_t)embedded_##name##_end - (uintptr_t)embedded_##name)

#endif
