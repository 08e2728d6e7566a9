/* Physics is written on `lane`: a float on the GPU and in ordinary files, a vector of LANES floats in SIMD files.
   Operators work on both. A comparison gives a `lane_mask`, which only lane_select, lane_bits, & and | may use. */
#pragma once

#include "base/intrinsics.h"
#include "base/units.h"

#ifdef TS_SIMD_SUFFIX
#include "base/lane_vector.h"
#else
#include "base/lane_scalar.h"
#endif

TS_INLINE lane lane_saturate(lane a)
{
    return lane_min(a, lane_set(1));
}

TS_INLINE bool lane_any(lane_mask mask)
{
    return lane_bits(mask) != 0;
}

/* c[0] + c[1] x + ... */
TS_INLINE lane lane_polynomial(const float *c, int terms, lane x)
{
    lane sum = lane_set(c[terms - 1]);
    TS_UNROLL
    for (int m = terms - 2; m >= 0; m--)
        sum = lane_fma(sum, x, lane_set(c[m]));
    return sum;
}

/* Good to 2e-7: the argument is reduced to at most tan(pi / 8), where the Taylor series is short. */
TS_INLINE lane lane_atan2(lane y, lane x)
{
    const float series[] = {1, -1 / 3.f, 1 / 5.f, -1 / 7.f, 1 / 9.f, -1 / 11.f, 1 / 13.f, -1 / 15.f};
    lane low = lane_min(lane_abs(x), lane_abs(y)),
         high = lane_max(lane_max(lane_abs(x), lane_abs(y)), lane_set(1e-30f));
    lane_mask turned = low > 0.41421356f * high;
    lane t = lane_select(turned, low - high, low) / lane_select(turned, low + high, high);
    lane angle = t * lane_polynomial(series, TS_COUNT(series), t * t);
    angle = lane_select(turned, angle + (float)(PI / 4), angle);
    angle = lane_select(lane_abs(y) > lane_abs(x), (float)(PI / 2) - angle, angle);
    angle = lane_select(x < 0.f, (float)PI - angle, angle);
    return lane_select(y < 0.f, -angle, angle);
}

/* For positive, normal numbers. */
TS_INLINE lane lane_log(lane a)
{
#ifdef __CUDA_ARCH__
    return __logf(a);
#else
    const float series[] = {2, 2 / 3.f, 2 / 5.f, 2 / 7.f, 2 / 9.f};
    const int32_t root_half = 0x3f3504f3, mantissa_bits = 23;
    ilane exponent = (lane_as_bits(a) - root_half) >> mantissa_bits;
    lane mantissa = lane_from_bits(lane_as_bits(a) - exponent * (1 << mantissa_bits));
    lane t = (mantissa - 1.f) / (mantissa + 1.f);
    return lane_from_int(exponent) * 0.69314718f + t * lane_polynomial(series, TS_COUNT(series), t * t);
#endif
}

/* For angles from -pi to pi, good to 1e-6. */
TS_INLINE void lane_sincos(lane angle, lane *sine, lane *cosine)
{
#ifdef __CUDA_ARCH__
    __sincosf(angle, sine, cosine);
#else
    const float odd[] = {1, -1 / 6.f, 1 / 120.f, -1 / 5040.f, 1 / 362880.f, -1 / 39916800.f};
    const float even[] = {1, -1 / 2.f, 1 / 24.f, -1 / 720.f, 1 / 40320.f, -1 / 3628800.f};
    lane half = 0.5f * angle;
    lane s = half * lane_polynomial(odd, TS_COUNT(odd), half * half);
    *sine = 2.f * s * lane_polynomial(even, TS_COUNT(even), half * half);
    *cosine = 1.f - 2.f * s * s;
#endif
}

struct lane3 {
    lane x, y, z;
};

TS_INLINE struct lane3 lane3_make(lane x, lane y, lane z)
{
    struct lane3 v = {x, y, z};
    return v;
}

TS_INLINE struct lane3 lane3_set(float x, float y, float z)
{
    return lane3_make(lane_set(x), lane_set(y), lane_set(z));
}

