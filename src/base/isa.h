/* Files named *_simd.c are compiled once for each instruction set, and the program picks one when it runs. */
#pragma once

enum isa { ISA_PORTABLE, ISA_AVX2, ISA_AVX512 };

/* The widest set that this processor has. */
enum isa isa_widest(void);
/* That, or the narrower one that TESSERA_SIMD names (portable, avx2, avx512). */
enum isa isa_detect(void);
const char *isa_name(enum isa isa);

/* In a *_simd.c file, the name under which this compilation defines a function. */
#define TS_SIMD_NAME(name) TS_SIMD_PASTE(name, TS_SIMD_SUFFIX)
#define TS_SIMD_PASTE(name, suffix) TS_SIMD_PASTE_EXPANDED(name, suffix)
#define TS_SIMD_PASTE_EXPANDED(name, suffix) name##_##suffix

#define TS_SIMD_DECLARE(result, name, parameters) \
    result name##_portable parameters, name##_avx2 parameters, name##_avx512 parameters

#ifdef __x86_64__
#define TS_SIMD_PICK(isa, name) \
    ((isa) == ISA_AVX512 ? name##_avx512 : (isa) == ISA_AVX2 ? name##_avx2 : name##_portable)
#else
#define TS_SIMD_PICK(isa, name) name##_portable
#endif
