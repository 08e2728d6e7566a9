#include "run/molecule_table.h"

#include "base/memory.h"
#include "model/water.h"

#include <stdlib.h>

void molecule_table_build(struct molecule_table *table, const struct topology *topology)
{
    table->of_atom = TS_NEW(int, topology->atom_count);
    table->count = topology_molecules(topology, table->of_atom);
    table->is_water = water_find_molecules(topology, table->of_atom, table->count);
}

void molecule_table_clear(struct molecule_table *table)
{
    free(table->of_atom);
    free(table->is_water);
    *table = (struct molecule_table){0};
}
