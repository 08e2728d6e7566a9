/* Counter-based random numbers: a pure function of the seed, a purpose, the step and an index such as the atom's. */
#pragma once

#include "base/lane.h"

#include <Random123/philox.h>

enum random_purpose { RANDOM_LANGEVIN, RANDOM_VELOCITIES, RANDOM_PISTON, RANDOM_RESCALE };

struct random_stream {
    uint64_t seed;
    int64_t step;
    uint32_t purpose; /* An enum random_purpose, plus 256 times a count of repeats. */
};

/* Philox4x32. Seven rounds are the fewest that pass BigCrush (Salmon et al. 2011). */
enum { PHILOX_ROUNDS = 7 };

#ifdef TS_SIMD_SUFFIX
/* The library has no form for vectors. This gives the same bits. */
TS_INLINE struct lane_rows random_bits(struct random_stream stream, ilane index)
{
    const ulane none = {0};
    ulane x = (ulane)index, y = none + (uint32_t)stream.step, z = none + (uint32_t)(stream.step >> 32),
          w = none + stream.purpose;
    ulane key[2] = {none + (uint32_t)stream.seed, none + (uint32_t)(stream.seed >> 32)};
    TS_UNROLL
    for (int round = 0; round < PHILOX_ROUNDS; round++) {
        ulane next_x = ulane_mul_high(z, PHILOX_M4x32_1) ^ (y ^ key[0]),
              next_z = ulane_mul_high(x, PHILOX_M4x32_0) ^ (w ^ key[1]);
        y = z * PHILOX_M4x32_1, w = x * PHILOX_M4x32_0, x = next_x, z = next_z;
        key[0] += PHILOX_W32_0, key[1] += PHILOX_W32_1;
    }
    return (struct lane_rows){(ilane)x, (ilane)y, (ilane)z, (ilane)w};
}
#else
TS_INLINE struct lane_rows random_bits(struct random_stream stream, ilane index)
{
    philox4x32_ctr_t counter = {
        {(uint32_t)index, (uint32_t)stream.step, (uint32_t)(stream.step >> 32), stream.purpose}};
#if defined(__CUDA_ARCH__) || !defined(__CUDACC__)
    philox4x32_key_t key = {{(uint32_t)stream.seed, (uint32_t)(stream.seed >> 32)}};
    counter = philox4x32_R(PHILOX_ROUNDS, counter, key);
#endif
    struct lane_rows bits = {(int32_t)counter.v[0], (int32_t)counter.v[1], (int32_t)counter.v[2],
                             (int32_t)counter.v[3]};
    return bits;
}
#endif

/* In (0, 1]. */
TS_INLINE lane random_uniform(ilane bits)
{
    return (lane_from_int(bits & INT32_MAX) + 0.5f) * 0x1p-31f;
}

/* Three standard normal numbers, by Box and Muller's method. */
TS_OUTLINE struct lane3 random_normal(struct random_stream stream, ilane index)
{
    struct lane_rows bits = random_bits(stream, index);
    lane first = lane_sqrt(lane_abs(2.f * lane_log(random_uniform(bits.x))));
    lane second = lane_sqrt(lane_abs(2.f * lane_log(random_uniform(bits.y))));
    lane sine, cosine, other_sine, unused;
    lane_sincos(lane_from_int(bits.z) * (float)(PI * 0x1p-31), &sine, &cosine);
    lane_sincos(lane_from_int(bits.w) * (float)(PI * 0x1p-31), &other_sine, &unused);
    return lane3_make(first * sine, first * cosine, second * other_sine);
}
