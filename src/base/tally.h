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

/* What a force kernel tallies. VIRIAL promises only the diagonal, which barostats use; ENERGY is everything.
   The forces are the same in all three. */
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

/* In fine units; a value too large for them goes to the coarse sum instead. */
TS_INLINE int64_t tally_fine_part(struct tallies *tallies, int which, float value)
{
    if (fabsf(value) < TALLY_FINE_LIMIT)
        return llrintf(value * TALLY_UNITS);
    atomic_add_int64(&tallies->coarse[which], llrintf(float_max(float_min(value, 1e16f), -1e16f)));
    return 0;
}

TS_INLINE void tally_add_fine(struct tallies *tallies, int which, int64_t fine)
{
#ifdef __CUDA_ARCH__
    int bin = blockIdx.x % TALLY_BINS;
#else
    int bin = thread_copy() % TALLY_BINS;
#endif
    atomic_add_int64(&tallies->fine[bin][which], fine);
}

/* For a value that already is the sum over a warp or a vector. */
TS_INLINE void tally_add_alone(struct tallies *tallies, int which, float value)
{
    tally_add_fine(tallies, which, tally_fine_part(tallies, which, value));
}

/* Adds the first `live` lanes. `which` must be the same for all threads of a warp. */
TS_OUTLINE void tally_add(struct tallies *tallies, int which, lane values, int live)
{
    int64_t fine = 0;
    TS_UNROLL_ON_GPU
    for (int l = 0; l < LANES && l < live; l++)
        fine += tally_fine_part(tallies, which, lane_at(values, l));
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
    const int low_bits = 23;
    unsigned active = __activemask();
    int low = __reduce_add_sync(active, (int)(fine & ((1 << low_bits) - 1)));
    fine = (int64_t)__reduce_add_sync(active, (int)(fine >> low_bits)) * (1 << low_bits) + low;
    if (threadIdx.x % 32 != __ffs(active) - 1)
        return;
#endif
    tally_add_fine(tallies, which, fine);
}

TS_INLINE void tally_add_tensor(struct tallies *tallies, int first, const lane tensor[TENSOR], int live,
                                enum wanted wanted)
{
    TS_UNROLL
    for (int k = 0; k < TENSOR; k++)
        if (k < 3 || wanted == WANT_ENERGY)
            tally_add(tallies, first + k, tensor[k], live);
}

TS_INLINE void tally_add_vector(struct tallies *tallies, int first, struct lane3 v, int live)
{
    tally_add(tallies, first, v.x, live);
    tally_add(tallies, first + 1, v.y, live);
    tally_add(tallies, first + 2, v.z, live);
}
