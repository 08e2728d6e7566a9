/* The one-wide side of base/lane.h. */
#pragma once

#include "base/intrinsics.h"

enum { LANES = 1 };
typedef float lane;
typedef int32_t ilane;
typedef uint32_t ulane;
typedef bool lane_mask;

struct __attribute__((aligned(16))) lane_row {
    int32_t x, y, z, w;
};

TS_INLINE lane lane_set(float value)
{
    return value;
}

TS_INLINE ilane ilane_set(int32_t value)
{
    return value;
}

TS_INLINE float lane_at(lane a, int index)
{
    return a;
}

TS_INLINE int32_t ilane_at(ilane a, int index)
{
    return a;
}

TS_INLINE void lane_put(lane *a, int index, float value)
{
    *a = value;
}

TS_INLINE void ilane_put(ilane *a, int index, int32_t value)
{
    *a = value;
}

/* A product that is never fused into a later sum, so that all variants of a kernel round alike. */
TS_INLINE lane lane_mul(lane a, lane b)
{
#ifdef __CUDA_ARCH__
    return __fmul_rn(a, b);
#else
    return a * b;
#endif
}

TS_INLINE lane lane_fma(lane a, lane b, lane c)
{
#ifdef __CUDA_ARCH__
    return __fmaf_rn(a, b, c);
#else
    return a * b + c;
#endif
}

TS_INLINE lane lane_min(lane a, lane b)
{
    return TS_ON_GPU ? fminf(a, b) : float_min(a, b);
}

TS_INLINE lane lane_max(lane a, lane b)
{
    return TS_ON_GPU ? fmaxf(a, b) : float_max(a, b);
}

/* The smaller of a b + c and 1, if that is not negative. On a GPU the limit costs nothing. */
TS_INLINE lane lane_fma_saturated(lane a, lane b, lane c)
{
#ifdef __CUDA_ARCH__
    asm("fma.rn.ftz.sat.f32 %0, %1, %2, %0;" : "+f"(c) : "f"(a), "f"(b));
    return c;
#else
    return float_min(a * b + c, 1);
#endif
}

TS_INLINE lane lane_abs(lane a)
{
    return fabsf(a);
}

TS_INLINE lane lane_rsqrt(lane a)
{
    return reciprocal_root(a);
}

TS_INLINE lane lane_sqrt(lane a)
{
    return sqrtf(a);
}

TS_INLINE lane lane_select(lane_mask mask, lane a, lane b)
{
    return mask ? a : b;
}

TS_INLINE ilane ilane_select(lane_mask mask, ilane a, ilane b)
{
    return mask ? a : b;
}

TS_INLINE unsigned lane_bits(lane_mask mask)
{
    return mask;
}

TS_INLINE ilane ilane_wrapping_add(ilane a, ilane b)
{
    return (int32_t)((uint32_t)a + (uint32_t)b);
}

TS_INLINE ilane ilane_wrapping_sub(ilane a, ilane b)
{
    return (int32_t)((uint32_t)a - (uint32_t)b);
}

TS_INLINE lane lane_from_int(ilane a)
{
    return (float)a;
}

TS_INLINE ilane lane_round(lane a)
{
    return round_to_int32(a);
}

TS_INLINE ilane lane_truncate(lane a)
{
    return (int32_t)a;
}

TS_INLINE lane lane_from_bits(ilane a)
{
    return float_from_bits(a);
}

TS_INLINE ilane lane_as_bits(lane a)
{
    return bits_from_float(a);
}

TS_INLINE ulane ulane_mul_high(ulane a, uint32_t b)
{
    return (uint32_t)((uint64_t)a * b >> 32);
}

/* first, first + 1, ..., with the lanes from `live` on repeating the last live one. */
TS_INLINE ilane ilane_count_from(int first, int live)
{
    return first;
}

TS_INLINE void ilane_spill(ilane a, int32_t values[LANES])
{
    values[0] = a;
}

TS_INLINE ilane ilane_gather(const int32_t *values, ilane index)
{
    return values[index];
}

TS_INLINE lane lane_gather(const float *values, ilane index)
{
    return values[index];
}

TS_INLINE void lane_load_fields(const void *rows, ilane index, ilane *x, ilane *y, ilane *z, ilane *w)
{
    struct lane_row row = ((const struct lane_row *)rows)[index];
    *x = row.x, *y = row.y, *z = row.z, *w = row.w;
}

TS_INLINE void lane_store_fields(void *rows, ilane index, int live, bool add, ilane x, ilane y, ilane z, ilane w)
{
    struct lane_row *row = (struct lane_row *)rows + index, value = {x, y, z, w};
    if (add) {
        value.x = ilane_wrapping_add(x, row->x), value.y = ilane_wrapping_add(y, row->y);
        value.z = ilane_wrapping_add(z, row->z), value.w = ilane_wrapping_add(w, row->w);
    }
    *row = value;
}
