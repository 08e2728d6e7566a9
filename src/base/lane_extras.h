/* The exponential on lanes, and sums over the lanes that work together. */
#pragma once

#include "base/lane.h"

/* A team is one vector on the CPU, and a warp of this many threads on the GPU. */
enum { GPU_TEAM = 32 };

/* The whole team must call, and all of it gets the sum. */
TS_INLINE float lane_team_sum(lane a)
{
#if defined(__CUDA_ARCH__)
    TS_UNROLL
    for (int distance = 1; distance < GPU_TEAM; distance *= 2)
        a += __shfl_xor_sync(0xffffffffu, a, distance);
    return a;
#elif defined(TS_SIMD_SUFFIX)
    return lane_sum(a);
#else
    return a;
#endif
}

enum { TEAM_SUMS = 8 };

/* Sums each of eight values over the team, all of which must call. Lane l gets the sum of values[first + l]; on the
   GPU, where `first` is 0, thread t gets that of values[t % 8], and the values are spoilt. */
TS_INLINE lane lane_team_sums(lane values[TEAM_SUMS], int first)
{
#if defined(__CUDA_ARCH__)
    /* Each exchange halves what a thread holds. */
    TS_UNROLL
    for (int level = 1; level <= 3; level++) {
        const int half = TEAM_SUMS >> level;
        const bool upper = threadIdx.x & half;
        TS_UNROLL
        for (int i = 0; i < TEAM_SUMS / 2; i++)
            if (i < half)
                values[i] = (upper ? values[i + half] : values[i]) +
                            __shfl_xor_sync(0xffffffffu, upper ? values[i] : values[i + half], half);
    }
    float sum = values[0] + __shfl_xor_sync(0xffffffffu, values[0], TEAM_SUMS);
    return sum + __shfl_xor_sync(0xffffffffu, sum, 2 * TEAM_SUMS);
#elif defined(TS_SIMD_SUFFIX)
    lane sums = lane_set(0);
    for (int l = 0; l < LANES && first + l < TEAM_SUMS; l++)
        lane_put(&sums, l, lane_sum(values[first + l]));
    return sums;
#else
    return values[first];
#endif
}

/* For arguments up to 80; below -80 it is exp(-80) or less. Good to 2e-7, and to the rounding of the argument. */
TS_INLINE lane lane_exp(lane a)
{
#ifdef __CUDA_ARCH__
    return __expf(a);
#else
    const lane x = lane_max(a, lane_set(-80));
    const float series[] = {1, 1, 1 / 2.f, 1 / 6.f, 1 / 24.f, 1 / 120.f, 1 / 720.f};
    const int32_t exponent_bias = 127, mantissa_bits = 23;
    ilane doublings = lane_round(x * 1.44269504f);
    lane rest = lane_fma(lane_from_int(doublings), lane_set(-0.69314718f), x);
    return lane_polynomial(series, TS_COUNT(series), rest) *
           lane_from_bits((doublings + exponent_bias) * (1 << mantissa_bits));
#endif
}
