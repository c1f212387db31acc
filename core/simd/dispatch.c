#include "core/simd/dispatch.h"

#ifdef __aarch64__

smrf_isa_t smrf_isa_choose(smrf_isa_t cap)
{
    (void)cap;
    return SMRF_ISA_NEON;
}

void smrf_isa_clear_registers(void)
{
}

#else

/* Each test names the features that the Makefile enables for the tier. The compiler's check asks
 * the operating system too. */
static bool has_sse4(void)
{
    return __builtin_cpu_supports("ssse3") && __builtin_cpu_supports("sse4.1");
}

static bool has_avx2(void)
{
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
           __builtin_cpu_supports("bmi") && __builtin_cpu_supports("bmi2") &&
           __builtin_cpu_supports("popcnt");
}

static bool has_avx512(void)
{
#ifdef SMRF_EMULATE_AVX512
    return true;
#else
    return __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
           __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl") &&
           __builtin_cpu_supports("avx512vbmi") && __builtin_cpu_supports("avx512bitalg") &&
           __builtin_cpu_supports("avx512vnni");
#endif
}

smrf_isa_t smrf_isa_choose(smrf_isa_t cap)
{
    if (cap == SMRF_ISA_SSE2 || !has_sse4())
        return SMRF_ISA_SSE2;
    if (cap == SMRF_ISA_SSE4 || !has_avx2())
        return SMRF_ISA_SSE4;
    return cap == SMRF_ISA_AVX2 || !has_avx512() ? SMRF_ISA_AVX2 : SMRF_ISA_AVX512;
}

__attribute__((target("avx"))) static void clear_upper_halves(void)
{
    __builtin_ia32_vzeroupper();
}

void smrf_isa_clear_registers(void)
{
    if (__builtin_cpu_supports("avx"))
        clear_upper_halves();
}

#endif

const char *const smrf_isa_names[] = {"best", "sse2", "sse4", "avx2", "avx512", "neon", NULL};

const char *smrf_isa_name(smrf_isa_t isa)
{
    return smrf_isa_names[isa];
}
