/* What base/lane_vector.h needs, in plain vector C. The compiler maps it to SSE2 or NEON. */
#pragma once

TS_INLINE lane lane_fma(lane a, lane b, lane c)
{
    return a * b + c;
}

TS_INLINE lane lane_min(lane a, lane b)
{
    return lane_select(a < b, a, b);
}

TS_INLINE lane lane_max(lane a, lane b)
{
    return lane_select(a > b, a, b);
}

TS_INLINE lane lane_sqrt(lane a)
{
    return (lane){sqrtf(a[0]), sqrtf(a[1]), sqrtf(a[2]), sqrtf(a[3])};
}

TS_INLINE lane lane_rsqrt(lane a)
{
    return 1.f / lane_sqrt(a);
}

TS_INLINE unsigned lane_bits(lane_mask mask)
{
    return (mask[0] & 1) | (mask[1] & 2) | (mask[2] & 4) | (mask[3] & 8);
}

TS_INLINE ilane lane_round(lane a)
{
    return (ilane){round_to_int32(a[0]), round_to_int32(a[1]), round_to_int32(a[2]), round_to_int32(a[3])};
}

TS_INLINE void lane_transpose_quads(ilane v[4])
{
    const ilane rows[4] = {v[0], v[1], v[2], v[3]};
    TS_UNROLL
    for (int k = 0; k < 4; k++)
        v[k] = (ilane){rows[0][k], rows[1][k], rows[2][k], rows[3][k]};
}

/* The upper halves of the products. */
TS_INLINE ulane ulane_mul_high(ulane a, uint32_t b)
{
    TS_UNROLL
    for (int l = 0; l < LANES; l++)
        a[l] = (uint32_t)((uint64_t)a[l] * b >> 32);
    return a;
}

TS_INLINE ilane lane_join_quads(const lane_quad *rows, const int32_t *index, int k)
{
    return (ilane)rows[index[k]];
}

TS_INLINE lane_quad lane_quad_at(ilane v, int quad)
{
    return (lane_quad)v;
}

/* Stores the lanes whose bits are set, without gaps, and returns their number. It may write LANES words. */
TS_INLINE int ilane_store_chosen(int32_t *to, ilane values, unsigned chosen)
{
    int count = 0;
    TS_UNROLL
    for (int l = 0; l < LANES; l++) {
        to[count] = values[l];
        count += (int)(chosen >> l & 1);
    }
    return count;
}

/* Makes the compiler load a value once for several uses. */
TS_INLINE lane lane_in_register(lane a)
{
    return a;
}
