#include "reference/ledger.h"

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
    const struct ledger ledger = {system, &topology, physics, &frame->cell, frame->step, frozen, &sums};

    ledger_place_sites(&ledger);
    ledger_bonded(&ledger);
    ledger_pairs(&ledger);
    if (physics->nonbonded.coulomb == COULOMB_MESH)
        ledger_reciprocal_sum(&ledger);
    if (physics->nonbonded.implicit.on)
        ledger_born(&ledger);
    ledger_applied(&ledger);
    ledger_pass_site_forces(&ledger);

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
