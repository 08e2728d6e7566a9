/* The SIMD side of base/lane.h; base/lane_scalar.h documents the functions. */
#pragma once

#include "base/intrinsics.h"

#if defined(__AVX512F__)
#include <immintrin.h>
#define LANES 16
#define EACH_QUAD_LISTED(a, b, c, d) \
    a, b, c, d, (a) + 4, (b) + 4, (c) + 4, (d) + 4, (a) + 8, (b) + 8, (c) + 8, (d) + 8, (a) + 12, (b) + 12, (c) + 12, \
        (d) + 12
#define NATIVE(operation) _mm512_##operation##_ps
#elif defined(__AVX2__)
#include <immintrin.h>
#define LANES 8
#define EACH_QUAD_LISTED(a, b, c, d) a, b, c, d, (a) + 4, (b) + 4, (c) + 4, (d) + 4
#define NATIVE(operation) _mm256_##operation##_ps
#else
#define LANES 4
#define EACH_QUAD_LISTED(a, b, c, d) a, b, c, d
#endif

/* The floats that lane_lookup can choose from in one instruction; 0 if there is no such function. */
#define LANE_LOOKUP_SIZE (LANES == 16 ? 32 : 0)

typedef float lane __attribute__((vector_size(4 * LANES)));
typedef int32_t ilane __attribute__((vector_size(4 * LANES)));
typedef uint32_t ulane __attribute__((vector_size(4 * LANES)));
typedef ilane lane_mask;
typedef uint32_t lane_quad __attribute__((vector_size(16), may_alias));

/* The same shuffle in each group of four lanes. Indices from LANES on are in the second vector. */
#define LANE_SHUFFLE_QUADS(first, second, a, b, c, d) \
    __builtin_shufflevector(first, second, EACH_QUAD_LISTED(a, b, c, d))
#define EACH_QUAD(a, b, c, d) \
    { \
        EACH_QUAD_LISTED(a, b, c, d) \
    }

TS_INLINE lane lane_set(float value)
{
    return value - (lane){0};
}

TS_INLINE ilane ilane_set(int32_t value)
{
    return value + (ilane){0};
}

TS_INLINE float lane_at(lane a, int index)
{
    return a[index];
}

TS_INLINE int32_t ilane_at(ilane a, int index)
{
    return a[index];
}

TS_INLINE void lane_put(lane *a, int index, float value)
{
    (*a)[index] = value;
}

TS_INLINE void ilane_put(ilane *a, int index, int32_t value)
{
    (*a)[index] = value;
}

TS_INLINE lane lane_mul(lane a, lane b)
{
    return a * b;
}

TS_INLINE ilane ilane_select(lane_mask mask, ilane a, ilane b)
{
    return (mask & a) | (~mask & b);
}

TS_INLINE lane lane_select(lane_mask mask, lane a, lane b)
{
    return (lane)ilane_select(mask, (ilane)a, (ilane)b);
}

TS_INLINE ilane ilane_wrapping_add(ilane a, ilane b)
{
    return (ilane)((ulane)a + (ulane)b);
}

TS_INLINE ilane ilane_wrapping_sub(ilane a, ilane b)
{
    return (ilane)((ulane)a - (ulane)b);
}

TS_INLINE lane lane_from_int(ilane a)
{
    return __builtin_convertvector(a, lane);
}

TS_INLINE ilane lane_truncate(lane a)
{
    return __builtin_convertvector(a, ilane);
}

TS_INLINE lane lane_from_bits(ilane a)
{
    return (lane)a;
}

TS_INLINE ilane lane_as_bits(lane a)
{
    return (ilane)a;
}

TS_INLINE ilane ilane_count_from(int first, int live)
{
    const ilane ramp = EACH_QUAD(0, 1, 2, 3);
    return first + ilane_select(ramp < live, ramp, ilane_set(live - 1));
}

TS_INLINE ilane ilane_load(const int32_t *values)
{
    ilane loaded;
    memcpy(&loaded, values, sizeof loaded);
    return loaded;
}

