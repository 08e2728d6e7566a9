/* Scalar operations that the CPU and the GPU spell differently. */
#pragma once

#include "base/compiler.h"

#include <math.h>
#include <string.h>

#ifdef _OPENMP
#include <omp.h>
#endif

/* A constant for `if`, where shared code should take another path on the GPU. */
#ifdef __CUDA_ARCH__
#define TS_ON_GPU true
#else
#define TS_ON_GPU false
#endif

/* Both return the old value. Sums wrap. */
TS_INLINE int32_t atomic_add_int32(int32_t *sum, int32_t value)
{
#ifdef __CUDA_ARCH__
    return atomicAdd(sum, value);
#else
    return __atomic_fetch_add(sum, value, __ATOMIC_RELAXED);
#endif
}

TS_INLINE int64_t atomic_add_int64(int64_t *sum, int64_t value)
{
#ifdef __CUDA_ARCH__
    return (int64_t)atomicAdd((unsigned long long *)sum, (unsigned long long)value);
#else
    return __atomic_fetch_add(sum, value, __ATOMIC_RELAXED);
#endif
}

/* Claims `count` places from a counter and returns the first. A warp, which must name one counter, adds only once. */
TS_INLINE int32_t atomic_reserve(int32_t *counter, int32_t count)
{
#ifdef __CUDA_ARCH__
    unsigned active = __activemask(), lane = threadIdx.x % 32, leader = __ffs(active) - 1;
    int before = 0, total = 0, first = 0;
    for (int bit = 0; __any_sync(active, count >> bit); bit++) {
        unsigned with_bit = __ballot_sync(active, count >> bit & 1);
        before += __popc(with_bit & ((1u << lane) - 1)) << bit;
        total += __popc(with_bit) << bit;
    }
    if (lane == leader && total > 0)
        first = atomicAdd(counter, total);
    return __shfl_sync(active, first, leader) + before;
#else
    return count > 0 ? atomic_add_int32(counter, count) : 0;
#endif
}

/* Stores `value` if the word holds `expected`; returns what it held. */
TS_INLINE int32_t atomic_replace_int32(int32_t *word, int32_t expected, int32_t value)
{
#ifdef __CUDA_ARCH__
    return atomicCAS(word, expected, value);
#else
    __atomic_compare_exchange_n(word, &expected, value, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED);
    return expected;
#endif
}

TS_INLINE void atomic_max_int32(int32_t *word, int32_t value)
{
#ifdef __CUDA_ARCH__
    atomicMax(word, value);
#else
    int32_t seen = __atomic_load_n(word, __ATOMIC_RELAXED);
    while (seen < value && !__atomic_compare_exchange_n(word, &seen, value, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED))
        continue;
#endif
}

/* Adds to a sum that GPU threads share, and that each CPU thread has a copy of. Sums wrap. */
TS_INLINE void shared_add_int32(int32_t *sum, int32_t value)
{
#ifdef __CUDA_ARCH__
    atomicAdd(sum, value);
#else
    *sum = (int32_t)((uint32_t)*sum + (uint32_t)value);
#endif
}

/* A kernel launched after device_overlap_next may start once every block of the one before it has called
   let_next_kernel_start. Until it has waited, it must not touch what that one reads or writes. */
TS_INLINE void let_next_kernel_start(void)
{
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
    asm volatile("griddepcontrol.launch_dependents;");
#endif
}

TS_INLINE void wait_for_previous_kernel(void)
{
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
    asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
}

/* Which copy of such a sum is the caller's. */
TS_INLINE int thread_copy(void)
{
#if defined(_OPENMP) && !defined(__CUDACC__)
    return omp_get_thread_num();
#else
    return 0;
#endif
}

/* Hints for the CPU's caches; they do nothing on a GPU. */
TS_INLINE void prefetch_to_read(const void *address)
{
#ifndef __CUDACC__
    __builtin_prefetch(address, 0);
#endif
}

TS_INLINE void prefetch_to_write(const void *address)
{
#ifndef __CUDACC__
    __builtin_prefetch(address, 1);
#endif
}

TS_INLINE int32_t round_to_int32(float value)
{
#ifdef __CUDA_ARCH__
    return __float2int_rn(value);
#else
    return (int32_t)lrintf(value);
#endif
}

TS_INLINE float reciprocal_root(float value)
{
#ifdef __CUDA_ARCH__
    return rsqrtf(value);
#else
    return 1 / sqrtf(value);
#endif
}

TS_INLINE float float_from_bits(int32_t bits)
{
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

TS_INLINE int32_t bits_from_float(float value)
{
    int32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

/* Unlike fminf and fmaxf, these are one instruction on x86. */
TS_INLINE float float_min(float a, float b)
{
    return a < b ? a : b;
}

TS_INLINE float float_max(float a, float b)
{
    return a > b ? a : b;
}
