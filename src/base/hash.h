#pragma once

#include "base/compiler.h"

/* Mixes a value into a hash. Multiplying by an odd number and folding the high bits down both lose nothing.
   Checkpoints hold such hashes, so it must never change. */
static inline uint64_t hash_step(uint64_t hash, uint64_t value)
{
    const uint64_t golden_ratio = 0x9e3779b97f4a7c15;
    hash = (hash ^ value) * golden_ratio + 1;
    hash = (hash ^ (hash >> 32)) * golden_ratio;
    return hash ^ (hash >> 29);
}
