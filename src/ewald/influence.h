/* The mesh in reciprocal space: the influence function that minimises the force error, and its energy and virial. */
#pragma once

#include "device/fft.h"
#include "device/kernel.h"
#include "domdec/atoms.h"
#include "ewald/prolate.h"

/* From struct window_mode, with phases as wave numbers: turns across the cell. */
struct __attribute__((aligned(16))) axis_mode {
    float wave[2], share[2]; /* Of the mode and its nearest alias; the share is of `power`. */
    float power;             /* The sum of U^2 over all aliases. */
    float mean, variance;    /* Of the wave number, weighted by U^2. */
};

/* The split's transform on one interval, as a cubic in the fraction of it. */
struct __attribute__((aligned(16))) wave_cubic {
    float c[4];
};

/* A line holds the modes along the first edge, and the lines are numbered as size[1] x (size[2] / 2 + 1). A rank stores
   size[0] x `lines` modes. */
struct influence {
    int size[3], first_line, lines;
    const struct axis_mode *modes[3];
    const struct wave_cubic *transform;
    float cutoff, factor; /* The second multiplies q q / r. */
    const struct box *box;
    float *stored; /* The influence function, for the steps that need nothing else. */
    bool refresh;  /* Compute and store it, because the cell has changed. */
    enum wanted wanted;
    struct tallies *tallies;
};

struct mode_response {
    lane value, strain[TENSOR]; /* The second is minus its derivative by the strain. */
};

/* struct axis_mode, one a lane. */
struct lane_axis_mode {
    lane wave[2], share[2], power, mean, variance;
};

TS_INLINE struct lane_axis_mode load_axis_modes(const struct axis_mode *modes, ilane index)
{
    const struct lane_rows low = lane_load_rows(modes, 2 * index), high = lane_load_rows(modes, 2 * index + 1);
    struct lane_axis_mode loaded = {{lane_from_bits(low.x), lane_from_bits(low.y)},
                                    {lane_from_bits(low.z), lane_from_bits(low.w)},
                                    lane_from_bits(high.x),
                                    lane_from_bits(high.y),
                                    lane_from_bits(high.z)};
    return loaded;
}

TS_INLINE struct mode_response influence_at(const struct influence *a, ilane x, ilane y, ilane z)
{
    const struct lane_axis_mode mode[3] = {load_axis_modes(a->modes[0], x), load_axis_modes(a->modes[1], y),
                                           load_axis_modes(a->modes[2], z)};
    const lane zero = lane_set(0);
    struct lane3 basis[3], mean = lane3_zero();
    lane spread[TENSOR] = {zero}, change[TENSOR] = {zero}, all = lane_set(1), overlap = zero;
    TS_UNROLL
    for (int axis = 0; axis < 3; axis++) {
        basis[axis] = lane3_scale(matrix_row(a->box->reciprocal, axis), lane_set((float)(2 * PI / TURN)));
        mean = lane3_add_scaled(mean, mode[axis].mean, basis[axis]);
        lane_add_outer(spread, basis[axis], lane3_scale(basis[axis], mode[axis].variance));
        all *= mode[axis].power;
    }
    lane_add_outer(spread, mean, mean);
    TS_UNROLL
    for (int aliased = -1; aliased < 3; aliased++) {
        struct lane3 k = lane3_zero();
        lane weight = lane_set(1);
        TS_UNROLL
        for (int axis = 0; axis < 3; axis++) {
            k = lane3_add_scaled(k, mode[axis].wave[axis == aliased], basis[axis]);
            weight *= mode[axis].share[axis == aliased];
        }
        const float per_wave = a->cutoff * ((float)WAVE_INTERVALS / WAVE_RANGE);
        lane length = lane_sqrt(lane3_dot(k, k) + 1e-20f);
        ilane row = lane_truncate(length * per_wave);
        row = ilane_select(row < (int)WAVE_INTERVALS, row, ilane_set(WAVE_INTERVALS));
        const struct lane_rows cubic = lane_load_rows(a->transform, row);
        const lane c1 = lane_from_bits(cubic.y), c2 = lane_from_bits(cubic.z), c3 = lane_from_bits(cubic.w);
        lane t = length * per_wave - lane_from_int(row);
        overlap += weight * lane_fma(lane_fma(lane_fma(c3, t, c2), t, c1), t, lane_from_bits(cubic.x));
        lane_add_outer(change, k, lane3_scale(k, weight * (c1 + t * (2.f * c2 + 3.f * t * c3)) * per_wave / length));
    }
    lane squared = spread[0] + spread[1] + spread[2];
    lane inverse_volume =
        lane_abs(lane3_dot(basis[0], lane3_cross(basis[1], basis[2]))) * (float)(1 / (8 * PI * PI * PI));
    lane scale = lane_select(x + y + z == 0, zero, (float)(4 * PI) * a->factor * inverse_volume / (all * squared));
    struct mode_response response = {scale * overlap, {zero}};
    TS_UNROLL
    for (int k = 0; k < TENSOR; k++)
        response.strain[k] =
            response.value * ((float)(k < 3) - 2.f * spread[k] / (squared + 1e-30f)) + scale * change[k];
    return response;
}

