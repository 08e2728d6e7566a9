#include "base/isa.h"

#include "base/error.h"

#include <stdlib.h>
#include <strings.h>

const char *isa_name(enum isa isa)
{
    static const char *const names[] = {"portable", "avx2", "avx512"};
    return names[isa];
}

enum isa isa_widest(void)
{
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl"))
        return ISA_AVX512;
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
        return ISA_AVX2;
#endif
    return ISA_PORTABLE;
}

enum isa isa_detect(void)
{
    const char *wanted = getenv("TESSERA_SIMD");
    if (!wanted || !*wanted)
        return isa_widest();
    for (enum isa isa = ISA_PORTABLE; isa <= isa_widest(); isa++)
        if (!strcasecmp(wanted, isa_name(isa)))
            return isa;
    fatal("TESSERA_SIMD is '%s', but this processor offers portable up to %s", wanted, isa_name(isa_widest()));
}
