#include "model/water.h"

#include "base/memory.h"
#include "model/elements.h"

#include <stdlib.h>

struct formula {
    int hydrogens, oxygens, atoms;
};

bool *water_find_atoms(const struct topology *topology)
{
    int *molecule_of = TS_NEW(int, topology->atom_count);
    struct formula *formulas = TS_NEW(struct formula, topology_molecules(topology, molecule_of));
    for (int atom = 0; atom < topology->atom_count; atom++) {
        struct formula *formula = &formulas[molecule_of[atom]];
        if (topology->atoms[atom].mass == 0)
            continue;
        formula->hydrogens += topology->atoms[atom].element == HYDROGEN;
        formula->oxygens += topology->atoms[atom].element == OXYGEN;
        formula->atoms++;
    }
    bool *water = TS_NEW(bool, topology->atom_count);
    for (int atom = 0; atom < topology->atom_count; atom++) {
        const struct formula formula = formulas[molecule_of[atom]];
        water[atom] =
            topology->atoms[atom].mass > 0 && formula.hydrogens == 2 && formula.oxygens == 1 && formula.atoms == 3;
    }
    free(formulas);
    free(molecule_of);
    return water;
}
