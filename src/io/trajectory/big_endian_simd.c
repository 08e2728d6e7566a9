#include "io/trajectory/big_endian.h"

#include "base/intrinsics.h"

#include <endian.h>

void TS_SIMD_NAME(big_endian_floats)(const char *__restrict__ bytes, size_t count, double *__restrict__ values)
{
    for (size_t i = 0; i < count; i++) {
        uint32_t word;
        memcpy(&word, bytes + i * sizeof word, sizeof word);
        values[i] = float_from_bits((int32_t)be32toh(word));
    }
}