/* Plain loads: the gather instructions are slower on Zen and on patched Intel processors. */
TS_INLINE ilane ilane_gather(const int32_t *values, ilane index)
{
    ilane gathered = {0};
    TS_UNROLL
    for (int l = 0; l < LANES; l++)
        gathered[l] = values[index[l]];
    return gathered;
}

TS_INLINE lane lane_gather(const float *values, ilane index)
{
    lane gathered = {0};
    TS_UNROLL
    for (int l = 0; l < LANES; l++)
        gathered[l] = values[index[l]];
    return gathered;
}

TS_INLINE float lane_sum(lane a)
{
    float sums[4] = {0};
    TS_UNROLL
    for (int l = 0; l < LANES; l++)
        sums[l % 4] = l < 4 ? a[l] : sums[l % 4] + a[l];
    return (sums[0] + sums[2]) + (sums[1] + sums[3]);
}

#ifdef NATIVE
#include "base/lane_x86.h"
#else
#include "base/lane_portable.h"
#endif

TS_INLINE lane lane_fma_saturated(lane a, lane b, lane c)
{
    return lane_min(lane_fma(a, b, c), lane_set(1));
}

TS_INLINE lane lane_abs(lane a)
{
    return (lane)((ilane)a & INT32_MAX);
}

/* The compiler would take the lanes out of a register one by one, which is slower than a detour through memory. */
TS_INLINE void ilane_spill(ilane a, int32_t values[LANES])
{
    memcpy(values, &a, sizeof a);
    __asm__("" : "+m"(*(int32_t(*)[LANES])values));
}

/* The fields of the 16-byte rows that `index` lists. Before the transposition, vector k holds rows k, k + 4, ... */
TS_INLINE void lane_load_listed(const void *rows, const int32_t index[LANES], ilane fields[4])
{
    TS_UNROLL
    for (int k = 0; k < 4; k++)
        fields[k] = lane_join_quads(rows, index, k);
    lane_transpose_quads(fields);
}

TS_INLINE void lane_store_listed(void *rows, const int32_t index[LANES], int live, bool add, const ilane fields[4])
{
    ilane v[4] = {fields[0], fields[1], fields[2], fields[3]};
    lane_transpose_quads(v);
    TS_UNROLL
    for (int l = 0; l < LANES; l++) {
        if (l >= live)
            break;
        lane_quad *row = (lane_quad *)rows + index[l], value = lane_quad_at(v[l % 4], l / 4);
        if (add)
            value += *row;
        *row = value;
    }
}

/* The same for rows that follow each other. */
TS_INLINE void lane_load_run(const void *rows, ilane fields[4])
{
    const int32_t ramp[LANES] = EACH_QUAD(0, 1, 2, 3);
    lane_load_listed(rows, ramp, fields);
}

TS_INLINE void lane_load_fields(const void *rows, ilane index, ilane *x, ilane *y, ilane *z, ilane *w)
{
    int32_t listed[LANES];
    ilane v[4];
    ilane_spill(index, listed);
    lane_load_listed(rows, listed, v);
    *x = v[0], *y = v[1], *z = v[2], *w = v[3];
}

TS_INLINE void lane_store_fields(void *rows, ilane index, int live, bool add, ilane x, ilane y, ilane z, ilane w)
{
    int32_t listed[LANES];
    ilane_spill(index, listed);
    lane_store_listed(rows, listed, live, add, (const ilane[]){x, y, z, w});
}

typedef float float_quad __attribute__((vector_size(16), may_alias));

/* The sums of four vectors. */
TS_INLINE float_quad lane_sum_each(lane a, lane b, lane c, lane d)
{
    ilane v[4] = {(ilane)a, (ilane)b, (ilane)c, (ilane)d};
    lane_transpose_quads(v);
    ilane quads = (ilane)(((lane)v[0] + (lane)v[1]) + ((lane)v[2] + (lane)v[3]));
    float_quad sums = (float_quad)lane_quad_at(quads, 0);
    TS_UNROLL
    for (int quad = 1; quad < LANES / 4; quad++)
        sums += (float_quad)lane_quad_at(quads, quad);
    return sums;
}
