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

/* Seven rounds are the fewest that pass BigCrush (Salmon et al. 2011). */
TS_INLINE struct lane_rows random_bits(struct random_stream stream, ilane index)
{
    int32_t words[4][LANES] = {{0}};
#if defined(__CUDA_ARCH__) || !defined(__CUDACC__)
    for (int l = 0; l < LANES; l++) {
        philox4x32_key_t key = {{(uint32_t)stream.seed, (uint32_t)(stream.seed >> 32)}};
        philox4x32_ctr_t counter = {
            {(uint32_t)ilane_at(index, l), (uint32_t)stream.step, (uint32_t)(stream.step >> 32), stream.purpose}};
        counter = philox4x32_R(7, counter, key);
        for (int k = 0; k < 4; k++)
            words[k][l] = (int32_t)counter.v[k];
    }
#endif
    struct lane_rows bits;
    memcpy(&bits, words, sizeof bits);
    return bits;
}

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
