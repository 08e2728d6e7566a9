/* What lets one source serve the C compiler and nvcc. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A GPU keeps arrays in registers only if all is inlined and unrolled. On the CPU that would make some kernels too
   large to compile in reasonable time, so large helpers are TS_OUTLINE and large loops TS_UNROLL_ON_GPU. TS_RARE is
   inlined on neither, so that a path that is hardly ever taken claims no registers. */
#ifdef __CUDACC__
#define TS_INLINE static __host__ __device__ __forceinline__
#define TS_OUTLINE TS_INLINE
#define TS_RARE static __host__ __device__ __noinline__ __attribute__((unused))
#define TS_UNROLL _Pragma("unroll")
#define TS_UNROLL_ON_GPU TS_UNROLL
#else
#define TS_INLINE static inline __attribute__((always_inline))
#define TS_OUTLINE static __attribute__((noinline, unused))
#define TS_RARE TS_OUTLINE
#ifdef __OPTIMIZE__
#define TS_UNROLL _Pragma("GCC unroll 16")
#define TS_UNROLL_ON_GPU _Pragma("GCC unroll 1")
#else
/* At -O0, GCC warns of the annotation on a loop whose condition has an &&. */
#define TS_UNROLL
#define TS_UNROLL_ON_GPU
#endif
#endif

/* Around declarations of host functions that .cu files call or define. */
#ifdef __cplusplus
#define TS_BEGIN_C extern "C" {
#define TS_END_C }
#else
#define TS_BEGIN_C
#define TS_END_C
#endif

#define TS_PRINTF(string, first) __attribute__((format(printf, string, first)))
#define TS_COUNT(array) ((int)(sizeof(array) / sizeof((array)[0])))

TS_INLINE int int_min(int a, int b)
{
    return a < b ? a : b;
}

TS_INLINE int int_max(int a, int b)
{
    return a > b ? a : b;
}

TS_INLINE int int_clamp(int value, int low, int high)
{
    return int_min(int_max(value, low), high);
}

TS_INLINE int divide_up(int count, int size)
{
    return (count + size - 1) / size;
}

TS_INLINE int round_up(int count, int multiple)
{
    return divide_up(count, multiple) * multiple;
}

/* The remainder in [0, period), for negative values too. */
TS_INLINE int int_wrap(int value, int period)
{
    int rest = value % period;
    return rest < 0 ? rest + period : rest;
}
