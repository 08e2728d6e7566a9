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

/* For arguments up to 80; it stays at exp(-80) below -80. Good to 2e-7, and to the rounding of the argument. */
TS_INLINE lane lane_exp(lane a)
{
    lane x = lane_max(a, lane_set(-80));
#ifdef __CUDA_ARCH__
    return __expf(x);
#else
    const float series[] = {1, 1, 1 / 2.f, 1 / 6.f, 1 / 24.f, 1 / 120.f, 1 / 720.f};
    const int32_t exponent_bias = 127, mantissa_bits = 23;
    ilane doublings = lane_round(x * 1.44269504f);
    lane rest = lane_fma(lane_from_int(doublings), lane_set(-0.69314718f), x);
    return lane_polynomial(series, TS_COUNT(series), rest) *
           lane_from_bits((doublings + exponent_bias) * (1 << mantissa_bits));
#endif
}