/* Whether the stored function is all that this step needs. */
TS_INLINE bool influence_is_stored(const struct influence *a)
{
    return !a->refresh && a->wanted == WANT_FORCES;
}

/* The wave numbers' indices of `live` modes from `index` on. Later lanes repeat the last. */
TS_INLINE void influence_waves(const struct influence *a, int index, int live, ilane wave[3])
{
    const int half = a->size[2] / 2 + 1;
    int line = a->first_line + index % a->lines, x = index / a->lines, y = line / half, z = line % half;
    for (int l = 0; l < LANES; l++) {
        ilane_put(&wave[0], l, x), ilane_put(&wave[1], l, y), ilane_put(&wave[2], l, z);
        if (l + 1 >= live)
            continue;
        if (++line == a->first_line + a->lines)
            line = a->first_line, x++, y = line / half, z = line % half;
        else if (++z == half)
            y++, z = 0;
    }
}

/* Turns `live` modes of the charges, from `index` on, into those of the potential. */
TS_INLINE void influence_apply(const struct influence *a, int index, int live, struct complex_float *modes)
{
    const ilane ramp = ilane_count_from(0, live);
    const lane re = lane_gather(&modes->re, 2 * ramp), im = lane_gather(&modes->im, 2 * ramp);
    lane value;
    if (!influence_is_stored(a)) {
        ilane wave[3] = {ramp, ramp, ramp};
        influence_waves(a, index, live, wave);
        struct mode_response response = influence_at(a, wave[0], wave[1], wave[2]);
        value = response.value;
        for (int l = 0; l < live; l++)
            a->stored[index + l] = lane_at(value, l);
        if (a->wanted != WANT_FORCES) {
            /* Most modes stand for their mirror images too. */
            lane power = lane_select((wave[2] == 0) | (2 * wave[2] == a->size[2]), lane_set(0.5f), lane_set(1)) *
                         (re * re + im * im);
            TS_UNROLL
            for (int k = 0; k < TENSOR; k++)
                response.strain[k] *= power;
            tally_add_tensor(a->tallies, TALLY_VIRIAL, response.strain, live, a->wanted);
            if (a->wanted == WANT_ENERGY)
                tally_add(a->tallies, ENERGY_COULOMB, power * value, live);
        }
    } else {
        value = lane_gather(a->stored + index, ramp);
    }
    for (int l = 0; l < live; l++) {
        const struct complex_float potential = {lane_at(re * value, l), lane_at(im * value, l)};
        modes[l] = potential;
    }
}

/* Converts the integer grid and clears it. */
struct take_charges_args {
    int32_t *charges;
    float *converted;
};
TS_DECLARE_KERNEL(take_charges)

struct solve_modes_args {
    struct influence influence;
    struct complex_float *modes;
};
TS_DECLARE_KERNEL(solve_modes)
