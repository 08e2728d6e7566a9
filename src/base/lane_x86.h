/* What base/lane_vector.h takes from AVX2 and AVX-512 intrinsics. */
#pragma once

TS_INLINE lane lane_fma(lane a, lane b, lane c)
{
    return NATIVE(fmadd)(a, b, c);
}

TS_INLINE lane lane_min(lane a, lane b)
{
    return NATIVE(min)(a, b);
}

TS_INLINE lane lane_max(lane a, lane b)
{
    return NATIVE(max)(a, b);
}

TS_INLINE lane lane_sqrt(lane a)
{
    return NATIVE(sqrt)(a);
}

TS_INLINE lane lane_in_register(lane a)
{
    __asm__("" : "+v"(a));
    return a;
}

TS_INLINE void lane_transpose_quads(ilane v[4])
{
    lane low01 = NATIVE(unpacklo)((lane)v[0], (lane)v[1]), high01 = NATIVE(unpackhi)((lane)v[0], (lane)v[1]);
    lane low23 = NATIVE(unpacklo)((lane)v[2], (lane)v[3]), high23 = NATIVE(unpackhi)((lane)v[2], (lane)v[3]);
    v[0] = (ilane)NATIVE(shuffle)(low01, low23, 0x44);
    v[1] = (ilane)NATIVE(shuffle)(low01, low23, 0xee);
    v[2] = (ilane)NATIVE(shuffle)(high01, high23, 0x44);
    v[3] = (ilane)NATIVE(shuffle)(high01, high23, 0xee);
}

#if LANES == 16
TS_INLINE lane lane_rough_rsqrt(lane a)
{
    return _mm512_rsqrt14_ps(a);
}

TS_INLINE unsigned lane_bits(lane_mask mask)
{
    return _mm512_movepi32_mask((__m512i)mask);
}

TS_INLINE ilane lane_round(lane a)
{
    return (ilane)_mm512_cvtps_epi32(a);
}

TS_INLINE ulane ulane_mul_high(ulane a, uint32_t b)
{
    const __m512i factor = _mm512_set1_epi32((int32_t)b);
    __m512i even = _mm512_mul_epu32((__m512i)a, factor),
            odd = _mm512_mul_epu32(_mm512_srli_epi64((__m512i)a, 32), factor);
    return (ulane)_mm512_mask_shuffle_epi32(odd, 0x5555, even, _MM_PERM_DDBB);
}

TS_INLINE ilane lane_join_quads(const lane_quad *rows, const int32_t *index, int k)
{
    __m512i joined = _mm512_castsi128_si512((__m128i)rows[index[k]]);
    joined = _mm512_inserti32x4(joined, (__m128i)rows[index[k + 4]], 1);
    joined = _mm512_inserti32x4(joined, (__m128i)rows[index[k + 8]], 2);
    return (ilane)_mm512_inserti32x4(joined, (__m128i)rows[index[k + 12]], 3);
}

TS_INLINE lane_quad lane_quad_at(ilane v, int quad)
{
    return (lane_quad)(quad == 0   ? _mm512_castsi512_si128((__m512i)v)
                       : quad == 1 ? _mm512_extracti32x4_epi32((__m512i)v, 1)
                       : quad == 2 ? _mm512_extracti32x4_epi32((__m512i)v, 2)
                                   : _mm512_extracti32x4_epi32((__m512i)v, 3));
}

TS_INLINE ilane ilane_gather_listed(const int32_t *values, const int32_t index[LANES])
{
    return (ilane)_mm512_i32gather_epi32((__m512i)ilane_load(index), values, sizeof *values);
}

TS_INLINE lane lane_lookup(const lane table[2], ilane index)
{
    return _mm512_permutex2var_ps(table[0], (__m512i)index, table[1]);
}

TS_INLINE int ilane_store_chosen(int32_t *to, ilane values, unsigned chosen)
{
    _mm512_storeu_si512(to, _mm512_mask_compress_epi32((__m512i)values, (__mmask16)chosen, (__m512i)values));
    return __builtin_popcount(chosen);
}
#else
TS_INLINE lane lane_rough_rsqrt(lane a)
{
    return _mm256_rsqrt_ps(a);
}

TS_INLINE unsigned lane_bits(lane_mask mask)
{
    return (unsigned)_mm256_movemask_ps((lane)mask);
}

TS_INLINE ilane lane_round(lane a)
{
    return (ilane)_mm256_cvtps_epi32(a);
}

TS_INLINE ulane ulane_mul_high(ulane a, uint32_t b)
{
    const __m256i factor = _mm256_set1_epi32((int32_t)b);
    __m256i even = _mm256_mul_epu32((__m256i)a, factor),
            odd = _mm256_mul_epu32(_mm256_srli_epi64((__m256i)a, 32), factor);
    return (ulane)_mm256_blend_epi32(_mm256_srli_epi64(even, 32), odd, 0xaa);
}

TS_INLINE ilane lane_join_quads(const lane_quad *rows, const int32_t *index, int k)
{
    return (ilane)_mm256_set_m128i((__m128i)rows[index[k + 4]], (__m128i)rows[index[k]]);
}

TS_INLINE lane_quad lane_quad_at(ilane v, int quad)
{
    return (lane_quad)(quad == 0 ? _mm256_castsi256_si128((__m256i)v) : _mm256_extracti128_si256((__m256i)v, 1));
}

/* The places of a byte's set bits, a hexadecimal digit each. */
#define SET_BITS_1(places) (places), (places) << 4
#define SET_BITS_2(places) SET_BITS_1(places), SET_BITS_1((places) << 4 | 1)
#define SET_BITS_3(places) SET_BITS_2(places), SET_BITS_2((places) << 4 | 2)
#define SET_BITS_4(places) SET_BITS_3(places), SET_BITS_3((places) << 4 | 3)
#define SET_BITS_5(places) SET_BITS_4(places), SET_BITS_4((places) << 4 | 4)
#define SET_BITS_6(places) SET_BITS_5(places), SET_BITS_5((places) << 4 | 5)
#define SET_BITS_7(places) SET_BITS_6(places), SET_BITS_6((places) << 4 | 6)

TS_INLINE int ilane_store_chosen(int32_t *to, ilane values, unsigned chosen)
{
    static const uint32_t places[256] = {SET_BITS_7(0U), SET_BITS_7(7U)};
    ulane from = (ulane)ilane_set((int32_t)places[chosen]) >> (ulane){0, 4, 8, 12, 16, 20, 24, 28};
    _mm256_storeu_si256((__m256i *)to, _mm256_permutevar8x32_epi32((__m256i)values, (__m256i)from));
    return __builtin_popcount(chosen);
}
#endif

TS_INLINE lane lane_rsqrt(lane a)
{
    lane rough = lane_rough_rsqrt(a);
    return lane_fma(a * rough, rough, lane_set(-3)) * (-0.5f * rough);
}
