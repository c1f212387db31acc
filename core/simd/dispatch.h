/* Choosing a kernel at run time.
 *
 * A file named *_kernel.c is compiled once for each instruction set. Its header declares a struct
 * of function pointers and SMRF_DECLARE_KERNELS(that_type, name); the file itself defines
 * `const that_type SMRF_TIER(name) = {...}`; and callers write name(context->isa)->function(...).
 */
#ifndef SMRF_SIMD_DISPATCH_H
#define SMRF_SIMD_DISPATCH_H

#include "core/stereomrf.h"

/* By smrf_isa_t, and then NULL. */
extern const char *const smrf_isa_names[];

/* Call this after ISA-L, which returns with the upper halves of the AVX registers in use. Until
 * they are cleared, all code that was compiled without AVX can run at a third of its speed. */
void smrf_isa_clear_registers(void);

#define SMRF_PASTE_NOW(name, tier) name##_##tier
#define SMRF_PASTE(name, tier) SMRF_PASTE_NOW(name, tier)
#define SMRF_TIER(name) SMRF_PASTE(name, SMRF_TIER_NAME)

#ifdef SMRF_ONLY_TIER /* a build for NEON, or one that is kept small */
#define SMRF_DECLARE_KERNELS(type, name)                                                           \
    static inline const type *name(smrf_isa_t isa)                                                 \
    {                                                                                              \
        extern const type SMRF_PASTE(name, SMRF_ONLY_TIER);                                        \
        (void)isa;                                                                                 \
        return &SMRF_PASTE(name, SMRF_ONLY_TIER);                                                  \
    }                                                                                              \
    extern const type SMRF_PASTE(name, SMRF_ONLY_TIER)
#else
#define SMRF_DECLARE_KERNELS(type, name)                                                           \
    static inline const type *name(smrf_isa_t isa)                                                 \
    {                                                                                              \
        extern const type name##_sse2, name##_sse4, name##_avx2, name##_avx512;                    \
        if (isa == SMRF_ISA_AVX512)                                                                \
            return &name##_avx512;                                                                 \
        if (isa == SMRF_ISA_AVX2)                                                                  \
            return &name##_avx2;                                                                   \
        return isa == SMRF_ISA_SSE4 ? &name##_sse4 : &name##_sse2;                                 \
    }                                                                                              \
    extern const type name##_sse2
#endif

#endif
