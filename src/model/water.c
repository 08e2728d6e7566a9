#include "model/water.h"

#include "base/memory.h"
#include "model/elements.h"

#include <stdlib.h>

struct formula {
    int hydrogens, oxygens, atoms;
};

bool *water_find_molecules(const struct topology *topology, const int *molecule_of, int molecule_count)
{
    struct formula *formulas = TS_NEW(struct formula, molecule_count);
    for (int atom = 0; atom < topology->atom_count; atom++) {
        struct formula *formula = &formulas[molecule_of[atom]];
        if (topology->atoms[atom].mass == 0)
            continue;
        formula->hydrogens += topology->atoms[atom].element == HYDROGEN;
        formula->oxygens += topology->atoms[atom].element == OXYGEN;
        formula->atoms++;
    }
    bool *is_water = TS_NEW(bool, molecule_count);
    for (int i = 0; i < molecule_count; i++)
        is_water[i] = formulas[i].hydrogens == 2 && formulas[i].oxygens == 1 && formulas[i].atoms == 3;
    free(formulas);
    return is_water;
}

bool *water_find_atoms(const struct topology *topology)
{
    int *molecule_of = TS_NEW(int, topology->atom_count);
    bool *is_water = water_find_molecules(topology, molecule_of, topology_molecules(topology, molecule_of));
    bool *water = TS_NEW(bool, topology->atom_count);
    for (int atom = 0; atom < topology->atom_count; atom++)
        water[atom] = topology->atoms[atom].mass > 0 && is_water[molecule_of[atom]];
    free(is_water);
    free(molecule_of);
    return water;
}
