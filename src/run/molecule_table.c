#include "run/molecule_table.h"

#include "base/memory.h"
#include "model/elements.h"

#include <stdlib.h>

void molecule_table_build(struct molecule_table *table, const struct topology *topology)
{
    table->of_atom = TS_NEW(int, topology->atom_count);
    table->count = topology_molecules(topology, table->of_atom);
    table->is_water = TS_NEW(bool, table->count);

    struct formula {
        int hydrogens, oxygens, others;
    } *formulas = TS_NEW(struct formula, table->count);
    for (int i = 0; i < topology->atom_count; i++) {
        const struct atom *atom = &topology->atoms[i];
        struct formula *formula = &formulas[table->of_atom[i]];
        if (atom->element == HYDROGEN)
            formula->hydrogens++;
        else if (atom->element == OXYGEN)
            formula->oxygens++;
        else if (atom->mass > 0)
            formula->others++;
    }
    for (int i = 0; i < table->count; i++)
        table->is_water[i] = formulas[i].hydrogens == 2 && formulas[i].oxygens == 1 && formulas[i].others == 0;
    free(formulas);
}

void molecule_table_clear(struct molecule_table *table)
{
    free(table->of_atom);
    free(table->is_water);
    *table = (struct molecule_table){0};
}
