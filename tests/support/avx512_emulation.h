/* AVX-512 intrinsics on a processor that has only AVX2, so that the 64-byte kernels are tested
 * everywhere. SIMDe supplies them, but for a few that its version 0.7.4 lacks. */
#ifndef SMRF_TESTS_AVX512_EMULATION_H
#define SMRF_TESTS_AVX512_EMULATION_H

#include <immintrin.h>

#define SIMDE_ENABLE_NATIVE_ALIASES
#include <simde/x86/avx512.h>

#endif
