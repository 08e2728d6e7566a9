/* The forward complex transform of one line a lane, in Stockham's form, which needs no reordering. */
#pragma once

#include "base/lane.h"
#include "device/fft_cpu.h"

enum { LARGEST_RADIX = 7 };

struct lane_complex {
    lane re, im;
};

TS_INLINE struct lane_complex complex_add(struct lane_complex a, struct lane_complex b)
{
    return (struct lane_complex){a.re + b.re, a.im + b.im};
}

TS_INLINE struct lane_complex complex_sub(struct lane_complex a, struct lane_complex b)
{
    return (struct lane_complex){a.re - b.re, a.im - b.im};
}

TS_INLINE struct lane_complex complex_exchange(struct lane_complex a)
{
    return (struct lane_complex){a.im, a.re};
}

TS_INLINE struct lane_complex complex_turn(struct lane_complex a, struct complex_float by)
{
    return (struct lane_complex){lane_fma(a.im, lane_set(-by.im), a.re * by.re),
                                 lane_fma(a.re, lane_set(by.im), a.im * by.re)};
}

/* a + s b */
TS_INLINE struct lane_complex complex_add_scaled(struct lane_complex a, float s, struct lane_complex b)
{
    return (struct lane_complex){lane_fma(lane_set(s), b.re, a.re), lane_fma(lane_set(s), b.im, a.im)};
}

/* a + i b and a - i b */
TS_INLINE void complex_across(struct lane_complex a, struct lane_complex b, struct lane_complex *plus,
                              struct lane_complex *minus)
{
    *plus = (struct lane_complex){a.re - b.im, a.im + b.re};
    *minus = (struct lane_complex){a.re + b.im, a.im - b.re};
}

/* Inputs k and radix - k meet the same cosine and opposite sines. `roots` are those of the radix. */
TS_INLINE void odd_butterfly(int radix, const struct complex_float *roots, const struct lane_complex *in,
                             struct lane_complex *out)
{
    struct lane_complex sum[LARGEST_RADIX], difference[LARGEST_RADIX];
    out[0] = in[0];
    TS_UNROLL
    for (int k = 1; k <= radix / 2; k++) {
        sum[k] = complex_add(in[k], in[radix - k]);
        difference[k] = complex_sub(in[k], in[radix - k]);
        out[0] = complex_add(out[0], sum[k]);
    }
    TS_UNROLL
    for (int m = 1; m <= radix / 2; m++) {
        struct lane_complex even = complex_add_scaled(in[0], roots[m].re, sum[1]);
        struct lane_complex odd = {difference[1].re * roots[m].im, difference[1].im * roots[m].im};
        TS_UNROLL
        for (int k = 2; k <= radix / 2; k++) {
            even = complex_add_scaled(even, roots[k * m % radix].re, sum[k]);
            odd = complex_add_scaled(odd, roots[k * m % radix].im, difference[k]);
        }
        complex_across(even, odd, &out[m], &out[radix - m]);
    }
}

TS_INLINE void butterfly(int radix, const struct complex_float *roots, const struct lane_complex *in,
                         struct lane_complex *out)
{
    if (radix == 2) {
        out[0] = complex_add(in[0], in[1]);
        out[1] = complex_sub(in[0], in[1]);
    } else if (radix == 4) {
        const struct lane_complex even = complex_add(in[0], in[2]), odd = complex_add(in[1], in[3]);
        out[0] = complex_add(even, odd);
        out[2] = complex_sub(even, odd);
        complex_across(complex_sub(in[0], in[2]), complex_sub(in[1], in[3]), &out[3], &out[1]);
    } else if (radix == 6) {
        /* Two and three have no common factor, so nothing needs turning between them (Good and Thomas). */
        const struct complex_float thirds[3] = {roots[0], roots[2], roots[4]};
        const struct lane_complex sums[3] = {complex_add(in[0], in[3]), complex_add(in[2], in[5]),
                                             complex_add(in[4], in[1])};
        const struct lane_complex differences[3] = {complex_sub(in[0], in[3]), complex_sub(in[2], in[5]),
                                                    complex_sub(in[4], in[1])};
        struct lane_complex even[3], odd[3];
        odd_butterfly(3, thirds, sums, even);
        odd_butterfly(3, thirds, differences, odd);
        TS_UNROLL
        for (int m = 0; m < 6; m++)
            out[m] = m % 2 ? odd[m % 3] : even[m % 3];
    } else {
        odd_butterfly(radix, roots, in, out);
    }
}

/* Splits each of `count` interleaved transforms into `radix` shorter ones. */
TS_INLINE void split_by(int radix, const struct line_plan *plan, int count,
                        const struct lane_complex *__restrict__ from, struct lane_complex *__restrict__ to)
{
    const int apart = plan->length / radix;
    struct complex_float roots[LARGEST_RADIX];
    TS_UNROLL
    for (int k = 0; k < radix; k++)
        roots[k] = plan->roots[k * apart];
    for (int start = 0; start < apart; start += count)
        for (int which = 0; which < count; which++) {
            struct lane_complex in[LARGEST_RADIX], out[LARGEST_RADIX];
            TS_UNROLL
            for (int k = 0; k < radix; k++)
                in[k] = from[start + which + k * apart];
            butterfly(radix, roots, in, out);
            TS_UNROLL
            for (int k = 1; k < radix && start > 0; k++)
                out[k] = complex_turn(out[k], plan->roots[k * start]);
            TS_UNROLL
            for (int k = 0; k < radix; k++)
                to[radix * start + which + k * count] = out[k];
        }
}

/* Returns whichever of the two arrays holds the result. */
TS_OUTLINE struct lane_complex *transform_lanes(const struct line_plan *plan, struct lane_complex *data,
                                                struct lane_complex *other)
{
    for (int count = 1, left = plan->length; left > 1;) {
#define SPLIT_BY(radix) (split_by(radix, plan, count, data, other), count *= (radix), left /= (radix))
        if (left % 6 == 0)
            SPLIT_BY(6);
        else if (left % 4 == 0)
            SPLIT_BY(4);
        else if (left % 2 == 0)
            SPLIT_BY(2);
        else if (left % 3 == 0)
            SPLIT_BY(3);
        else if (left % 5 == 0)
            SPLIT_BY(5);
        else
            SPLIT_BY(7);
#undef SPLIT_BY
        struct lane_complex *result = other;
        other = data;
        data = result;
    }
    return data;
}
