#include "model/hydrogen_mass.h"

#include "base/memory.h"
#include "model/elements.h"
#include "model/water.h"

#include <stdlib.h>

/* `host_of` has, for a hydrogen, its heavy atom plus 1. */
static void note_link(const struct atom *atoms, const int pair[2], int *host_of)
{
    for (int side = 0; side < 2; side++) {
        int atom = pair[side], other = pair[1 - side];
        if (atoms[atom].element == HYDROGEN && atoms[other].element != HYDROGEN && atoms[atom].mass > 0 &&
            atoms[other].mass > 0 && !host_of[atom])
            host_of[atom] = other + 1;
    }
}

bool hydrogen_mass_repartition(struct topology *topology, double mass, int *count, struct error *error)
{
    struct atom *atoms = topology->atoms;
    int *host_of = TS_NEW(int, topology->atom_count);
    bool *water = water_find_atoms(topology);
    for (int i = 0; i < topology->bond_count; i++)
        note_link(atoms, topology->bonds[i].atoms, host_of);
    for (int i = 0; i < topology->constraint_count; i++)
        note_link(atoms, topology->constraints[i].atoms, host_of);
    bool ok = true;
    *count = 0;
    for (int atom = 0; ok && atom < topology->atom_count; atom++) {
        int host = host_of[atom] - 1;
        if (host < 0 || water[atom])
            continue;
        atoms[host].mass -= mass - atoms[atom].mass;
        atoms[atom].mass = mass;
        ++*count;
        if (atoms[host].mass < element_mass(HYDROGEN))
            ok = error_set(error, "that leaves %s lighter than a hydrogen; give a smaller mass",
                           topology_label(topology, host).text);
    }
    free(host_of);
    free(water);
    return ok;
}
