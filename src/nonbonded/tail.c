/* The isotropic correction for what the cutoff and the switch take from Lennard-Jones. */
#include "nonbonded/nonbonded.h"

#include "base/memory.h"

#include <stdlib.h>

/* Integrates r^2 dU and r^4 (dF / r) / 3 over r in cutoffs, for a term with a = 1 or with b = 1. */
static struct lj_tail integrate(const struct nonbonded_physics *physics, int power)
{
    double sign = power == 12 ? 1 : -1, beyond = sign / (power * (power - 3));
    struct lj_tail tail = {beyond, beyond * power / 3};
    if (physics->lj == LJ_PLAIN)
        return tail;
    const struct lj_switch lj = lj_switch_make(physics);
    const int slices = 4096;
    double start = physics->switch_distance / physics->cutoff, width = (1 - start) / slices;
    for (int slice = 0; slice < slices; slice++) {
        double r = start + (slice + 0.5) * width, plain = sign * pow(r, -power);
        struct pair_term kept = lj_term(physics->lj, &lj, (float)(r * r), (float)(1 / r), power == 12, power == 6);
        tail.energy += width * r * r * (plain / power - kept.energy);
        tail.virial += width * r * r * (plain - r * r * kept.force) / 3;
    }
    if (physics->lj == LJ_FORCE_SWITCH)
        tail.energy += sign * (power == 12 ? lj.shift12 : lj.shift6) / power * pow(start, 3) / 3;
    return tail;
}

struct lj_tail lj_tail_of(const struct topology *topology, const int *repeats, const struct nonbonded_physics *physics)
{
    int types = topology->lj_type_count;
    double *counts = TS_NEW(double, types), a = 0, b = 0;
    for (int atom = 0; atom < topology->atom_count; atom++)
        counts[topology->atoms[atom].lj_type] += repeats[atom];
    for (int pair = 0; pair < types * types; pair++) {
        double weight = 2 * PI * physics->scaling * counts[pair / types] * counts[pair % types];
        a += weight * 12 * topology->lj[pair].a * pow(physics->cutoff, -9);
        b += weight * 6 * topology->lj[pair].b * pow(physics->cutoff, -3);
    }
    free(counts);
    struct lj_tail repulsion = integrate(physics, 12), attraction = integrate(physics, 6);
    return (struct lj_tail){a * repulsion.energy + b * attraction.energy, a * repulsion.virial + b * attraction.virial};
}
