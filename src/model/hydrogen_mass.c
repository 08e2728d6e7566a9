#include "model/hydrogen_mass.h"

#include "base/memory.h"
#include "model/elements.h"

#include <stdlib.h>

struct neighbours {
    int host; /* Of a hydrogen: the heavy atom, plus 1. */
    int hydrogens;
    bool has_heavy;
};

static void note_link(const struct atom *atoms, const int pair[2], struct neighbours *neighbours)
{
    for (int side = 0; side < 2; side++) {
        int atom = pair[side], other = pair[1 - side];
        if (atoms[other].element == HYDROGEN || atoms[other].mass == 0 || atoms[atom].mass == 0)
            continue;
        if (atoms[atom].element != HYDROGEN) {
            neighbours[atom].has_heavy = true;
        } else if (!neighbours[atom].host) {
            neighbours[atom].host = other + 1;
            neighbours[other].hydrogens++;
        }
    }
}

bool hydrogen_mass_repartition(struct topology *topology, double mass, int *count, struct error *error)
{
    struct atom *atoms = topology->atoms;
    struct neighbours *neighbours = TS_NEW(struct neighbours, topology->atom_count);
    for (int i = 0; i < topology->bond_count; i++)
        note_link(atoms, topology->bonds[i].atoms, neighbours);
    for (int i = 0; i < topology->constraint_count; i++)
        note_link(atoms, topology->constraints[i].atoms, neighbours);
    bool ok = true;
    *count = 0;
    for (int atom = 0; ok && atom < topology->atom_count; atom++) {
        int host = neighbours[atom].host - 1;
        if (host < 0 ||
            (atoms[host].element == OXYGEN && neighbours[host].hydrogens == 2 && !neighbours[host].has_heavy))
            continue;
        atoms[host].mass -= mass - atoms[atom].mass;
        atoms[atom].mass = mass;
        ++*count;
        if (atoms[host].mass < element_mass(HYDROGEN))
            ok = error_set(error, "that leaves %s lighter than a hydrogen; give a smaller mass",
                           topology_label(topology, host).text);
    }
    free(neighbours);
    return ok;
}