TS_INLINE struct lane3 lane3_zero(void)
{
    return lane3_set(0, 0, 0);
}

TS_INLINE struct lane3 lane3_add(struct lane3 a, struct lane3 b)
{
    return lane3_make(a.x + b.x, a.y + b.y, a.z + b.z);
}

TS_INLINE struct lane3 lane3_sub(struct lane3 a, struct lane3 b)
{
    return lane3_make(a.x - b.x, a.y - b.y, a.z - b.z);
}

TS_INLINE struct lane3 lane3_negate(struct lane3 a)
{
    return lane3_make(-a.x, -a.y, -a.z);
}

TS_INLINE struct lane3 lane3_scale(struct lane3 a, lane s)
{
    return lane3_make(lane_mul(a.x, s), lane_mul(a.y, s), lane_mul(a.z, s));
}

/* Component by component. */
TS_INLINE struct lane3 lane3_multiply(struct lane3 a, struct lane3 b)
{
    return lane3_make(lane_mul(a.x, b.x), lane_mul(a.y, b.y), lane_mul(a.z, b.z));
}

/* a + s b */
TS_INLINE struct lane3 lane3_add_scaled(struct lane3 a, lane s, struct lane3 b)
{
    return lane3_make(lane_fma(s, b.x, a.x), lane_fma(s, b.y, a.y), lane_fma(s, b.z, a.z));
}

TS_INLINE lane lane3_dot(struct lane3 a, struct lane3 b)
{
    return lane_fma(a.z, b.z, lane_fma(a.y, b.y, lane_mul(a.x, b.x)));
}

TS_INLINE struct lane3 lane3_cross(struct lane3 a, struct lane3 b)
{
    return lane3_make(lane_fma(a.y, b.z, -a.z * b.y), lane_fma(a.z, b.x, -a.x * b.z), lane_fma(a.x, b.y, -a.y * b.x));
}

TS_INLINE struct lane3 lane3_unit(struct lane3 a)
{
    return lane3_scale(a, lane_rsqrt(lane3_dot(a, a)));
}

TS_INLINE struct lane3 lane3_select(lane_mask mask, struct lane3 a, struct lane3 b)
{
    return lane3_make(lane_select(mask, a.x, b.x), lane_select(mask, a.y, b.y), lane_select(mask, a.z, b.z));
}

/* A symmetric tensor, as xx, yy, zz, xy, xz, yz. */
enum { TENSOR = 6 };

/* Adds the outer product of two vectors, of which only the upper triangle is kept. */
TS_INLINE void lane_add_outer(lane tensor[TENSOR], struct lane3 a, struct lane3 b)
{
    tensor[0] = lane_fma(a.x, b.x, tensor[0]);
    tensor[1] = lane_fma(a.y, b.y, tensor[1]);
    tensor[2] = lane_fma(a.z, b.z, tensor[2]);
    tensor[3] = lane_fma(a.x, b.y, tensor[3]);
    tensor[4] = lane_fma(a.x, b.z, tensor[4]);
    tensor[5] = lane_fma(a.y, b.z, tensor[5]);
}

/* The integer fields of 16-byte rows, one row a lane. */
struct lane_rows {
    ilane x, y, z, w;
};

TS_INLINE struct lane_rows lane_load_rows(const void *rows, ilane index)
{
    struct lane_rows out;
    lane_load_fields(rows, index, &out.x, &out.y, &out.z, &out.w);
    return out;
}

/* Only the first `live` lanes are stored. */
TS_INLINE void lane_store_rows(void *rows, ilane index, int live, struct lane_rows values)
{
    lane_store_fields(rows, index, live, false, values.x, values.y, values.z, values.w);
}

TS_INLINE struct lane3 lane3_from_bits(struct lane_rows rows)
{
    return lane3_make(lane_from_bits(rows.x), lane_from_bits(rows.y), lane_from_bits(rows.z));
}

TS_INLINE struct lane_rows lane3_as_bits(struct lane3 v, lane w)
{
    struct lane_rows rows = {lane_as_bits(v.x), lane_as_bits(v.y), lane_as_bits(v.z), lane_as_bits(w)};
    return rows;
}
