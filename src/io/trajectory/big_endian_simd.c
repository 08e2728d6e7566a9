#include "io/trajectory/big_endian.h"

#include "base/intrinsics.h"

#include <endian.h>

bool TS_SIMD_NAME(big_endian_floats)(const char *__restrict__ bytes, size_t count, double *__restrict__ values)
{
    const uint32_t exponent = 0x7f800000;
    uint32_t not_finite = 0;
    for (size_t i = 0; i < count; i++) {
        uint32_t word;
        memcpy(&word, bytes + i * sizeof word, sizeof word);
        word = be32toh(word);
        not_finite |= (word & exponent) == exponent;
        values[i] = float_from_bits((int32_t)word);
    }
    return !not_finite;
}
