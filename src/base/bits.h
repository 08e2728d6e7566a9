/* Walking over the set bits of a mask, on the CPU and the GPU. */
#pragma once

#include "base/compiler.h"

/* The index of the lowest set bit. The mask must not be 0. */
TS_INLINE int lowest_bit(uint32_t mask)
{
#ifdef __CUDA_ARCH__
    return __ffs((int)mask) - 1;
#else
    return __builtin_ctz(mask);
#endif
}
