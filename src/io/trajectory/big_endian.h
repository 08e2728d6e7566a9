#pragma once

#include "base/compiler.h"
#include "base/isa.h"

/* Widens `count` big-endian floats, which need not be aligned. */
TS_SIMD_DECLARE(void, big_endian_floats, (const char *bytes, size_t count, double *values));
