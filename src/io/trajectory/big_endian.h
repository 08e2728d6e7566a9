#pragma once

#include "base/compiler.h"
#include "base/isa.h"

/* Widens `count` big-endian floats, which need not be aligned, and tells whether all are finite. */
TS_SIMD_DECLARE(bool, big_endian_floats, (const char *bytes, size_t count, double *values));
