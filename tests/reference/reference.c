#include "reference/tally.h"

#include "base/memory.h"

#include <stdlib.h>

static bool *frozen_atoms(const struct system *system, const struct physics *physics)
{
    bool *frozen = TS_NEW(bool, system_atom_count(system));
    if (physics->fixed_atoms && !physics->fixed_atom_forces)
        for (int copy = 0; copy < system_copies(system); copy++)
            for (int i = 0; i < system->fixed_atom_count; i++)
                frozen[copy * system->topology.atom_count + system->fixed_atoms[i]] = true;
    return frozen;
}

struct reference reference_compute(const struct system *system, const struct physics *physics,
                                   const struct frame *frame)
{
    TS_REQUIRE(frame->atom_count == system_atom_count(system));
    struct reference sums = {
        .atom_count = frame->atom_count,
        .positions = memory_duplicate(frame->positions, frame->atom_count, sizeof *frame->positions),
        .forces = TS_NEW(struct dvec3, frame->atom_count),
    };
    struct topology topology = topology_replicate(&system->topology, system_copies(system));
    bool *frozen = frozen_atoms(system, physics);
    const struct tally tally = {system, &topology, physics, &frame->cell, frame->step, frozen, &sums};

    place_sites(&tally);
    tally_bonded(&tally);
    tally_pairs(&tally);
    if (physics->nonbonded.coulomb == COULOMB_MESH)
        tally_reciprocal_sum(&tally);
    if (physics->nonbonded.implicit.on)
        tally_born(&tally);
    tally_applied(&tally);
    pass_site_forces_to_hosts(&tally);

    for (int term = 0; term < ENERGY_TERMS; term++)
        sums.potential += sums.energy[term];
    free(frozen);
    topology_clear(&topology);
    return sums;
}

void reference_clear(struct reference *reference)
{
    free(reference->positions);
    free(reference->forces);
    *reference = (struct reference){0};
}
