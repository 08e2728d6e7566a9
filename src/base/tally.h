/* Sums over the whole system: energies, virials, kinetic energies. They are integers too. */
#pragma once

#include "base/lane.h"

enum energy_term {
    ENERGY_BOND,
    ENERGY_ANGLE,
    ENERGY_DIHEDRAL,
    ENERGY_CMAP,
    ENERGY_IMPROPER,
    ENERGY_COULOMB,
    ENERGY_LJ,
    ENERGY_BOUNDARY,
    ENERGY_MISC,
    ENERGY_TERMS
};

/* The energy terms come first. A virial is the sum of r (x) f; "twice kinetic" is the sum of m v (x) v. */
enum tally {
    TALLY_VIRIAL = ENERGY_TERMS,
    TALLY_ATOMIC = TALLY_VIRIAL + TENSOR, /* With the virial, gives P V: twice kinetic, plus the constraints' virial. */
    TALLY_GROUP = TALLY_ATOMIC + TENSOR,  /* The same for rigid groups that move with their centres of mass. */
    TALLY_KINETIC_BEFORE = TALLY_GROUP + TENSOR, /* Half a step ago. */
    TALLY_KINETIC_NOW,
    TALLY_KINETIC_AFTER,
    TALLY_MOMENTUM,
    TALLY_ANGULAR_MOMENTUM = TALLY_MOMENTUM + 3,
    TALLY_SLOPE = TALLY_ANGULAR_MOMENTUM + 3, /* The minimiser's dot products. */
    TALLY_GRADIENT_SQUARED,
    TALLY_GRADIENT_OVERLAP,
    TALLIES
};

/* What a force kernel tallies. ENERGY includes VIRIAL. The forces are the same in all three. */
enum wanted { WANT_FORCES, WANT_VIRIAL, WANT_ENERGY };

#define TALLY_UNITS 1048576.f
#define TALLY_FINE_LIMIT 16777216.f

enum { TALLY_BINS = 32, TALLY_ROW = 64 };

struct tally_totals {
    int64_t fine[TALLY_ROW], coarse[TALLY_ROW];
};

/* In device memory. */
struct tallies {
    int64_t fine[TALLY_BINS][TALLY_ROW]; /* Blocks or threads take different bins, to keep atomics apart. */
    int64_t coarse[TALLY_ROW];           /* Values past the fine limit, in units of 1. */
    struct tally_totals total;           /* Once folded. */
};

TS_INLINE double tally_value(const struct tally_totals *totals, int which)
{
    return (double)totals->fine[which] / TALLY_UNITS + (double)totals->coarse[which];
}

/* Adds the first `live` lanes. `which` must be the same for all threads of a warp. */
TS_OUTLINE void tally_add(struct tallies *tallies, int which, lane values, int live)
{
    int64_t fine = 0;
    TS_UNROLL_ON_GPU
    for (int l = 0; l < LANES && l < live; l++) {
        float value = lane_at(values, l);
        if (fabsf(value) < TALLY_FINE_LIMIT)
            fine += llrintf(value * TALLY_UNITS);
        else
            atomic_add_int64(&tallies->coarse[which], llrintf(float_max(float_min(value, 1e16f), -1e16f)));
    }
#ifdef __CUDA_ARCH__
#if __CUDA_ARCH__ >= 800
    const int low_bits = 23;
    unsigned active = __activemask();
    int low = __reduce_add_sync(active, (int)(fine & ((1 << low_bits) - 1)));
    fine = (int64_t)__reduce_add_sync(active, (int)(fine >> low_bits)) * (1 << low_bits) + low;
    if (threadIdx.x % 32 != __ffs(active) - 1)
        return;
#endif
    int bin = blockIdx.x % TALLY_BINS;
#else
    int bin = thread_copy() % TALLY_BINS;
#endif
    atomic_add_int64(&tallies->fine[bin][which], fine);
}

TS_INLINE void tally_add_tensor(struct tallies *tallies, int first, const lane tensor[TENSOR], int live)
{
    TS_UNROLL
    for (int k = 0; k < TENSOR; k++)
        tally_add(tallies, first + k, tensor[k], live);
}

TS_INLINE void tally_add_vector(struct tallies *tallies, int first, struct lane3 v, int live)
{
    tally_add(tallies, first, v.x, live);
    tally_add(tallies, first + 1, v.y, live);
    tally_add(tallies, first + 2, v.z, live);
}
